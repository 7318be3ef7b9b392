"""What a search or a list of datasets can be narrowed by, in every interface."""

import re
from typing import Literal

from pydantic import ConfigDict, Field

from dlorg.errors import DlorgError
from dlorg.records.base import Record

Quality = Literal["passed", "warnings", "set-aside"]

_DATE = r"\d{4}(?:-(?:0[1-9]|1[0-2])(?:-(?:0[1-9]|[12]\d|3[01]))?)?"
_RANGE = re.compile(rf"({_DATE})? *(?:\.\.|to|-(?=\d{{4}})|\u2013) *({_DATE})?", re.ASCII)


class SearchFilter(Record):
    """A dataset must meet every field that is set. One whose period or places are not known meets no filter on them."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)

    period: str = Field("", description="The rows cover part of it: 2019, 2019-03, 2019..2021 or 2020-06-01..")
    place: str = Field("", description="The rows name this country or region: Germany, DE, Ohio or US-OH")
    folder: str = Field("", description="It lies in this folder, or below it")
    format: str = Field("", description="Such as csv or parquet")
    owner: str = Field("", description="Its owner's name has these words")
    quality: Quality | None = Field(None, description="It passed every check, has warnings, or was set aside")
    personal: bool | None = Field(None, description="It has personal columns, or has none")

    @property
    def period_ends(self) -> tuple[str, str]:
        """The first and last year, month or day. An open end is empty."""
        if re.fullmatch(_DATE, self.period, re.ASCII):
            return self.period, self.period
        found = _RANGE.fullmatch(self.period)
        start, end = found.groups("") if found else ("", "")
        if not (start or end) or (end and start[: len(end)] > end):
            raise DlorgError(f"{self.period!r} is no period; write 2019, 2019-03, 2019..2021 or 2020-06-01..")
        return start, end


NO_FILTER = SearchFilter()
