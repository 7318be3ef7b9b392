"""A document at its place in the lake, which decides the tables that it may mean."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from dlorg.documentation import dbt
from dlorg.documentation import vocabulary as words
from dlorg.documentation.field_lists import spellings
from dlorg.documentation.names import (
    NAMED_SOURCES,
    file_stem,
    folder_of,
    folders_above,
    name_key,
    pattern_of,
    resolve,
    stem_key,
    written_path,
)
from dlorg.documentation.passages import Document, Passage
from dlorg.records.base import Record
from dlorg.records.datasets import LAKE, UPLOADS, Dataset, origin_of

NEAR = 3  # a document means tables without naming them only in its own folder and the two levels below
SIDECARS = ("md", "markdown", "rst", "txt")


class Address(NamedTuple):
    """Where a table lies."""

    source: str
    part: str

    @classmethod
    def of(cls, path: str) -> "Address":
        """Return the address that a path most likely stands for. A file's own name may have a `#` too."""
        found = re.fullmatch(r"(.*?\.\w+)#(.+)", path)
        return cls(found[1], found[2]) if found else cls(path, "")

    @property
    def names(self) -> list[str]:
        """The keys of its sheet's name and its file's."""
        names = (self.part, self.part.rpartition(".")[2], file_stem(self.source))
        return [key for key in dict.fromkeys(map(name_key, names)) if key]

    def naming_keys(self) -> list[str]:
        """Return the keys under which documents that name the table are registered."""
        folders = [*folders_above(self.source), *[NAMED_SOURCES] * _is_in_named_source(self.source)]
        return [f"file {self.source}", *(f"name {folder}|{name}" for folder in folders for name in self.names)]

    def near_keys(self) -> list[str]:
        """Return the keys of the documents that may mean it without naming it."""
        return [f"{kind} {folder}" for folder in folders_above(self.source)[:NEAR] for kind in ("readme", "near")]


class Placed(Record):
    id: str
    path: str
    source: str
    scope: str  # the folder that it is about
    # A README is about its folder, and a sidecar such as `sales.md` about the file of its name.
    role: Literal["readme", "sidecar", "other"]
    subject: str = ""  # the table that its own name speaks of
    document: Document

    @cached_property
    def by_name(self) -> dict[str, list[Passage]]:
        """Its passages by the key of each table that they name."""
        found = defaultdict(list)
        for passage in self.document.passages:
            for key in dict.fromkeys(map(stem_key, passage.names)):
                found[key].append(passage)
        return dict(found)

    @cached_property
    def patterns(self) -> list[tuple[re.Pattern[str], Passage]]:
        passages = self.document.passages if self.document.kind in ("text", "codebook") else ()
        return [(pattern, passage) for passage in passages for name in passage.names if (pattern := pattern_of(name))]

    @cached_property
    def lists(self) -> list[Passage]:
        """The passages that can be recognized by their columns."""
        passages = self.document.passages if self.document.kind not in ("package", "dbt") else ()
        is_any_text = self.document.is_descriptor in ("no", "if it is a sidecar")
        return [passage for passage in passages if passage.fields and (passage.is_announced or not is_any_text)]

    @cached_property
    def listed_keys(self) -> frozenset[str]:
        """The keys of all the columns that its `lists` may stand for."""
        names = (field.name for passage in self.lists for field in passage.fields)
        return frozenset(name_key(spelling) for name in names for spelling in (name, *spellings(name)))

    def files_of(self, written: str) -> list[str]:
        """Return the paths that a package may mean. One in a folder of metadata may write them from the one above."""
        written = written_path(written) if "//" in written else written
        return list(dict.fromkeys(resolve(folder, written) for folder in (folder_of(self.source), self.scope)))

    def lookup_keys(self) -> Iterator[str]:
        """Yield the keys by which tables, and other documents, find it."""
        document = self.document
        if document.kind == "package":
            yield from (f"file {path}" for p in document.passages for name in p.names for path in self.files_of(name))
        elif document.kind == "dbt":  # its tables lie in a database, or in a folder outside the project
            names = {*self.by_name, *(stem_key(name) for p in document.passages for name in p.upstream)}
            roots = [folders_above(self.source)[-1], *[NAMED_SOURCES] * (origin_of(self.source) != UPLOADS)]
            yield from (f"name {root}|{name}" for root in roots for name in names)
            yield from (f"block {self.scope}|{name}" for name in document.blocks)
        else:
            names = {*self.by_name, *map(stem_key, document.mentions), name_key(self.subject)} - {""}
            yield from (f"name {self.scope}|{name}" for name in names)
            yield from (f"identifier {name_key(name.rpartition('/')[2])}" for name in document.mentions)
            if self.role == "readme" or self.lists or self.patterns:
                yield f"{'readme' if self.role == 'readme' else 'near'} {self.scope}"
        if document.kind == "schema":
            yield f"schema {self.source}"


def _is_in_named_source(source: str) -> bool:
    return origin_of(source) not in (LAKE, UPLOADS)


def place(dataset: Dataset, document: Document) -> Placed:
    """Complete a document with what its name and its folder say."""
    stem, role, subject = file_stem(dataset.source), "other", ""
    if document.kind == "dbt":
        passages = tuple(p if p.names else p.replace(names=(stem,)) for p in document.passages)
        document = document.replace(passages=passages)
    elif document.kind != "package":
        subject = words.subject_of(dataset.table.part) or words.subject_of(stem)
    if document.kind == "text":
        is_named_so = words.is_named_as_documentation(stem) or name_key(stem) in words.DATA_ITSELF
        if words.is_readme(dataset.source) and words.is_language(subject):
            role, subject, document = "readme", "", document.replace(is_descriptor="yes")
        elif words.is_licence(dataset.source):
            document = Document(kind="text")
        elif dataset.table.format in SIDECARS or is_named_so:
            role = "sidecar" if dataset.table.format in SIDECARS else role
            document = document.replace(is_descriptor="if it matches" if is_named_so else "if it is a sidecar")
        if role != "readme" and not is_named_so:  # minutes and reports name files too, but do not describe them
            passages = tuple(passage for passage in document.passages if passage.fields)
            document = document.replace(passages=passages, mentions=())
    return Placed.model_validate(
        {"id": dataset.id, "path": dataset.path, "source": dataset.source, "role": role, "subject": subject}
        | {"scope": _scope(dataset.source, document), "document": document}
    )


def _scope(source: str, document: Document) -> str:
    folders = folders_above(source)
    if document.kind == "dbt":
        inside = [folder for folder in folders if folder.rpartition("/")[2] in dbt.FOLDERS]
        return folder_of(inside[-1]) if inside else folders[0]
    own = (folder for folder in folders if name_key(folder.rpartition("/")[2]) not in words.DOCUMENTATION_FOLDERS)
    return next(own, folders[-1])
