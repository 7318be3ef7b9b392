"""Number the tables' tags, for the thesis's `tags` baseline (section 4.3.3)."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from dlorg.embed.words import stem

_ACCENTS = re.compile("[\u0300-\u036f]")
_SEPARATORS = re.compile(r"[\s_'’/-]+|\.(?!\d)")


def number_tags(tags_by_table: Sequence[Sequence[str]]) -> tuple[tuple[int, ...], ...]:
    """Each table's tag ids. Spellings of one tag share an id, and so do tags that mark exactly the same tables."""
    tables_by_tag = defaultdict(set)
    for table, tags in enumerate(tags_by_table):
        for tag in filter(None, map(_normalize, tags)):
            tables_by_tag[tag].add(table)
    numbered: list[list[int]] = [[] for _ in tags_by_table]
    for number, tables in enumerate(sorted({tuple(sorted(tables)) for tables in tables_by_tag.values()})):
        for table in tables:
            numbered[table].append(number)
    return tuple(map(tuple, numbered))


def _normalize(tag: str) -> str:
    """Drop case, accents, separators and endings: "Hate Crimes" and "hatecrime" are one tag."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", tag).casefold()).replace("&", " and ")
    return stem(_SEPARATORS.sub("", plain))
