"""What is said of a problem, in an event and in a digest.

Of a problem that not everybody may see, a notice says only that there is one, and where an administrator finds it.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import Literal

from pydantic import Field

from dlorg.alerts.ledger import IN_PART, Kind, Problem
from dlorg.feeds.lateness import late_feeds
from dlorg.records.base import Record
from dlorg.records.datasets import Dataset, source_label
from dlorg.records.profiles import Check
from dlorg.report.advice import ASK_THE_SUPPLIER, troubles
from dlorg.store.curated import Curation
from dlorg.store.snapshot import Snapshot
from dlorg.store.workspace import Workspace

WITHHELD = "an administrator can see why"
# An owner's address from anywhere else was written by whoever can put a file into the lake, or by a model.
TRUSTED_ORIGINS = ("person", "metadata")

TOPICS: dict[Kind, str] = {
    "failed": "run",
    "unreachable": "source",
    "quarantined": "dataset",
    "late": "feed",
    "check-failed": "dataset",
}
NEXT_STEPS: dict[Kind, str] = {
    "failed": "remove the cause, and run dlorg again; the last published catalog stays in use",
    "unreachable": "check the source and its credentials; every run tries it again",
    "late": ASK_THE_SUPPLIER,
}
RECOVERIES: dict[Kind, str] = {
    "failed": "a run has succeeded, after a failure",
    "unreachable": "the source was out of reach, and no longer is",
    "quarantined": "it was set aside, and is in use again",
    "late": "its feed was late, and no longer is",
    "check-failed": "it failed a check, and passes all now",
}


class FailedCheck(Record):
    rule: str
    column: str
    member: str  # the partition that it is about, if any
    action: Literal["warn", "quarantine"]
    message: str


class Notice(Record):
    """The payload of an event, and an entry of a digest."""

    event: str
    problem: Kind | Literal["restricted"]  # that has begun, or has ended
    id: str = ""  # of the dataset, or the source's name
    path: str = ""
    why: str
    next_step: str = ""
    checks: tuple[FailedCheck, ...] = ()
    owner: str = ""
    link: str = ""
    run: str = ""  # the published one
    addressee: str = Field(default="", exclude=True)  # the owner, also where the notice must not name one
    owner_is_trusted: bool = Field(default=False, exclude=True)

    @property
    def is_recovery(self) -> bool:
        return self.event.endswith(".recovered")


RESTRICTED = Notice(
    event="dlorg.restricted.needs-attention",
    problem="restricted",
    why="something that not everybody may see needs attention",
    next_step="have an administrator open Needs attention in the web catalog, or run `dlorg quality`",
)


def without_repeats(notices: Iterable[Notice]) -> list[Notice]:
    """Keep one of the notices about what is restricted, since even their number would tell something."""
    listed = list(notices)
    restricted = [notice for notice in listed if notice.problem == "restricted"]
    return [notice for notice in listed if notice.problem != "restricted"] + restricted[:1]


class Wording:
    """Words problems as the published run and today's restrictions have them."""

    def __init__(self, workspace: Workspace, snapshot: Snapshot | None, catalog_url: str) -> None:
        from dlorg.documentation.screen import Screen  # a run with nothing to tell has no time for it

        curation = Curation(workspace.registry)
        hidden = curation.paths_of(curation.restrictions.hidden(frozenset(), snapshot), snapshot) if snapshot else {}
        self._snapshot, self._catalog_url = snapshot, catalog_url.rstrip("/")
        self._screen = Screen(snapshot, hidden) if snapshot else None
        self._restrictions = curation.restrictions
        self._hidden_names = {*filter(None, hidden.values()), *chain(*map(_names_of, self._restrictions.teams))}

    def notices(self, problems: Sequence[Problem]) -> dict[int, Notice]:
        """Return the notices by their problems' numbers. Some problems have none."""
        ids = {problem.subject for problem in problems if TOPICS[problem.kind] in ("dataset", "feed")}
        datasets = self._snapshot.brief_datasets.many(ids) if self._snapshot else {}
        released = {problem.subject for problem in problems if problem.kind == "quarantined" and problem.is_over}
        found = {}
        for problem in problems:
            if problem.kind == "check-failed" and problem.is_over and problem.subject in released:
                continue  # one recovery says it
            is_of_dataset = TOPICS[problem.kind] in ("dataset", "feed")
            dataset = datasets.get(problem.subject) if is_of_dataset else None
            notice = self._of_dataset(problem, dataset) if is_of_dataset else self._of(problem)
            if not notice and not problem.is_over and (not is_of_dataset or self._has(dataset, problem.kind)):
                notice = self._of_restricted(dataset)
            if notice:
                found[problem.number] = notice
        return found

    def _has(self, dataset: Dataset | None, kind: Kind) -> bool:
        """Tell whether an administrator would find such a problem with the dataset."""
        if not dataset:
            return False
        return dataset.id in self._late if kind == "late" else any(one.kind == kind for one in troubles(dataset))

    def _of_restricted(self, dataset: Dataset | None) -> Notice:
        notice = RESTRICTED.replace(
            link=f"{self._catalog_url}/attention" if self._catalog_url else "",
            run=self._snapshot.id if self._snapshot else "",
        )
        return _addressed(notice, dataset) if dataset else notice

    def _of(self, problem: Problem) -> Notice | None:
        if problem.path and not self._restrictions.allows_place(problem.path, frozenset()):
            return None
        why = self._screened(problem.detail)
        if problem.is_over:  # a receiver that was down has not heard of the failure
            why = RECOVERIES[problem.kind] + (f" ({why})" if problem.kind == "failed" else "")
            why = "a partition of it was set aside, and none is now" if problem.detail == IN_PART else why
        return Notice(
            event=f"dlorg.{TOPICS[problem.kind]}.{'recovered' if problem.is_over else problem.kind}",
            problem=problem.kind,
            id=problem.subject,
            path=problem.path,
            why=why,
            next_step="" if problem.is_over else NEXT_STEPS.get(problem.kind, ""),
            link="" if problem.is_over else problem.link,
            run=self._snapshot.id if self._snapshot else "",
        )

    def _of_dataset(self, problem: Problem, dataset: Dataset | None) -> Notice | None:
        if not self._screen or problem.subject in self._screen.hidden_ids:
            return None
        notice = self._of(problem._replace(path=dataset.path) if dataset else problem)
        if not notice or not dataset:
            return notice.replace(why="it has left the catalog") if notice and problem.is_over else None
        dataset = self._screen.dataset(dataset)
        notice = _addressed(notice, dataset).replace(
            owner=dataset.notes.owner,
            link=f"{self._catalog_url}/datasets/{dataset.id}" if self._catalog_url else "",
        )
        if problem.is_over:
            return notice
        if problem.kind == "late":
            late = self._late.get(dataset.id)
            is_open = late and self._screen.hidden_ids.isdisjoint(late.others)
            return notice.replace(why=late.message) if late and is_open else None
        for trouble in troubles(dataset):
            if trouble.kind == problem.kind:
                checks = tuple(
                    FailedCheck.model_validate(dict(c) | {"message": self._screened(c.message)}) for c in trouble.checks
                )
                step = trouble.next_step if checks else self._screened(trouble.next_step)  # it is a reason's end
                return notice.replace(why=self._screened(trouble.why), next_step=step, checks=checks)
        return None

    @cached_property
    def _late(self) -> dict[str, Check]:
        return late_feeds(self._snapshot) if self._snapshot else {}

    def _screened(self, text: str) -> str:
        """Withhold a text that names something restricted, as an error's message may."""
        found = (name for name in self._hidden_names if name in text)
        return WITHHELD if any(re.search(rf"(?<![\w-]){re.escape(name)}", text) for name in found) else text


def _addressed(notice: Notice, dataset: Dataset) -> Notice:
    origin = dataset.notes.origins.get("owner")
    is_trusted = origin is not None and origin.kind in TRUSTED_ORIGINS
    return notice.replace(addressee=dataset.notes.owner, owner_is_trusted=is_trusted)


def _names_of(rule: str) -> tuple[str, ...]:
    """Return how a text may name what a rule covers, even if no run has published it. A bare word names no folder."""
    if rule.startswith("/") and rule.count("/") == 1:
        return f"{rule}/", source_label(rule[1:])
    return (rule if re.search("[./#]", rule) else f"{rule}/",)
