"""The constraints that documentation or a database declares for a table, as expectations and as checks."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from dlorg.quality.expectations import expect
from dlorg.quality.expectations.evaluation import evaluate
from dlorg.records.datasets import Dataset
from dlorg.records.documentation import Declared
from dlorg.records.expectations import Expectation, Result, SuiteEdits
from dlorg.records.profiles import Check
from dlorg.settings.quality import Rules


def declared_expectations(declared: Declared, rules: Rules, edits: SuiteEdits | None) -> list[Expectation]:
    """Return those whose rule is on, and that nobody has taken out of the suite."""
    removed = edits.removed if edits else ()
    return [one for one in _all(declared) if getattr(rules, one.rule) != "off" and one.key not in removed]


def _all(declared: Declared) -> Iterator[Expectation]:
    def of(rule: str) -> dict[str, Any]:
        return {"rule": rule, "origin": "declared"}

    for key in dict.fromkeys(filter(None, (declared.primary_key, *declared.unique))):
        yield expect.unique(key, **of("declared_key"))
    for name in dict.fromkeys((*declared.primary_key, *declared.required)):
        yield Expectation(
            type="expect_column_values_to_not_be_null", kwargs={"column": name}, **of("declared_required")
        )
    for reference in declared.references:
        yield expect.refers_to(reference, **of("declared_reference"))


def check_declared(
    dataset: Dataset, expectations: Sequence[Expectation], others: Mapping[str, Dataset]
) -> tuple[Check, ...]:
    """`others` has the tables that it refers to, by id. Messages give counts, never values."""
    judged = [
        pair for pair in zip(expectations, evaluate(dataset, expectations, others), strict=True) if not pair[1].skipped
    ]
    failed = [
        Check(rule=one.rule, column=one.columns[0], passed=False, message=_message(one, result))
        for one, result in judged
        if not result.success
    ]
    passed = dict.fromkeys(one.rule for one, _ in judged if all(check.rule != one.rule for check in failed))
    return (*failed, *(Check(rule=rule, passed=True) for rule in passed))


def _message(expectation: Expectation, result: Result) -> str:
    names, count = " + ".join(expectation.columns), result.unexpected_count
    if result.error:
        return f"what is declared of {names} does not hold: {result.error}"
    if reference := expectation.values_from:
        said = f"whose {names} is not in {reference.path}, to which it is declared to refer"
    elif expectation.rule == "declared_key":
        said, count = f"with a repeated {names}, which is declared a key", result.observed
    else:
        said = f"without {names}, which is declared required"
    return f"{count:,} row{'s' * (count != 1)} {said}" + " (in a sample)" * result.sampled
