"""Find the one cause of all that a column failed."""

import math
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from dlorg.feeds import wording
from dlorg.feeds.deliveries import Baseline, Figures
from dlorg.feeds.learning import FEW_ROWS, MIN_ROWS, is_steady
from dlorg.feeds.wording import listed, named, number
from dlorg.records.expectations import Outcome

UNIT_FACTOR = 8  # from which a change of level is more likely a change of unit than of the world
FAR_OUTSIDE = 10  # times the width of the limits
KEPT_VALUES = 0.6  # of those that a column with gaps had at its worst, above which more gaps are no fault
MINOR_SHARE = 0.1  # of the rows, under which a value may stay away by chance


@dataclass
class Cause:
    rule: str
    message: str
    faulty: tuple[str, ...]  # the columns that it is about, or `WHOLE`
    action: Literal["warn", "quarantine"] = "quarantine"  # the most that the evidence allows; the rule may do less
    is_lasting: bool = True  # nothing is learnt from it. Any other change is reported once, and is then normal.
    is_note: bool = False  # in a new period, the world explains it as well as a fault would
    stands_alone: bool = False  # lost or doubled rows would not explain it
    lost_values: int = 0  # the number of categories that have vanished, where none has taken their place
    replaces: Sequence["Cause"] = field(default_factory=list)  # whose rules still decide whether it sets a table aside
    others: tuple[str, ...] = ()  # the ids of datasets outside the baseline that it tells of
    of_several: str = ""  # the message where it strikes several columns at once, with a gap for their names

    @property
    def column(self) -> str:
        return self.faulty[0]


def explain_column(baseline: Baseline, column: Figures, failed: Sequence[Outcome]) -> Cause:
    """The rules are tried in order, since the failure of an earlier one explains that of a later."""
    known, name = baseline.of(column.name), named(column.name)
    by_rule = {outcome.expectation.rule: outcome for outcome in reversed(failed)}
    last = next((one for one in reversed(known) if one.present), known[-1])

    def cause(rule: str, message: str, **fields: Any) -> Cause:
        return Cause(rule, message, (column.name,), by_rule[rule].expectation.action, **fields)

    for rule in ("lost_type", "gained_type"):
        if rule in by_rule:
            # New rows may bring the first word among numbers, which is a lasting fault only on strong evidence.
            if baseline.kind == "versions":
                is_lasting = column.rows <= last.rows or by_rule[rule].expectation.action == "quarantine"
            else:
                is_lasting = not (column.is_unclear or last.present < MIN_ROWS)
            is_lasting = is_lasting and rule == "lost_type" and not 0 < column.marks < column.present
            said = f"{name} changed from {last.type} to {column.type}"
            is_note = rule == "gained_type" and (last.is_unclear or column.meaning in ("id", "postcode"))
            return cause(rule, said, is_lasting=is_lasting, is_note=is_note, stands_alone=True)
    for rule in ("emptied_column", "null_share"):
        if rule in by_rule:
            said = f"{name} is empty in {column.null_share:.0%} of rows, up from {known[-1].null_share:.0%}"
            # Where a feed has always had gaps, a period with more of them is more likely the start of a spell.
            added = column.rows - known[-1].rows
            is_of_new_rows = baseline.kind != "versions" or (added > 0 and column.present >= known[-1].present)
            is_lasting = baseline.is_always_filled or not is_of_new_rows
            worst = max(one.null_share for one in known)
            is_note = is_of_new_rows and worst > 0 and 1 - column.null_share > KEPT_VALUES * (1 - worst)
            # In a period that is in progress, a cell such as the day of shipping may not have been filled in yet.
            is_note = is_note or (baseline.is_unfinished and column.is_time and worst > 0)
            is_emptied = rule == "emptied_column"
            fields = {"stands_alone": is_emptied, "of_several": "{} are empty in every row" * is_emptied}
            return cause(rule, said, is_lasting=is_lasting, is_note=is_note, **fields)
    if "constant_column" in by_rule:
        shown = "" if last.personal else column.minimum.removesuffix(".0") or "".join(map(named, column.values))
        said = f"{name} is {shown or 'the same'} in all {column.present:,} rows that have a value"
        # A count that often lay at its lowest may have come to rest there.
        has_ended = baseline.kind != "versions" and last.quantiles[:1] == (0,) and column.mean == 0
        said += f", where it had {last.distinct:,} different values"
        keeps_most_rows = baseline.kind == "versions" and 2 * column.rows > last.rows
        return cause("constant_column", said, is_lasting=not has_ended, stands_alone=keeps_most_rows)
    if "lost_category" in by_rule or "new_category" in by_rule:
        found = _categories(baseline, column, known, by_rule.get("lost_category"))
        outcome = by_rule.get("lost_category") or by_rule["new_category"]
        return replace(found, rule=outcome.expectation.rule, action=outcome.expectation.action)
    if length := by_rule.get("text_length"):
        said = f"{name} has another length in {wording.rows(length.result.unexpected_count)}"
        said += f", where it always had {length.expectation.kwargs['min_value']} characters"
        return cause("text_length", said, is_lasting=baseline.kind == "versions")
    said, size = _numbers(column, known, by_rule["value_range"], of_version=baseline.kind == "versions")
    is_settled = baseline.kind == "versions" or sum(one.present for one in known) >= MIN_ROWS  # a few fix no unit
    has_jumped = size >= UNIT_FACTOR or (size > 1 and is_steady([one.mean or 0 for one in known]))
    flags = {"is_lasting": is_settled and size >= UNIT_FACTOR, "is_note": not has_jumped}
    return cause("value_range", said, stands_alone=size >= 5 * UNIT_FACTOR, **flags)


