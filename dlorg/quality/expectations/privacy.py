"""Keep the values of personal columns out of suites and results."""

from collections.abc import Set

from dlorg.records.expectations import Expectation, Result

# The types whose arguments and observed values are only names, types, lengths, counts and shares.
COUNTING = (
    "_to_exist",
    "_type",
    "_type_list",
    "_be_null",
    "_to_be_unique",
    "_count_to_be_between",
    "_count_to_equal",
    "_unique_values_to_be_between",
    "_non_null_values_to_be_between",
    "_lengths_to_be_between",
    "_lengths_to_equal",
)
PATTERNS = ("_regex", "_regex_list", "_strftime_format", "_parseable")


def holds_values_of(expectation: Expectation, personal: Set[str], *, allow_patterns: bool) -> bool:
    """Return whether an expectation's arguments may hold values of these columns, or its verdict may confirm one."""
    if not personal:
        return False
    is_opaque = expectation.kwargs.get("row_condition") and not expectation.condition_columns
    if is_opaque or not personal.isdisjoint(expectation.condition_columns):
        return True
    if expectation.values_from or expectation.type.endswith(COUNTING) or expectation.type.startswith("expect_table_"):
        return False
    if allow_patterns and expectation.type.endswith(PATTERNS):
        return False
    return not expectation.columns or not personal.isdisjoint(expectation.columns)


def without_values(result: Result, expectation: Expectation, personal: Set[str]) -> Result:
    if personal.isdisjoint(expectation.columns):
        return result
    return result.replace(unexpected=(), observed=result.observed if expectation.type.endswith(COUNTING) else None)
