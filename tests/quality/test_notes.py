"""Changes that are no fault get a note, faults beside them still warn, and one verdict does not condemn a feed."""

import random
from datetime import datetime

import pytest

from dlorg.settings.quality import QualitySettings
from tests.quality.test_normal import days, joined, month, months

__all__ = ["months"]

KNOWN = [month(number) for number in (1, 2, 3)]


def told(checks):
    return [(one.rule, "note" if one.is_note else one.action) for one in checks if one.message]


def paid_by(*kinds):
    return month(4, paid_by=[kinds[at % len(kinds)] for at in range(60)])


@pytest.mark.parametrize(
    ("fourth", "expected"),
    [
        (paid_by("card", "cash", "voucher", "app"), [("new_category", "note")]),
        (paid_by("card", "cash", "voucher", "error", "error", "error"), [("new_category", "warn")]),
        (paid_by("card", "cash", "app"), [("lost_category", "warn")]),
        (month(4, factor=5), [("value_range", "warn")]),  # its level had been steady
        (month(4, factor=100), [("value_range", "warn")]),
        (month(4, total=[*month(4)["total"][1:], 900]), [("value_range", "note")]),
        (month(4, total=[*month(4)["total"][1:], 999_999]), [("value_range", "warn")]),
        (days(90, 10), [("row_loss", "note")]),
        (days(110, 10), [("row_loss", "warn")]),  # it lacks its start
        (days(90, 2), [("row_loss", "warn")]),
        ({name: values[:19] for name, values in days(90, 10).items()}, [("row_loss", "warn")]),  # it ends amid a day
        (days(90, 10, total=[0] * 20), [("row_loss", "note"), ("constant_column", "warn")]),
    ],
)
def test_the_world_gets_a_note_and_a_breakage_a_warning(months, check, fourth, expected):
    assert told(check(*months(*KNOWN, fourth))) == expected


@pytest.mark.parametrize("written", [datetime(2021, 4, 11), datetime(2023, 1, 1)])
def test_the_start_of_a_period_warns_once_the_next_has_come_unless_it_was_completed(dataset, months, check, written):
    *known, start, fifth = months(*KNOWN, days(90, 10), month(5))
    start = start.replace(modified=written.timestamp())
    assert told(check(*known, start, fifth)) == []
    assert told(check.draft.datasets[start.id].checks) == [("row_loss", "warn")]
    check(*known, start, dataset(month(4), start.path), fifth)
    assert told(check.draft.datasets[start.id].checks) == []


@pytest.mark.parametrize("path", ["m/till_2021-{:02}.csv", "m/part-{:04}.csv"])
@pytest.mark.parametrize(
    ("written", "expected"),
    [("2021-04-11", {"note"}), ("2021-05-02", {"warn"}), ("2023-01-01", {"note"})],
)
def test_a_file_that_was_written_when_its_period_had_just_ended_must_be_whole(dataset, check, path, written, expected):
    *known, start = (dataset(table, path.format(at)) for at, table in enumerate([*KNOWN, days(90, 10)], 1))
    checks = check(*known, start.replace(modified=datetime.fromisoformat(written).timestamp()))
    is_under_way = "till" in path and written == "2021-04-11"
    assert {action for _, action in told(checks)} == (set() if is_under_way else expected)


def test_a_level_that_has_varied_may_move_further(months, check):
    tables = month(1), month(2, factor=0.75), month(3), month(4, factor=6)
    assert told(check(*months(*tables))) == [("value_range", "note")]


def sample(number, rows):
    return {"item": [f"{number}.{at}x" for at in range(rows)], "price": [10 + at % 7 for at in range(rows)]}


@pytest.mark.parametrize(("counts", "action"), [((1000, 1010, 990), "warn"), ((1000, 1120, 1260), "note")])
def test_fewer_rows_are_a_note_only_where_their_number_has_varied(months, check, counts, action):
    tables = [sample(*pair) for pair in enumerate((*counts, 540))]
    assert told(check(*months(*tables))) == [("row_count", action)]


@pytest.mark.parametrize(("count", "expected"), [(10, [("row_loss", "note")]), (30, [("null_share", "warn")])])
def test_dates_may_still_be_open_in_a_period_that_is_in_progress(months, check, count, expected):
    def shipped(table, share):
        return table | {"shipped": [day if at % 10 < 10 * share else "" for at, day in enumerate(table["day"])]}

    tables = [*(shipped(table, 0.9) for table in KNOWN), shipped(days(90, count), 0.2)]
    assert told(check(*months(*tables))) == expected


def test_a_panel_must_keep_its_members_however_long_its_periods_are(months, check):
    def panel(weeks, regions=16):
        names = [f"region {chr(65 + at)}" for at in range(regions)] * weeks
        return {"region": names, "cases": random.Random(weeks + regions).sample(range(100, 300), len(names))}

    assert told(check(*months(panel(4), panel(6), panel(5), panel(5, 15)))) == [("lost_category", "warn")]


@pytest.mark.parametrize(("repeats", "expected"), [(2, []), (20, [("repeated_id", "warn")])])
def test_an_id_that_has_always_had_a_few_repeats_warns_when_it_has_many(months, check, repeats, expected):
    def visits(number, repeats):
        ids = [1000 * number + max(at, repeats) for at in range(60)]
        return {"id": ids, "minutes": random.Random(number).sample(range(100, 300), 60)}

    assert told(check(*months(visits(1, 1), visits(2, 1), visits(3, repeats)))) == expected


