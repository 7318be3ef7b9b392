"""Run every check on one dataset, by its own history or by its siblings, and add it to its history."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from dlorg.feeds.appended import with_appended
from dlorg.feeds.deliveries import Baseline, Delivery, Figures, describe, with_all_values, worth_keeping
from dlorg.feeds.judging import Verdict, judge
from dlorg.feeds.partitions import is_split_by_period
from dlorg.feeds.renames import rename_warnings, with_new_names
from dlorg.feeds.resending import plain_causes
from dlorg.pipeline.validating import Suites, peoples_checks
from dlorg.quality.rules import capped, first_sight
from dlorg.records.datasets import Dataset
from dlorg.records.expectations import Validation
from dlorg.records.profiles import Check
from dlorg.settings.quality import Rules
from dlorg.store.snapshot import Draft

HISTORY = "history"  # the kind of the records with a dataset's latest deliveries, the newest last
DESCRIBED_KEPT = 100
CHANCE_REPEATS = 0.05  # of the rows, by which those with a repeated id may vary

SiblingsOf = Callable[[Delivery], tuple[Delivery, Baseline | None]]  # places a delivery in its series


class Inspector:
    def __init__(self, draft: Draft, suites: Suites) -> None:
        self._draft, self._suites = draft, suites
        self.histories = draft.records(HISTORY, list[Delivery])
        self._described: dict[Path | None, Delivery] = {}

    def inspect(
        self, dataset: Dataset, good: Dataset | None, rules: Rules, siblings: SiblingsOf | None, *, is_accepted: bool
    ) -> tuple[list[Check], Verdict | None]:
        """`good` is its last good version. A table without a history or siblings gets no verdict, and no history."""
        history = self.histories.get(dataset.id) or ([self.describe(good)] if good and good.profile else [])
        if not history and not siblings:
            validation = self._suites.validate(dataset, ())
            self._store(dataset, validation)
            return [*first_sight(dataset, rules), *peoples_checks(validation)], None
        new, of_siblings = siblings(self.describe(dataset)) if siblings else (describe(dataset), None)
        earlier, was_in_use = _before(history, new), self._was_in_use(dataset, history, new)
        renamed = [with_new_names(one, dataset) for one in earlier]
        baseline = None if is_accepted or _is_restored(history, new) else _baseline(renamed, new, of_siblings)
        if baseline and was_in_use:  # a change of the settings does not take a published version away
            baseline = baseline.only_warning()
        verdict = judge(baseline, new, rules, partial(self._suites.validate, with_all_values(dataset, new)))
        if not is_split_by_period(dataset):  # or else the new rows are partitions, and are judged as such
            verdict = with_appended(verdict, dataset, rules, self._draft.cache.scratch, self._suites.removed(dataset))
        self._store(dataset, verdict.validation.replace(learnt_from=verdict.others))
        peoples = peoples_checks(verdict.validation)
        checks = [
            *first_sight(dataset, rules, _explainer(verdict, of_siblings)),
            *_checks_of(verdict, dataset),
            *peoples,
        ]
        if baseline and rules.missing_column != "off" and (usable := [one for one in earlier if one.is_usable]):
            checks += rename_warnings(usable[-1], dataset)
        is_set_aside = not is_accepted and any(not c.passed and c.action == "quarantine" for c in checks)
        delivery = verdict.delivery.replace(is_set_aside=is_set_aside, is_accepted=is_accepted, is_judged=True)
        if is_accepted and history and history[-1].content == new.content and not history[-1].is_sound:
            earlier = []
        self.histories[dataset.id] = worth_keeping([*earlier, delivery])
        return checks, verdict.with_delivery(delivery)

    def describe(self, dataset: Dataset) -> Delivery:
        """Return a dataset as a delivery. The latest are kept, since a member is first needed as a sibling."""
        if len(self._described) > DESCRIBED_KEPT:
            self._described.clear()
        if not (found := self._described.get(dataset.parquet)) or found.id != dataset.id:
            is_intact = self._draft.cache.is_intact(dataset.folder)  # if not, its profile must do
            known = dataset if is_intact else dataset.replace(table=dataset.table.replace(parquet=""))
            found = self._described[dataset.parquet] = describe(known)
        return found

    def note_fault(self, dataset_id: str) -> None:
        """Record that a dataset's newest version has a fault that another step found, and so may be taken back."""
        if history := self.histories.get(dataset_id):
            self.histories[dataset_id] = [*history[:-1], history[-1].replace(has_changed=True)]

    def _was_in_use(self, dataset: Dataset, history: Sequence[Delivery], new: Delivery) -> bool:
        published = self._draft.summaries.get(dataset.id)
        is_same = (
            history[-1].content == new.content and not history[-1].is_set_aside if history else published is not None
        )
        return bool(is_same and published and not published.set_aside)

    def _store(self, dataset: Dataset, validation: Validation) -> None:
        if validation.outcomes or dataset.id in self._draft.paths:
            self._suites.store({dataset.id: validation})


