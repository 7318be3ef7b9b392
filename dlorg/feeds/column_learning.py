"""Learn what to expect of each column. Limits are wide while little is known, and where a feed has varied."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from dlorg.feeds.category_learning import learn_categories
from dlorg.feeds.deliveries import Baseline, Delivery, Figures
from dlorg.feeds.learning import (
    CALENDAR_NAME,
    FEW_ROWS,
    MIN_ROWS,
    PROOF_ROWS,
    RECENT,
    by_evidence,
    grows,
    has_clear_layout,
    is_replaced,
    is_too_little,
    learnt,
    rows_of,
)
from dlorg.quality.expectations import expect
from dlorg.records.expectations import Expectation
from dlorg.settings.quality import Rules

WIDER_TYPES = {"integer": "decimal", "date": "timestamp"}  # one late fraction or time of day is no change of type
MANY = 30
# The factor by which a column's level may move, by the number of deliveries that are known.
LEVEL_OF_A_VERSION, LEVEL_OF_A_SIBLING = (3, 2.5, 2), (5, 4, 3, 2.5)
LONG_TAIL = 2.5  # standard deviations for each unit of the mean
CODE_NAME = re.compile(r"(?i)(?:^|[\W_])(?:id|no|nr|number|code|zip|ref)$")
LEVEL_OF_IDS = 20
WIDEST_LEVEL = 60  # so that a change of unit by 100 is caught in a column that has never moved much
OLD_ROWS_DRIFT = 0.25  # by which the rows that a growing table already had may be revised


def family(column: Figures) -> str:
    return WIDER_TYPES.get(column.type, column.type)


def rounded(value: float, way: Callable[[float], int]) -> float:
    """Round a limit to three digits, up or down."""
    if not value or not math.isfinite(value):
        return 0.0
    unit = 10.0 ** max(-300, math.floor(math.log10(abs(value))) - 2)
    return float(f"{way(value / unit) * unit:.3g}")


def between(low: float, high: float) -> dict[str, Any]:
    return {"min_value": rounded(min(low, high), math.floor), "max_value": rounded(max(low, high), math.ceil)}


def learn_columns(baseline: Baseline, new: Delivery, rules: Rules) -> Iterator[Expectation]:
    """`new` only tells which kind of feed this is, and which columns are personal. It is never learnt from."""
    learner = ColumnLearner(baseline, new, rules)
    for name, column in new.by_name.items():
        has_returned = name not in baseline.last.by_name and name not in baseline.last.faults
        if not has_returned and (known := [one for one in baseline.of(name) if one.rows]):
            yield from learner.learn(known, personal=column.personal or any(one.personal for one in known))


class ColumnLearner:
    def __init__(self, baseline: Baseline, new: Delivery, rules: Rules) -> None:
        self.baseline, self.new, self.rules = baseline, new, rules
        self.keeps_rows = baseline.kind == "versions" and not is_replaced(baseline, new)
        self.has_default_rise = rules.max_null_rise == Rules.model_fields["max_null_rise"].default
        self.grows = grows(baseline, new)
        self.is_exact = not any(one.is_sampled for one in (*baseline.deliveries, new))
        # Tables of different places or subjects differ in every way, until several show that they do not.
        self.fewest = RECENT if baseline.kind == "unordered" or baseline.is_first_sight else 1
        self.knows_too_little = is_too_little(baseline, new)

    def learn(self, known: Sequence[Figures], *, personal: bool) -> Iterator[Expectation]:
        filled = [one for one in known if one.present > one.marks]
        if len(known) >= self.fewest or self.new.rows >= MIN_ROWS <= min(one.present for one in known):
            yield from self._nulls(known)
        if not filled or not self.new.by_name[known[0].name].present:
            return
        if self.baseline.kind != "appended":
            yield from self._type(filled, has_gaps=any(one.null_share for one in known))
        filled = [one for one in filled if family(one) == family(self.new.by_name[one.name])]
        if len(filled) < self.fewest:
            return
        yield from self._variety(filled)
        yield from () if self.knows_too_little else self._length(filled)
        if personal:
            return
        if all(one.values for one in filled) and self.is_exact and (self.grows or not self.knows_too_little):
            yield from learn_categories(self.baseline, self.new, filled)
        if not self.keeps_rows and all(map(is_part_of_a_date, (*filled, self.new.by_name[known[0].name]))):
            return
        if all(one.is_measure for one in filled) and self.new.by_name[known[0].name].is_measure:
            if not self.keeps_rows and _runs_on(filled[-1], self.new.by_name[known[0].name]):
                return
            yield from self._old_rows(filled) if self.grows and self.is_exact else self._level(filled)
            if self.is_exact and self.baseline.kind in ("versions", "ordered") and not self.baseline.is_first_sight:
                yield from () if self.knows_too_little else self._range(filled)
        elif all(one.meaning == "id" and one.quantiles and one.present >= 2 * MIN_ROWS for one in filled):
            yield from () if self.knows_too_little else self._size_of_ids(filled)

    def _type(self, known: Sequence[Figures], *, has_gaps: bool) -> Iterator[Expectation]:
        last, now = known[-1], self.new.by_name[known[-1].name]
        # Codes that happen to be all digits are no fault, and nor are dates that are ambiguous until a 13th comes.
        if (
            now.is_ambiguous
            or last.is_ambiguous
            or (now.is_digits and last.type == "integer")
            or (last.is_digits and now.type == "integer")
        ):
            return
        if last.marks or (now.marks == now.present and has_gaps and not self.keeps_rows):
            return
        is_code = last.meaning in ("id", "postcode") or now.meaning == "postcode" or bool(CODE_NAME.search(last.name))
        warn = (is_code and now.is_unclear) or (last.present < MIN_ROWS and last.null_share > 0.5) or bool(now.marks)
        has_new_rows = self.keeps_rows and bool(self.baseline.last.timeline) and self.new.rows > last.rows
        if has_new_rows or not self.keeps_rows:
            # New rows may bring the first code with a letter, or the first answer besides yes and no.
            seen = last.present if has_new_rows else sum(one.present for one in known)
            is_thin = seen < max(PROOF_ROWS if has_new_rows else MANY, now.present / 2) or now.present < MIN_ROWS
            warn = warn or is_code or last.type == "boolean" or is_thin
        if self.baseline.kind != "versions":
            if len({family(one) for one in known}) > 1 or sum(one.present for one in known) < FEW_ROWS:
                return
            if last.type == "text" and (now.present < MIN_ROWS or last.is_unclear):
                return
            warn = warn or not has_clear_layout(self.baseline) or now.is_unclear
        rule = "gained_type" if last.type == "text" else "lost_type"
        yield expect.of_type(last.name, last.type, rule=rule, action="warn" if warn else "quarantine")

    def _nulls(self, known: Sequence[Figures]) -> Iterator[Expectation]:
        name, shares, rows = known[-1].name, [one.null_share for one in known], self.new.rows
        seen, worst = sum(one.rows for one in known), max(shares)
        if seen < MIN_ROWS or rows < FEW_ROWS:
            return
        if worst < 0.5 and (worst == 0 or rows >= MIN_ROWS):
            # A feed that leaves any cell empty may lack a measure for a whole period.
            is_full = self.baseline.is_always_filled and seen >= PROOF_ROWS
            is_clear = is_full and len(known) >= RECENT and has_clear_layout(self.baseline)
            warn = rows < MIN_ROWS or not (self.keeps_rows or is_clear)
            name_of_type = "column_proportion_of_non_null_values_to_be_between"
            yield learnt("emptied_column", name_of_type, warn=warn, column=name, min_value=0, strict_min=True)
        allowed = worst + self.rules.max_null_rise
        added = rows - known[-1].rows
        if (
            self.keeps_rows
            and not self.grows
            and self.is_exact
            and not worst
            and seen >= PROOF_ROWS
            and added >= MIN_ROWS
        ):
            # Without dates to cut the new rows out by, their share of the table must do.
            allowed = min(allowed, max(0.02, 0.4 * added / rows)) if self.has_default_rise else allowed
        if not self.keeps_rows and worst:
            chance = math.sqrt(worst * (1 - worst) * (1 / rows + 1 / seen))
            allowed += 2 * chance + (worst - min(shares) if len(known) > 1 else 0.1)
        if not self.keeps_rows and self.has_default_rise:  # a few empty cells are a large share of a few rows
            allowed = max(allowed, min(0.45, FEW_ROWS / rows))
        if allowed < 1 and len(known) >= self.fewest:
            mostly = math.floor((1 - allowed) * 10_000 + 1e-6) / 10_000
            yield learnt("null_share", "column_values_to_not_be_null", column=name, mostly=mostly)

    def _variety(self, known: Sequence[Figures]) -> Iterator[Expectation]:
        """Expect a column that always varied not to hold a single value, such as zero."""
        last, present = known[-1], self.new.by_name[known[-1].name].present
        if last.is_time and not self.keeps_rows:
            return
        sameness = max(one.commonest / one.present for one in known)
        if sameness > 0.5 and not self.keeps_rows:  # what is mostly zero, such as rain, comes in spells
            return
        least = 2 if self.keeps_rows else 4 if len(known) >= RECENT else 6
        is_varied = min(one.distinct for one in known) >= least and sum(one.present for one in known) >= MIN_ROWS
        if is_varied and present >= FEW_ROWS and sameness ** min(present, MANY) < 0.001:
            yield learnt("constant_column", "column_unique_value_count_to_be_between", column=last.name, min_value=2)

    def _length(self, known: Sequence[Figures]) -> Iterator[Expectation]:
        """Expect codes of one length to keep it."""
        lengths = {end for one in known for end in (one.lengths or (0, 0, 1))[::2]}
        if len(lengths) == 1 and max(one.distinct for one in known) >= MIN_ROWS and not known[-1].is_unclear:
            length = lengths.pop()
            bounds: dict[str, Any] = {"min_value": length, "max_value": length, "mostly": 0.5}
            yield learnt("text_length", "column_value_lengths_to_be_between", column=known[-1].name, **bounds)

    def _old_rows(self, known: Sequence[Figures]) -> Iterator[Expectation]:
        """Expect the rows that a growing table already had to stay much as they were."""
        last = known[-1]
        delivery = next(one for one in reversed(self.baseline.deliveries) if one.by_name.get(last.name) is last)
        if not (condition := rows_of(delivery, self.new)) or last.present < FEW_ROWS:
            yield from self._level(known)
            return
        assert last.mean is not None
        if room := OLD_ROWS_DRIFT * abs(last.mean) + 2 * last.deviation / last.present**0.5 * (last.quantiles[0] < 0):
            bounds = between(last.mean - room, last.mean + room)
            yield learnt(
                "value_range", "column_mean_to_be_between", column=last.name, row_condition=condition, **bounds
            )

    def _size_of_ids(self, known: Sequence[Figures]) -> Iterator[Expectation]:
        medians = [one.quantiles[2] for one in known]
        if min(medians) > 0 and self.baseline.kind != "unordered":
            room = LEVEL_OF_IDS * max(medians) / min(medians) * max(1, self.new.rows / known[-1].rows)
            bounds = between(min(medians) / room, max(medians) * room)
            yield learnt("value_range", "column_median_to_be_between", column=known[-1].name, **bounds)

    def _level(self, known: Sequence[Figures]) -> Iterator[Expectation]:
        """Expect the median, or the mean if that is steadier, within a factor of what it has been."""
        if sum(one.present for one in known) < 4 or min(one.distinct for one in known) < min(3, known[-1].present):
            return
        choices = [found for name in ("median", "mean", "top") if (found := self._level_limits(known, name))]
        if not choices:
            return
        _, name, low, high = min(choices)
        column, bounds = known[-1].name, between(low, high)
        if name == "top":
            ranges = {"quantiles": [0.95], "value_ranges": [list(bounds.values())]}
            bounds = {"quantile_ranges": ranges, "allow_relative_error": "linear"}
        name = "quantile_values" if name == "top" else name
        yield learnt("value_range", f"column_{name}_to_be_between", column=column, **bounds)

    def _level_limits(self, known: Sequence[Figures], name: str) -> tuple[float, str, float, float] | None:
        """Return the width of the limits on a figure, its name, and the limits, unless it says nothing of scale."""
        present = self.new.by_name[known[-1].name].present
        levels, errors = [], []
        for one in known:
            bottom, lower, middle, upper, top = one.quantiles
            if name == "median" and lower * upper > 0:
                level, error = middle, abs(math.log(upper / lower))
            elif name == "mean" and one.mean and float(one.minimum) * float(one.maximum) >= 0:
                level, error = one.mean, 1.5 * one.deviation / abs(one.mean)
            elif name == "top" and bottom < 0 < top and self.baseline.kind != "unordered":
                level, error = top, 2 * (top - bottom) / top
            else:
                return None
            levels.append(level)
            errors.append(error / math.sqrt(min(one.present, present)))
        if min(levels) * max(levels) <= 0:
            return None
        sign, sizes = math.copysign(1, levels[0]), list(map(abs, levels))
        pairs = [(min(sizes), max(sizes))] if self.baseline.kind == "unordered" else pairwise(sizes)
        step = max((max(pair) / min(pair) for pair in pairs), default=1)
        # A mean that a few values make up may stay steady for long, until one of those goes.
        has_long_tail = name == "mean" and any(one.deviation > LONG_TAIL * abs(one.mean or 0) for one in known)
        chance = math.exp(min(10, 3 * max(errors) / (1 if has_long_tail else len(known))))
        base = by_evidence(LEVEL_OF_A_VERSION if self.keeps_rows else LEVEL_OF_A_SIBLING, len(known))
        base *= 3 if self.baseline.kind == "unordered" or self.baseline.is_first_sight else 1
        base *= 5 if self.knows_too_little else 1
        factor = min(base * chance, WIDEST_LEVEL if name == "median" else math.inf) * min(step, 1e6) ** 1.5
        # What is zero on most days, such as rain, may be so for a whole month.
        at_zero = [one for one in known if not one.quantiles[0] or not float(one.minimum)]
        is_rare = any(one.distinct < MIN_ROWS or (not one.quantiles[2] and one.distinct < MANY) for one in at_zero)
        low = 0 if is_rare and not self.keeps_rows else min(sizes) / factor
        return factor * max(sizes) / min(sizes), name, sign * low, sign * max(sizes) * factor

    def _range(self, known: Sequence[Figures]) -> Iterator[Expectation]:
        """Expect no value far outside the range so far. A long tail, a trend and few rows each widen it."""
        last, seen = known[-1], max(one.present for one in known)
        low, high = min(float(one.minimum) for one in known), max(float(one.maximum) for one in known)
        bulk = max(one.quantiles[3] for one in known) - min(one.quantiles[1] for one in known)
        if seen < MIN_ROWS or not bulk > 0 or not math.isfinite(high - low):
            return
        width = (high - low) * max(1, min((high - low) / (2.5 * bulk), 1e3)) ** 2
        if not self.keeps_rows or self.new.rows > 1.05 * last.rows:
            width = max(width, abs(low), abs(high)) * by_evidence((5, 3, 2), len(known))
        room = self.rules.max_range_growth * width
        yield learnt("value_range", "column_values_to_be_between", column=last.name, **between(low - room, high + room))


def _runs_on(last: Figures, now: Figures) -> bool:
    """Return whether a column starts where it ended after a steep rise, as a running total does when it is young."""
    end = float(last.maximum)
    return 0 <= 2 * last.quantiles[2] < end <= float(now.minimum) <= 1.5 * end


def is_part_of_a_date(column: Figures) -> bool:
    """Return whether a column counts days, weeks or months, which start anew at 1."""
    is_small = column.type == "integer" and bool(column.maximum) and 0 < float(column.maximum) <= 366
    return is_small and bool(CALENDAR_NAME.search(column.name))
