"""The `[dedup]` section."""

from typing import Literal, Self

from pydantic import Field, model_validator

from dlorg.settings.base import Section
from dlorg.settings.read import matches

Method = Literal["auto", "entities", "identical", "domain-independent", "configured"]


class Comparison(Section):
    """One field of the configured method."""

    column: str
    measure: str = "levenshtein"  # a built-in name, or module:attribute
    weight: float = Field(1, gt=0, allow_inf_nan=False)


class DedupRule(Section):
    """How the rows of one table are compared."""

    method: Method = "auto"
    threshold: float | None = Field(None, gt=0, le=1)  # each method has its own default
    ignore: tuple[str, ...] = ()  # columns that are never compared
    fields: tuple[Comparison, ...] = ()
    partition: tuple[str, ...] = ()  # only rows that are equal in these columns are compared

    @model_validator(mode="after")
    def _check_method(self) -> Self:
        if self.method == "configured" and not self.fields:
            raise ValueError("the configured method needs at least one field")
        if self.method != "configured" and (self.fields or self.partition):
            raise ValueError("fields and a partition need the configured method")
        return self


class DedupSettings(Section):
    """How duplicate rows are found."""

    max_cells: int = Field(1_000_000, ge=0)  # in a run, a larger table is searched for identical rows only
    tables: dict[str, DedupRule] = {}  # by path or glob pattern; the first that fits applies

    def rule_for(self, *paths: str) -> DedupRule:
        """Return the first rule that fits one of the paths. A rule for a file applies to each of its sheets."""
        for pattern, rule in self.tables.items():
            if any(matches(pattern, name) for path in paths for name in {path, path.rpartition("#")[0] or path}):
                return rule
        return DedupRule()
