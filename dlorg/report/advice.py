"""What is wrong with a dataset, and what an operator can do about it."""

import re
import shlex
from collections.abc import Iterator
from typing import Literal, NamedTuple

from dlorg.records.datasets import Dataset
from dlorg.records.documentation import DECLARED_RULES
from dlorg.records.profiles import Check

ASK_THE_SUPPLIER = "ask its supplier for the delivery"
LATE, MISSING = "late_delivery", "missing_delivery"  # rules
# The rules that judge a version by itself, or by its documentation.
NOT_LEARNT = {
    "has_rows",
    "malformed_lines",
    "empty_column",
    "unclear_type",
    "repeated_id",
    "coordinate_range",
    *DECLARED_RULES,
}
# Reading words its reasons to follow a path, as in "is empty; export it again".
WITHOUT_SUBJECT = re.compile(r"(is|has|holds|needs|takes|could|crashes|expands|spans|ends|names|nests|uses|lies) ")
CODE_SPAN = re.compile(r"`([^`]+)`")

TroubleKind = Literal["quarantined", "late", "check-failed"]
HEADINGS: dict[TroubleKind, str] = {"quarantined": "Set aside", "late": "Late", "check-failed": "Failed a check"}
VERBS: dict[TroubleKind, str] = {"quarantined": "was set aside", "late": "is late", "check-failed": "failed a check"}


class Trouble(NamedTuple):
    kind: TroubleKind
    path: str
    why: str
    next_step: str
    checks: list[Check]
    is_of_a_part: bool = False  # only some partitions are set aside

    def __str__(self) -> str:
        what = f"A part of {self.path}" if self.is_of_a_part else self.path
        return f"{what} {VERBS[self.kind]}: {self.why}. Next step: {self.next_step}"


def split_code(text: str) -> Iterator[tuple[str, bool]]:
    """Yield the parts of a message, each with whether it stood between backticks, as commands and names do."""
    return ((part, place % 2 == 1) for place, part in enumerate(CODE_SPAN.split(text)))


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
    late, warned = [c for c in warned if c.rule == LATE], [c for c in warned if c.rule != LATE]
    path, quoted = dataset.path, shlex.quote(dataset.path)
    if is_unreadable(dataset):
        yield Trouble("quarantined", path, *explain_unreadable(dataset), warned)
    elif dataset.status != "ok":
        look = f"see what changed with `dlorg diff {quoted}`; " * dataset.stale
        yield Trouble(
            "quarantined", path, dataset.reason, look + _or_accept(f"the {dataset.noun}", path), held + warned
        )
    elif held:
        step = _or_accept("that partition" if len(dataset.held_partitions) == 1 else "those partitions", path)
        yield Trouble("quarantined", path, _said(held), step, held, is_of_a_part=True)
    if dataset.status != "ok":
        warned = [check for check in warned if check.rule == MISSING]  # the others are about rows that are not in use
    if warned:
        yield Trouble("check-failed", path, _said(warned), _after_warnings(warned, dataset), warned)
    if late:
        yield Trouble("late", path, _said(late), ASK_THE_SUPPLIER, late)


def is_unreadable(dataset: Dataset) -> bool:
    """Tell whether a dataset was set aside before any check could judge it."""
    return dataset.status != "ok" and not split_failures(dataset)[0]


def is_worth_accepting(dataset: Dataset) -> bool:
    """Tell whether accepting the newest version would put rows into use, or end a warning."""
    held, warned = split_failures(dataset)
    return bool(held) or any(map(_is_learnt, warned))


def lasting_failures(dataset: Dataset) -> list[Check]:
    """Return the failed checks that go on warning of a version that is accepted."""
    return [check for check in dataset.checks if not check.passed and not _is_learnt(check)]


def way_to_end(lasting: Check) -> str:
    """Say how to end a warning that outlasts accepting, for data that is right as it is."""
    return f'set `{lasting.rule} = "off"` for it in dlorg.toml' if lasting.rule in NOT_LEARNT else "change its suite"


def explain_unreadable(dataset: Dataset) -> tuple[str, str]:
    """Return why a dataset cannot be read, and the next step. Most reasons end with their own."""
    why, _, step = dataset.reason.rpartition("; ")
    if not why:
        why, step = dataset.reason, f"repair the {dataset.noun}, or correct how it is read in dlorg.toml"
    return f"it {why}" if WITHOUT_SUBJECT.match(why) else why, step


def _or_accept(what: str, path: str) -> str:
    return f"repair {what}, or run `dlorg accept {shlex.quote(path)}` if the change is meant"


def _after_warnings(checks: list[Check], dataset: Dataset) -> str:
    """Offer only what would end a warning. Accepting a version ends just those that compare it with others."""
    learnt = {check.rule for check in checks if _is_learnt(check)}
    if learnt == {MISSING}:
        return "ask its supplier for what is missing"
    if learnt:
        return _or_accept(f"the {dataset.noun}", dataset.path)
    return f"repair the {dataset.noun}, or {way_to_end(checks[0])} if it is right as it is"


def _is_learnt(check: Check) -> bool:
    return check.rule not in NOT_LEARNT and not check.rule.startswith("expect_")


def _said(checks: list[Check]) -> str:
    return "; ".join(dict.fromkeys(check.message for check in checks))
