"""Judge each new partition of a table by the others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from statistics import median, mode
from typing import Any

from dlorg.feeds.calendar import Named, read_name
from dlorg.feeds.deliveries import Baseline, Delivery, describe
from dlorg.feeds.judging import Verdict, judge
from dlorg.feeds.likeness import find_renames
from dlorg.feeds.renames import with_new_names
from dlorg.feeds.series import Series
from dlorg.feeds.siblings import split_series
from dlorg.feeds.slices import cut
from dlorg.ingest.engine import open_cursor, parquet_source
from dlorg.quality.expectations.evaluation import evaluate
from dlorg.records.base import Record, digest
from dlorg.records.datasets import Dataset
from dlorg.records.expectations import Expectation, Outcome, Validation
from dlorg.records.profiles import Check
from dlorg.settings.quality import Rules
from dlorg.sql import literal, quote

NEWEST_JUDGED, ODD_JUDGED = 24, 12  # of the partitions that are new in one run; the others are only counted
FIGURES_KEPT = 24
MOST_PARTITIONS = 20_000


class PartitionState(Record):
    content: str
    failures: tuple[Check, ...] = ()
    notes: tuple[Check, ...] = ()  # kept of the latest partitions
    delivery: Delivery | None = None  # kept of the latest partitions, and of those with faults
    is_watched: bool = False  # it came or changed after the table was first seen
    is_accepted: bool = False


@dataclass(frozen=True)
class Part:
    label: str
    values: tuple[str, ...]
    condition: str  # in SQL
    rows: int
    content: str
    filled: frozenset[str]  # the columns that have a value in it


def list_partitions(dataset: Dataset) -> list[Part]:
    """Return a table's partitions. Of a sampled table only their counts of rows are known."""
    table, names = dataset.table, [column.name for column in dataset.columns]
    keys, others = table.partition_columns, [name for name in names if name not in table.partition_columns]
    if not 0 < len(table.partitions) <= MOST_PARTITIONS or not others or not dataset.parquet:
        return []
    if table.is_sampled or not set(keys) <= set(names):
        found: list[Any] = [(one.values, one.rows, "", ()) for one in table.partitions]
    else:
        texts = ", ".join(f"{quote(name)}::varchar" for name in keys)
        row = f"concat_ws(chr(31), {', '.join(f'{quote(name)}::varchar' for name in others)})"
        counts = ", ".join(f"count({quote(name)})" for name in others)
        with open_cursor() as cursor:
            source = parquet_source(dataset.parquet)
            query = f"select [{texts}], count(*), sum(md5_number_lower({row})), [{counts}] from {source} group by 1"
            found = cursor.execute(query).fetchall()
        found += [(one.values, 0, "", ()) for one in table.partitions if not one.rows]
    is_personal = not set(keys).isdisjoint(dataset.personal_columns)
    parts = []
    for number, (values, rows, content, present) in enumerate(sorted(found, key=lambda one: str(one[0])), 1):
        if None in values:  # the rows that lack a key are no delivery
            continue
        pairs = list(zip(keys, values, strict=True))
        tests = (f"{quote(k)}::varchar is not distinct from {literal(v)}" for k, v in pairs)
        label = "/".join(f"{key}={value}" for key, value in pairs)
        parts.append(
            Part(
                f"partition {digest(dataset.id, label)[:6]}" if is_personal else label,
                (f"p{number}",) if is_personal else tuple(values),
                " and ".join(tests) if content != "" else "",
                rows,
                str(content) if content != "" else f"{rows} rows of {label}" * (not is_personal),
                frozenset(name for name, count in zip(others, present, strict=False) if count),
            )
        )
    return parts


def is_split_by_period(dataset: Dataset) -> bool:
    """Return whether each partition is a period of its own, and has its values compared with those before it."""
    table = dataset.table
    if not 1 < len(table.partitions) <= MOST_PARTITIONS:
        return False
    shown = {column.name for column in dataset.columns}.difference(dataset.personal_columns)
    names = (read_name([value or "" for value in one.values]) for one in table.partitions)
    return shown.issuperset(table.partition_columns) and all(name and name.unit != "number" for name in names)


