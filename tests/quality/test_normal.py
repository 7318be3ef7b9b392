"""What is learnt from earlier versions and from siblings, through the checking step alone."""

import random
from datetime import date, timedelta

import pytest

from dlorg.feeds.calendar import find_gaps, read_name, read_names
from dlorg.feeds.siblings import split_series
from dlorg.quality.expectations.evaluation import run_in_gx
from dlorg.records.expectations import VALIDATIONS, Validation

KINDS = ["card", "cash", "voucher"]


def days(first, count, *, factor=1, **columns):
    """Two rows a day, of which each is the same whenever it is made."""
    dates = [date(2021, 1, 1) + timedelta(first + at // 2) for at in range(2 * count)]
    numbers = [2 * first + at for at in range(2 * count)]
    return {
        "day": dates,
        "receipt_id": numbers,
        "paid_by": [KINDS[number % 3] for number in numbers],
        "total": [round(random.Random(number).uniform(20, 60) * factor, 2) for number in numbers],
        "weight": [round(random.Random(-number).uniform(400, 900), 1) for number in numbers],
    } | columns


def joined(*tables):
    return {name: [value for table in tables for value in table[name]] for name in tables[0]}


def month(number, **options):
    start, end = date(2021, number, 1), date(2021, number + 1, 1)
    return days((start - date(2021, 1, 1)).days, (end - start).days, **options)


def messages(checks):
    return [one.message for one in checks if not one.passed]


@pytest.fixture
def months(dataset):
    return lambda *tables: [dataset(table, f"m/till_2021-{at:02}.csv") for at, table in enumerate(tables, 1)]


def test_a_fault_in_appended_rows_is_reported_until_those_rows_are_repaired(dataset, check):
    sound, cents, later = days(0, 300), days(300, 10, factor=100), days(310, 10)
    versions = [dataset(joined(*parts)) for parts in ([sound], [sound, cents], [sound, cents, later])]
    for checks in (check(*versions[:2]), check(*versions)):
        [said] = messages(checks)
        assert "`total`" in said
    blank = days(300, 10, paid_by=[""] * 20)
    versions = [dataset(joined(*parts)) for parts in ([sound], [sound, blank], [sound, blank, later], [days(0, 330)])]
    said = "in the 20 rows of 2021-10-28 to 2021-11-06, `paid_by` is empty in 100% of rows, up from 0%"
    assert [messages(check(*versions[:count])) for count in (2, 3, 4)] == [[said], [said], []]


@pytest.mark.parametrize(
    ("new", "said"),
    [
        (days(0, 200), None),
        (days(30, 100), None),  # a window that moves on
        (days(100, 40), None),  # the next period in the same file
        (days(0, 80), "rows fell from 200 to 160, and `day` covers 2021-01-01 to 2021-03-21, where it covered"),
        (joined(days(0, 40), days(60, 100)), "`day` has no rows between 2021-02-09 and 2021-03-02"),
        (days(0, 110, factor=2.2), "`total` is about 2.2 times larger, as after a change of unit"),
        (days(0, 110, factor=-1), "`total` has changed its sign"),
    ],
)
def test_a_version_with_dates_is_judged_by_one_earlier_version(dataset, check, new, said):
    checks = check(dataset(days(0, 100)), dataset(new))
    assert [message[: len(said or "")] for message in messages(checks)] == ([said] if said else [])


@pytest.mark.parametrize(
    ("fourth", "action", "said"),
    [
        (month(4), None, None),
        (month(4, factor=2), None, None),
        (month(4, factor=1000), "warn", "`total` is about 1,000 times larger, as after a change of unit"),
        (month(4, total=[0] * 60), "warn", "`total` is 0 in all 60 rows that have a value"),
        (month(4, total=month(4)["weight"], weight=month(4)["total"]), "warn", "`total` and `weight` seem to be"),
        (month(4, paid_by=["CARD", "CASH", "VOUCHER"] * 20), "warn", "in `paid_by`, `cash` was recoded to `CASH`,"),
        (month(4, weight=[""] * 60), "quarantine", "`weight` is empty in 100% of rows, up from 0%"),
        (month(5), "quarantine", "`day` is 2021-05-01 to 2021-05-31, but its name says 2021-04"),
        (joined(month(4), month(4)), "quarantine", "every row was loaded twice: 120 rows, of which 60 are copies"),
        (days(110, 5), "warn", "it has 10 rows, where the other deliveries have 56 to 62, and `day` covers only"),
        ({name.upper(): values for name, values in month(4).items()}, None, None),
    ],
)
def test_a_member_gets_one_message_for_one_cause(months, check, fourth, action, said):
    failed = [one for one in check(*months(month(1), month(2), month(3), fourth)) if not one.passed]
    assert [(one.action, one.message[: len(said)]) for one in failed] == ([(action, said)] if said else [])


def test_one_sibling_is_enough_to_warn_but_not_to_set_aside(months, check):
    second = {name: values for name, values in month(2).items() if name != "weight"}
    failed = [(one.action, one.message) for one in check(*months(month(1), second)) if not one.passed]
    assert failed == [("warn", "the column `weight` is gone")]


def test_a_change_that_was_reported_once_may_stay_or_be_taken_back(dataset, check):
    plain, wider = dataset(days(0, 50)), dataset(days(0, 51, till=[1, 2] * 51))
    assert messages(check(plain, wider)) == ["the column `till` is new"]
    assert messages(check(plain, wider, dataset(days(0, 52, till=[1, 2] * 52)))) == []
    assert messages(check(plain, wider, dataset(days(0, 52)))) == []


def test_no_personal_value_is_quoted_or_kept(dataset, check):
    old = dataset({"email": ["ann@example.org", "bob@example.org"] * 20, "visit": range(40)})
    new = dataset({"email": ["eve@example.org"] * 40, "visit": range(40)})
    [said] = messages(check(old, new))
    kept = [check.draft.records(kind, str).load() for kind in ("history", VALIDATIONS)]
    assert said.startswith("`email` is the same in all 40 rows") and "example.org" not in f"{said}{kept}"


def test_great_expectations_gives_the_learnt_expectations_the_same_verdicts(dataset, months, check):
    growing = [dataset(days(0, 100)), dataset(joined(days(5, 95), days(100, 20, factor=100, paid_by=["x"] * 40)))]
    members = months(month(1), month(2), month(3), month(4, factor=100, receipt_id=[1, 2] * 30, weight=[5] * 60))
    for deliveries in (growing, members):
        check(*deliveries)
        outcomes = check.draft.records(VALIDATIONS, Validation)[deliveries[-1].id].outcomes
        verdicts = [one.result.success for one in outcomes]
        assert [one.success for one in run_in_gx(deliveries[-1], [one.expectation for one in outcomes])] == verdicts
        assert len(verdicts) > 15 and verdicts.count(False) >= 2


@pytest.mark.parametrize(
    ("parts", "read"),
    [
        (["20240229"], "2024-02-29"),
        (["2024", "3"], "2024-03"),
        (["März_2024"], "2024-03"),
        (["Q3 2023"], "2023 Q3"),
        (["2021-W01"], "2021-W01"),
        (["07"], "number 7"),
        (["2023-02-30"], "None"),
    ],
)
def test_names_are_read_as_periods(parts, read):
    assert str(read_name(parts)) == read


@pytest.mark.parametrize(
    ("names", "missing"),
    [
        ("2023-11 2023-12 2024-01 2024-04", ["2024-02", "2024-03"]),
        ("2024-01-31 2024-02-29 2024-03-31 2024-05-31", ["2024-04"]),
        ("2024-01-01 2024-01-08 2024-01-15 2024-01-29", ["2024-01-22"]),
        ("2024-03-27 2024-03-28 2024-04-01 2024-04-02 2024-04-03", []),  # a holiday and a weekend
        ("2008 2012 2016 2020", []),
        ("1996 1998 2000 2004 2006", []),  # a survey
        ("2001 2006 2007 2008 2009", []),  # a stray one before the series began
        ("2024-01 2024-03 2024-04 2024-05", ["2024-02"]),
        ("2024-01-03 2024-01-10 2024-02-27 2024-03-01", []),
        ("3 4 17 90", []),
    ],
)
def test_only_a_regular_series_has_gaps(names, missing):
    gaps = find_gaps(read_names([[name] for name in names.split()]))
    assert [str(end) for _, ends, _ in gaps for end in ends] == missing


def test_each_shop_has_a_series_of_its_own():
    values = [(shop, f"2024-{number}") for shop in ("7", "8") for number in ("10", "09", "11")]
    assert [places for places, _ in split_series(values)] == [[1, 0, 2], [4, 3, 5]]


@pytest.mark.parametrize(
    ("fourth", "said"),
    [
        (
            {name: month(4)[name] for name in ("day", "receipt_id", "paid_by")},
            "the columns `total` and `weight` are gone",
        ),
        (month(4, total=[""] * 60, weight=[""] * 60), "`total` and `weight` are empty in every row"),
        (month(4, till=[1, 2] * 30, floor=["up", "down"] * 30), "the columns `till` and `floor` are new"),
    ],
)
def test_columns_that_change_together_get_one_message(months, check, fourth, said):
    [failed] = [one for one in check(*months(month(1), month(2), month(3), fourth)) if not one.passed]
    assert (failed.message, len(failed.columns)) == (said, 2)


def test_a_standing_warning_on_the_rows_does_not_hide_a_later_fault_of_a_column(dataset, check):
    for faulty in (joined(days(0, 100), days(0, 15)), days(0, 80)):
        recoded = faulty | {"paid_by": ["CC" if kind == "card" else kind for kind in faulty["paid_by"]]}
        versions = [dataset(table) for table in (days(0, 100), faulty, recoded)]
        [standing] = messages(check(*versions[:2]))
        first, second = messages(check(*versions))
        assert (first, second.partition(" (")[0]) == (standing, "in `paid_by`, `card` was recoded to `CC`")
