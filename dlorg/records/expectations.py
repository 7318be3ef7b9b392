"""Expectations as Great Expectations (GX) defines them, their results, and people's edits to a dataset's suite."""

from collections.abc import Iterator
from typing import Any, Literal

from dlorg.records.base import Record, digest
from dlorg.records.documentation import Reference

ExpectationOrigin = Literal["learnt", "declared", "configured", "edited"]

# The kinds of a run's records, each by dataset id.
VALIDATIONS, SUITE_EDITS = "validations", "suite edits"


class Expectation(Record):  # type: ignore[no-redef]  # pydantic's mypy plug-in has a `kwargs` of its own
    """One of GX's expectation types with its arguments, which are plain JSON: a date is its ISO text."""

    type: str
    kwargs: dict[str, Any] = {}
    rule: str = ""  # the `[quality]` rule that it stands for; people's own have none
    origin: ExpectationOrigin = "learnt"
    action: Literal["warn", "quarantine"] = "warn"
    values_from: Reference | None = None  # the value set is another table's key, and is filled in only on export

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns whose values it judges."""
        named = [self.kwargs[name] for name in ("column", "column_A", "column_B") if name in self.kwargs]
        if isinstance(listed := self.kwargs.get("column_list"), list) and not self.type.startswith("expect_table_"):
            named += listed
        return tuple(map(str, named))

    @property
    def condition_columns(self) -> tuple[str, ...]:
        """The columns by which it picks its rows."""
        sides = (
            one.get(side)
            for one in _comparisons(self.kwargs.get("row_condition"))
            for side in ("column", "other_column")
        )
        return tuple(dict.fromkeys(str(side.get("name")) for side in sides if isinstance(side, dict)))

    @property
    def key(self) -> str:
        """What it is about, whatever its limits. It stays the same when they are learnt anew."""
        target = self.values_from.id if self.values_from else ""
        rows = (
            self.condition_columns,
            [
                one.get("parameter")
                for one in _comparisons(self.kwargs.get("row_condition"))
                if one.get("operator") == "=="
            ],
        )
        return digest(self.origin, self.rule, self.type, self.columns, rows, target)[:12]


def _comparisons(condition: Any) -> Iterator[dict[str, Any]]:
    if isinstance(condition, dict):
        yield condition
        for part in parts if isinstance(parts := condition.get("conditions"), list) else ():
            yield from _comparisons(part)


class Result(Record):
    """The verdict on one expectation. `observed` and `unexpected` may hold personal values."""

    success: bool
    observed: Any = None  # a count, a bound, a list of quantiles or of columns, a type; of a key, its surplus rows
    considered: int = 0  # the rows that were judged: those that meet the condition and, for most types, have a value
    unexpected_count: int = 0  # rows; for the types on distinct values, values
    unexpected: tuple[tuple[Any, int], ...] = ()  # a few of those values, each with its rows, the most frequent first
    missing: tuple[Any, ...] = ()  # the expected columns that are absent, or a few such values
    missing_count: int = 0
    error: str = ""  # why it could not be applied, which is a failure, as in GX; it quotes no value
    skipped: bool = False  # it got no verdict, for the reason in `error`; that warns, and never quarantines
    sampled: bool = False  # it was judged on a sample of the rows


class Outcome(Record):
    expectation: Expectation
    result: Result


class Validation(Record):
    """A suite, with the verdicts on one version of a dataset."""

    outcomes: tuple[Outcome, ...] = ()
    learnt_from: tuple[str, ...] = ()  # the ids of the other datasets whose values the learnt expectations may hold


class SuiteEdits(Record):
    """How people changed a dataset's suite. What they left alone is still learnt anew from each version."""

    added: tuple[Expectation, ...] = ()
    removed: tuple[str, ...] = ()  # the keys of learnt and declared expectations that they deleted or rewrote


class SuiteEntry(Record):
    """An expectation as people read it. It holds no personal value."""

    expectation: Expectation
    text: str
    result: Result | None = None  # none until a run has applied an edit
    finding: str = ""  # the result, in words

    @property
    def verdict(self) -> Literal["passed", "failed", "skipped", "pending"]:
        if self.result is None:
            return "pending"
        return "skipped" if self.result.skipped else "passed" if self.result.success else "failed"


class Suite(Record):
    """What is expected of a dataset, with the verdicts on its newest version, even if that was set aside."""

    id: str
    path: str
    entries: tuple[SuiteEntry, ...] = ()
    is_edited: bool = False
    notes: tuple[str, ...] = ()
