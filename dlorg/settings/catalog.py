"""The `[catalog]` section."""

import tomllib
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from dlorg.settings.base import Section

Subjects = dict[str, dict[str, dict[str, str]]]  # field -> subject -> topic -> its typical words, between commas


class CatalogSettings(Section):
    """How tables are classified and arranged on labelled pages."""

    page_size: int = Field(10, ge=2, le=100)  # entries on a page, sub-pages and tables together
    label_chars: int = Field(100, ge=30)
    objective: Literal["findability", "effectiveness"] = "findability"  # the second is the thesis's
    cross_list: bool = True  # list a table on a second page where it belongs there too
    labeller: str = ""  # module:attribute
    subjects: Subjects = {}  # the user's own classification, or the name of a TOML file that holds it
    general_subjects: bool = True  # whether the built-in classification is used as well

    @field_validator("subjects", mode="before")
    @classmethod
    def _read_file(cls, given: Any, info: ValidationInfo) -> Any:
        """Read a named file at once, so that a run notices an edit to it as a change of settings."""
        if not isinstance(given, str):
            return given
        file = Path((info.context or {}).get("folder", ""), given)
        try:
            return tomllib.loads(file.read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise ValueError(f"cannot read the classification {file}: {error}") from None

    @model_validator(mode="after")
    def _has_topics(self) -> Self:
        if not self.general_subjects and not any(any(subjects.values()) for subjects in self.subjects.values()):
            raise ValueError("general_subjects is off, so `subjects` must hold at least one topic")
        return self
