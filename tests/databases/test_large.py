import pyarrow.compute as pc
import pytest

from dlorg.errors import DlorgError
from dlorg.ingest import typed_tables
from dlorg.sources.databases import copies
from dlorg.sources.databases.in_place import where_clause
from dlorg.sources.databases.relations import Field
from tests.flows.servers import eventually

ROWS = 20_000


@pytest.fixture
def large(shop, monkeypatch):
    monkeypatch.setattr(typed_tables, "SAMPLE_ROWS", 1000)
    shop.execute(
        "create table visits (id int primary key, email text, paid decimal(8,2), day date)",
        f"""insert into visits select n, concat('guest', n, '@example.org'), n * 0.25, date '2024-01-01'
            from {shop.numbers(ROWS)}""",
    )
    shop.configure(general="read.copy_max_rows = 5000")
    return shop


@pytest.mark.parametrize("may_scan", [True, False])
def test_the_sample_is_from_all_over_the_table(large, monkeypatch, may_scan):
    large.execute("create view recent as select id, paid from visits where id > 10000")
    if not may_scan:
        monkeypatch.setattr(copies, "MAX_SCANNED_ROWS", 10)
        large.execute("analyze visits" if large.is_postgresql else "analyze table visits")
    large.run()
    visits, recent = large.table("visits"), large.table("recent")
    assert visits.rows == (ROWS if may_scan else pytest.approx(ROWS, rel=0.2))
    assert visits.table.is_count_estimated != may_scan
    ids = large.open().sql(f"select id from '{visits.parquet}'")["id"]
    assert 400 < len(ids) == visits.table.sample_rows <= 2000
    assert ids.min() < ROWS / 3 and ids.max() > 2 * ROWS / 3
    assert (recent.rows, recent.table.is_sampled) == (10_000, True)


def test_it_is_queried_in_place_with_its_masks(large, viewer):
    large.run()
    assert viewer().sql("select count(*) from shop.visits").rows == [(ROWS,)]
    assert viewer().sql("select sum(paid) from shop.visits").rows == [(ROWS * (ROWS + 1) / 8,)]
    [(email, paid)] = viewer().sql("select email, paid from shop.visits where id = 17001").rows
    assert "guest" not in email and paid == 4250.25
    assert len(viewer().sql("select id from shop.visits limit 3").rows) == 3
    assert large.open().sql("select email from shop.visits where id = 17001").iloc[0, 0] == "guest17001@example.org"
    download = b"".join(viewer().download(large.table("visits").id, "csv").content)
    assert download.count(b"\n") == ROWS + 1 and b"guest" not in download


def test_an_update_is_noticed_and_a_value_that_the_sample_lacked_is_never_changed(large):
    eventually(lambda: large.run() is None)  # the server's statistics take a moment to settle
    assert not large.is_due()
    odd = "infinity" if large.is_postgresql else "0000-00-00"
    large.execute(f"update visits set day = '{odd}' where id = 2")
    with pytest.raises(DlorgError, match=r'day outside the sample .* "text"'):
        large.open().sql("select max(day) from shop.visits")
    eventually(large.is_due)
    correction = "read.corrections = [{ path = '/shop/*/visits', types = { day = 'text' } }]"
    large.configure(general=f"read.copy_max_rows = 5000\n{correction}")
    large.run()
    large.owner().edit.accept(large.path("visits"))  # the new type
    large.run()
    assert large.open().sql("select day from shop.visits where id = 2").iloc[0, 0] == odd


def test_a_filter_on_a_type_that_only_looks_like_an_integer_loses_no_row(large):
    kind, low = ("oid", -1) if large.is_postgresql else ("year", 50)
    large.execute(f"alter table visits add since {kind} default 2020")
    large.run()
    assert large.open().sql(f"select count(*) from shop.visits where since > {low}").iloc[0, 0] == ROWS


def test_a_query_during_an_outage_names_no_host(large, monkeypatch):
    large.run()
    monkeypatch.setenv("SHOP_PASSWORD", "wrong")
    with pytest.raises(DlorgError, match="out of reach") as refusal:
        large.open().sql("select max(id) from shop.visits")
    assert "127.0.0.1" not in str(refusal.value) and "reader" not in str(refusal.value)


@pytest.mark.parametrize(
    ("hint", "clause"),
    [
        (pc.field("id") == 7, " where t.id = 7"),
        ((pc.field("id") >= -2) & (pc.field("paid") < 9) & (pc.field("id") < 5), " where t.id >= -2 and t.id < 5"),
        ((pc.field("id") == 7) | (pc.field("id") == 8), ""),
        (~(pc.field("id") == 7), ""),
        (pc.field("id") != 7, ""),
        (pc.field("id") < 7.5, ""),
        (pc.field("other id") == 7, ""),
    ],
)
def test_only_plain_comparisons_go_to_the_server(hint, clause):
    fields = [Field("id", "integer", "t.id"), Field("other id", "integer", "t.o"), Field("paid", "numeric", "t.paid")]
    assert where_clause(hint, fields) == clause
