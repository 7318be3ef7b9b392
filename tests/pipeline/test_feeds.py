"""Feeds that break, through the whole pipeline."""

import json
import os
import random
import time
from datetime import date, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dlorg.errors import StaleDataWarning
from dlorg.feeds.lateness import late_feeds
from dlorg.store.workspace import Workspace
from tests.word_counts import SPEC

SHOPS = [f"shop {letter}" for letter in "ABCDEFGHIJKL"]
MANY_SALES = sorted(SHOPS[:4] * 30)
DAY = 86_400


@pytest.fixture
def feed(empty_site, dlorg):
    def faults():
        listed = json.loads(dlorg("quality", "--json", "--workspace", empty_site.workspace).stdout)
        return sorted((one["path"], one["action"], one["message"]) for one in listed)

    def run():
        empty_site.run(embedder=SPEC, moves=10)
        return faults()

    def accept(path):
        dlorg("accept", path, "--workspace", empty_site.workspace)
        return run()

    empty_site.faults, empty_site.check, empty_site.accept = faults, run, accept
    return empty_site


def sales(day, header="day,branch,takings", shops=SHOPS, factor=1):
    chance = random.Random(day)
    rows = (f"{day},{shop},{(100 + 20 * at + chance.random()) * factor:.2f}\n" for at, shop in enumerate(shops))
    return f"{header}\n{''.join(rows)}"


def write_months(feed, months, path="sales/sales_2020-{:02}.csv", **options):
    for month in months:
        feed.write(path.format(month), sales(f"2020-{month:02}-01", **options))


def orders(count=60, status="completed", product=lambda number: number % 15 + 1):
    rows = (f"{n},{product(n)},{status if n % 3 else 'returned'},{10 + n % 7}.5\n" for n in range(1, count + 1))
    return f"order_id,product_id,status,price\n{''.join(rows)}"


def products(count=15):
    return "product_id,label,weight\n" + "".join(f"{n},item {n},{n * 1.5}\n" for n in range(1, count + 1))


def test_a_broken_member_stays_out_until_it_is_accepted_and_does_not_become_normal(feed):
    write_months(feed, [1, 2, 3])
    assert feed.check() == []
    write_months(feed, [4], header="day,branch,amount")
    april = ("sales/sales_2020-04.csv", "quarantine", "`takings` was renamed to `amount`")
    assert feed.check() == [april]
    write_months(feed, [5], header="day,branch,amount")
    assert feed.check() == [april, ("sales/sales_2020-05.csv", *april[1:])]
    assert feed.open().table("sales/sales_*.csv").rows == 36
    assert feed.accept(april[0]) == []
    assert feed.open().table("sales/sales_*.csv").rows == 60


def test_a_resent_file_and_a_gap_are_found_on_a_first_run_and_cleared_by_their_repairs(feed):
    write_months(feed, [1, 2, 3, 4])
    feed.write(june := "sales/sales_2020-06.csv", sales("2020-04-01"))
    gap = (june, "warn", "the delivery for 2020-05 is missing before it")
    resent = (
        june,
        "quarantine",
        "it repeats sales_2020-04.csv exactly: `day` is 2020-04-01, but its name says 2020-06",
    )
    assert feed.check() == [resent, gap]
    write_months(feed, [5])
    assert feed.check() == [resent]
    write_months(feed, [6])
    assert feed.check() == []
    (feed.lake / "sales/sales_2020-05.csv").unlink()
    assert feed.check() == [gap]


def test_a_lasting_change_in_a_series_that_came_at_once_is_no_fault(feed):
    write_months(feed, [1, 2, 3])
    write_months(feed, [4, 5, 6], header="day,branch,amount", factor=100)
    assert feed.check() == []


def test_a_broken_partition_stays_out_while_later_ones_come_in(feed):
    path = "sales/month=2020-{:02}/part-0.csv"
    write_months(feed, [1, 2, 3], path)
    assert feed.check() == []
    write_months(feed, [4], path, header="day,branch,amount")
    write_months(feed, [5], path)
    assert feed.check() == [("sales", "quarantine", "month=2020-04: `takings` was renamed to `amount`")]
    table = feed.open().table("sales")
    with pytest.warns(StaleDataWarning, match="month=2020-04"):
        assert (table.status, table.rows, len(feed.open().read("sales"))) == ("ok", 48, 48)
    assert [column.name for column in table.profile.columns] == ["day", "branch", "takings", "month"]

    feed.write(path.format(4), sales("2020-04-01").replace(".", " euros "))
    [(_, action, message)] = feed.check()
    assert (action, message) == ("quarantine", "month=2020-04: `takings` changed from decimal to text")
    assert feed.open().table("sales").columns[2].type == "decimal"

    write_months(feed, [4], path, shops=SHOPS[:2])
    assert feed.check() == [("sales", "quarantine", "month=2020-04: it has 2 rows, where the other deliveries have 12")]
    assert feed.accept("sales") == []
    write_months(feed, [6], path)
    assert (feed.check(), feed.open().table("sales").rows) == ([], 62)


