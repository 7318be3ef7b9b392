"""Decide which passages mean a table, by its path, its name and its columns. In doubt, none does."""

from collections.abc import Iterator
from typing import NamedTuple

from dlorg.documentation import vocabulary as words
from dlorg.documentation.columns import Columns, Overlap
from dlorg.documentation.names import (
    file_stem,
    folder_of,
    folders_above,
    is_file,
    name_key,
    name_words,
    relative_to,
    stem_key,
)
from dlorg.documentation.passages import Field, Passage
from dlorg.documentation.placing import NEAR, Address, Placed
from dlorg.documentation.prose import DESCRIPTION_CHARACTERS, sentences, shorten
from dlorg.documentation.registered import Registered
from dlorg.embed.words import stem
from dlorg.records.datasets import Dataset

# What is said of one table comes before what is said of a whole package or folder.
RANKS = {"package": 0, "dbt": 0, "schema": 1, "codebook": 2, "text": 3}
PACKAGE_RANK, FOLDER_RANK = 4, 5
FEWEST_SHARED = 2  # columns by which a list can mean a table that it does not name


class Match(NamedTuple):
    rank: int
    placed: Placed
    passage: Passage
    fields: dict[str, Field]  # by the name of the column
    category: str = ""  # the title of a package or a folder of several tables


