"""Judge what has arrived. A version that fails leaves the last good one in the catalog, and a new member stays out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise
from pathlib import PurePosixPath

from dlorg.discovery.collections.judging import shape_of
from dlorg.feeds import VERSION
from dlorg.feeds.calendar import Named
from dlorg.feeds.deliveries import Baseline, Delivery
from dlorg.feeds.lateness import ARRIVALS_KEPT
from dlorg.feeds.partition_messages import with_partitions
from dlorg.feeds.series import Series
from dlorg.feeds.siblings import SiblingFinder, Siblings
from dlorg.parallel import batched
from dlorg.pipeline.arrivals import Arrivals
from dlorg.pipeline.inspecting import Inspector, SiblingsOf
from dlorg.pipeline.linking import Links
from dlorg.pipeline.partitioning import accept_partitions, check_partitions
from dlorg.pipeline.quarantines import Quarantines
from dlorg.pipeline.scheduling import Schedule
from dlorg.pipeline.validating import Suites
from dlorg.records.base import digest
from dlorg.records.datasets import Dataset, reason_of
from dlorg.records.profiles import Check, with_personal
from dlorg.settings.quality import QualitySettings
from dlorg.settings.read import ReadSettings
from dlorg.store.cache import Cache
from dlorg.store.snapshot import Draft
from dlorg.store.versioned import CHUNK

LAST_GOOD = "last good"  # the kind of the records that keep the last good version of a dataset that is not in use
MOST_REJUDGED = 20  # failed members of a series that has changed, the latest first


def validate(
    arrivals: Arrivals,
    settings: QualitySettings,
    corrections: ReadSettings,
    accepted: Mapping[str, str],
    choices: Mapping[str, str],
    quarantines: Quarantines | None = None,
) -> Arrivals:
    """Return the arrivals with their checks, and with the other datasets whose checks they have changed.

    `accepted` has the checksums of the versions that people declared the new normal, and `choices` what editors
    decided about collections, both by dataset id. With `quarantines`, the verdicts outlast what is derived.
    """
    checker, finder = Checker(arrivals, settings, corrections, accepted), SiblingFinder(arrivals.draft, choices)
    draft, checker.recalled = arrivals.draft, quarantines.recall() if quarantines else set()
    for batch in arrivals.batches():
        published = draft.summaries.many(dataset.id for dataset in batch)
        finder.leave([d.id for d in batch if d.id in published and published[d.id].path != d.path])
        for dataset in batch:
            if dataset.columns or not dataset.usable:
                old = published.get(dataset.id)
                is_version = bool(old and old.usable and not old.has_warnings and old.content != dataset.folder.name)
                finder.add(shape_of(dataset), is_version=is_version)
    finder.leave(arrivals.removed)
    checker.schedule.forget(arrivals.removed)
    for siblings in finder.series():
        with draft.transaction():
            checker.check_series(siblings)
    for ids in batched((key for key in arrivals.ids if key not in checker.done), CHUNK):
        with draft.transaction():
            before = draft.datasets.many(ids)
            checker.store([checker.check(d, before.get(key))[0] for key, d in arrivals.datasets.many(ids).items()])
    checker.check_links()
    finder.keep(checker.set_aside)
    if quarantines:
        quarantines.remember(checker.done, {*checker.set_aside, *checker.to_profile})
    added = sorted(checker.done.difference(arrivals.ids))
    return replace(arrivals, ids=(*arrivals.ids, *added), stale=tuple(checker.to_profile))


class Checker:
    """The state of the step. A dataset that it has judged lies among the arrivals, even if its file is unchanged."""

    def __init__(
        self, arrivals: Arrivals, settings: QualitySettings, corrections: ReadSettings, accepted: Mapping[str, str]
    ) -> None:
        self._arrivals, self._draft, self._arrived = arrivals, arrivals.draft, set(arrivals.ids)
        self._settings, self._corrections, self._accepted = settings, corrections, accepted
        self._rules_digest, self._removed = digest(settings, VERSION), set(arrivals.removed)
        self._suites = Suites(self._draft, settings)
        self._inspector, self.schedule = Inspector(self._draft, self._suites), Schedule(self._draft)
        self._flagged = set(self._draft.flagged("has_warnings"))
        self._predecessors: dict[str, str] = {}  # for a changed dataset, the published one that shows its joins
        self._approved: set[str] = set()  # those that are accepted in this run
        self.recalled: set[str] = set()  # their published checks were made without their history
        self.done: set[str] = set()
        self.set_aside: set[str] = set()
        self.to_profile: list[str] = []  # their rows are not the ones that were read and profiled

    def store(self, datasets: Sequence[Dataset]) -> None:
        self._arrivals.store(list(datasets))
        self.done.update(dataset.id for dataset in datasets)

    def current(self, key: str) -> Dataset | None:
        """Return a dataset as this run will publish it, as far as that is known."""
        is_passed = key in self._arrived or key in self.done
        return None if key in self._removed else (self._arrivals if is_passed else self._draft).datasets.get(key)

    def check(
        self, dataset: Dataset, published: Dataset | None, siblings: SiblingsOf | None = None, *, is_dated: bool = False
    ) -> tuple[Dataset, Delivery | None]:
        """Return a dataset with its checks and its status, and as a delivery if it was judged as one."""
        good, delivery, names = last_good(self._draft, dataset), None, list[Named | None]()
        good = good and _corrected(good, dataset, self._corrections)
        is_accepted, newest = self._accepted.get(dataset.id) == dataset.checksum, dataset
        if dataset.profile and dataset.profile_folder:
            inputs = dataset.profile_folder.name, dataset.path, self._rules_digest, self._suites.digest(dataset)
            dataset = dataset.replace(checked=digest(*inputs, is_accepted))
            is_same = published is not None and published.checked == dataset.checked and dataset.id not in self.recalled
            self._approved.update([dataset.id] * (is_accepted and not is_same))
            rules, of_parts = self._settings.rules_for(dataset.path, dataset.source), list[Check]()
            if dataset.table.partitions:
                if published and published.status == "ok" and self._accepted.get(dataset.id) == published.checksum:
                    accept_partitions(self._draft, dataset.id)
                dataset, of_parts, names = check_partitions(self._draft, dataset, good, rules, is_accepted=is_accepted)
            if published and is_same and not (siblings and dataset.id in self._flagged):
                checks = [check for check in published.checks if not _is_between_tables(check)]
            else:
                checks, verdict = self._inspector.inspect(dataset, good, rules, siblings, is_accepted=is_accepted)
                checks = with_partitions(dataset, checks, of_parts, published.checks if published else ())
                delivery = verdict.delivery if verdict else None
                checks = _without_lost_keys(checks, verdict.baseline if verdict else None)
                if not all(check.passed for check in of_parts):
                    self._inspector.note_fault(dataset.id)
            reason = "" if is_accepted else reason_of(checks)
            dataset = dataset.replace(checks=tuple(checks), status="quarantined" if reason else "ok", reason=reason)
            if good and published and published.usable and not reason:
                self._predecessors[dataset.id] = dataset.id
        if published and not is_dated:
            self.schedule.note_version(newest, published, names, is_accepted=dataset.id in self._approved)
        dataset = fall_back(dataset, good, self._draft.cache)
        self.to_profile += [dataset.id] * (dataset.stale or dataset.folder != newest.folder)
        self.set_aside.update([dataset.id] * (not dataset.usable))
        return dataset, delivery

    def check_series(self, siblings: Siblings) -> None:
        """Judge the members that have arrived, and again those that had failed, in the order of their names."""
        ids, histories = [shape.id for shape in siblings.shapes], self._inspector.histories
        published = self._draft.paths.many(ids)
        first_published = next((place for place, key in enumerate(ids) if key in published), len(ids))
        judged: dict[int, Delivery] = {}

        @cache
        def is_watched(place: int) -> bool:
            if history := histories.get(ids[place]):
                return history[-1].is_watched
            return ids[place] not in published and first_published < (place if siblings.is_ordered else len(ids))

        def labelled(place: int, delivery: Delivery) -> Delivery:
            return delivery.replace(
                label=_label(siblings, place), name=siblings.names[place], is_watched=is_watched(place)
            )

        def delivery_at(place: int) -> Delivery | None:
            if place not in judged and (found := self._delivery(ids[place])):
                judged[place] = labelled(place, found)
            return judged.get(place)

        def place_in_series(place: int, new: Delivery) -> tuple[Delivery, Baseline | None]:
            return (new := labelled(place, new)), series.baseline(place, new)

        contents = [shape.content if shape.header else "" for shape in siblings.shapes]
        series = Series(siblings.is_ordered, siblings.names, contents, delivery_at, is_watched)
        for key, following in pairwise(ids):  # a period that was in progress is over once the next has come
            if (
                following in self._arrived
                and key in published
                and any(one.is_unfinished for one in histories.get(key, [])[-1:])
            ):
                self._flagged.add(key)
        gaps, failed = dict(series.gaps()), [key for key in ids if key in self._flagged]
        due = self._arrived.union(failed[-MOST_REJUDGED:])
        for place, key in enumerate(ids):
            if (key in due or key in self._flagged or place in gaps) and (dataset := self.current(key)):
                old, has_arrived = self._draft.datasets.get(key), key in self._arrived
                if has_arrived or (key in due and not dataset.stale and dataset.profile and not dataset.is_folder):
                    dataset = dataset if has_arrived else dataset.replace(status="ok", reason="")
                    placed = partial(place_in_series, place)
                    dataset, delivery = self.check(dataset, old, placed, is_dated=siblings.is_ordered)
                    if delivery and not dataset.stale:
                        judged[place] = delivery
                    else:
                        judged.pop(place, None)
                    if key not in published and dataset.usable and first_published < len(ids):
                        self._predecessors[key] = next(one for one in (*ids[:place][::-1], *ids) if one in published)
                self.store([self._with_gap(dataset, gaps.get(place), ids[max(0, place - 1)])])
            if len(judged) > 2 * CHUNK:
                judged.clear()
        if siblings.is_ordered:
            times = [self._modified(key) for key in ids[-ARRIVALS_KEPT:]]
            flags = {"is_watched": is_watched(len(ids) - 1), "is_accepted": ids[-1] in self._approved}
            self.schedule.note_series(ids, times, siblings.names, **flags)

    def check_links(self) -> None:
        links = Links(self._draft, self._settings, self.current)
        with self._draft.transaction():
            links.learn(self._predecessors)
            failures = links.check([*self.done, *self._removed], self._approved)
        for key, found in failures.items():
            if dataset := self.current(key):
                others = (check for check in dataset.checks if check.rule != "orphans")
                self.store([dataset.replace(checks=(*others, *found))])
            if found:
                self._inspector.note_fault(key)

    def _delivery(self, key: str) -> Delivery | None:
        """Return a sibling as it is in use, or as it has arrived if it is still to be judged."""
        is_waiting = key in self._arrived and key not in self.done
        history = self._inspector.histories.get(key, [])
        if history and not is_waiting:
            return next((one for one in reversed(history) if not one.is_set_aside), history[-1])
        if not (dataset := self.current(key)) or not dataset.usable or not dataset.profile:
            return None
        is_known = history and history[-1].content == f"{dataset.checksum} {dataset.table.part}"
        return history[-1] if is_known else self._inspector.describe(dataset).replace(is_judged=not is_waiting)

    def _modified(self, key: str) -> float:
        return self._draft.readings[dataset.source].modified if (dataset := self.current(key)) else 0

    def _with_gap(self, dataset: Dataset, said: str | None, before: str) -> Dataset:
        checks = [check for check in dataset.checks if check.rule != "missing_delivery" or check.member]
        is_accepted = dataset.id in self._accepted and not dataset.stale
        if (
            said
            and not is_accepted
            and self._settings.rules_for(dataset.path, dataset.source).missing_delivery != "off"
        ):
            checks.append(Check(rule="missing_delivery", passed=False, message=said, others=(before,)))
        return dataset.replace(checks=tuple(checks))


def _is_between_tables(check: Check) -> bool:
    """Return whether a check is of a missing delivery or of a join, which each run that bears on it makes anew."""
    return check.rule == "orphans" or (check.rule == "missing_delivery" and not check.member)


def _without_lost_keys(checks: Sequence[Check], baseline: Baseline | None) -> list[Check]:
    """Leave an id that has been unique to `repeated_key`, which knows that it may be so only within one period."""

    def was_unique(name: str) -> bool:
        known = baseline.of(name) if baseline else []
        return bool(known) and all(column.distinct == column.present for column in known)

    return [c for c in checks if c.passed or (c.rule, c.action) != ("repeated_id", "warn") or not was_unique(c.column)]


def _label(siblings: Siblings, place: int) -> str:
    """Return a member's name, or its path where another has that name."""
    path, other = (PurePosixPath(siblings.shapes[at].path) for at in (place, place - 1))
    return str(path) if path.name == other.name else path.name