def test_one_row_in_another_spelling_is_no_recoding(months, check):
    checks = check(*months(*KNOWN, month(4, paid_by=["CASH", *paid_by("card", "voucher")["paid_by"][1:]])))
    said = "`paid_by` no longer has `cash`, which had 21 rows, and now has `CASH` in 1 row"
    assert [check.message for check in checks if not check.passed] == [said]


@pytest.mark.parametrize(
    ("settings", "action"), [({"max_range_growth": 1}, "warn"), ({"value_range": "quarantine"}, "quarantine")]
)
def test_a_limit_or_an_action_that_someone_has_set_is_kept(months, check, settings, action):
    stray = month(4, total=[*month(4)["total"][1:], 900])
    checks = check(*months(*KNOWN, stray), settings=QualitySettings(**settings))
    assert told(checks) == [("value_range", action)]


def test_a_note_on_the_whole_table_does_not_hide_a_recoding_in_its_new_rows(dataset, check):
    recoded = month(4, paid_by=[kind.replace("cash", "coins") for kind in month(4)["paid_by"]])
    versions = [dataset(joined(*[*KNOWN, recoded][:count])) for count in (1, 2, 3, 4)]
    assert told(check(*versions)) == [("lost_category", "warn")]


@pytest.mark.parametrize(("known", "expected"), [(1, []), (3, [("value_range", "warn")])])
def test_only_a_settled_feed_holds_later_deliveries_to_its_past(months, check, known, expected):
    cents = [month(known + at, factor=100) for at in (1, 2)]
    assert told(check(*months(*KNOWN[:known], cents[0]))) == [("value_range", "warn")]
    assert told(check(*months(*KNOWN[:known], *cents))) == expected


def test_flags_that_mark_each_period_are_not_swapped(months, check):
    first, second = month(1, january=[1] * 62, february=[0] * 62), month(2, january=[0] * 56, february=[1] * 56)
    assert told(check(*months(first, second))) == []


def test_many_columns_that_were_always_empty_raise_nothing(months, check):
    tables = [table | {f"spare {n}": [""] * len(table["day"]) for n in range(23)} for table in KNOWN[:2]]
    assert told(check(*months(*tables))) == []


def test_rows_that_come_late_are_no_change_of_unit(dataset, check):
    late = days(0, 40, factor=3, receipt_id=range(1000, 1080))
    assert told(check(dataset(days(0, 50)), dataset(joined(days(0, 60), late))))[-1] == ("value_range", "note")


def test_a_few_dates_do_not_set_a_growing_table_aside(dataset, check):
    ranged = days(6, 2, day=["2021-01-07", "2021-01-07 to 2021-01-09", "2021-01-08", "2021-01-08"])
    versions = [days(0, 6), joined(days(0, 6), ranged), joined(days(0, 6), ranged, days(8, 2))]
    assert told(check(*map(dataset, versions[:2]))) == [("lost_type", "warn")]
    assert told(check(*map(dataset, versions))) == []


def test_one_of_many_teams_may_take_another_name(dataset, check):
    def season(year, *names):
        teams = [*(f"team {chr(65 + at)}" for at in range(25)), *names]
        wins = random.Random(year).sample(range(40, 100), len(teams))
        return dataset({"year": [year] * len(teams), "club": teams, "wins": wins}, f"m/league_{year}.csv")

    seasons = [season(year, "Rovers") for year in (2001, 2002, 2003)]
    assert told(check(*seasons, season(2004, "United"))) == [("lost_category", "note")]


def test_the_new_rows_of_one_year_are_named_by_that_year(dataset, check):
    def year(number, sold=range(40)):
        return {"year": [number] * 40, "town": [f"town {at}" for at in range(40)], "sold": list(sold)}

    known = joined(*map(year, (2001, 2002, 2003)))
    checks = check(dataset(known), dataset(joined(known, year(2004, [""] * 20 + [1] * 20))))
    assert [check.message[:24] for check in checks if not check.passed] == ["in the 40 rows of 2004, "]


@pytest.mark.parametrize(("firsts", "expected"), [((0, 1, 2, 3), []), ((2, 2, 2, 3), ["lost_category"])])
def test_a_team_may_leave_a_league_whose_teams_have_changed_before(months, check, firsts, expected):
    def season(number, first):
        table = month(number)
        return table | {"team": [f"{'ABCDEFGHIJ'[first + at % 7]} United" for at in range(len(table["day"]))]}

    checks = check(*months(*(season(number, first) for number, first in enumerate(firsts, 1))))
    assert [rule for rule, kind in told(checks) if kind == "warn"] == expected


def test_the_next_months_name_is_no_recoding(dataset, check):
    tables = [month(number) for number in range(1, 12)]
    tables = [table | {"month": [f"{day:%b}" for day in table["day"]]} for table in tables]
    versions = [dataset(joined(*tables[:count])) for count in range(1, 12)]
    assert [told(check(*versions[:count])) for count in range(2, 12)] == [[]] * 10
