"""What a table is about: the texts that describe it.

Texts depend on the dataset alone, and most are short phrases that recur across a lake, so the cache serves them.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice, zip_longest
from pathlib import PurePosixPath

from dlorg.embed.folders import telling_folders
from dlorg.embed.generic import CALENDAR, is_generic, is_when_or_where, without_suffix
from dlorg.embed.words import is_readable, key_phrases, plain, word_set
from dlorg.records.datasets import Dataset

VALUES_PER_TABLE, VALUES_PER_COLUMN = 14, 6
HEADERS_PER_TABLE, PHRASES_PER_TABLE = 12, 18  # these and the next bound the time to embed
VALUE_CHARS, TEXT_CHARS = 60, 340
_VALUES_READ = VALUES_PER_COLUMN + 2  # some have no words
_FILE_WORDS = word_set("clean cleaned copy data dataset export final full latest raw table")
_HASH = re.compile(r"[a-f]*\d+[a-f]+\d[\da-f]*")
_UNNAMED = re.compile(r"(column|unnamed|field|sheet)?[\W\d_]*", re.IGNORECASE)


@dataclass(frozen=True)
class ColumnFacets:
    name: str
    header: str  # the name in plain words
    description: str
    values: tuple[str, ...]  # frequent ones, in plain words; none of a personal column

    @property
    def text(self) -> str:
        return ": ".join(filter(None, (self.header, self.description, ", ".join(self.values))))

    @property
    def phrases(self) -> list[str]:
        texts = (without_suffix(self.header), self.description, *self.values)
        return list(dict.fromkeys(phrase for text in texts for phrase in key_phrases(text)[:2]))


@dataclass(frozen=True)
class Facets:
    names: tuple[str, ...]  # the title, category and tags, then the file's name and folders
    prose: str  # the description, the caption, and the processes that used the table
    columns: tuple[ColumnFacets, ...]

    @property
    def outline(self) -> str:
        """Where the table comes from, and its columns' names."""
        headers = dict.fromkeys(column.header for column in self.columns if column.header)
        return _join(". ", [*self.names, self.prose[: TEXT_CHARS // 2], ", ".join(headers)])

    @property
    def content(self) -> str:
        """As `outline`, with values."""
        columns = dict.fromkeys(column.text for column in self.columns if column.values or column.description)
        return _join(". ", [*self.names, *columns]) if columns else self.outline

    @property
    def views(self) -> list[str]:
        """Names that hold real words were chosen to say what the table is, so they count once more on their own."""
        telling = [name for name in self.names if not is_generic(name) and any(map(is_readable, name.split()))]
        return [self.outline, self.content, *([_join(". ", telling)] if telling else [])]

    @property
    def name_phrases(self) -> list[str]:
        texts = (*map(_telling_part, self.names), self.prose)
        return list(dict.fromkeys(phrase for text in texts for phrase in key_phrases(text)[:3]))

    @property
    def phrases(self) -> list[str]:
        """Short phrases from all facets; a wide table gives its first ones."""
        rounds = zip_longest(*(column.phrases for column in self.columns))
        turns = (
            islice((phrase for phrase in turn if phrase and not is_generic(phrase)), HEADERS_PER_TABLE)
            for turn in rounds
        )
        found = dict.fromkeys(chain.from_iterable(turns))
        first = [*self.name_phrases, *islice(found, PHRASES_PER_TABLE)]
        return list(dict.fromkeys(first)) or [self.outline]


@lru_cache(maxsize=100_000)
def header_of(name: str) -> str:
    return "" if _UNNAMED.fullmatch(name) else plain(name[:TEXT_CHARS])


def facets_of(dataset: Dataset) -> Facets:
    notes = dataset.notes
    stem = PurePosixPath(dataset.source).name.partition(".")[0]
    place = [part for part in (dataset.table.part, stem) if not _UNNAMED.fullmatch(part)]
    texts = (notes.title, notes.category, *notes.tags, *place, *telling_folders(dataset.source))
    prose = " ".join(filter(None, (notes.description, dataset.public_caption, *notes.processes)))
    names = (plain(_HASH.sub(" ", text)) for text in texts)
    return Facets(tuple(dict.fromkeys(name for name in names if len(name) > 2)), prose[:TEXT_CHARS], _columns(dataset))


def _telling_part(name: str) -> str:
    """`xq sales data` gives `sales`. A name with no word of the dictionary stays whole."""
    return " ".join(word for word in name.split() if is_readable(word) and word not in _FILE_WORDS) or name


def _columns(dataset: Dataset) -> tuple[ColumnFacets, ...]:
    """Columns of time and place come last and give no values, unless the table has nothing else."""
    headers = {column.name: header_of(column.name) for column in dataset.columns}
    telling = {name for name, header in headers.items() if not is_when_or_where(header)} or set(headers)
    values = frequent_values(dataset, telling, _VALUES_READ)
    share = min(VALUES_PER_COLUMN, max(1, VALUES_PER_TABLE // max(1, sum(map(bool, values.values())))))
    return tuple(
        ColumnFacets(
            name=column.name,
            header=headers[column.name],
            description=dataset.notes.columns.get(column.name, "")[:TEXT_CHARS],
            values=tuple(values.get(column.name, [])[:share]),
        )
        for column in sorted(dataset.columns, key=lambda column: column.name not in telling)
    )


def frequent_values(dataset: Dataset, names: set[str], most: int) -> dict[str, list[str]]:
    """Return the commonest values of these text columns in plain words, and none of a personal column."""
    if dataset.profile is None:
        return {}
    found = {}
    for column, profile in zip(dataset.columns, dataset.profile.columns, strict=True):
        if column.name in names and column.type == "text" and not profile.personal and not profile.meaning:
            texts = (plain(_clip(value)) for value, _ in profile.top_values[:most])
            found[column.name] = [text for text in dict.fromkeys(texts) if len(text) > 3 and text not in CALENDAR]
    return found


def _clip(value: str) -> str:
    return value if len(value) <= VALUE_CHARS else value[:VALUE_CHARS].rpartition(" ")[0]


def _join(separator: str, texts: Sequence[str]) -> str:
    return separator.join(filter(None, texts))[:TEXT_CHARS] or "table"
