"""What is wrong with a dataset, and what an operator can do about it."""

import shlex
from collections.abc import Iterator
from typing import Literal, NamedTuple

from dlorg.records.datasets import Dataset
from dlorg.records.profiles import Check

ASK_THE_SUPPLIER = "ask its supplier for the delivery"


class Trouble(NamedTuple):
    kind: Literal["quarantined", "check-failed"]
    why: str
    next_step: str
    checks: list[Check]


def split_failures(dataset: Dataset) -> tuple[list[Check], list[Check]]:
    """Return the failed checks that keep the dataset or a partition of it out of use, and the other failed ones."""
    held: list[Check] = []
    warned: list[Check] = []
    for check in dataset.checks:
        if not check.passed:
            holds = check.action == "quarantine" and (check.member or dataset.status != "ok")
            (held if holds else warned).append(check)
    return held, warned


def troubles(dataset: Dataset) -> Iterator[Trouble]:
    """Yield why the dataset or a partition is set aside, and what is doubtful about the rows that are in use."""
    held, warned = split_failures(dataset)
    accept = f"run `dlorg accept {shlex.quote(dataset.path)}`"
    if dataset.status != "ok":
        yield Trouble("quarantined", dataset.reason, dataset.next_step, [*held, *warned])
        return
    if held:
        yield Trouble("quarantined", _said(held), f"repair that partition, or {accept} if the change is meant", held)
    if warned:
        yield Trouble("check-failed", _said(warned), f"check the file; repair it, or {accept} if it is right", warned)


def _said(checks: list[Check]) -> str:
    return "; ".join(dict.fromkeys(check.message for check in checks))
