"""Learn what to expect of a table as a whole: its columns, its rows, its keys and its period."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from dlorg.feeds.deliveries import Baseline, Delivery
from dlorg.quality.expectations import expect
from dlorg.records.expectations import Expectation
from dlorg.settings.quality import Rules

MIN_ROWS = 10  # below this, shares and ranges swing too much to judge the next delivery by
FEW_ROWS = 5  # from which a column's being empty or constant is no accident
PROOF_ROWS = 100  # that show what a feed never has, such as an empty cell
RECENT = 3  # siblings, all of which must have a column for it to be required
MIN_KEY_ROWS = 20
OUTWEIGHED = 3  # times the rows of all known deliveries, from which those are no norm for a new one
MOST_KEYS = 3
FEWEST_CLASHES = 5
STEADY = 1.25  # the factor within which the figures of a steady feed lie
ID_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|uuid|guid|key))$|[a-z](?:Id|ID)$")
CALENDAR_NAME = re.compile(r"(?i)(?:^|[\W_])(?:[a-z]?day|week|month|quarter|hour|do[wy])(?:$|[\W_]|of)")

# The share of its rows that a delivery must keep, by the number of deliveries that are known.
ROWS_OF_A_VERSION = (0.75, 0.85, 0.9)
ROWS_OF_A_SIBLING = (0.4, 0.6, 0.7)
ROWS_OF_A_GROWING_TABLE, ROWS_OF_EQUAL_SIBLINGS = 0.97, (0.4, 0.7, 0.8)


def by_evidence(limits: Sequence[float], deliveries: int) -> float:
    """Return the limit for so many deliveries. The last holds for any more."""
    return limits[min(deliveries, len(limits)) - 1]


def is_steady(figures: Sequence[float]) -> bool:
    """Return whether several deliveries had about the same figure, so that chance does not explain another."""
    return len(figures) > 1 and max(map(abs, figures)) <= STEADY * min(map(abs, figures))


def learnt(rule: str, name: str, *, warn: bool = False, **kwargs: Any) -> Expectation:
    """Return an expectation that may set a delivery aside if the rule says so, unless it can only `warn`."""
    return Expectation(type=f"expect_{name}", kwargs=kwargs, rule=rule, action="warn" if warn else "quarantine")


def grows(baseline: Baseline, new: Delivery) -> bool:
    """Return whether a new version starts where the last did, as a table does to which rows are appended."""
    before, now = baseline.last.timeline, new.timeline
    if baseline.kind != "versions" or not before or not now or before.column != now.column:
        return False
    return now.first <= before.first and before.days + now.days > 2


def is_replaced(baseline: Baseline, new: Delivery) -> bool:
    """Return whether a new version is of a later period than the last, and so resembles it as a sibling would.

    A table that has so far kept its past is not expected to start anew.
    """
    lines = [one.timeline for one in (*baseline.deliveries, new)]
    return baseline.kind == "versions" and all(a and b and b.first > a.last for a, b in pairwise(lines))


def is_too_little(baseline: Baseline, new: Delivery) -> bool:
    """Return whether all that is known is small beside a new period, as a first period is that began late."""
    known = baseline.last.rows if baseline.kind == "versions" else sum(one.rows for one in baseline.deliveries)
    if baseline.kind == "versions" and not is_replaced(baseline, new):
        before, now = baseline.last.timeline, new.timeline
        return bool(before and now and now.last > before.last) and OUTWEIGHED * known < new.rows
    return OUTWEIGHED * known < new.rows


def rows_of(version: Delivery, new: Delivery) -> dict[str, Any] | None:
    """Return the condition that picks, from a table that grows, the rows of the period that a version had."""
    time = version.timeline and version.by_name[version.timeline.column]
    now = new.by_name.get(time.name) if time else None
    if not time or not now or now.type != time.type or now.personal:
        return None
    return expect.where(time.name, "<=", float(time.maximum) if time.quantiles else time.maximum)


def required_columns(baseline: Baseline) -> list[str]:
    """Return the columns of the last version, or those that the latest siblings share."""
    known = dict.fromkeys(name for one in reversed(baseline.deliveries) for name in one.by_name)
    most = 1 if baseline.kind == "versions" else len(baseline.deliveries) if baseline.is_first_sight else RECENT
    telling = {name: [one for one in baseline.deliveries if name not in one.faults][-most:] for name in known}
    return [name for name in known if telling[name] and all(name in one.by_name for one in telling[name])]


def has_clear_layout(baseline: Baseline) -> bool:
    """Return whether the evidence on columns and types is enough to set a delivery aside."""
    if baseline.kind == "versions":
        return True
    headers = [set(one.by_name) for one in baseline.deliveries if not one.faults][-RECENT:]
    fewest = 2 if baseline.kind == "ordered" and not baseline.is_first_sight else RECENT
    is_a_guess = baseline.kind == "unordered" and baseline.is_first_sight
    return len(headers) >= fewest and headers.count(headers[0]) == len(headers) and not is_a_guess


def learn_table(baseline: Baseline, new: Delivery, rules: Rules) -> Iterator[Expectation]:
    """`new` only tells which kind of feed this is, and is never learnt from."""
    required, warn = required_columns(baseline), not has_clear_layout(baseline)
    yield learnt("missing_column", "table_columns_to_match_set", warn=warn, column_set=required, exact_match=False)
    headers = {frozenset(one.by_name) for one in baseline.deliveries if not one.faults}
    if baseline.kind == "versions" or (len(headers) == 1 and not baseline.is_first_sight):
        yield learnt("new_column", "table_columns_to_match_set", column_set=required, exact_match=True)
    if baseline.kind == "versions" and not is_replaced(baseline, new):
        yield from _rows_of_a_version(baseline, new, rules)
    else:
        yield from _rows_of_a_sibling(baseline, new, rules)
    if not any(one.is_sampled for one in (*baseline.deliveries, new)):
        yield from _repeats(baseline, new)
        yield from () if is_too_little(baseline, new) else _keys(baseline)
        if baseline.kind == "versions":
            yield from _period(baseline, new)


def _count(rule: str, *, warn: bool = False, **bounds: Any) -> Expectation:
    return learnt(rule, "table_row_count_to_be_between", warn=warn, **bounds)


def _has_default_limits(rules: Rules) -> bool:
    """Someone who has said how many rows may come and go is not held to narrower limits that were learnt."""
    names = ("max_row_loss", "max_row_growth")
    is_on = "off" not in (rules.row_loss, rules.row_growth)
    return is_on and all(getattr(rules, name) == Rules.model_fields[name].default for name in names)


def _rows_of_a_version(baseline: Baseline, new: Delivery, rules: Rules) -> Iterator[Expectation]:
    counts = [one.rows for one in baseline.deliveries if one.rows]
    if (last := baseline.last.rows) < MIN_ROWS:
        yield from [_count("row_loss", min_value=1)] if last else []
        return
    changes = [later / earlier for earlier, later in pairwise(counts)]
    fall, rise = min([1, *changes]), max([1, *changes])
    yield _count("row_loss", min_value=math.ceil(round(last * min(1 - rules.max_row_loss, fall**2), 6)))
    longer = max(1, new.timeline.days / before.days) if (before := baseline.last.timeline) and new.timeline else 1
    has_new_period = bool(before and new.timeline and new.timeline.last > before.last)
    if len(counts) > 1 or not has_new_period:  # a first version may hold only the end of a period
        yield _count("row_growth", max_value=math.floor(last * rules.max_row_growth * longer))
    if _has_default_limits(rules) and not new.is_sampled:
        kept = ROWS_OF_A_GROWING_TABLE if grows(baseline, new) else by_evidence(ROWS_OF_A_VERSION, len(counts))
        most: dict[str, Any] = (
            {"max_value": math.ceil(1.5 * last * rise**3 * longer) + MIN_ROWS}
            if len(counts) >= 3 and not has_new_period
            else {}
        )
        yield _count("row_count", min_value=math.floor(last * kept * fall**2) - 1, **most)
        if grows(baseline, new) and (known := rows_of(baseline.last, new)) and new.rows > last:
            dated = baseline.last.by_name[known["column"]["name"]].present
            yield _count("row_count", min_value=math.floor(dated * kept * fall**2) - 1, row_condition=known)


def _rows_of_a_sibling(baseline: Baseline, new: Delivery, rules: Rules) -> Iterator[Expectation]:
    first, *rest = baseline.deliveries
    began_late = (
        baseline.kind != "unordered"
        and rest
        and all(first.stops_short_of(one) and 2 * first.rows < one.rows for one in rest)
    )
    counts = [one.rows for one in (rest if began_late and len(rest) > 1 else baseline.deliveries)]
    low, high, known = min(counts), max(counts), len(counts)
    fewest = 0 if baseline.may_be_partial else low
    if not low or (baseline.kind == "unordered" and known < RECENT):
        return
    step = high / low if baseline.kind == "unordered" else max([1, *(max(p) / min(p) for p in pairwise(counts))])
    if fewest >= MIN_ROWS and is_steady(counts):
        is_a_guess = baseline.kind == "unordered" and baseline.is_first_sight
        warn = low != high or is_a_guess or _may_be_unfinished(baseline, new)
        yield _count("row_loss", warn=warn, min_value=math.ceil(round(low * (1 - rules.max_row_loss), 6)))
    if low >= MIN_ROWS and known > 1:
        yield _count("row_growth", max_value=math.floor(high * step * rules.max_row_growth))
    if _has_default_limits(rules):
        is_equal = known > 1 and low == high
        chance = 1 if is_equal and known >= RECENT else math.exp(-1.5 / math.sqrt(low))
        kept = by_evidence(ROWS_OF_EQUAL_SIBLINGS if is_equal else ROWS_OF_A_SIBLING, known) * chance / step
        most: dict[str, Any] = {"max_value": math.ceil(high * step / kept**2)} if known >= RECENT else {}
        yield _count("row_count", min_value=max(1, math.floor(fewest * kept)), **most)


def _may_be_unfinished(baseline: Baseline, new: Delivery) -> bool:
    """Return whether a delivery may be its period so far. Only its days can rule that out, and a year has none."""
    return not new.timeline or new.timeline.precision > 31 or new.stops_short_of(baseline.last)


def _repeats(baseline: Baseline, new: Delivery) -> Iterator[Expectation]:
    """Expect few identical rows. Where some were identical by chance, more will be as the table grows."""
    seen = sum(one.rows for one in baseline.deliveries)
    usual = max(one.repeated / max(1, one.rows) for one in baseline.deliveries)
    growth = max(1, new.rows / max(1, baseline.last.rows)) ** 0.5
    allowed = 2 * usual * growth + max(5 / max(seen, 1), 0.005) + (2 / max(new.rows, 1) if seen < 500 or usual else 0)
    allowed = max(allowed, 0.25 * baseline.is_first_sight)
    if is_too_little(baseline, new):  # chance may repeat any share of so many more rows, but hardly all
        allowed = max(allowed, 0.9)
    if len(names := list(new.by_name)) > 1 and seen >= 5 and usual < 0.9:
        yield learnt(
            "repeated_rows",
            "compound_columns_to_be_unique",
            warn=usual > 0.05 or seen < MIN_ROWS,
            column_list=names,
            ignore_row_if="never",
            mostly=round(1 - min(allowed, 0.99), 4),
        )


def _keys(baseline: Baseline) -> Iterator[Expectation]:
    """Expect keys to stay keys. An id is meant to be one, while a name or a date may have been one by chance."""
    last, seen = baseline.last, sum(one.rows for one in baseline.deliveries)
    # What is unique within the one day that was delivered so far need not be unique over several.
    scope = [c.name for c in last.columns if c.distinct == 1 and (c.is_time or not last.timeline) and not c.null_share]
    found = []
    for key in last.keys:
        sound = [one for one in baseline.deliveries if not set(key) & set(one.faults)]
        if not sound or not all(any(set(own) <= set(key) for own in one.keys) for one in sound):
            continue
        columns = [last.by_name[name] for name in key]
        ids = [column.meaning == "id" or bool(ID_NAME.search(column.name)) for column in columns]
        names_a_thing = [is_id or c.is_time or c.type == "text" for is_id, c in zip(ids, columns, strict=True)]
        has_anchor = len(key) == 1 or all(ids) or any(column.is_time for column in columns)
        clashes = last.rows**2 / (2 * math.prod(column.distinct for column in columns))  # that chance would give
        if len(key) > 1 and clashes < FEWEST_CLASHES:
            continue
        if all(ids) and seen >= MIN_ROWS:
            found.append((0.0 if len(key) == 1 and baseline.kind == "versions" else 4 / seen, key))
        elif all(names_a_thing) and has_anchor and seen >= MIN_KEY_ROWS:
            by_chance = 0 if all(c.is_time or c.distinct < c.rows / 3 for c in columns) else 0.15
            found.append((by_chance + max(8 / seen, 0.005), key))  # a clock that is put back repeats an hour
    for allowed, key in sorted(found)[:MOST_KEYS]:
        names = [*key, *(name for name in scope if name not in key)]
        yield expect.unique(names, round(1 - allowed, 4), rule="repeated_key", action="quarantine")


def _period(baseline: Baseline, new: Delivery) -> Iterator[Expectation]:
    """Expect a version to reach as far as the last, and as far back unless its window moves on."""
    lines = [one.timeline for one in baseline.deliveries if one.timeline]
    if not (last := baseline.last.timeline) or last.column in baseline.last.faults:
        return
    column, now = baseline.last.by_name[last.column], new.timeline
    if not rows_of(baseline.last, new):
        return
    moves_on = any(later.first > earlier.first for earlier, later in pairwise(lines))
    if now and len(lines) == 1:  # with one version known, a window that moves on gains about as much as it loses
        moves_on = now.first > last.first and 2 * (now.last - last.last) >= now.first - last.first
    goes_back = any(later.last < earlier.last for earlier, later in pairwise(lines))
    # Where dates are few and far between, the first and the last are those of single rows, which come and go.
    if goes_back or (
        last.longest_step > 30 * max(last.usual_step, 1) and last.days < column.present * 2 < 4 * last.days
    ):
        return
    if column.type == "text":
        kept = [] if is_replaced(baseline, new) else [column.maximum, *[column.minimum] * (not moves_on)]
        if kept:
            yield learnt("period", "column_distinct_values_to_contain_set", column=column.name, value_set=kept)
        return
    low, high = (float(text) if column.quantiles else text for text in (column.minimum, column.maximum))
    yield learnt("period", "column_max_to_be_between", column=column.name, min_value=high)
    if not moves_on and not is_replaced(baseline, new):
        yield learnt("period", "column_min_to_be_between", column=column.name, max_value=low)