def _categories(baseline: Baseline, column: Figures, known: Sequence[Figures], lost: Outcome | None) -> Cause:
    """Tell a recoding and a loss, which are faults, from a mix of values that has moved on."""
    name, last = named(column.name), next(one for one in reversed(known) if one.values)
    gone = sorted(map(str, lost.result.missing), key=lambda value: -last.values.get(value, 0)) if lost else []
    added = [value for value in column.values if all(value not in one.values for one in known)]
    added.sort(key=lambda value: -column.values[value])
    added_rows, commonest = sum(column.values[value] for value in added), max(last.values, key=last.values.__getitem__)

    def cause(said: str, **fields: Any) -> Cause:
        return Cause("lost_category", said, (column.name,), **fields)

    def is_slight(rows: int) -> bool:  # as when one of many teams or countries leaves, or takes another name
        return rows < min(FEW_ROWS, MINOR_SHARE / 2 * last.present)

    if pairs := _recodings(gone or [commonest] * (commonest not in column.values), added, last, column):
        changes = [f"{named(old)} was recoded to {named(new)}" for old, new in pairs[:1]]
        changes += [f"{named(old)} to {named(new)}" for old, new in pairs[1:]]
        rows = sum(column.values[new] for _, new in pairs)
        said = f"in {name}, {listed(changes)} ({wording.rows(rows)})"
        return cause(said, is_note=is_slight(rows), stands_alone=baseline.kind == "versions" and not is_slight(rows))
    if not gone:
        values = f"new value{'s' * (len(added) > 1)} {listed([*map(named, added)])}"
        said = f"{name} has the {values} in {added_rows:,} of {wording.rows(column.rows)}"
        said = said if added else f"{name} has {column.distinct:,} different values, where it had {last.distinct:,}"
        return cause(said, is_lasting=False, is_note=0 < 2 * added_rows < column.present)
    gone_rows = sum(last.values.get(value, 0) for value in gone)
    said = f"{name} no longer has {listed([*map(named, gone)])}, which had {wording.rows(gone_rows)}"
    if added:
        said += f", and now has {listed([*map(named, added)])} in {wording.rows(added_rows)}"
    is_lasting = baseline.kind == "versions" or len(added) >= len(gone) > last.distinct / 2
    has_moved_on = len(added) > len(gone) and 2 * added_rows / column.present > gone_rows / last.present
    has_fixed_rows = all(len({one.values.get(value) for one in known}) == 1 for value in gone)
    is_regular = has_fixed_rows or all(one.is_even for one in known)  # as in a panel
    is_minor = is_slight(gone_rows) if is_regular else gone_rows < max(MIN_ROWS, MINOR_SHARE * last.present)
    count = lost.result.missing_count if lost and not added else 0
    return cause(said, is_lasting=is_lasting, is_note=(has_moved_on or is_minor) and not is_lasting, lost_values=count)


