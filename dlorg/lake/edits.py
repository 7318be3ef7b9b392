"""Lay what people have done since a run over what it published."""

from collections.abc import Iterable

from dlorg.lake.collections import VisibleCollection
from dlorg.lake.loaded import LoadedSnapshot
from dlorg.lake.visible import VisibleRun, words_of
from dlorg.records.datasets import UPLOADS, Dataset, Notes, Summary
from dlorg.records.documentation import Origin
from dlorg.records.people import PageName
from dlorg.store.collections import notes_of
from dlorg.store.curated import Curation
from dlorg.store.uploads import table_path


def with_typed_notes(dataset: Dataset | Summary, curation: Curation) -> Notes:
    return _overlaid(dataset.notes, curation.notes.get(dataset.id))


def _overlaid(notes: Notes, typed: Notes | None) -> Notes:
    if typed is None:
        return notes
    fields = {field: getattr(typed, field) for field in typed.model_fields_set}
    fields["columns"] = {name: text for name, text in (notes.columns | typed.columns).items() if text}
    fields["origins"] = notes.origins | typed.by(Origin(kind="person")).origins
    return notes.replace(**fields).rewritten(lambda text, _: text)


def with_column_notes(dataset: Dataset) -> Dataset:
    """Return a dataset whose columns bear their descriptions and units from its notes, and say if they are personal."""
    notes, personal = dataset.notes, set(dataset.personal_columns)
    stated = dataset.table.description or any(column.description for column in dataset.columns)
    if not (stated or personal or notes.columns or notes.units):
        return dataset
    columns = tuple(
        column.replace(
            description=notes.columns.get(column.name, ""),
            unit=column.unit or notes.units.get(column.name, ""),
            personal=column.name in personal,
        )
        for column in dataset.columns
    )
    return dataset.replace(table=dataset.table.replace(columns=columns, description=notes.description))


def with_collection_notes(collection: VisibleCollection, curation: Curation) -> Dataset:
    dataset, entry = collection.dataset, notes_of(curation.collection_notes, collection.path, collection.paths)
    return dataset.replace(notes=_overlaid(dataset.notes, entry.notes if entry else None))


def pending_uploads(loaded: LoadedSnapshot, curation: Curation) -> dict[str, Dataset]:
    """Return the datasets, by id, of the uploads that the run has not seen."""
    published = loaded.snapshot.stamps.many(upload.path for upload in curation.uploads)
    uploads = [upload for upload in curation.uploads if upload.path not in published]
    ids = {path: key for key, path in curation.paths.items()} if uploads else {}
    pending = {
        ids[path]: Dataset(
            id=ids[path],
            path=path,
            source=upload.path,
            origin=UPLOADS,
            size=upload.size,
            modified=upload.at.timestamp(),
            checksum=upload.checksum,
            status="ok" if table.status == "ok" else "quarantined",
            reason=table.reason,
            table=table.replace(parquet=""),
            folder=loaded.workspace.files,
        )
        for upload in uploads
        for table in upload.tables
        if (path := table_path(upload.path, table)) in ids
    }
    if not pending:
        return pending
    from dlorg.discovery.titles.generating import with_title_and_coverage

    return {key: with_title_and_coverage(dataset) for key, dataset in pending.items()}


def leaks_hidden_words(name: PageName, run: VisibleRun, curation: Curation) -> bool:
    """Tell whether a page's name has a word that, among the tables its author saw, only hidden ones have."""
    if run.hidden.isdisjoint(name.seen):
        return False
    open_words, hidden_words = (words_of([name.name]) & words for words in run.words_under(name))
    for key in curation.notes.keys() & name.seen:
        notes = curation.notes[key]
        typed = words_of([notes.title, notes.description, *notes.tags])
        if key in run.hidden:
            hidden_words |= typed
        else:
            open_words |= typed
    return not words_of([name.name]).isdisjoint(hidden_words - open_words)


def names_any_file(script: str, paths: Iterable[str]) -> bool:
    """Tell whether a script holds the file name of one of these datasets."""
    return bool(script) and any(path.partition("#")[0].rpartition("/")[2] in script for path in paths)