def last_good(draft: Draft, dataset: Dataset) -> Dataset | None:
    """Return the dataset's last good version, also after an absence.

    The same bytes are no earlier version, even if a corrected setting now reads them differently.
    """
    old = draft.datasets.get(dataset.id)
    old = old if old and old.usable else draft.dataset_records(LAST_GOOD).get(dataset.id)
    return old if old and (old.checksum != dataset.checksum or not dataset.parquet) else None


def fall_back(dataset: Dataset, good: Dataset | None, cache: Cache) -> Dataset:
    """Put the last good version in the place of one that is set aside, if the cache still has it."""
    if dataset.status == "ok" or good is None or not cache.is_intact(good.folder):
        return dataset
    newest = {"path", "source", "origin", "status", "reason", "checks", "checked"}
    return good.replace(stale=True, **{field: getattr(dataset, field) for field in newest})


def _corrected(good: Dataset, newest: Dataset, settings: ReadSettings) -> Dataset:
    """Apply today's corrections of what is personal to a version that was read before them."""
    personal = settings.correction(newest.source, newest.table.part or good.table.part).personal
    columns = tuple(column.replace(personal=personal.get(column.name)) for column in good.columns)
    profile = good.profile and with_personal(good.profile, personal)
    return good.replace(table=good.table.replace(columns=columns), profile=profile)
