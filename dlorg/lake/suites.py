"""A dataset's suite as one reader may see it: with no personal value, and nothing of a more restricted table."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from dlorg.errors import DlorgError
from dlorg.feeds.judging import expected_of_next
from dlorg.lake.versions import Versions
from dlorg.quality.expectations import privacy, wording
from dlorg.quality.expectations.declared import declared_expectations
from dlorg.quality.expectations.evaluation import evaluate
from dlorg.records.base import digest
from dlorg.records.datasets import Dataset
from dlorg.records.expectations import VALIDATIONS, Expectation, Result, Suite, SuiteEdits, SuiteEntry, Validation

if TYPE_CHECKING:
    from dlorg.lake.views import Scope

Judged = tuple[Expectation, Result | None]


class VisibleSuite:
    def __init__(self, scope: "Scope", dataset_id: str) -> None:
        self._view, self._loaded, self._curation = scope
        self._scope, self.versions = scope, Versions(scope, dataset_id)
        self.dataset = self.versions.dataset
        self.edits = self._curation.suite_edits.get(dataset_id) or SuiteEdits()

    @cached_property
    def judged(self) -> Dataset:
        """The version that the verdicts are about: the newest that has rows."""
        path = self.dataset.path
        if self.dataset.members:
            raise DlorgError(f"{path} is a collection; name one of its tables, such as {self.dataset.members[-1]}")
        if not self.versions.visible:
            raise DlorgError(f"{path} has no suite, since no run has read it as a table")
        newest = self.versions.visible[-1]
        # The published rows may lack a partition that is held out, and were judged without it.
        return self._loaded.dataset(newest.id) if newest.checksum == self.dataset.checksum else newest

    @cached_property
    def suite(self) -> Suite:
        shown = [(one, result) for one, result in self._judged() if self._is_open(one)]
        entries = [self._entry(one, result) for one, result in shown if self.shows(one)]
        notes = []
        if withheld := len(shown) - len(entries):
            notes.append(f"Left out, since they could hold personal values: {withheld:,} of the expectations")
        if self.judged.checksum != self.dataset.checksum:
            notes.append("The verdicts are on the newest version, which was set aside")
        if self._looks_ahead and any(entry.expectation.origin == "learnt" for entry in entries):
            notes.append("The learnt expectations come from this version, and are for the next")
        if self.dataset.status == "ok" and self.judged.rows != self.versions.visible[-1].rows:
            notes.append("The verdicts are on the published rows, without the partitions that are held out")
        if self.judged.table.is_sampled:
            notes.append(f"Values are judged on a sample of {self.judged.table.stored_rows:,} rows")
        if any(entry.result is None for entry in entries):
            notes.append("The next run applies the edited expectations")
        is_edited = self.edits != SuiteEdits()
        return Suite(
            id=self.dataset.id, path=self.dataset.path, entries=tuple(entries), is_edited=is_edited, notes=tuple(notes)
        )

    @cached_property
    def personal_columns(self) -> frozenset[str]:
        """Its own, and those of the tables that it learnt from."""
        return self.versions.personal_columns.union(*(one.personal_columns for one in self.versions.personal_siblings))

    def shows(self, expectation: Expectation) -> bool:
        cleared = self._view.clearance.personal
        is_personal = privacy.holds_values_of(expectation, self.personal_columns, allow_patterns=cleared)
        return not is_personal and self._is_open(expectation)

    def referred(self, expectation: Expectation) -> Dataset | None:
        """Return the table whose key is an expectation's value set, unless that key is personal."""
        reference = expectation.values_from
        if not reference or not self._is_open(expectation):
            return None
        other = self._view.dataset(reference.id)
        return other if other.parquet and set(other.personal_columns).isdisjoint(reference.other_columns) else None

    @cached_property
    def _stored(self) -> Validation:
        stored = self._loaded.snapshot.records(VALIDATIONS, Validation).get(self.dataset.id)
        return stored if stored and not self.versions.is_last_hidden else Validation()

    @property
    def _looks_ahead(self) -> bool:
        """Whether this version had nothing to be compared with, so that the suite shows what it will teach."""
        return all(one.expectation.origin != "learnt" or one.expectation.values_from for one in self._stored.outcomes)

    def _judged(self) -> Iterator[Judged]:
        """Yield what the last run judged, under the edits as they are now, and what is declared."""
        stored = [(one.expectation, one.result) for one in self._stored.outcomes]
        rules = self._loaded.snapshot.settings.quality.rules_for(self.dataset.path, self.dataset.source)
        yield from (
            (one, result) for one, result in stored if one.origin != "edited" and one.key not in self.edits.removed
        )
        if self._looks_ahead:
            learnt = self._loaded.verdicts.get(
                (self.judged.parquet, self.dataset.path), partial(expected_of_next, self.judged, rules)
            )
            yield from self._evaluated([one for one in learnt if one.key not in self.edits.removed])
        yield from self._evaluated(declared_expectations(self.dataset.declared, rules, self.edits))
        applied = {one.model_dump_json(): result for one, result in stored if one.origin == "edited"}
        yield from ((one, applied.get(one.model_dump_json())) for one in self.edits.added)

    def _evaluated(self, expectations: Sequence[Expectation]) -> Iterator[Judged]:
        """Judge expectations whose verdicts no run has stored."""
        judged, snapshot = self.judged, self._loaded.snapshot
        others = snapshot.brief_datasets.many(one.values_from.id for one in expectations if one.values_from)
        for version in (judged, *others.values()) if expectations else ():
            self._loaded.workspace.check_entry(version.folder, self.dataset.path)
        key = digest(judged.parquet, expectations)
        return zip(
            expectations, self._loaded.verdicts.get(key, lambda: evaluate(judged, expectations, others)), strict=True
        )

    def _is_open(self, expectation: Expectation) -> bool:
        """Return whether all who see this dataset may see the tables that an expectation tells of."""
        if expectation.origin == "learnt" and not self._learnt_openly:
            return False
        reference = expectation.values_from
        return not reference or (reference.id in self._view.paths and self._is_as_open(reference.id))

    @cached_property
    def _learnt_openly(self) -> bool:
        return not self.versions.was_ever_hidden and all(map(self._is_as_open, self._stored.learnt_from))

    def _is_as_open(self, other_id: str) -> bool:
        rules = self._curation.restrictions
        own = [rules.teams[rule] for rule in rules.covering(self.dataset.id)]
        is_covered = all(any(teams <= rules.teams[rule] for teams in own) for rule in rules.covering(other_id))
        return is_covered and self._view.known_path(other_id) is not None

    def _entry(self, expectation: Expectation, result: Result | None) -> SuiteEntry:
        if reference := expectation.values_from:
            expectation = expectation.replace(values_from=reference.replace(path=self._view.path_of(reference.id)))
        result = result and privacy.without_values(result, expectation, self.personal_columns)
        finding = wording.finding(expectation, result) if result else ""
        return SuiteEntry(expectation=expectation, text=wording.describe(expectation), result=result, finding=finding)
