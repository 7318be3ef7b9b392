"""Check datasets: the automatic rules for all of them in one batch, then the user's suites row by row."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from dlorg.quality.rules import Measure, measure
from dlorg.records.datasets import Dataset
from dlorg.records.profiles import Check
from dlorg.settings.quality import Action, QualitySettings

if TYPE_CHECKING:
    from dlorg.quality.validator import Validator

VERSION = 1
FAILURES_NAMED = 20  # for each rule and table

Item = tuple[int, Measure, Action]  # with the place of its dataset


def check_datasets(
    pairs: Sequence[tuple[Dataset, Dataset | None]], settings: QualitySettings, docs: Path | None = None
) -> list[tuple[Check, ...]]:
    """Check each new version, against its last good one if given. `docs` is a folder for Data Docs.

    An automatic rule gives one check where it passes, and one for each column where it fails.
    """
    checks: list[list[Check]] = [[] for _ in pairs]
    items: list[Item] = []
    for place, (new, old) in enumerate(pairs):
        if new.profile:
            rules = settings.rules_for(new.path, new.source)
            measured = ((found, getattr(rules, found.rule)) for found in measure(new, old, rules))
            items += [(place, found, action) for found, action in measured if action != "off"]
    suites = [
        (place, suite)
        for place, (new, _) in enumerate(pairs)
        if new.profile
        for suite in settings.suites_for(new.path, new.source)
    ]
    if items or suites or docs:
        from dlorg.quality.suites import run_suite
        from dlorg.quality.validator import open_validator

        with open_validator(docs) as validator:
            failed = _find_failures(validator, items, [new.path for new, _ in pairs]) if items else set()
            for (place, _), found in _summarize(items, failed).items():
                checks[place] += found
            for place, suite in suites:
                checks[place] += run_suite(validator, pairs[place][0], suite)
    return [tuple(found) for found in checks]


def _find_failures(validator: "Validator", items: list[Item], paths: list[str]) -> set[int]:
    """Validate a frame with a row for each measure. A rule's column says by how much the limit is exceeded."""
    import pandas as pd

    from dlorg.quality.validator import build_expectation

    excess: dict[str, dict[int, float]] = defaultdict(dict)
    for row, (_, found, _) in enumerate(items):
        excess[found.rule][row] = float(found.value - found.limit)
    frame = pd.DataFrame({rule: pd.Series(rows) for rule, rows in excess.items()})
    expectations = [
        build_expectation({"type": "expect_column_values_to_be_between", "column": rule, "max_value": 0}, "the lake")
        for rule in excess
    ]
    result = validator.validate(frame, "automatic rules", expectations, {"result_format": "COMPLETE"})
    failed: set[int] = set()
    for outcome in result.results:
        rows = outcome.result["unexpected_index_list"]
        failed.update(rows)
        outcome.result["partial_unexpected_list"] = [
            f"{paths[items[row][0]]}: {items[row][1].failure}" for row in rows[:200]
        ]
    validator.publish(result, keep=["partial_unexpected_list"])
    return failed


def _summarize(items: list[Item], failed: set[int]) -> dict[tuple[int, str], list[Check]]:
    failures: dict[tuple[int, str], list[Measure]] = defaultdict(list)
    actions = {}
    for row, (place, found, action) in enumerate(items):
        actions[place, found.rule] = action
        if row in failed:
            failures[place, found.rule].append(found)
    return {key: _checks(key[1], action, failures[key]) for key, action in actions.items()}


def _checks(rule: str, action: Action, failures: list[Measure]) -> list[Check]:
    passed = Check(rule=rule, passed=True, action="quarantine" if action == "quarantine" else "warn")
    checks = [
        passed.replace(passed=False, column=found.column, message=found.failure) for found in failures[:FAILURES_NAMED]
    ]
    if more := len(failures) - len(checks):
        checks.append(passed.replace(passed=False, message=f"{more:,} more columns fail {rule}"))
    return checks or [passed]
