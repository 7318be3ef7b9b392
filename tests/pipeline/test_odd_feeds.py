"""Feeds with extreme values, odd names, and partitions that arrive while another is held out."""

from datetime import date, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dlorg.feeds.wording import named
from dlorg.report.advice import split_code
from tests.pipeline.test_feeds import feed, sales, write_months

__all__ = ["feed"]

PARTITION = "sales/month=2020-{:02}/part-0.csv"


def test_the_last_date_and_the_smallest_number_do_not_stop_a_run(feed):
    for rows, level in ((40, lambda n: n % 13 + 0.5), (60, lambda n: n % 13 + 0.5), (80, lambda n: (n + 1) * 5e-324)):
        days = (f"{date.max - timedelta(79 - n)},{n % 7}.5\n" for n in range(rows))
        feed.write("days.csv", f"day,amount\n{''.join(days)}")
        pq.write_table(pa.table({"k": range(40), "level": [level(n) for n in range(40)]}), feed.lake / "levels.parquet")
        faults = feed.check()
    assert [(path, "times smaller" in said) for path, _, said in faults] == [("levels.parquet", True)]


@pytest.mark.parametrize(("text", "shown"), [("done ", '"done "'), ("", '""'), ("a\nb", "a b"), ("a`b", "a\u02cbb")])
def test_a_name_stays_one_span_and_shows_its_spaces(text, shown):
    assert list(split_code(f"in {named(text)}, too")) == [("in ", False), (shown, True), (", too", False)]


def test_a_held_partition_is_one_fault_and_can_be_accepted_while_others_arrive(feed):
    write_months(feed, [1, 2, 3, 4], PARTITION)
    feed.check()
    feed.write(PARTITION.format(5), sales("2020-05-01", shops=["shop A"]))
    [held] = feed.check()
    write_months(feed, [6], PARTITION)
    assert feed.check() == [held]
    feed.open().edit.accept("sales")
    write_months(feed, [7], PARTITION)
    assert (feed.check(), feed.open().table("sales").rows) == ([], 73)


def test_a_new_partition_is_no_new_category(feed):
    for regions in (["north", "south", "east"], ["west"]):
        for region in regions:
            rows = (f"{n + len(region) + ord(region[0]) / 100},kind {n % 3}\n" for n in range(30))
            feed.write(f"stock/region={region}/part.csv", f"weight,kind\n{''.join(rows)}")
        assert feed.check() == []


def test_a_period_is_judged_by_the_other_partitions_and_not_again_as_appended_rows(feed):
    for year, level in enumerate((900, 400, 900, 900, 900, 900, 200), 2010):
        rows = (f"{year * 100 + n},{level + (n * 7 + year) % 40}.5\n" for n in range(60))
        feed.write(f"birds/year={year}/part.csv", f"ring_id,weight\n{''.join(rows)}")
        faults = feed.check()
    assert faults == []


def test_an_accepted_member_joins_its_collection_whatever_it_has_lost_and_so_do_the_next(feed):
    def deliver(month, header):
        rows = (f"2020-{month:02}-{day:02},{day + month / 10}" + ",north,tea" * (month < 5) for day in range(1, 28))
        feed.write(f"till/till_2020-{month:02}.csv", "\n".join([header, *rows]) + "\n")

    for month in range(1, 5):
        deliver(month, "day,takings,branch,product")
    feed.run()
    deliver(5, "day,total")
    feed.run()
    assert len(feed.open().table("till/till_*.csv").members) == 4
    feed.open().edit.accept("till/till_2020-05.csv")
    feed.run()
    assert len(feed.open().table("till/till_*.csv").members) == 5
    for month in (6, 7):
        deliver(month, "day,total")
    feed.run()
    assert [len(table.members) for table in feed.open().tables() if table.members] == [7]