class PartitionJudge:
    """`states` starts as what is known of each partition by its label, and ends as what is known now.

    `earlier_columns` are those of the table's last good version. By the rows alone, a column that gets its first values
    looks the same as one that the earlier files lack.
    """

    def __init__(
        self,
        dataset: Dataset,
        rules: Rules,
        scratch: Path,
        known: dict[str, PartitionState],
        retyped: Sequence[str],
        earlier_columns: frozenset[str],
    ) -> None:
        self._dataset, self._rules, self._scratch, self._known, self._retyped = dataset, rules, scratch, known, retyped
        self._earlier_columns = earlier_columns
        self.parts = list_partitions(dataset)
        self.states: dict[str, PartitionState] = {}
        self.gaps: list[Check] = []
        self.names: Sequence[Named | None] = ()  # of the longest series
        self._new = {p.label for p in self.parts if p.label not in known or known[p.label].content != p.content}
        self._rows_of = cache(self._cut)

    def judge(self, *, is_accepted: bool) -> None:
        for part in self.parts:
            new = PartitionState(content=part.content, is_watched=bool(self._known))
            self.states[part.label] = new if part.label in self._new else self._known[part.label]
        values = [part.values for part in self.parts]
        for places, names in split_series(values) if values else ():
            self._judge_series([self.parts[place] for place in places], names, is_accepted)

    def _judge_series(self, parts: Sequence[Part], names: Sequence[Named | None], is_accepted: bool) -> None:
        is_ordered = any(names) or bool(read_name(parts[0].values[:1]))
        states, self.names = self.states, max(self.names, names, key=len)
        series = Series(
            is_ordered,
            names,
            [part.content if part.condition else "" for part in parts],
            lambda place: self._delivery(parts[place]),
            lambda place: states[parts[place].label].is_watched,
        )
        gaps = dict(series.gaps()) if self._rules.missing_delivery != "off" else {}
        for place, part in enumerate(parts) if is_accepted else ():
            if states[part.label].failures or place in gaps:
                states[part.label] = states[part.label].replace(failures=(), delivery=None, is_accepted=True)
        for place in self._due(parts):
            part = parts[place]
            if not (state := states[part.label]).is_accepted:
                verdict = self._judge(series, place, part)
                found = verdict.findings(part.label)
                states[part.label] = state.replace(
                    failures=tuple(check for check in found if not check.passed),
                    notes=tuple(check for check in found if check.passed),
                    delivery=verdict.delivery.replace(is_judged=True),
                )
        for place, said in gaps.items():
            if not states[label := parts[place].label].is_accepted:
                self.gaps.append(Check(rule="missing_delivery", passed=False, message=f"{label}: {said}", member=label))
        for part in parts[:-FIGURES_KEPT]:
            if not states[part.label].failures:
                states[part.label] = states[part.label].replace(delivery=None, notes=())

    def _due(self, parts: Sequence[Part]) -> list[int]:
        """Return the places of the failed or unfinished partitions, the newest new ones, and those that stand out."""
        new = [at for at, part in enumerate(parts) if part.label in self._new]
        rows, filled = median(part.rows for part in parts), mode(part.filled for part in parts)
        odd = [at for at in new if parts[at].filled != filled or not rows / 2 < parts[at].rows < 1.8 * rows]
        states = [self.states[part.label] for part in parts]
        failed = [at for at, one in enumerate(states) if one.failures or (one.delivery and one.delivery.is_unfinished)]
        return sorted({*new[-NEWEST_JUDGED:], *odd[-ODD_JUDGED:], *failed[-NEWEST_JUDGED:]})

    def _judge(self, series: Series, place: int, part: Part) -> Verdict:
        rows = self._rows_of(part)
        new = self._describe(part).replace(name=series.names[place])
        baseline = series.baseline(place, new, may_set_aside=bool(part.condition))
        if baseline and part.condition:
            baseline, absent = _without_absent_columns(replace(baseline, known_columns=self._earlier_columns), new)
            new = new.with_columns(column for column in new.columns if column.name not in absent)
            assert rows.profile
            table = rows.table.replace(columns=tuple(c for c in rows.columns if c.name not in absent))
            profile = rows.profile.replace(columns=tuple(c for c in rows.profile.columns if c.name not in absent))
            rows = rows.replace(table=table, profile=profile)

        def validate(learnt: Sequence[Expectation]) -> Validation:
            results = zip(learnt, evaluate(rows, learnt), strict=True)
            return Validation(outcomes=tuple(Outcome(expectation=one, result=result) for one, result in results))

        return judge(baseline, new, self._rules, validate)

    def _delivery(self, part: Part) -> Delivery:
        state = self.states[part.label]
        if not state.delivery:
            self.states[part.label] = state = state.replace(delivery=self._describe(part))
        assert state.delivery
        return with_new_names(state.delivery, self._dataset).replace(is_accepted=state.is_accepted)

    def _describe(self, part: Part) -> Delivery:
        if not part.condition:
            return Delivery(
                label=part.label, modified=self._dataset.modified, rows=part.rows, is_sampled=True, columns=()
            )
        return describe(self._rows_of(part), part.label)

    def _cut(self, part: Part) -> Dataset:
        dataset = self._dataset
        if not part.condition:
            return dataset.replace(table=dataset.table.replace(rows=part.rows, columns=()), profile=None)
        return cut(dataset, part.condition, self._scratch, dataset.table.partition_columns, self._retyped)

    def findings(self) -> Iterator[Check]:
        yield from (check for state in self.states.values() for check in (*state.failures, *state.notes))
        yield from self.gaps

    def held_out(self) -> list[Part]:
        return [p for p in self.parts if any(check.action == "quarantine" for check in self.states[p.label].failures)]


def _without_absent_columns(baseline: Baseline, new: Delivery) -> tuple[Baseline, set[str]]:
    """Return the baseline, and the new partition's columns, that a partition has only because another one does.

    In the whole table, a column that a file lacks is merely empty. It was renamed if another has taken its values.
    """
    used = {column.name for one in baseline.deliveries for column in one.columns if column.present}
    siblings = [one.with_columns(c for c in one.columns if c.name in used) for one in baseline.deliveries]
    baseline = replace(baseline, deliveries=siblings, has_unused_columns=not used.issuperset(new.by_name))
    absent = {column.name for column in new.columns if column.name not in used and column.null_share > 0.5}
    # A column that is often empty may be so now, while another has its first values.
    full = {name for name in used if all(column.null_share < 0.5 for column in baseline.of(name))}
    empty = [name for name in full if name in new.by_name and not new.by_name[name].present]
    filled = new.with_columns(c for c in new.columns if c.name not in absent and c.name not in empty)
    renamed = find_renames(baseline, filled, sorted(empty))
    return baseline.only_warning() if renamed and baseline.last.is_sparse else baseline, absent.union(renamed)
