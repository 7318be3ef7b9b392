"""A published run's documentation as a reader sees it, under restrictions that the run may not have known."""

from collections import ChainMap
from collections.abc import Mapping
from functools import cached_property

from dlorg.documentation.names import folders_above
from dlorg.documentation.placing import Address
from dlorg.documentation.registered import DOCUMENTED, DOCUMENTS
from dlorg.documentation.withholding import Hidden, identifiers_of
from dlorg.records.catalog import Description
from dlorg.records.datasets import Dataset, Notes
from dlorg.records.documentation import DECLARED_RULES, Origin
from dlorg.store.snapshot import Snapshot


class Screen:
    """`restricted` has the paths, by id, of the datasets that restrictions hide from the reader."""

    def __init__(self, snapshot: Snapshot, restricted: Mapping[str, str]) -> None:
        self.hidden = Hidden(restricted)
        self._snapshot, self._addresses = snapshot, [*map(Address.of, restricted.values())]

    @cached_property
    def descriptors(self) -> frozenset[str]:
        """The ids of the files that describe or name a hidden table. They are hidden with it."""
        snapshot = self._snapshot
        if not self._addresses or not snapshot.records(DOCUMENTS, str):
            return frozenset()
        keys = {key for address in self._addresses for key in address.naming_keys()}
        keys.update(f"identifier {name}" for address in self._addresses for name in identifiers_of(address))
        naming = {key for ids in snapshot.lookup(DOCUMENTS).find(keys).values() for key in ids}
        cited = {file for key in self.hidden.ids for file in cited_files(snapshot, key)}
        found = snapshot.summaries.stream(naming | cited)
        return frozenset(key for key, file in found if file.is_descriptor or (key in cited and not file.rows))

    @cached_property
    def hidden_ids(self) -> frozenset[str]:
        return self.descriptors.union(self.hidden.ids)

    def exposed(self) -> set[str]:
        """Return the ids of the tables whose documentation may tell of a hidden dataset."""
        if not self._addresses or not self._snapshot.records(DOCUMENTED, str):
            return set()
        keys = {f"cites {key}" for key in self.hidden.ids}
        for address in self._addresses:
            keys.update(f"scope {folder}" for folder in folders_above(address.source))
            keys.update(f"identifier {name}" for name in identifiers_of(address))
            keys.update(f"table {name}" for name in address.names)
        return {key for ids in self._snapshot.lookup(DOCUMENTED).find(keys).values() for key in ids}

    @cached_property
    def altered(self) -> dict[str, Dataset]:
        """The visible datasets that lose a text or a key, as they are without. The next run leaves none."""
        ids = sorted(self.exposed() - self.hidden.ids)
        found = self._snapshot.brief_datasets.stream(ids) if ids else ()
        return {key: shown for key, dataset in found if (shown := self._without_hidden(dataset)) is not dataset}

    def dataset(self, dataset: Dataset) -> Dataset:
        """Return a dataset without the notes, the keys and the checks that tell of hidden ones."""
        if self._addresses:
            dataset = dataset.without_checks_on(self.hidden.ids)
        if not self._addresses or not (dataset.notes.origins or dataset.declared.files or dataset.declared.references):
            return dataset
        dataset = self._without_hidden(dataset)
        return dataset.replace(notes=self._unattributed(dataset.notes))

    def notes(self, notes: Notes, address: Address) -> Notes:
        return self._unattributed(self.hidden.notes(notes, address))

    def descriptions(self) -> Mapping[str, Description]:
        """Return what the catalog knows of each table, without the terms that an altered one no longer bears out."""
        from dlorg.embed.words import stems

        stored, altered = self._snapshot.descriptions, {}
        for key, description in stored.stream(self.altered):
            dataset = self.altered[key]
            texts = (dataset.path, *(c.name for c in dataset.columns), *(text for text, _ in dataset.notes.texts()))
            known = stems(" ".join(texts))
            altered[key] = description.replace(terms={t: w for t, w in description.terms.items() if stems(t) <= known})
        return ChainMap(altered, stored) if altered else stored  # type: ignore[arg-type]

    def _without_hidden(self, dataset: Dataset) -> Dataset:
        """Return the very same dataset if it loses nothing."""
        notes = self.hidden.notes(dataset.notes, Address(dataset.source, dataset.table.part))
        declared, checks = self.hidden.declared(dataset.declared), dataset.checks
        if declared != dataset.declared:
            checks = tuple(check for check in checks if check.rule not in DECLARED_RULES)
        elif dict(notes) == dict(dataset.notes):
            return dataset
        return dataset.replace(notes=notes, declared=declared, checks=checks)

    def _unattributed(self, notes: Notes) -> Notes:
        """Return the notes without the paths of those of their files that the reader cannot open."""
        closed = (name for name, origin in notes.origins.items() if not self.descriptors.isdisjoint(origin.files))
        return notes.replace(origins=notes.origins | dict.fromkeys(closed, Origin(kind="documentation")))


def cited_files(snapshot: Snapshot, dataset_id: str) -> list[str]:
    """Return the ids of the files that describe a table."""
    keys = snapshot.lookup(DOCUMENTED).keys_of(dataset_id)
    return [key.removeprefix("cites ") for key in keys if key.startswith("cites ")]


def described_tables(snapshot: Snapshot, dataset_id: str) -> list[str]:
    """Return the ids of the tables that a file describes."""
    return snapshot.lookup(DOCUMENTED).ids(f"cites {dataset_id}")
