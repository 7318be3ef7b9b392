"""The `[quality]` section."""

import json
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationInfo, model_validator

from dlorg.settings.base import Amendment, Section
from dlorg.settings.read import matches

Action = Literal["warn", "quarantine", "off"]


class Rules(Section):
    """What each automatic rule does when it fails, and the limits of those that have one."""

    has_rows: Action = "warn"
    malformed_lines: Action = "warn"
    empty_column: Action = "warn"
    unclear_type: Action = "warn"
    repeated_id: Action = "warn"
    coordinate_range: Action = "warn"
    missing_column: Action = "quarantine"
    new_column: Action = "warn"
    lost_type: Action = "quarantine"
    gained_type: Action = "warn"
    row_loss: Action = "quarantine"
    row_growth: Action = "warn"
    null_share: Action = "warn"
    emptied_column: Action = "quarantine"
    value_range: Action = "warn"
    row_count: Action = "warn"
    repeated_rows: Action = "quarantine"
    repeated_key: Action = "warn"
    period: Action = "warn"
    constant_column: Action = "warn"
    text_length: Action = "warn"
    lost_category: Action = "warn"
    new_category: Action = "warn"
    swapped_columns: Action = "warn"
    repeated_delivery: Action = "quarantine"
    wrong_period: Action = "quarantine"
    # Where something is missing elsewhere, setting a table aside would only lose more.
    missing_delivery: Literal["warn", "off"] = "warn"
    orphans: Literal["warn", "off"] = "warn"
    late_delivery: Literal["warn", "off"] = "warn"
    # Documentation is often out of date, so what it declares never sets a table aside.
    declared_key: Literal["warn", "off"] = "warn"
    declared_required: Literal["warn", "off"] = "warn"
    declared_reference: Literal["warn", "off"] = "warn"

    max_row_loss: float = Field(0.5, ge=0, le=1)
    max_row_growth: float = Field(10, ge=1)
    max_null_rise: float = Field(0.2, ge=0, le=1)
    max_range_growth: float = Field(2, ge=0)


class Override(Rules, Amendment):
    path: str


class Suite(Section):
    """Expectations that the rows of matching tables must meet: written here, or saved by Great Expectations."""

    path: str
    action: Literal["warn", "quarantine"] = "warn"
    file: str = ""
    expectations: tuple[dict[str, Any], ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _load_file(cls, given: Any, info: ValidationInfo) -> Any:
        """Take the file in now, so that the settings change whenever it does."""
        if not isinstance(given, dict) or not given.get("file"):
            return given
        file = Path((info.context or {}).get("folder", ""), str(given["file"]))
        try:
            saved = json.loads(file.read_bytes())["expectations"]
            loaded = [{"type": expectation["type"], **expectation.get("kwargs", {})} for expectation in saved]
        except OSError as error:
            raise ValueError(f"cannot read {file}: {error.strerror}") from None
        except (ValueError, LookupError, TypeError):
            raise ValueError(f"{file} is not a suite as Great Expectations 1 saves it") from None
        return {**given, "file": "", "expectations": [*loaded, *given.get("expectations", ())]}

    @model_validator(mode="after")
    def _has_expectations(self) -> Self:
        if not self.expectations or not all(isinstance(given.get("type"), str) for given in self.expectations):
            raise ValueError("give a file, or expectations that each have a type")
        return self


class QualitySettings(Rules):
    """Which rules warn or quarantine, and the user's own suites."""

    overrides: tuple[Override, ...] = ()
    suites: tuple[Suite, ...] = ()

    def rules_for(self, path: str, source: str) -> Rules:
        """Apply the overrides that name a table or its file; later ones win."""
        rules: Rules = self
        for override in self.overrides:
            if matches(override.path, path) or matches(override.path, source):
                rules = rules.model_copy(update=override.model_dump(exclude={"path"}))
        return rules

    def suites_for(self, path: str, source: str) -> list[Suite]:
        return [suite for suite in self.suites if matches(suite.path, path) or matches(suite.path, source)]
