"""Refuse an edited expectation that is faulty, or that could do more than judge a table's rows."""

import json
from collections.abc import Mapping, Set

from dlorg.errors import DlorgError
from dlorg.quality.expectations.arguments import OF_SCHEMA, TYPES, criterion, is_plain_pattern, with_times
from dlorg.quality.expectations.conditions import condition_sql
from dlorg.quality.expectations.privacy import holds_values_of
from dlorg.quality.expectations.values import NeedsGxError
from dlorg.quality.expectations.verdicts import on_schema
from dlorg.records.expectations import Expectation
from dlorg.records.tables import ColumnType

# Beside those that dlorg evaluates itself. The rest of the library's run queries, or work only on a database.
RUN_IN_GX = frozenset(
    f"expect_{name}"
    for name in (
        "column_kl_divergence_to_be_less_than",
        "column_most_common_value_to_be_in_set",
        "column_pair_values_a_to_be_greater_than_b",
        "column_pair_values_to_be_equal",
        "column_pair_values_to_be_in_set",
        "column_stdev_to_be_between",
        "column_sum_to_be_between",
        "column_type_to_be",
        "column_value_z_scores_to_be_less_than",
        "column_values_to_be_dateutil_parseable",
        "column_values_to_be_decreasing",
        "column_values_to_be_increasing",
        "column_values_to_be_json_parseable",
        "column_values_to_match_json_schema",
        "column_values_to_match_regex_list",
        "column_values_to_match_strftime_format",
        "column_values_to_not_be_outliers",
        "column_values_to_not_match_regex_list",
        "multicolumn_sum_to_equal",
        "multicolumn_values_to_be_equal",
        "select_column_values_to_be_unique_within_record",
    )
)
MOST_EXPECTATIONS = 1_000
MOST_BYTES = 1_000_000
MOST_DEPTH = 20


def check_size(expectations: tuple[Expectation, ...]) -> None:
    if len(expectations) > MOST_EXPECTATIONS or sum(len(json.dumps(one.kwargs)) for one in expectations) > MOST_BYTES:
        raise DlorgError(f"a suite may have {MOST_EXPECTATIONS:,} expectations of your own, and 1 MB of them")


def vet(expectation: Expectation, types: Mapping[str, ColumnType], personal: Set[str]) -> None:
    if reason := _refusal(expectation, types, personal):
        subject = " + ".join(expectation.columns)[:100]
        raise DlorgError(f"{expectation.type[:100]}{f' on {subject}' * bool(subject)} is refused: {reason}")
    try:
        found = criterion(expectation, types) if types.keys() >= {*expectation.columns} else None
        if found and found.name in OF_SCHEMA:
            on_schema(found, types)
    except NeedsGxError:
        from dlorg.quality.expectations.in_gx import build_expectation

        try:
            build_expectation(with_times(expectation, types))
        except DlorgError as error:
            raise DlorgError(f"the suite has {error}") from None


def _refusal(expectation: Expectation, types: Mapping[str, ColumnType], personal: Set[str]) -> str:
    kwargs = expectation.kwargs
    if expectation.type not in TYPES and expectation.type not in RUN_IN_GX:
        return "no such type can be used here; docs/expectations.md lists those that can"
    if (keys := _keys(kwargs, MOST_DEPTH)) is None:
        return "its arguments are nested too deeply"
    if "$PARAMETER" in keys:
        return "a suite parameter is an expression, which dlorg does not evaluate; write the value"
    if not keys.isdisjoint(("$ref", "$dynamicRef", "$recursiveRef")):
        return "a schema's reference could name an address to fetch; write the schema out"
    absent = [name for name in (*expectation.columns, *expectation.condition_columns) if name not in types]
    if absent and (expectation.type != "expect_column_to_exist" or set(kwargs) != {"column"}):
        return f"the table has no column {absent[0][:100]!r}"
    if "condition_parser" in kwargs or not _is_plain_condition(expectation, types):
        return (
            "a row condition must compare columns with values of their type, as gx's Column(...) does, and be no text"
        )
    patterns = [*kwargs["regex_list"]] if isinstance(kwargs.get("regex_list"), list) else []
    if not all(map(is_plain_pattern, [*patterns, kwargs.get("regex", "x")])):
        return "a pattern must be valid without lookarounds or backreferences, which can take for ever"
    if holds_values_of(expectation, personal, allow_patterns=True):
        return "it could hold values of a personal column; put it under [[quality.suites]] in the settings"
    return ""


def _is_plain_condition(expectation: Expectation, types: Mapping[str, ColumnType]) -> bool:
    try:
        return "row_condition" not in expectation.kwargs or bool(
            condition_sql(expectation.kwargs["row_condition"], types)
        )
    except NeedsGxError:
        return False


def _keys(value: object, depth: int) -> set[str] | None:
    """Return the keys of all the objects in a JSON value, or None if it is nested more deeply."""
    if not isinstance(value, dict | list):
        return set()
    keys = set(value) if isinstance(value, dict) else set()
    for part in value.values() if isinstance(value, dict) else value:
        if not depth or (inner := _keys(part, depth - 1)) is None:
            return None
        keys |= inner
    return keys
