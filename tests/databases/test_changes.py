from contextlib import closing

import pytest

from dlorg.errors import DlorgError
from dlorg.settings import load_settings
from dlorg.sources.databases import copies, versions
from dlorg.sources.databases.server import connected
from tests.databases.servers import Standby
from tests.flows.servers import eventually


@pytest.fixture
def bank(shop):
    """Two tables whose balances always add up to 100."""
    shop.execute(
        *(f"create table {name} (id int primary key, {name}_balance int)" for name in ("current", "savings")),
        *(f"insert into {name} values (1, 50)" for name in ("current", "savings")),
    )
    return shop


def transfer(bank):
    moves = (
        "update current set current_balance = current_balance - 10",
        "update savings set savings_balance = savings_balance + 10",
    )
    bank.execute("begin", *moves, "commit")


def balances(bank):
    return [bank.rows(name)[0][f"{name}_balance"] for name in ("current", "savings")]


def after_first_copy(monkeypatch, action):
    write_copy, waiting = copies.write_copy, [action]

    def write(*arguments):
        size = write_copy(*arguments)
        if waiting:
            waiting.pop()()
        return size

    monkeypatch.setattr(copies, "write_copy", write)


def test_a_commit_between_two_reads_is_in_neither_table(bank, monkeypatch):
    after_first_copy(monkeypatch, lambda: transfer(bank))
    bank.run()
    assert balances(bank) == [50, 50]
    bank.run()
    assert balances(bank) == [40, 60]


def test_a_commit_after_the_listing_is_in_both_tables_though_only_one_was_due(bank, monkeypatch):
    from dlorg.pipeline import copying

    bank.run()
    bank.execute("insert into current values (2, 10)")
    copy_databases = copying.copy_databases
    monkeypatch.setattr(copying, "copy_databases", lambda *given: transfer(bank) or copy_databases(*given))
    bank.run()
    assert sum(row["current_balance"] for row in bank.rows("current")) == 40
    assert bank.rows("savings")[0]["savings_balance"] == 60


def test_a_table_that_is_truncated_meanwhile_waits_and_is_not_published_empty(bank, monkeypatch):
    bank.run()
    transfer(bank)
    after_first_copy(monkeypatch, lambda: bank.execute("truncate savings", "insert into savings values (1, 7)"))
    assert bank.run().run.waiting == 1
    assert (balances(bank), bank.table("savings").stale) == ([40, 50], False)
    bank.run()
    assert balances(bank) == [40, 7]


def test_a_locked_table_holds_up_no_other(bank):
    bank.run()
    transfer(bank)
    with closing(bank.server.connect(bank.database)) as connection:
        connection.cursor().execute("begin; lock savings" if bank.is_postgresql else "lock table savings write")
        bank.run()
    assert balances(bank) == [40, 50]
    bank.run()
    assert balances(bank) == [40, 60]


def test_every_kind_of_change_is_noticed_at_once_and_nothing_else_is(bank):
    bank.execute("create view totals as select sum(savings_balance) as total from savings")
    bank.run()
    savings, totals = bank.path("savings"), bank.path("totals")
    comment = "comment on table savings is 'Kept'" if bank.is_postgresql else "alter table savings comment 'Kept'"
    with closing(bank.server.connect(bank.database)) as connection:  # whose statistics PostgreSQL has yet to count
        for statement, changed in [
            ("update savings set savings_balance = 51", (savings, totals)),
            ("update savings set id = 2", (savings,)),
            ("alter table savings add note text", (savings,)),
            (comment, (savings,)),
        ]:
            connection.cursor().execute(statement)
            assert bank.run().changes.changed == changed, statement
            assert bank.run() is None
    bank.execute("begin", "delete from savings", "rollback")
    bank.execute("vacuum full freeze analyze" if bank.is_postgresql else "optimize table savings")
    assert bank.run() is None
    bank.execute("drop table current")
    assert bank.run().changes.removed == (bank.path("current"),)


