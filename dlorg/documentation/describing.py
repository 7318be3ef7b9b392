"""Turn the passages that mean a table into its notes and its declared keys."""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

from dlorg.documentation import dbt
from dlorg.documentation import vocabulary as words
from dlorg.documentation.columns import Columns
from dlorg.documentation.matching import Match, Matcher
from dlorg.documentation.names import file_stem, folders_above, name_key, name_words
from dlorg.documentation.passages import Link
from dlorg.documentation.registered import Registered
from dlorg.documentation.withholding import Hidden, exposure_keys
from dlorg.records.datasets import Dataset, Notes
from dlorg.records.documentation import Declared, Origin, Reference


class Described(NamedTuple):
    notes: Notes
    declared: Declared
    keys: set[str]  # of all that it depends on


def describe_table(dataset: Dataset, registered: Registered, hidden: Hidden) -> Described:
    """Return what the lake says of a table, less what tells of datasets that some of its readers may not see."""
    matcher = Matcher(dataset, registered)
    matches = matcher.matches()
    said = [_own_notes(dataset), *(_notes(match, matcher) for match in matches)]
    open_matches = [match for match in matches if match.placed.id not in hidden.ids]
    declared = hidden.declared(_declared(open_matches, matcher))
    keys = matcher.asked | {f"cites {match.placed.id}" for match in matches}
    keys.update(key for notes in said for key in exposure_keys(notes, dataset.source))
    notes = reduce(Notes.over, (hidden.notes(notes, matcher.address) for notes in said))
    return Described(notes, declared, keys)


def _own_notes(dataset: Dataset) -> Notes:
    return Notes(
        description=dataset.table.description,
        columns={column.name: column.description for column in dataset.columns if column.description},
    ).by(Origin(kind="file"))


def _notes(match: Match, matcher: Matcher) -> Notes:
    passage, files = match.passage, [match.placed.id]

    def with_blocks(text: str) -> str:
        """Put dbt's `docs` blocks in. A text with any other template in it says nothing yet."""
        for call in dbt.DOC_CALL.finditer(text):
            for found in matcher.documents([f"block {match.placed.scope}|{call[1]}"])[:1]:
                text = text.replace(call[0], found.document.blocks[call[1]])
                files.append(found.id)
        return "" if "{{" in text else text

    resolved = with_blocks if match.placed.document.kind == "dbt" else str
    notes = Notes(
        title=passage.title or _telling(passage.heading, matcher.dataset),
        description=resolved(passage.description),
        category=match.category,
        columns={name: text for name, field in match.fields.items() if (text := resolved(field.description))},
        units={name: field.unit for name, field in match.fields.items() if field.unit},
        **passage.model_dump(include={"tags", "licence", "publisher", "owner"}),
    )
    return notes.by(Origin(kind="documentation", path=match.placed.path, files=tuple(dict.fromkeys(files))))


def _telling(heading: str, dataset: Dataset) -> str:
    """Return a heading if it has a word of the table's name, and is more than that name."""
    name = dataset.table.part or file_stem(dataset.source)
    shared = set(name_words(heading)) & set(name_words(name)) - words.DATA
    return heading if any(len(word) > 3 for word in shared) and name_key(name) != name_key(heading) else ""


def _declared(matches: list[Match], matcher: Matcher) -> Declared:
    table, columns = matcher.dataset.table, matcher.columns
    primary_key, unique, required, files = table.primary_key, list[tuple[str, ...]](), list[str](), []
    references, model = list(_own_references(matcher)), None
    for match in matches:
        passage, before = match.passage, (primary_key, len(unique), len(required), len(references), model)
        primary_key = primary_key or columns.find_all(passage.primary_key)
        unique += filter(None, map(columns.find_all, passage.unique))
        required += (name for name, field in match.fields.items() if field.required)
        references += filter(None, (_reference(link, match, matcher) for link in passage.links))
        if match.placed.document.kind == "dbt":
            model = model or (match.placed.scope, passage.names[0])
        if before != (primary_key, len(unique), len(required), len(references), model):
            files.append(match.placed.id)
    return Declared(
        primary_key=primary_key,
        unique=tuple(key for key in dict.fromkeys(unique) if key != primary_key),
        required=tuple(dict.fromkeys(required)),
        references=tuple(dict.fromkeys(references)),
        model=model,
        files=tuple(dict.fromkeys(files)),
    )


def _own_references(matcher: Matcher) -> Iterator[Reference]:
    dataset = matcher.dataset
    for key in dataset.table.foreign_keys:
        path = dataset.referred_path(key)
        matcher.asked.add(f"table {name_key(key.part)}")
        link = Link(columns=key.columns, target=path, other_columns=key.other_columns)
        if reference := _to(matcher.registered.snapshot.dataset(path), link, matcher):
            yield reference


def _reference(link: Link, match: Match, matcher: Matcher) -> Reference | None:
    """Find the table that a foreign key leads to. Of several of that name, it is the one nearest to this table."""
    placed, own = match.placed, matcher.dataset
    if not link.target:
        return _to(own, link, matcher)
    packages = matcher.registered.documents([f"file {own.source}"]) if placed.document.kind != "dbt" else []
    for package in packages:
        for path in package.files_of(package.document.resources.get(link.target, link.target)):
            matcher.asked.add(f"table {name_key(file_stem(path))}")
            if other := matcher.registered.snapshot.dataset(path):
                return _to(other, link, matcher)
    nearest = folders_above(own.source)[0]
    for folder in dict.fromkeys([nearest, placed.scope]):
        found = matcher.tables_named(folder, link.target)
        if len(found := [table for table in found if table.source == own.source] or found) == 1:
            return _to(found[0], link, matcher)
    return None


def _to(other: Dataset | None, link: Link, matcher: Matcher) -> Reference | None:
    if not other or not other.has_rows:
        return None
    columns = matcher.columns.find_all(link.columns)
    other_columns = Columns([column.name for column in other.columns]).find_all(link.other_columns)
    if not columns or len(columns) != len(other_columns):
        return None
    return Reference(columns=columns, id=other.id, path=other.path, other_columns=other_columns)
