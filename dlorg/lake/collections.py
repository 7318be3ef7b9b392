"""A collection as one reader sees it, which is made of the members that they may see and of nothing else."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from dlorg.documentation.placing import Address
from dlorg.documentation.screen import Screen
from dlorg.lake.titles import common_title
from dlorg.records.base import Record
from dlorg.records.collections import Collection, simplified
from dlorg.records.coverage import Coverage
from dlorg.records.datasets import Dataset, Notes, Summary
from dlorg.records.discovery import Hit, Joinable, Unionable
from dlorg.records.tables import Column, ColumnType, Table
from dlorg.store.snapshot import Snapshot

Relation = TypeVar("Relation", Joinable, Unionable)
WIDER: dict[frozenset[ColumnType], ColumnType] = {
    frozenset(["integer", "decimal"]): "decimal",
    frozenset(["date", "timestamp"]): "timestamp",
}


class Member(Record):
    id: str
    path: str
    rows: int
    values: dict[str, str | int | None]  # what differs in its path, by the name of the column that holds it
    lacks: tuple[str, ...]  # columns that most members have
    adds: tuple[str, ...]
    has_warnings: bool
    set_aside: bool  # its last good version is stacked


class VisibleCollection:
    """`paths` has the visible members' paths by id, in order."""

    def __init__(self, collection: Collection, paths: Mapping[str, str], snapshot: Snapshot, screen: Screen) -> None:
        self.id, self.path, self.paths = collection.id, collection.path, paths
        self.lead = collection.lead if collection.lead in paths else next(iter(paths))
        self._collection, self._snapshot, self._screen = collection, snapshot, screen

    @cached_property
    def dataset(self) -> Dataset:
        """The stacked members as one dataset. It has no profile, so each column says itself whether it is personal."""
        summaries = self._summaries
        lead = self._examples[summaries[self.lead].layout]
        columns = (*self.slot_columns, *self._columns.values())
        titles = [summaries[key].generated_title for key in self.paths]
        return Dataset(
            id=self.id,
            path=self.path,
            source=self.path,
            origin=lead.origin,
            is_folder=True,
            size=sum({summary.source: summary.size for summary in summaries.values()}.values()),
            modified=max(summary.modified for summary in summaries.values()),
            checksum="",
            table=Table(format=lead.table.format, rows=sum(s.rows for s in summaries.values()), columns=columns),
            folder=Path(),
            members=tuple(self.paths.values()),
            generated_title=common_title(titles, self.path, self._collection.slots),
            coverage=Coverage.of_all(summary.coverage for summary in summaries.values()),
            notes=self._notes(),
        )

    @cached_property
    def slot_columns(self) -> tuple[Column, ...]:
        from dlorg.discovery.collections.naming import slot_columns

        names = slot_columns(self._collection, {column.name.lower() for column in self._columns.values()})
        values = list(zip(*self._values.values(), strict=True))
        return tuple(
            Column(name=name, type=_slot_type(kind, held), description=f"The {kind} in the member's path")
            for name, kind, held in zip(names, self._collection.slots, values, strict=True)
        )

    @cached_property
    def members(self) -> list[Member]:
        usual = self._names(self._examples[self._layouts[0]])
        members = []
        for key, summary in self._summaries.items():
            own = self._names(self._examples[summary.layout])
            values = zip(self.slot_columns, self._values[key], strict=True)
            members.append(
                Member(
                    **summary.model_dump(include={"id", "path", "rows", "has_warnings", "set_aside"}),
                    values={c.name: int(value) if value and c.type == "integer" else value for c, value in values},
                    lacks=tuple(name for name in usual if name not in own),
                    adds=tuple(name for name in own if name not in usual),
                )
            )
        return members

    @cached_property
    def files(self) -> list[tuple[Path, dict[str, str]]]:
        """Each member's Parquet file, with the collection's names for its columns."""
        names = {
            key: dict(zip((c.name for c in d.columns), self._names(d), strict=True))
            for key, d in self._examples.items()
        }
        return [
            (dataset.parquet, names[self._summaries[key].layout])
            for key, dataset in self._snapshot.datasets.stream(self.paths)
            if dataset.parquet
        ]

    def hit(self, best: Hit, query: str, within: Container[str] | None) -> Hit:
        """Turn the hit of the best member into the collection's, unless the query singles out one of `within` (ids)."""
        if best.is_literal and best.singled_out:
            return best
        asked = f" {_spaced(query)} "
        named = [key for key, words in self._words.items() if words & {*asked.split()}]
        counts = {key: sum(_overlap(value, asked) for value in self._values[key] if value) for key in named}
        most = max(counts.values(), default=0)
        named = [key for key in named if 0 < counts[key] == most and (within is None or key in within)]
        if len(named) == 1 and named != [best.id]:
            return Hit(id=named[0], path=self.paths[named[0]], score=best.score, reasons=("the query names it",))
        if len(named) == 1 or best.singled_out:
            return best
        return best.replace(id=self.id, path=self.path, members=tuple(self.paths.values()))

    def relations(self, of_lead: Iterable[Relation]) -> tuple[Relation, ...]:
        """Turn joins or unions of the lead into the collection's. Their figures stay those of the lead."""
        from dlorg.sql import quote

        old, new = quote(self.paths[self.lead]), quote(self.path)
        return tuple(one.replace(sql=one.sql.replace(old, new)) for one in of_lead)

    @cached_property
    def _words(self) -> dict[str, set[str]]:
        return {key: {*_spaced(" ".join(filter(None, values))).split()} for key, values in self._values.items()}

    @cached_property
    def _summaries(self) -> dict[str, Summary]:
        return self._snapshot.summaries.many(self.paths)

    @cached_property
    def _layouts(self) -> list[str]:
        """The commonest first."""
        return [layout for layout, _ in Counter(s.layout for s in self._summaries.values()).most_common()]

    @cached_property
    def _examples(self) -> dict[str, Dataset]:
        """One member for each layout, the commonest first."""
        ids = {summary.layout: key for key, summary in self._summaries.items()}
        return {layout: self._snapshot.datasets[ids[layout]] for layout in self._layouts}

    @cached_property
    def _columns(self) -> dict[str, Column]:
        """All members' columns, by the name that matches them. One is personal if it is so in any member."""
        found: dict[str, Column] = {}
        for dataset in self._examples.values():
            personal = set(dataset.personal_columns)
            for key, column in zip(_matching_names(dataset), dataset.columns, strict=True):
                old = found.get(key, column.replace(note="", personal=False))
                kind = old.type if old.type == column.type else WIDER.get(frozenset([old.type, column.type]), "text")
                found[key] = old.replace(type=kind, personal=old.personal or column.name in personal)
        return found

    @cached_property
    def _values(self) -> dict[str, tuple[str | None, ...]]:
        from dlorg.discovery.collections.naming import differences

        unknown = (None,) * len(self._collection.slots)
        return {key: differences(self._collection, path) or unknown for key, path in self.paths.items()}

    def _names(self, dataset: Dataset) -> list[str]:
        return [self._columns[key].name for key in _matching_names(dataset)]

    def _notes(self) -> Notes:
        """Return what the members' notes have in common."""
        notes = [summary.notes for summary in self._summaries.values()]
        shared = {field: value for field, value in notes[0] if all(getattr(other, field) == value for other in notes)}
        lead = self._summaries[self.lead]
        written = (field for field in ("title", "description") if lead.notes.is_by_model(field))
        shared |= {field: getattr(lead.notes, field) for field in written}  # the model was asked about the series
        common = Notes(**shared | lead.notes.model_dump(include={"columns", "units", "origins"}))
        slots = Notes(columns={column.name: column.description for column in self.slot_columns})
        return self._screen.notes(common, Address(lead.source, lead.part)).over(slots)


def _matching_names(dataset: Dataset) -> list[str]:
    """Return names under which `Total Cost` and `total_cost` are one column, unless one table has both."""
    names = [simplified(column.name) for column in dataset.columns]
    repeated = {name for name, count in Counter(names).items() if count > 1}
    return [c.name.lower() if name in repeated else name for c, name in zip(dataset.columns, names, strict=True)]


def _slot_type(kind: str, values: tuple[str | None, ...]) -> ColumnType:
    is_whole = kind in ("year", "number") and all(re.fullmatch(r"[0-9]{1,18}", value or "0") for value in values)
    return "integer" if is_whole else "text"


def _spaced(text: str) -> str:
    return " ".join(word.lstrip("0") or "0" for word in re.findall(r"[^\W\d_]+|\d+", text.casefold()))


def _overlap(value: str, asked: str) -> int:
    """Return the number of a value's words, if a query has them all in a row."""
    spaced = _spaced(value)
    return len(spaced.split()) if f" {spaced} " in asked else 0
