"""Deliveries that are odd but sound: incomplete periods, rare events, and measures that come and go."""

from datetime import datetime, timedelta

import pytest

from tests.quality.test_normal import days, joined, month


@pytest.fixture
def parts(dataset, check):
    """Deliver tables as numbered files, and return the rules that the last one fails, with their actions."""

    def deliver(*tables, path="m/part-{:04}.csv"):
        checks = check(*(dataset(table, path.format(at)) for at, table in enumerate(tables, 1)))
        return [(one.rule, one.action) for one in checks if not one.passed]

    return deliver


@pytest.mark.parametrize("is_growing", [False, True])
def test_a_short_first_period_is_no_norm(parts, is_growing):
    first, second = days(0, 6, factor=0.05), days(6, 200)
    assert (parts(first, joined(first, second), path="t.csv") if is_growing else parts(first, second)) == []


def hours(day, count):
    return {
        "at": [datetime(2021, 1, day) + timedelta(hours=at) for at in range(count)],
        "level": range(day, day + count),
    }


def year(number, months):
    return {"year": [number] * 4 * months, "town": list("ABCD") * months, "sold": range(number, number + 4 * months)}


@pytest.mark.parametrize(
    "tables",
    [
        [hours(1, 24), hours(2, 24), hours(3, 24), hours(4, 5)],
        [year(2001, 12), year(2002, 12), year(2003, 12), year(2004, 2)],
    ],
)
def test_a_period_that_may_be_unfinished_only_warns(parts, tables):
    assert parts(*tables) == [("row_loss", "warn")]


@pytest.mark.parametrize("mark", ["", "NA"])
def test_a_feed_with_gaps_may_lack_a_measure_for_a_period(parts, mark):
    known = [month(number) for number in (1, 2, 3)]
    known[0]["weight"][0] = mark
    lacking = [month(4, weight=[mark] * 60), month(5, weight=[mark] * 62)]
    assert all(action == "warn" for _, action in parts(*known, lacking[0]))
    assert parts(*known, *lacking) == []


def test_a_code_that_gains_letters_only_warns(parts):
    known = [month(number, licence_number=month(number)["receipt_id"]) for number in (1, 2, 3)]
    assert parts(*known, month(4, licence_number=[f"S{at}" for at in range(60)])) == [("lost_type", "warn")]


def test_the_day_of_the_month_starts_anew(parts):
    def week(first):
        table = days(first, 7)
        return table | {"day_of_month": [day.day for day in table["day"]]}

    assert parts(week(24), week(31)) == []


def test_a_pause_before_new_rows_is_reported_once(parts):
    versions = [days(0, 50), joined(days(0, 50), days(80, 10)), joined(days(0, 50), days(80, 20))]
    assert parts(*versions[:2], path="t.csv") == [("period", "warn")]
    assert parts(*versions, path="t.csv") == []


@pytest.mark.parametrize(("counts", "failed"), [((1, 3, 2, 1), []), ((2, 2, 2, 2), [("missing_delivery", "warn")])])
def test_rare_events_leave_periods_without_a_file(dataset, check, counts, failed):
    years = zip((2001, 2002, 2003, 2005), counts, strict=True)
    checks = check(*(dataset({"year": [at] * n, "dead": range(at, at + n)}, f"m/floods_{at}.csv") for at, n in years))
    assert [(one.rule, one.action) for one in checks if not one.passed] == failed


def test_an_id_may_come_again_in_the_next_period(parts):
    first, second = (
        {"id": [f"p{n}" for n in range(rows)], "year": [at] * rows} for at, rows in ((2001, 12), (2002, 18))
    )
    assert parts(first, joined(first, second), path="t.csv") == []


def test_the_warning_on_a_lost_column_stays_when_the_next_file_lacks_it_too(parts, check):
    lacking = [{name: values for name, values in month(at).items() if name != "weight"} for at in (2, 3, 4)]
    assert parts(month(1), *lacking) == []
    failed = [one.message for one in check.draft.datasets["m/part-0002.csv"].checks if not one.passed]
    assert failed == ["the column `weight` is gone"]


def test_a_running_total_may_rise_steeply(parts):
    totals = [round(1.15**at, 1) for at in range(62)], [6000 + 900 * at for at in range(56)]
    assert parts(month(1, total=totals[0]), month(2, total=totals[1])) == []


def test_labels_with_their_year_are_not_expected_in_the_next(parts):
    assert parts(*(days(at, 20, result=[f"{2001 + at}PASS", f"{2001 + at}FAIL"] * 20) for at in (0, 20))) == []


def test_a_recoding_is_named_after_a_period_without_values(parts):
    def paid(number, *kinds):
        table = month(number)
        table["channel"] = [kinds[at % len(kinds)] for at in range(len(table["day"]))]
        table["weight"][0] = ""
        return table

    known = [paid(number, "web", "web", "shop") for number in (1, 2, 3)]
    assert parts(*known, paid(4, ""), paid(5, "online", "online", "shop")) == [("lost_category", "warn")]
