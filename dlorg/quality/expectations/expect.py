"""Build the expectations and the row conditions whose form in Great Expectations is not obvious."""

from collections.abc import Sequence
from typing import Any

from dlorg.records.documentation import Reference
from dlorg.records.expectations import Expectation
from dlorg.records.tables import NUMBERS, ColumnType

# What pandas calls each type in the frame that Great Expectations is given.
PANDAS_TYPES: dict[ColumnType, str] = {
    "text": "str",
    "integer": "int64",
    "decimal": "float64",
    "boolean": "bool",
    "date": "datetime64",
    "timestamp": "datetime64",
}
NUMBER_TYPES = ["Int64Dtype", "int64", "float64"]


def of_type(column: str, kind: ColumnType, **meta: Any) -> Expectation:
    """Expect a column to keep its type. Integers and decimals pass for each other, as do dates and timestamps."""
    if kind in NUMBERS:
        kwargs = {"column": column, "type_list": NUMBER_TYPES}
        return Expectation(type="expect_column_values_to_be_in_type_list", kwargs=kwargs, **meta)
    kwargs = {"column": column, "type_": PANDAS_TYPES[kind]}
    return Expectation(type="expect_column_values_to_be_of_type", kwargs=kwargs, **meta)


def unique(columns: Sequence[str], mostly: float = 1, **meta: Any) -> Expectation:
    """Expect one or more columns to be a key among the rows in which they are all filled."""
    share = {"mostly": mostly} if mostly < 1 else {}
    if len(columns) == 1:
        return Expectation(type="expect_column_values_to_be_unique", kwargs={"column": columns[0], **share}, **meta)
    kwargs = {"column_list": list(columns), "ignore_row_if": "any_value_is_missing", **share}
    return Expectation(type="expect_compound_columns_to_be_unique", kwargs=kwargs, **meta)


def refers_to(reference: Reference, mostly: float = 1, **meta: Any) -> Expectation:
    """Expect the values of some columns, where they are all filled, to be in another table's key."""
    columns, kwargs = reference.columns, dict[str, Any]({"mostly": mostly} if mostly < 1 else {})
    if len(columns) == 1:
        name, kwargs["column"] = "expect_column_values_to_be_in_set", columns[0]
    elif len(columns) == 2:
        name = "expect_column_pair_values_to_be_in_set"
        kwargs |= {"column_A": columns[0], "column_B": columns[1], "ignore_row_if": "either_value_is_missing"}
    else:  # Great Expectations has no type for sets of triples, and would need a query
        name, kwargs["column_list"] = "unexpected_rows_expectation", list(columns)
    return Expectation(type=name, kwargs=kwargs, values_from=reference, **meta)


def where(column: str, operator: str, value: Any) -> dict[str, Any]:
    """Return a `row_condition`. The operator is one of == != < <= > >= IN NOT_IN."""
    return {"type": "comparison", "column": {"name": column}, "operator": operator, "parameter": value}


def all_of(*conditions: dict[str, Any]) -> dict[str, Any]:
    return conditions[0] if len(conditions) == 1 else {"type": "and", "conditions": list(conditions)}