@pytest.mark.parametrize(
    ("broken", "said"),
    [
        (sales("2020-02-01", "day,branch,amount", MANY_SALES), "month=2020-02: `takings` was renamed to `amount`"),
        (sales("2020-02-01", shops=MANY_SALES).replace(".", " euros "), "because of month=2020-02"),
        (sales("2020-02-01", shops=MANY_SALES[:30]), "month=2020-02: it has 30 rows"),
    ],
    ids=["renamed", "words", "cut"],
)
def test_a_partition_that_only_warns_gives_one_message_with_its_table(feed, broken, said):
    path = "sales/month=2020-{:02}/part-0.csv"
    write_months(feed, [1], path, shops=MANY_SALES)
    feed.check()
    feed.write(path.format(2), broken)
    [(_, _, message)] = feed.check()
    assert said in message


def test_a_warning_outlasts_other_runs_new_settings_and_further_faulty_versions(feed):
    feed.write("orders.csv", orders())
    feed.config.write_text("keep_runs = 2")
    feed.check()
    feed.write("orders.csv", orders(status="DONE"))
    recoded = [("orders.csv", "warn", "in `status`, `completed` was recoded to `DONE` (40 rows)")]
    assert feed.check() == recoded
    feed.config.write_text("keep_runs = 2\n[quality]\nnew_column = 'off'")
    feed.write("other.csv", "fruit\napple\n")
    assert feed.check() == recoded
    feed.write("orders.csv", orders(63, status="DONE"))
    assert feed.check() == [("orders.csv", "warn", recoded[0][2].replace("40", "42"))]
    feed.write("orders.csv", orders(66))
    assert feed.check() == []


def test_orphans_are_blamed_on_the_table_that_changed(feed):
    feed.write("orders.csv", orders())
    feed.write("products.csv", products())
    feed.check()
    feed.write("orders.csv", orders(product=lambda n: n % 15 + 1 + 20 * (n <= 9)))
    assert feed.check() == [("orders.csv", "warn", "9 of 60 rows have a `product_id` that is not in products.csv")]
    feed.write("orders.csv", orders(61))
    assert feed.check() == []
    feed.write("products.csv", products(13))
    said = "`product_id` no longer has the values to which 8 of 61 rows of orders.csv refer by `product_id`"
    assert feed.check() == [("products.csv", "warn", said)]
    assert feed.accept("products.csv") == []


def test_a_message_tells_nothing_of_a_restricted_sibling(feed):
    write_months(feed, [1, 2, 3])
    feed.check()
    for month in (1, 2, 3):
        feed.open().edit.restrict(f"sales/sales_2020-0{month}.csv", ["finance"])
    write_months(feed, [4], header="day,branch,amount")
    assert len(feed.check()) == 1
    report = (feed.workspace / "report.html").read_text()
    assert "an administrator can see how" in report and "takings" not in report


def test_a_note_fails_no_job(feed, dlorg):
    write_months(feed, [1, 3])
    write_months(feed, [2], factor=0.7)
    feed.check()
    write_months(feed, [4], factor=6)
    assert feed.check() == []
    assert dlorg("quality", "--fail-on", "warning", "--workspace", feed.workspace).returncode == 0
    april = feed.open().table("sales/sales_2020-04.csv")
    assert [check.rule for check in april.checks if check.is_note] == ["value_range"]


@pytest.mark.parametrize(
    ("days_apart", "days_ago", "is_late"), [(7, 12, True), (7, 6, False), (0, 12, False), (7, 900, False)]
)
def test_a_feed_is_late_only_if_it_came_at_regular_times_until_recently(feed, days_apart, days_ago, is_late):
    for week in range(4):
        day = date(2020, 1, 6) + timedelta(7 * week)
        feed.write(path := f"sales/sales_{day}.csv", sales(str(day)))
        os.utime(feed.lake / path, (written := time.time() - (days_ago + (3 - week) * days_apart) * DAY, written))
    faults = feed.check()
    assert [(where, said.partition(",")[0]) for where, _, said in faults] == [
        (path, "the next delivery is late: one comes about every week")
    ] * is_late
    if is_late:
        assert feed.accept(path) == []


def test_a_file_that_is_rewritten_every_day_becomes_late_without_any_run(feed):
    for day in range(3):
        feed.write("orders.csv", orders(60 + day))
        os.utime(feed.lake / "orders.csv", (written := time.time() - (2.5 - day) * DAY, written))
        assert feed.check() == []
    snapshot = Workspace(feed.workspace).published()
    assert [check.rule for check in late_feeds(snapshot, time.time() + 4 * DAY).values()] == ["late_delivery"]


def test_a_table_that_is_held_as_a_sample_is_judged_only_by_what_is_exact(feed):
    def write(month, rows):
        (folder := feed.lake / "sales" / f"month=2020-{month:02}").mkdir(parents=True)
        columns = {"receipt_id": range(month * 10**6, month * 10**6 + rows), "till": [n % 7 for n in range(rows)]}
        pq.write_table(pa.table(columns), folder / "part-0.parquet")

    feed.config.write_text("[read]\ncopy_max_rows = 1000")
    for month in (1, 2, 3):
        write(month, 50_000)
    assert feed.check() == []
    write(4, 30)
    said = "month=2020-04: it has 30 rows, where the other deliveries have 50,000"
    assert feed.check() == [("sales", "warn", said)]
    assert feed.open().table("sales").table.is_sampled
