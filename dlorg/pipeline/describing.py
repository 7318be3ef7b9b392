"""Put the studied datasets into the draft, with what people, the metadata file and their sources say about them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from dlorg.discovery.titles.generating import with_title_and_coverage
from dlorg.documentation.registered import DOCUMENTED
from dlorg.errors import DlorgError
from dlorg.parallel import batched
from dlorg.pipeline.arrivals import Arrivals
from dlorg.pipeline.checking import LAST_GOOD
from dlorg.pipeline.metadata import read_metadata
from dlorg.records.base import Record
from dlorg.records.datasets import Dataset, Notes
from dlorg.records.documentation import DECLARED_RULES, Declared, Origin, OriginKind
from dlorg.records.profiles import Check
from dlorg.records.runs import ChangeSet
from dlorg.store.snapshot import Draft
from dlorg.store.versioned import CHUNK

METADATA, METADATA_DIGEST = "metadata", "metadata digest"  # the file's rows by path, and which file they are from
TYPED, MODEL_NOTES = "typed notes", "model notes"


class Documented(Record):
    """What the lake's documentation says about a dataset, and whether its rows bear that out."""

    notes: Notes = Notes()
    declared: Declared = Declared()
    checks: tuple[Check, ...] = ()
    checked: str = ""  # a digest of all that decides `checks`
    is_descriptor: bool = False


@dataclass(frozen=True)
class Descriptions:
    typed: Mapping[str, Notes]  # by dataset id
    metadata: Path | None
    metadata_digest: str


def record_datasets(arrivals: Arrivals, descriptions: Descriptions, rebuild: bool) -> ChangeSet:
    """Return the datasets that now differ from the published ones, those whose notes changed included."""
    draft = arrivals.draft
    edited = draft.records(TYPED, Notes).assign(descriptions.typed)
    relabelled = _load_metadata(draft, descriptions)
    kept = draft.dataset_records(LAST_GOOD)
    changed = []
    for batch in arrivals.batches():
        published = draft.datasets.many(dataset.id for dataset in batch)
        lost = [old for d in batch if not d.usable and (old := published.get(d.id)) and old.usable]
        kept.write({old.id: old for old in lost})
        kept.delete(dataset.id for dataset in batch if dataset.usable)
        batch = [_with_groups(with_title_and_coverage(dataset), published.get(dataset.id)) for dataset in batch]
        changed += draft.put_datasets(with_notes(draft, batch))
    for ids in batched(arrivals.removed, CHUNK):
        kept.write({key: old for key, old in draft.datasets.many(ids).items() if old.usable})
        draft.remove_datasets(ids)

    named = [*filter(None, map(draft.id_of, relabelled)), *draft.ids_in(relabelled)]
    if relabelled and descriptions.metadata:
        _check_metadata(draft, descriptions.metadata)
    for ids in batched(sorted({*edited, *named}.difference(arrivals.ids)), CHUNK):
        changed += draft.put_datasets(with_notes(draft, list(draft.datasets.many(ids).values())))
    return ChangeSet(arrivals.ids if rebuild else tuple(changed), arrivals.removed, rebuild)


def _with_groups(dataset: Dataset, published: Dataset | None) -> Dataset:
    """Give a dataset the family and the collection that it had, which the later steps bring up to date."""
    return dataset.replace(family=published and published.family, collection=published and published.collection)


def _load_metadata(draft: Draft, descriptions: Descriptions) -> list[str]:
    """Keep the metadata file's rows in the draft, and return the paths whose rows have changed."""
    if (draft.value(METADATA_DIGEST, str) or "") == descriptions.metadata_digest:
        return []
    draft.set_value(METADATA_DIGEST, descriptions.metadata_digest)
    rows = read_metadata(descriptions.metadata) if descriptions.metadata else {}
    return draft.records(METADATA, Notes).assign(rows)


def _check_metadata(draft: Draft, file: Path) -> None:
    paths = list(draft.records(METADATA, Notes))
    if paths and not any(map(draft.id_of, paths)) and not draft.ids_in(paths):
        raise DlorgError(f"--metadata {file}: no path in it is in the lake; write them as {min(draft.paths.values())}")


def with_notes(draft: Draft, datasets: Sequence[Dataset]) -> list[Dataset]:
    """Return the datasets with all that is said about them, each text from the weightiest origin that has it."""
    ids = [dataset.id for dataset in datasets]
    typed, documented = draft.records(TYPED, Notes).many(ids), draft.records(DOCUMENTED, Documented).many(ids)
    metadata = draft.records(METADATA, Notes).many({path for d in datasets for path in (d.path, d.source)})
    readings = draft.readings.many({dataset.source for dataset in datasets})
    by_model = draft.records(MODEL_NOTES, Notes).many(ids)
    described, nothing = [], Documented()
    for dataset in datasets:
        said = documented.get(dataset.id, nothing)
        weightier: tuple[tuple[OriginKind, Notes | None], ...] = (
            ("source", readings[dataset.source].notes),
            ("metadata", metadata.get(dataset.source)),
            ("metadata", metadata.get(dataset.path)),
            ("person", typed.get(dataset.id)),
        )
        notes = said.notes.over(by_model[dataset.id]) if dataset.id in by_model else said.notes
        for kind, given in weightier:
            notes = given.by(Origin(kind=kind)).over(notes) if given and given != nothing.notes else notes
        checks = (*(check for check in dataset.checks if check.rule not in DECLARED_RULES), *said.checks)
        described.append(
            dataset.replace(notes=notes, checks=checks, declared=said.declared, is_descriptor=said.is_descriptor)
        )
    return described
