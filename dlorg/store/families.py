"""Store each family once, in its lead's record, so that a thousand copies of a table do not list a million members.

The records of the other members have only `Family.outline`, and get the whole family when they are loaded.
"""

from functools import lru_cache
from typing import Any, TypeVar

from dlorg.records.datasets import Dataset, Summary
from dlorg.records.duplicates import Family
from dlorg.store.database import Database
from dlorg.store.versioned import DraftRecords, Records

T = TypeVar("T", bound=Dataset | Summary)

FAMILIES_HELD = 256


class Families:
    """The whole families of one run. Members that are loaded together share one object."""

    def __init__(self, database: Database, number: int) -> None:
        self._database, self._number = database, number
        self._summaries = Records(database, number, "summaries", Summary)
        self.led_by = lru_cache(FAMILIES_HELD)(self._led_by)

    def __reduce__(self) -> tuple[Any, ...]:
        return Families, (self._database, self._number)

    def _led_by(self, lead_id: str) -> Family | None:
        """Return None for a lead that has left or stepped down in a draft whose families are not yet up to date."""
        family = lead.family if (lead := self._summaries.get(lead_id)) else None
        return family if family and family.lead_id == lead_id else None


class MemberRecords(Records[T]):
    def __init__(self, database: Database, number: int, kind: str, type_: type[T], families: Families) -> None:
        super().__init__(database, number, kind, type_)
        self._families = families

    def _decode(self, value: Any) -> Any:
        member = super()._decode(value)
        if member.family and member.family.lead_id != member.id:
            return member.replace(family=self._families.led_by(member.family.lead_id) or member.family)
        return member


class DraftMemberRecords(MemberRecords[T], DraftRecords[T]):
    def _encode(self, value: Any) -> Any:
        if value.family and value.family.lead_id != value.id:
            value = value.replace(family=value.family.outline)
        return super()._encode(value)