def _recodings(gone: list[str], added: list[str], old: Figures, new: Figures) -> list[tuple[str, str]]:
    """Pair each value that is gone with a new one, if their spelling or their shares leave no doubt."""
    by_spelling = {"".join(filter(str.isalnum, value.casefold())): value for value in added}
    pairs = [(value, by_spelling.get("".join(filter(str.isalnum, value.casefold())), "")) for value in gone]
    # One row in another spelling does not stand for the many that are gone.
    if pairs and all(b and 4 * new.values[b] / new.present > old.values.get(a, 0) / old.present for a, b in pairs):
        return pairs
    counts = [old.values.get(value, 0) for value in gone]
    if not gone or len(added) < len(gone) or len(set(counts)) < len(counts):
        return []
    pairs = list(zip(gone, added, strict=False))
    shares = [(old.values.get(a, 0) / old.present, new.values[b] / new.present) for a, b in pairs]
    if any(re.sub(r"\d", "", a) == re.sub(r"\d", "", b) != "" for a, b in pairs):  # one year's label, and another's
        return []
    room = 2 if len(pairs) == 1 else 1.1
    is_clear = len(added) == len(gone) or new.values[added[len(gone)]] < new.values[pairs[-1][1]] / 3
    return pairs if is_clear and all(max(pair) <= room * min(pair) for pair in shares) else []


def _numbers(column: Figures, known: Sequence[Figures], outcome: Outcome, *, of_version: bool) -> tuple[str, float]:
    """Return the message, and the factor by which the numbers are off."""
    name, last, kwargs = named(column.name), known[-1], outcome.expectation.kwargs
    kind, observed = outcome.expectation.type, outcome.result.observed
    if kind == "expect_column_values_to_be_between" or observed is None:
        low, high = min(float(one.minimum) for one in known), max(float(one.maximum) for one in known)
        now = float(column.minimum), float(column.maximum)
        said = f"{name} has a very different range: {wording.span(*now)}, against {wording.span(low, high)}"
        strayed = max(low - now[0], now[1] - high) / (kwargs["max_value"] - kwargs["min_value"])
        return said, UNIT_FACTOR * (strayed >= FAR_OUTSIDE or outcome.result.unexpected_count >= FEW_ROWS)
    if isinstance(observed, list):
        figure, before, after = "95th percentile", last.quantiles[4], float(observed[0])
    elif "median" in kind:
        figure, before, after = "median", last.quantiles[2], float(observed)
    else:
        figure, before, after = "mean", last.mean or 0, float(observed)
    of_old_period = of_version and "row_condition" in kwargs
    of_old_rows = of_old_period and outcome.result.considered <= last.present  # rows that came late move a mean too
    scope = f" in the {'rows' if of_old_rows else 'period'} that it already had" * of_old_period
    figures = f"its {figure}{scope} went from {number(before)} to {number(after)}"
    if before * after <= 0:
        may_turn = not of_old_rows and any(
            float(one.minimum) < 0 < float(one.maximum) for one in known if one.quantiles
        )
        said = f"{name} has {'changed its sign' if before * after else 'changed'}: {figures}"
        return said, UNIT_FACTOR * (not may_turn)
    size = min(max(after / before, before / after), sys.float_info.max)
    power = 10 ** round(math.log10(size))
    times = f"{power:,}" if power > 1 and 0.75 < size / power < 1.33 else number(float(f"{size:.2g}"))
    said = f"{name} is about {times} times {'larger' if abs(after) > abs(before) else 'smaller'}"
    if of_old_period and not of_old_rows:  # while its extremes are still there, the late rows may explain it all
        has_extremes = float(column.minimum) <= float(last.minimum) and float(last.maximum) <= float(column.maximum)
        if has_extremes and size < 5 * UNIT_FACTOR:
            return f"{said}: {figures}", 1
    if of_old_period or size >= UNIT_FACTOR:
        return f"{said}, as after a change of unit: {figures}", max(size, UNIT_FACTOR)
    return f"{said}: {figures}", size
