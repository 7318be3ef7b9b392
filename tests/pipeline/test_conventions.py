import random
from datetime import date, timedelta

import pytest

from dlorg.discovery.collections.templates import PERIOD

MONTH_FIRST, DAY_FIRST = "%m/%d/%Y", "%d/%m/%Y"


def sales(day, spelling):
    chance = random.Random(day.toordinal())
    rows = (f"{day.toordinal()}{n:02},{day:{spelling}},{chance.uniform(2, 9):.2f}\n" for n in range(30))
    return "sale_id,sold_on,amount\n" + "".join(rows)


def deliver(site, first, days, spelling=MONTH_FIRST, name="sales_{}.csv"):
    for day in (first + timedelta(n) for n in range(days)):
        site.write(name.format(day), sales(day, spelling))


def sold_on(site, path):
    return str(site.open().sql(f'SELECT DISTINCT sold_on FROM "{path}"').iloc[0, 0])[:10]


def warnings(site):
    return [(one.path, check.message) for one in site.open().tables() for check in one.checks if not check.passed]


@pytest.mark.parametrize("spelling", [MONTH_FIRST, DAY_FIRST])
def test_the_first_days_of_a_month_are_read_as_the_last_ones_of_the_month_before(empty_site, spelling):
    deliver(empty_site, date(2024, 2, 26), 4, spelling)
    empty_site.run()
    deliver(empty_site, date(2024, 3, 1), 2, spelling)
    empty_site.run()
    lake = empty_site.open()
    assert lake.sql("""SELECT count(*) FROM "sales_*.csv" WHERE sold_on >= DATE '2024-03-01'""").iloc[0, 0] == 60
    assert "read as its other deliveries are" in lake.table("sales_2024-03-02.csv").table.notes[-1]
    assert warnings(empty_site) == []
    assert empty_site.run() is None


def test_earlier_files_are_read_again_when_the_proof_comes(empty_site):
    deliver(empty_site, date(2024, 3, 9), 4)
    empty_site.run()
    assert sold_on(empty_site, "sales_2024-03-09.csv") == "03/09/2024"
    deliver(empty_site, date(2024, 3, 13), 1)
    empty_site.run()
    assert sold_on(empty_site, "sales_2024-03-09.csv") == "2024-03-09"
    assert warnings(empty_site) == []


def test_a_feed_is_still_known_when_the_files_that_proved_it_are_gone(empty_site):
    deliver(empty_site, date(2024, 2, 29), 2)
    empty_site.run()
    (empty_site.lake / "sales_2024-02-29.csv").unlink()
    empty_site.run()
    deliver(empty_site, date(2024, 3, 2), 1)
    empty_site.run(mode="fresh")
    assert [sold_on(empty_site, f"sales_2024-03-0{n}.csv") for n in (1, 2)] == ["2024-03-01", "2024-03-02"]


def test_a_file_that_is_written_again_each_day_keeps_its_dates(empty_site):
    for day in (date(2024, 2, 29), date(2024, 3, 1), date(2024, 3, 2)):
        empty_site.write("today.csv", sales(day, DAY_FIRST))
        empty_site.run()
        assert sold_on(empty_site, "today.csv") == str(day)
    assert warnings(empty_site) == []


def test_a_decimal_mark_is_passed_on_too(empty_site):
    empty_site.write("weights_2024-01.csv", "crate;kg\napples;1.234,5\npears;12,5\n")
    empty_site.write("weights_2024-02.csv", "crate;kg\napples;1.250\npears;2.500\n")
    empty_site.run()
    assert list(empty_site.open().read("weights_2024-02.csv")["kg"]) == [1250, 2500]


def test_another_shop_or_a_feed_that_has_used_both_orders_settles_nothing(empty_site):
    deliver(empty_site, date(2024, 2, 27), 3, name="shops/shop_1_{}.csv")
    deliver(empty_site, date(2024, 3, 2), 1, DAY_FIRST, name="shops/shop_2_{}.csv")
    deliver(empty_site, date(2024, 2, 28), 1)
    deliver(empty_site, date(2024, 2, 29), 3, DAY_FIRST)
    empty_site.run()
    for path in ("shops/shop_2_2024-03-02.csv", "sales_2024-03-02.csv"):
        assert sold_on(empty_site, path) == "02/03/2024"


@pytest.mark.parametrize(
    ("one", "other", "is_one_feed"),
    [
        ("till/2024/02/29.csv", "till/2024/03/01.csv", True),
        ("till_20240229T1802.csv", "till_20240301T0911.csv", True),
        ("till 29.02.2024.csv", "till 01.03.2024.csv", True),
        ("till_February_2024.csv", "till_March_2024.csv", True),
        ("till_2024Q1.csv", "till_2024Q2.csv", True),
        ("till_12_2024-02-29.csv", "till_13_2024-02-29.csv", False),
        ("till_2024-02-29_12.csv", "till_2024-02-29_13.csv", False),
        ("till_007.csv", "till_008.csv", False),
        ("us/till_2024.csv", "uk/till_2024.csv", False),
    ],
)
def test_the_paths_of_one_feed_differ_only_by_a_period(one, other, is_one_feed):
    assert (PERIOD.split(one) == PERIOD.split(other)) == is_one_feed
