"""The rules that need no history. Each looks at one table's profile."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from dlorg.records.datasets import Dataset
from dlorg.records.profiles import Check
from dlorg.records.tables import NUMBERS
from dlorg.settings.quality import Rules

FAILURES_NAMED = 20  # for each rule and table


def first_sight(dataset: Dataset, rules: Rules, is_explained: Callable[[Check], bool] = lambda _: False) -> list[Check]:
    """Return one check for each rule that passes, and one for each column that fails without being explained."""
    failures, passed = [], dict[str, Any]()
    for rule, column, message in _look(dataset):
        if (action := getattr(rules, rule)) == "off":
            continue
        passed.setdefault(rule, action)
        if message:
            failures.append(Check(rule=rule, column=column, passed=False, action=action, message=message))
    failed = {check.rule for check in failures}
    passes = (Check(rule=rule, passed=True, action=action) for rule, action in passed.items() if rule not in failed)
    return [*capped(check for check in failures if not is_explained(check)), *passes]


def capped(failures: Iterable[Check]) -> Iterator[Check]:
    """Yield the first failures or notes of each rule, and one that counts the rest."""
    by_rule: dict[tuple[str, bool], list[Check]] = defaultdict(list)
    for check in failures:
        by_rule[check.rule, check.passed].append(check)
    for (rule, is_note), found in by_rule.items():
        yield from found[:FAILURES_NAMED]
        if rest := found[FAILURES_NAMED:]:
            gravest = min(rest, key=lambda check: check.action != "quarantine")
            said = f"{len(rest):,} more columns {'have a note on' if is_note else 'fail'} {rule}"
            yield gravest.replace(column="", message=said)


def _look(dataset: Dataset) -> Iterator[tuple[str, str, str]]:
    """Yield each rule that applies with its column, and with a message if it fails."""
    rows, aside = dataset.rows, dataset.table.set_aside
    yield "has_rows", "", "" if rows else "it has a header but no rows"
    yield "malformed_lines", "", f"malformed lines were kept out for review: {aside:,}" if aside else ""
    profiles = dataset.profile.columns if dataset.profile and rows else ()
    for column, profile in zip(dataset.columns, profiles, strict=False):
        name = column.name
        if "nulls" not in profile.sampled:
            yield "empty_column", name, f"{name} has no values" if profile.nulls == rows else ""
        yield "unclear_type", name, f"{name} stays text: {column.note}" if column.note else ""
        if name.lower() in ("id", "uuid", "guid") and "distinct" not in profile.sampled:
            repeats = rows - profile.nulls - profile.distinct
            if repeats < profile.distinct:  # with more, it is no key, but says whom each measurement is of
                said = f"{name} repeats an earlier value in {repeats:,} of {rows:,} rows"
                yield "repeated_id", name, said if repeats else ""
        if profile.meaning == "coordinate" and column.type in NUMBERS and profile.minimum and profile.maximum:
            limit = 90 if "lat" in name.lower() else 360
            is_beyond = max(abs(float(profile.minimum)), abs(float(profile.maximum))) > limit
            yield "coordinate_range", name, f"{name} goes beyond {limit} degrees" if is_beyond else ""