def test_a_new_layout_can_be_accepted_though_the_table_keeps_changing(bank):
    bank.run()
    bank.execute("alter table savings drop id")
    assert bank.run().changes.set_aside == (bank.path("savings"),)
    bank.owner().edit.accept(bank.path("savings"))
    transfer(bank)
    bank.run()
    assert (bank.table("savings").status, balances(bank)) == ("ok", [40, 60])


def test_a_check_scans_only_the_tables_that_were_written_to(bank, monkeypatch):
    bank.run()
    scanned, scan = [], versions.Survey._scan
    monkeypatch.setattr(versions.Survey, "_scan", lambda self, *a: scanned.append(a[0].name) or scan(self, *a))

    def is_quiet():
        scanned.clear()
        bank.server.execute(None, "select txid_current()" if bank.is_postgresql else "select 1")  # a busy server
        assert not bank.is_due()
        return not scanned

    eventually(is_quiet)
    bank.execute("update savings set savings_balance = 51")
    eventually(bank.is_due)
    assert set(scanned) == {"savings"}


def test_the_connection_cannot_write(bank):
    bank.execute("grant all on savings to reader" + ("" if bank.is_postgresql else "@'127.0.0.1'"))
    with (
        pytest.raises(DlorgError, match=r"(?i)read.only"),
        connected(load_settings(bank.config).sources["shop"]) as server,
    ):
        server.begin()
        server.fetch("delete from savings")
    assert bank.execute("select count(*) from savings") == [(1,)]


@pytest.mark.parametrize("is_halfway", [False, True])
def test_a_server_that_is_down_leaves_all_its_tables_as_they_were(bank, monkeypatch, is_halfway):
    (lake := bank.folder / "lake").mkdir()
    (lake / "fruit.csv").write_text("fruit\napple\n")
    first = bank.run(lake).run
    transfer(bank)
    (lake / "fruit.csv").write_text("fruit\napple\nplum\n")
    after_first_copy(monkeypatch, bank.server.stop) if is_halfway else bank.server.stop()
    try:
        report = bank.run(lake)
    finally:
        bank.server.stop()
        bank.server.start()
    assert (report.changes.changed, report.changes.removed, balances(bank)) == (("fruit.csv",), (), [50, 50])
    assert [(outage.source, outage.since) for outage in report.run.outages] == [("shop", first.published)]
    assert (bank.run(lake).run.outages, balances(bank)) == ((), [40, 60])


def test_markers_move_with_a_cascade_and_with_a_write_to_a_partition(shop):
    by_hash = "create table sales (year int) partition by hash (year)"
    parts = "; create table sales_0 partition of sales for values with (modulus 1, remainder 0)"
    shop.execute(
        "create table owners (id int primary key)",
        "create table pets (owner int, foreign key (owner) references owners (id) on update cascade)",
        by_hash + (parts if shop.is_postgresql else " partitions 2"),
        *(f"insert into {table} values (1)" for table in ("owners", "pets", "sales")),
    )
    settings = load_settings(shop.config).sources["shop"]

    def markers():
        with connected(settings) as server:
            return server.markers()

    for statement, table in (("update owners set id = 2", "pets"), ("update sales set year = 3", "sales")):
        eventually(lambda: markers() == markers())  # a recent write gives a marker that equals no other
        before = markers()[path := f"{shop.schema}/{table}"]
        shop.execute(statement)
        eventually(lambda before=before, path=path: markers()[path] != before, timeout_s=60)


def test_a_standby_is_followed_though_it_counts_no_writes(postgresql):
    shop, primary = postgresql, postgresql.server
    shop.execute("create table tills as select 1 as cash")
    with Standby(primary) as standby:
        shop.server = standby
        shop.configure()
        shop.run()
        assert shop.run() is None and not shop.is_due()
        primary.execute(shop.database, "update tills set cash = 2")
        eventually(shop.is_due)
        shop.run()
    assert shop.rows("tills") == [{"cash": 2}]
