"""Find the one cause of all that a column failed."""

import math
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from dlorg.feeds import wording
from dlorg.feeds.deliveries import Baseline, Figures
from dlorg.feeds.learning import MIN_ROWS, PROOF_ROWS
from dlorg.feeds.wording import listed, named, number
from dlorg.records.expectations import Outcome

UNIT_FACTOR = 8  # from which a change of level is more likely a change of unit than of the world
FAR_OUTSIDE = 10  # times the width of the limits


@dataclass
class Cause:
    rule: str
    message: str
    faulty: tuple[str, ...]  # the columns that it is about, or `WHOLE`
    action: Literal["warn", "quarantine"] = "quarantine"  # the most that the evidence allows; the rule may do less
    is_lasting: bool = True  # nothing is learnt from it. Any other change is reported once, and is then normal.
    stands_alone: bool = False  # lost or doubled rows would not explain it
    lost_values: int = 0  # the number of categories that have vanished, where none has taken their place
    replaces: Sequence["Cause"] = field(default_factory=list)  # whose rules still decide whether it sets a table aside
    others: tuple[str, ...] = ()  # the ids of datasets outside the baseline that it tells of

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
            # A few rows do not show that a column never has a word among its numbers.
            is_proved = baseline.kind == "versions" and (last.present >= PROOF_ROWS or column.rows <= last.rows)
            is_lasting = rule == "lost_type" and (is_proved or not (column.is_unclear or last.present < MIN_ROWS))
            is_lasting = is_lasting and not 0 < column.marks < column.present
            said = f"{name} changed from {last.type} to {column.type}"
            return cause(rule, said, is_lasting=is_lasting, stands_alone=True)
    for rule in ("emptied_column", "null_share"):
        if rule in by_rule:
            said = f"{name} is empty in {column.null_share:.0%} of rows, up from {known[-1].null_share:.0%}"
            # Where a feed has always had gaps, a period with more of them is more likely the start of a spell.
            added = column.rows - known[-1].rows
            is_of_new_rows = baseline.kind != "versions" or (added > 0 and column.present >= known[-1].present)
            is_lasting = baseline.is_always_filled or not is_of_new_rows
            return cause(rule, said, is_lasting=is_lasting, stands_alone=rule == "emptied_column")
    if "constant_column" in by_rule:
        shown = "" if last.personal else column.minimum.removesuffix(".0") or "".join(map(named, column.values))
        said = f"{name} is {shown or 'the same'} in all {column.present:,} rows that have a value"
        # A count that often lay at its lowest may have come to rest there.
        has_ended = baseline.kind != "versions" and last.quantiles[:1] == (0,) and column.mean == 0
        said += f", where it had {last.distinct:,} different values"
        return cause("constant_column", said, is_lasting=not has_ended)
    if "lost_category" in by_rule or "new_category" in by_rule:
        rule = "lost_category" if "lost_category" in by_rule else "new_category"
        said, is_lasting = _categories(baseline, column, known, by_rule.get("lost_category"))
        found = cause(rule, said, is_lasting=is_lasting)
        is_replaced = any(all(value not in one.values for one in known) for value in column.values)
        found.lost_values = by_rule[rule].result.missing_count * (rule == "lost_category" and not is_replaced)
        return found
    if outcome := by_rule.get("text_length"):
        said = f"{name} has another length in {wording.rows(outcome.result.unexpected_count)}"
        return cause("text_length", f"{said}, where it always had {outcome.expectation.kwargs['min_value']} characters")
    said, size = _numbers(column, known, by_rule["value_range"], of_version=baseline.kind == "versions")
    # A figure that has had both signs may change its sign, and a few rows of one period fix no unit.
    had_both_signs = any(float(one.minimum) < 0 < float(one.maximum) for one in known if one.quantiles)
    has_turned = had_both_signs and size == UNIT_FACTOR
    is_settled = baseline.kind == "versions" or (sum(one.present for one in known) >= MIN_ROWS and not has_turned)
    return cause(
        "value_range", said, is_lasting=size >= UNIT_FACTOR and is_settled, stands_alone=size >= 5 * UNIT_FACTOR
    )


def _categories(
    baseline: Baseline, column: Figures, known: Sequence[Figures], lost: Outcome | None
) -> tuple[str, bool]:
    """Return the message, and whether the change is lasting."""
    name, last = named(column.name), next(one for one in reversed(known) if one.values)
    gone = sorted(map(str, lost.result.missing), key=lambda value: -last.values.get(value, 0)) if lost else []
    added = [value for value in column.values if all(value not in one.values for one in known)]
    added.sort(key=lambda value: -column.values[value])
    added_rows = sum(column.values[value] for value in added)
    if pairs := _recodings(gone, added, last, column):
        changes = [f"{named(old)} was recoded to {named(new)}" for old, new in pairs[:1]]
        changes += [f"{named(old)} to {named(new)}" for old, new in pairs[1:]]
        return f"in {name}, {listed(changes)} ({wording.rows(sum(column.values[new] for _, new in pairs))})", True
    if not gone:
        if not added:
            return f"{name} has {column.distinct:,} different values, where it had {last.distinct:,}", False
        values = f"new value{'s' * (len(added) > 1)} {listed([*map(named, added)])}"
        return f"{name} has the {values} in {added_rows:,} of {wording.rows(column.rows)}", False
    said = f"{name} no longer has {listed([*map(named, gone)])}"
    said += f", which had {wording.rows(sum(last.values.get(value, 0) for value in gone))}"
    if added:
        said += f", and now has {listed([*map(named, added)])} in {wording.rows(added_rows)}"
    return said, baseline.kind == "versions" or len(added) >= len(gone) > last.distinct / 2


def _recodings(gone: list[str], added: list[str], old: Figures, new: Figures) -> list[tuple[str, str]]:
    """Pair each value that is gone with a new one, if their spelling or their shares leave no doubt."""
    by_spelling = {"".join(filter(str.isalnum, value.casefold())): value for value in added}
    pairs = [(value, by_spelling.get("".join(filter(str.isalnum, value.casefold())), "")) for value in gone]
    if pairs and all(other for _, other in pairs):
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
        return said, UNIT_FACTOR * (strayed >= FAR_OUTSIDE)
    if isinstance(observed, list):
        figure, before, after = "95th percentile", last.quantiles[4], float(observed[0])
    elif "median" in kind:
        figure, before, after = "median", last.quantiles[2], float(observed)
    else:
        figure, before, after = "mean", last.mean or 0, float(observed)
    of_old_rows = of_version and "row_condition" in kwargs
    figures = (
        f"its {figure}{' in the rows that it already had' * of_old_rows} went from {number(before)} to {number(after)}"
    )
    if before * after <= 0:
        return f"{name} has {'changed its sign' if before * after else 'changed'}: {figures}", UNIT_FACTOR
    size = min(max(after / before, before / after), sys.float_info.max)
    power = 10 ** round(math.log10(size))
    times = f"{power:,}" if power > 1 and 0.75 < size / power < 1.33 else number(float(f"{size:.2g}"))
    said = f"{name} is about {times} times {'larger' if abs(after) > abs(before) else 'smaller'}"
    if of_old_rows or size >= UNIT_FACTOR:
        return f"{said}, as after a change of unit: {figures}", max(size, UNIT_FACTOR)
    return f"{said}: {figures}", size