class Matcher:
    """`asked` collects the keys of the documents and tables on which the result depends, also of absent ones."""

    def __init__(self, dataset: Dataset, registered: Registered) -> None:
        self.dataset, self.registered = dataset, registered
        self.address = Address(dataset.source, dataset.table.part)
        self.columns = Columns([column.name for column in dataset.columns])
        self.asked: set[str] = set()

    def matches(self) -> list[Match]:
        """Return the passages that mean the table, the weightiest first."""
        found: list[Match] = []
        for placed in self.registered.documents([*self.address.naming_keys(), *self.address.near_keys()]):
            kind = placed.document.kind
            if placed.id != self.dataset.id:
                found += {"package": self._in_package, "dbt": self._in_dbt}.get(kind, self._in_text)(placed)
        return sorted(found, key=lambda match: (match.rank, -len(match.placed.scope)))

    def documents(self, keys: list[str]) -> list[Placed]:
        self.asked.update(keys)
        return self.registered.documents(keys)

    def tables_named(self, folder: str, name: str) -> list[Dataset]:
        self.asked.add(f"table {stem_key(name)}")
        return self.registered.tables_named(folder, name)

    def _in_package(self, placed: Placed) -> Iterator[Match]:
        package = placed.document
        for passage in placed.by_name.get(name_key(file_stem(self.dataset.source)), package.passages):
            if not any(self.dataset.source in placed.files_of(name) for name in passage.names):
                continue
            keys = [f"schema {path}" for path in placed.files_of(passage.schema_path)] if passage.schema_path else []
            said = [(placed, passage), *((schema, schema.document.passages[0]) for schema in self.documents(keys))]
            overlaps = [self.columns.overlap(one.fields) for _, one in said]
            if not self.address.part or self._is_own_sheet(passage, said[-1][1], overlaps[-1]):
                for (document, one), overlap in zip(said, overlaps, strict=True):
                    yield Match(0, document, one, overlap.fields)
            yield self._general(PACKAGE_RANK, placed, is_alone=len(package.passages) == 1)

    def _is_own_sheet(self, resource: Passage, schema: Passage, overlap: Overlap) -> bool:
        if resource.sheet:
            return name_key(resource.sheet) == name_key(self.address.part)
        return bool(schema.fields) and overlap.is_convincing

    def _in_dbt(self, placed: Placed) -> Iterator[Match]:
        """Names such as `orders` are common, so outside the project the columns must agree too."""
        is_inside = placed.scope in folders_above(self.dataset.source) and (
            bool(placed.scope) or any(map(self._lies_beside, (placed.scope, "seeds", "target")))
        )
        names = self.address.names[:-1] or self.address.names  # a database's name is none of its tables'
        for passage in (passage for name in names for passage in placed.by_name.get(name, ())):
            overlap = self.columns.overlap(passage.fields)
            is_whole = len(overlap.fields) >= 2 and overlap.of_list == 1 and overlap.of_table >= 0.4
            if overlap.is_near_exact or is_whole or (is_inside and (overlap.is_plausible or not passage.fields)):
                yield Match(0, placed, passage, overlap.fields)
        upstream = (name for passage in placed.document.passages for name in passage.upstream)
        if is_inside and (name := next((name for name in upstream if stem_key(name) in names), "")):
            yield Match(FOLDER_RANK, placed, Passage(names=(name,)), {})

    def _in_text(self, placed: Placed) -> Iterator[Match]:
        """Match a README, a codebook or a schema: by names where they have them, and else by columns."""
        rank = RANKS[placed.document.kind]
        candidates = [passage for name in self.address.names for passage in placed.by_name.get(name, ())]
        named = [p for p in candidates if any(self._is_named(placed, name, p) for name in p.names)]
        path = relative_to(placed.scope, self.dataset.source)
        named += (passage for pattern, passage in placed.patterns if pattern.search(path))
        named.sort(key=lambda passage: self.address.names[0] not in map(stem_key, passage.names))  # its sheet first
        is_subject = bool(placed.subject) and name_key(placed.subject) in self.address.names
        is_subject = is_subject and (self._lies_beside(placed.scope) or placed.role != "sidecar")
        if about := [passage for passage in named if not passage.fields]:
            yield Match(rank, placed, _together(about), {})
        lists = self._lists(placed, named, is_subject)
        yield from (Match(rank, placed, passage, fields) for passage, fields in lists)
        if placed.role == "sidecar" and is_subject:
            yield self._general(rank, placed, is_alone=True)
        elif placed.role == "readme":
            is_mentioned = named or self._is_listed(placed)
            if self._is_introduced(placed, is_mentioned=bool(is_mentioned), has_columns=bool(lists)):
                yield self._general(FOLDER_RANK, placed, is_alone=self._count_series(placed) == 1)

    def _is_listed(self, placed: Placed) -> bool:
        """Return whether a README beside the table has the table's name anywhere."""
        mentions = placed.document.mentions if self._lies_beside(placed.scope) else ()
        return any(self._is_named(placed, name, Passage()) for name in mentions)

    def _general(self, rank: int, placed: Placed, *, is_alone: bool) -> Match:
        general = placed.document.general
        if is_alone and not self.address.part:
            return Match(rank, placed, general, {})
        return Match(rank, placed, general.replace(title=""), {}, general.title)

    def _is_named(self, placed: Placed, name: str, passage: Passage) -> bool:
        """A name without a folder means the table beside the document, or the only one of that name below it."""
        if stem_key(name) not in self.address.names:
            return False
        folder = folder_of(name).casefold() if is_file(name) else ""
        own = folder_of(relative_to(placed.scope, self.dataset.source)).casefold()
        if folder and (f"/{own}".endswith(f"/{folder}") or f"/{folder_of(self.dataset.source)}".endswith(f"/{folder}")):
            return True
        if not own and not folder:
            return True
        namesakes = {folder_of(table.source) for table in self.tables_named(placed.scope, name)}
        if self._lies_beside(placed.scope):
            return placed.scope not in namesakes or not own if not folder else len(namesakes) == 1
        return len(namesakes) == 1 and not folder and (is_file(name) or bool(passage.fields) or "/" not in own)

    def _lies_beside(self, folder: str) -> bool:
        """Return whether the table is in a folder, or below it only in such as `data` or `csv`."""
        if folder not in folders_above(self.dataset.source)[:NEAR]:
            return False
        between = relative_to(folder, self.dataset.source).split("/")[:-1]
        return all(words.DATA.issuperset(name_words(name)) for name in between)

    def _lists(self, placed: Placed, named: list[Passage], is_subject: bool) -> list[tuple[Passage, dict[str, Field]]]:
        """Return the lists of the table's columns, the best first, without what equally good ones disagree on."""
        is_near = placed.scope in folders_above(self.dataset.source)[:NEAR]
        may_fit = is_near and self.columns.count_among(placed.listed_keys) >= FEWEST_SHARED
        others = placed.document.passages if is_subject else placed.lists if may_fit else ()
        if not named and not others:
            return []
        own, own_words, found = set(map(id, named)), self._name_words(), []
        for passage in {id(passage): passage for passage in (*named, *others) if passage.fields}.values():
            overlap = self.columns.overlap(passage.fields)
            is_named = id(passage) in own or (is_subject and not passage.names)
            if is_named:
                is_meant = overlap.is_plausible and (not self.address.part or overlap.of_table >= 0.3)
            else:
                is_meant = (
                    is_near and self._fits(placed, overlap) and not self._is_for_another(placed, passage, overlap)
                )
            if is_meant:
                shared = len(own_words.intersection(name_words(" ".join(passage.names))))
                found.append(((is_named, overlap.score, shared), passage, overlap))
        found.sort(key=lambda one: one[0], reverse=True)
        lists = []
        for weight, passage, overlap in found:
            rivals = [other.fields for other_weight, _, other in found if other_weight == weight and not weight[0]]
            fields = {n: f for n, f in overlap.fields.items() if all(rival.get(n, f) == f for rival in rivals)}
            if weight == found[0][0] and len(rivals) <= 1:
                lists.append((passage, fields))
            elif weight == found[0][0] or overlap.of_list >= 0.8:
                lists.append((Passage(), fields))
        return lists

    def _fits(self, placed: Placed, overlap: Overlap) -> bool:
        """A README with one table to its folder has less to prove."""
        if overlap.is_convincing:
            return overlap.is_near_exact or self._lies_beside(placed.scope) or bool(placed.scope)
        is_some = len(overlap.fields) >= FEWEST_SHARED and overlap.is_plausible
        return is_some and self._lies_beside(placed.scope) and self._count_series(placed) == 1

    def _is_for_another(self, placed: Placed, passage: Passage, overlap: Overlap) -> bool:
        """A list for `sales_2023.csv` serves `sales_2024.csv`. One for a file that is not there may have a slip."""
        names = passage.names or ((placed.subject,) if placed.subject and placed.source != self.dataset.source else ())
        own = _series(self.dataset.source)
        if not self.address.part and any(is_file(name) and _series(name) == own for name in names):
            return any(is_file(name) and stem_key(name) in self.address.names for name in names)
        if any(table.id != self.dataset.id for name in names for table in self.tables_named(placed.scope, name)):
            return True
        return any(map(is_file, names)) and not overlap.is_near_exact and self._count_series(placed) != 1

    def _is_introduced(self, placed: Placed, *, is_mentioned: bool, has_columns: bool) -> bool:
        """Return whether a README's opening is about this table, and not about a project, a team or other files."""
        document = placed.document
        is_packaged = any(p.scope == placed.scope for p in self.registered.documents([f"file {self.dataset.source}"]))
        if has_columns or is_packaged or (is_mentioned and not document.is_about_software):
            return bool(placed.scope) or self._count_series(placed) == 1 or (has_columns and len(placed.lists) == 1)
        if document.is_about_software or not self._lies_beside(placed.scope):
            return False
        said = set(map(stem, name_words(f"{document.general.title} {document.general.description}")))
        own, series = set(map(stem, self._name_words())), self._count_series(placed)
        if document.mentions or any(len(passage.fields) >= 4 for passage in placed.lists):
            return series == 1 and bool(own & said)
        if series == 1 or (series and own and own <= said):
            return True
        is_titled = set(name_words(placed.scope.rpartition("/")[2])) & set(name_words(document.general.title))
        return bool(series and is_titled and said.intersection(map(stem, words.DATA_ITSELF)))

    def _count_series(self, placed: Placed) -> int:
        """Count a folder's files of tables, with those that differ in numbers or format as one. 0 stands for many."""
        if (tables := self.registered.few_tables(placed.scope)) is None:
            return 0
        self.asked.add(f"few {placed.scope}")
        return len({_series(table.source) for table in tables})

    def _name_words(self) -> set[str]:
        found = name_words(f"{file_stem(self.dataset.source)} {self.address.part}")
        return {word for word in found if len(word) > 2 and not word.isdigit()} - words.DATA


def _together(passages: list[Passage]) -> Passage:
    """Return as one all that a text says about a table. A mere remark in brackets describes nothing."""
    found = dict.fromkeys(sentence for passage in passages for sentence in sentences(passage.description))
    kept = (sentence for sentence in found if not (sentence.startswith("(") and sentence.endswith(")")))
    title = next((passage.title for passage in passages if passage.title), "")
    return Passage(title=title, description=shorten(kept, DESCRIPTION_CHARACTERS))


def _series(path: str) -> str:
    return "".join(word for word in name_words(file_stem(path)) if not word.isdigit())
