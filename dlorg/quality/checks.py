"""Check datasets against the automatic rules, and against the user's suites.

Great Expectations takes seconds to start, so it is loaded only for suites and for Data Docs.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from dlorg.quality.rules import Measure, measure
from dlorg.records.datasets import Dataset
from dlorg.records.profiles import Check
from dlorg.settings.quality import QualitySettings, Rules

VERSION = 1
FAILURES_NAMED = 20  # for each rule and table


def check_datasets(
    pairs: Sequence[tuple[Dataset, Dataset | None]], settings: QualitySettings, docs: Path | None = None
) -> list[tuple[Check, ...]]:
    """Check each new version, against its last good one if given. `docs` is a folder for Data Docs.

    An automatic rule gives one check where it passes, and one for each column where it fails.
    """
    checks: list[list[Check]] = [[] for _ in pairs]
    documented: list[tuple[str, Measure]] = []
    suites = []
    for place, (new, old) in enumerate(pairs):
        if new.profile:
            rules = settings.rules_for(new.path, new.source)
            measures = [found for found in measure(new, old, rules) if getattr(rules, found.rule) != "off"]
            checks[place] += _summarize(measures, rules)
            suites += [(place, suite) for suite in settings.suites_for(new.path, new.source)]
            if docs:
                documented += [(new.path, found) for found in measures]
    if suites or docs:
        from dlorg.quality.suites import run_suite
        from dlorg.quality.validator import open_validator

        with open_validator(docs) as validator:
            if documented:
                validator.publish_rules(documented)
            for place, suite in suites:
                checks[place] += run_suite(validator, pairs[place][0], suite)
    return [tuple(found) for found in checks]


def _summarize(measures: Sequence[Measure], rules: Rules) -> Iterator[Check]:
    by_rule: dict[str, list[Measure]] = defaultdict(list)
    for found in measures:
        by_rule[found.rule].append(found)
    for rule, measured in by_rule.items():
        action = getattr(rules, rule)
        failures = [found for found in measured if found.value > found.limit]
        if not failures:
            yield Check(rule=rule, passed=True, action=action)
        for found in failures[:FAILURES_NAMED]:
            yield Check(rule=rule, column=found.column, passed=False, action=action, message=found.failure)
        if (more := len(failures) - FAILURES_NAMED) > 0:
            yield Check(rule=rule, passed=False, action=action, message=f"{more:,} more columns fail {rule}")
