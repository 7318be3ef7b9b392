"""Turn the expectations that a delivery failed into their causes, each with one message."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from dlorg.feeds import wording
from dlorg.feeds.column_causes import Cause, explain_column
from dlorg.feeds.deliveries import WHOLE, Baseline, Delivery
from dlorg.feeds.learning import has_clear_layout, is_steady
from dlorg.feeds.likeness import find_renames, find_swaps
from dlorg.feeds.resending import find_pause, plain_causes
from dlorg.feeds.severity import graded
from dlorg.feeds.wording import listed, named
from dlorg.records.expectations import Outcome
from dlorg.settings.quality import Rules

OF_THE_TABLE = ("period", "repeated_key")
BLANKING = ("missing_column", "emptied_column", "null_share", "constant_column")
COLUMNS_NAMED = 20
MOST_ROWS_TWICE = 0.4  # of a table's rows, from which repeats set it aside


def explain(baseline: Baseline, new: Delivery, failed: Sequence[Outcome], rules: Rules) -> list[Cause]:
    """Return the causes of the failures, and those that no expectation can find. Each has the action to take."""
    by_rule, by_column = defaultdict(list), defaultdict(list)
    for outcome in failed:
        by_rule[outcome.expectation.rule].append(outcome)
        if len(names := outcome.expectation.columns) == 1 and outcome.expectation.rule not in OF_THE_TABLE:
            by_column[names[0]].append(outcome)
    explainer = Explainer(baseline, new, by_rule)
    layout = list(explainer.layout())
    columns = [explain_column(baseline, new.by_name[name], outcomes) for name, outcomes in by_column.items()]
    # Rows that differed only in a column are alike once that is gone or blank.
    is_blanked = any(cause.rule in BLANKING and len(cause.faulty) == 1 for cause in (*layout, *columns))
    found = [
        graded(one, baseline, new, rules) for one in _of_the_rows(explainer, rules, columns, is_blanked=is_blanked)
    ]
    faults = [cause for cause in found if not cause.is_note]
    # The weightiest cause that is about the rows explains the others.
    whole = replace(faults[0], replaces=faults[1:]) if faults else None
    if found and not whole and baseline.is_unfinished:  # a part of a period lacks values, and has other levels
        columns = [one for one in columns if one.stands_alone or not (one.lost_values or one.is_note)]
    if whole and not _is_some_repeats(whole):  # rows that were lost or sent again move every other figure too
        has_shrunk = 2 * new.rows < baseline.last.rows
        columns = [one for one in columns if one.stands_alone and not (has_shrunk and one.rule == "value_range")]
    elif rules.swapped_columns != "off":
        columns = _with_swaps(baseline, new, columns)
    # Rows that are gone take values from several columns at once.
    vanished = sorted((one for one in columns if one.lost_values), key=lambda cause: cause.lost_values)
    columns = [one for one in columns if not one.lost_values or one is vanished[0]]
    columns = [graded(cause, baseline, new, rules) for cause in columns]
    key = None if whole else explainer.key({name for cause in columns if not cause.is_note for name in cause.faulty})
    causes = [*layout, *([whole] if whole else found[:1]), *filter(None, [key])]
    return list(_together([*(graded(cause, baseline, new, rules) for cause in causes), *columns]))


def _together(causes: Sequence[Cause]) -> Iterator[Cause]:
    """Yield one cause for the columns that are gone, new or empty at the same time."""
    alike = defaultdict(list)
    for place, cause in enumerate(causes):
        alike[cause.of_several or place, cause.action, cause.is_lasting, cause.is_note].append(cause)
    for first, *others in alike.values():
        if not others:
            yield first
            continue
        names = tuple(one.column for one in (first, *others))
        yield replace(first, message=first.of_several.format(listed([*map(named, names)], COLUMNS_NAMED)), faulty=names)


def _is_some_repeats(cause: Cause) -> bool:
    """Return whether all that is wrong with the rows is that some have copies, which changes no column's values."""
    return (cause.rule, cause.action) == ("repeated_rows", "warn") and not cause.replaces


def _of_the_rows(explainer: "Explainer", rules: Rules, columns: Sequence[Cause], *, is_blanked: bool) -> list[Cause]:
    """Return the causes that are about a table's rows, the weightiest first."""
    baseline, new = explainer.baseline, explainer.new
    faulty = {cause.column for cause in columns if cause.rule in (*BLANKING, "lost_type", "value_range")}
    has_lost_its_time = bool(baseline.last.timeline and baseline.last.timeline.column in faulty)
    extent = None if has_lost_its_time and new.rows >= baseline.last.rows else explainer.extent()
    pause = None if has_lost_its_time else find_pause(baseline, new)
    if extent and new.rows < baseline.last.rows and not explainer.failed["period"]:
        vanished = [cause for cause in columns if cause.lost_values == 1 and 2 * new.rows > baseline.last.rows]
        extent.message += "".join(f", and {cause.message}" for cause in ([pause] if pause else vanished[:1]))
        extent.is_note = extent.is_note and (baseline.is_unfinished or not (pause or vanished))
    repeats = None if is_blanked and new.rows < 1.5 * baseline.last.rows else explainer.repeats()
    found = (
        repeats,
        *plain_causes(baseline, new),
        *((pause, extent) if new.rows >= baseline.last.rows else (extent, pause)),
    )
    return [cause for cause in found if cause and getattr(rules, cause.rule) != "off"]