def _before(history: Sequence[Delivery], new: Delivery) -> list[Delivery]:
    """Return the deliveries before this one, which may be in the history already."""
    if _is_restored(history, new):
        return list(history[: max(at for at, one in enumerate(history) if one.content == new.content)])
    if not history or history[-1].content != new.content:
        return list(history)
    # The same bytes are now read differently, so the earlier versions would have been too.
    is_reread = [(c.name, c.type) for c in history[-1].columns] != [(c.name, c.type) for c in new.columns]
    return [] if history[-1].is_sound and (is_reread or history[-1].rows != new.rows) else list(history[:-1])


def _is_restored(history: Sequence[Delivery], new: Delivery) -> bool:
    """Return whether a fault was repaired by putting the last sound version back."""
    sound = [one for one in history if one.is_usable and not one.faults]
    if not sound or history[-1].content == new.content:
        return False
    return new.content in {sound[-1].content, *(one.content for one in sound[-2:-1] if sound[-1].has_changed)}


def _baseline(earlier: Sequence[Delivery], new: Delivery, of_siblings: Baseline | None) -> Baseline | None:
    """A member is judged by its own history once it has had a sound version, unless it is another member's file."""
    usable = [one for one in earlier if one.is_usable]
    if of_siblings and (not any(one.is_sound for one in usable) or any(plain_causes(of_siblings, new))):
        return of_siblings
    # To go back by one version is to undo it, unless that also loses rows or days.
    is_less = bool(usable) and (new.rows < usable[-1].rows or new.timeline != usable[-1].timeline)
    older = [one for one in usable if one.is_sound][: -1 if is_less else -2]
    original = next((one for one in older if one.content == new.content and one.rows), None)
    return Baseline("versions", usable, copy_of=original and original.replace(label="an earlier version"))


def _checks_of(verdict: Verdict, dataset: Dataset) -> list[Check]:
    """Add to a change of type what reading has found to be its reason."""
    notes = {column.name: column.note for column in dataset.columns}
    failures = [
        c.replace(message=f"{c.message} ({notes[c.column]})") if c.rule == "lost_type" and notes[c.column] else c
        for c in verdict.findings()
    ]
    failed = {check.rule for check in failures}
    return [*capped(failures), *(check for check in verdict.passes() if check.rule not in failed)]


def _explainer(verdict: Verdict, of_siblings: Baseline | None) -> Callable[[Check], bool]:
    """Return a test of whether a failure has its cause among the verdict's, or is usual for the feed."""
    baselines = [one for one in (verdict.baseline, of_siblings) if one]
    rules = {cause.rule for cause in verdict.faults}
    faulty = {name for cause in verdict.faults if cause.rule != "new_column" for name in cause.faulty}

    def is_explained(check: Check) -> bool:
        known = [column for baseline in baselines for column in baseline.of(check.column)]
        usual = {
            "has_rows": not rules.isdisjoint(("row_loss", "row_count")),
            "repeated_id": "repeated_rows" in rules
            or _repeats_as_usual(verdict.delivery.by_name.get(check.column), known),
            "empty_column": any(column.null_share >= 0.5 for column in known),
            "unclear_type": any(column.type == "text" and column.present for column in known),
        }
        return check.action == "warn" and (
            usual.get(check.rule, False) or bool(check.column and check.column in faulty)
        )

    return is_explained


def _repeats_as_usual(column: Figures | None, known: Sequence[Figures]) -> bool:
    """Return whether a column has had repeated values before, and has not many more now."""

    def share(one: Figures) -> float:
        return 1 - one.distinct / one.present if one.present else 0

    usual = max(map(share, known), default=0)
    return bool(column and usual and share(column) <= 2 * usual + CHANCE_REPEATS)