def _with_swaps(baseline: Baseline, new: Delivery, columns: list[Cause]) -> list[Cause]:
    """Put one cause in the place of those of two columns that were swapped."""
    failed = {cause.column for cause in columns if cause.rule in ("value_range", "lost_type", "gained_type")}
    for pair in (
        find_swaps(baseline, new, failed) if baseline.kind != "unordered" or len(baseline.deliveries) > 2 else ()
    ):
        said = f"{named(pair[0])} and {named(pair[1])} seem to be swapped: each holds what the other did"
        swap = Cause("swapped_columns", said, pair, replaces=[one for one in columns if one.column in pair])
        columns = [swap, *(one for one in columns if one.column not in pair)]
    return columns


@dataclass(frozen=True)
class Explainer:
    baseline: Baseline
    new: Delivery
    failed: dict[str, list[Outcome]]  # by rule

    def layout(self) -> Iterator[Cause]:
        gone = [str(name) for outcome in self.failed["missing_column"] for name in outcome.result.missing]
        renames = find_renames(self.baseline, self.new, gone)
        # Where the siblings are few or differ, a lasting change of columns is no more wrong than they are.
        action, is_lasting = self._action("missing_column"), has_clear_layout(self.baseline)
        for name in gone:
            if name in renames:
                said = f"{named(name)} was renamed to {named(renames[name])}"
                yield Cause("missing_column", said, (name, renames[name]), action, is_lasting)
            else:
                said, of_several = f"the column {named(name)} is gone", "the columns {} are gone"
                gone_cause = Cause("missing_column", said, (name,), action, is_lasting, of_several=of_several)
                had_values = any(one.present for one in self.baseline.of(name))
                yield gone_cause if had_values else replace(gone_cause, action="warn", is_lasting=False)
        if self.failed["new_column"]:
            for name in self.new.by_name:
                if name not in renames.values() and not self._is_known(name):
                    said, of_several = f"the column {named(name)} is new", "the columns {} are new"
                    yield Cause("new_column", said, (name,), is_lasting=False, of_several=of_several)

    def repeats(self) -> Cause | None:
        new = self.new
        if not self.failed["repeated_rows"]:
            return None
        # Rows that are alike by chance come in groups of every size, and leave many that are alone.
        is_reloaded = (
            new.surplus >= max(5, MOST_ROWS_TWICE * new.rows) and new.repeated >= 2 * MOST_ROWS_TWICE * new.rows
        )
        action = self._action("repeated_rows") if is_reloaded else "warn"
        if new.repeated == new.rows == 2 * new.surplus:
            said = f"every row was loaded twice: {new.rows:,} rows, of which {new.surplus:,} are copies"
        else:
            said = f"{new.surplus:,} of its {new.rows:,} rows repeat another row exactly"
            if before := self.baseline.last.surplus:
                said += f", up from {before:,} of {self.baseline.last.rows:,}"
        return Cause("repeated_rows", said, (WHOLE,), action)

    def extent(self) -> Cause | None:
        """Say in one message how the rows and the period have changed."""
        rule = next((rule for rule in ("row_loss", "period", "row_growth", "row_count") if self.failed[rule]), None)
        if not rule:
            return None
        baseline, rows, counts = self.baseline, self.new.rows, [one.rows for one in self.baseline.deliveries]
        before, now, parts = baseline.last.timeline, self.new.timeline, []
        if baseline.kind != "versions":
            others = "the other delivery has" if len(counts) == 1 else "the other deliveries have"
            parts.append(f"it has {wording.rows(rows)}, where {others} {wording.span(min(counts), max(counts))}")
            if before and now and rows < min(counts) and now.days < before.days:
                parts.append(f"{named(now.column)} covers only {wording.period(now)}")
        elif rows >= counts[-1] and (
            old := [one for one in self.failed["row_count"] if one.expectation.condition_columns]
        ):
            assert before
            had = baseline.last.by_name[before.column].present
            parts.append(
                f"the rows up to {wording.day(before.last, before)} fell from {had:,} to {old[0].result.observed:,}"
            )
            rows = old[0].result.observed
        elif rows < counts[-1] or rule != "period":
            parts.append(f"rows {'fell' if rows < counts[-1] else 'rose'} from {counts[-1]:,} to {rows:,}")
        if self.failed["period"] and before:
            covers = f"covers {wording.period(now)}" if now and now.column == before.column else "has other dates"
            parts.append(f"{named(before.column)} {covers}, where it covered {wording.period(before)}")
        is_mild = baseline.kind != "versions" and min(counts) / 2 < rows
        # A series whose size has varied may thin out, so that a fall is reported once.
        may_thin_out = baseline.kind != "versions" and rule == "row_count" and len(set(counts)) > 1
        is_lasting = not (is_mild or may_thin_out) and (rule == "period" or rows < max(counts))
        is_lasting = is_lasting or baseline.is_unfinished
        is_note = baseline.is_unfinished or (is_mild and len(counts) > 1 and not is_steady(counts))
        return Cause(rule, ", and ".join(parts), (WHOLE,), self._action(rule), is_lasting=is_lasting, is_note=is_note)

    def key(self, explained: set[str]) -> Cause | None:
        for outcome in self.failed["repeated_key"]:
            columns, result = outcome.expectation.columns, outcome.result
            if explained.isdisjoint(columns) and not result.error:
                varying = [name for name in columns if self.new.by_name[name].distinct > 1] or list(columns)
                said = (
                    f"{listed([*map(named, varying)])} {'no longer tells' if len(varying) == 1 else 'no longer tell'} "
                    f"the rows apart: {result.observed:,} of {self.new.rows:,} rows repeat an earlier one's value"
                )
                return Cause("repeated_key", said, tuple(varying))
        return None

    def _is_known(self, name: str) -> bool:
        expected = (outcome.expectation.kwargs["column_set"] for outcome in self.failed["new_column"])
        return name in self.baseline.known_columns.union(*expected)

    def _action(self, rule: str) -> Literal["warn", "quarantine"]:
        return "quarantine" if any(one.expectation.action == "quarantine" for one in self.failed[rule]) else "warn"
