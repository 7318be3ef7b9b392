"""Say an expectation, and what came of it, in plain words."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from dlorg.quality.expectations.expect import NUMBER_TYPES
from dlorg.records.expectations import Expectation, Result

VALUES_SHOWN = 8
VALUE_CHARACTERS = 60
TYPE_NAMES = {
    "str": "text",
    "int64": "whole numbers",
    "float64": "decimals",
    "bool": "true or false",
    "datetime64": "dates",
}
OPERATORS = {"==": "is", "!=": "is not", "<": "is below", "<=": "is at most", ">": "is above", ">=": "is at least"}
OPERATORS |= {"IN": "is one of", "NOT_IN": "is none of"}
SENTENCES = {
    "column_to_exist": "The table has the column {columns}",
    "table_columns_to_match_set": "The table has {exactly}the columns {column_set}",
    "table_columns_to_match_ordered_list": "The columns are {column_list}, in this order",
    "table_column_count_to_be_between": "The number of columns is {range}",
    "table_column_count_to_equal": "The number of columns is {value}",
    "table_row_count_to_be_between": "The number of rows is {range}",
    "table_row_count_to_equal": "The number of rows is {value}",
    "column_values_to_be_of_type": "{columns} holds {type_}",
    "column_values_to_be_in_type_list": "{columns} holds {type_list}",
    "column_values_to_not_be_null": "{columns} has a value",
    "column_values_to_be_null": "{columns} is empty",
    "column_values_to_be_unique": "{columns} is unique",
    "compound_columns_to_be_unique": "The combination of {columns} is unique",
    "column_values_to_be_in_set": "{columns} is one of {value_set}",
    "column_values_to_not_be_in_set": "{columns} is none of {value_set}",
    "column_values_to_be_between": "{columns} is {range}",
    "column_values_to_match_regex": "{columns} matches {regex}",
    "column_values_to_not_match_regex": "{columns} does not match {regex}",
    "column_value_lengths_to_be_between": "The length of {columns} is {range}",
    "column_value_lengths_to_equal": "The length of {columns} is {value}",
    "column_distinct_values_to_be_in_set": "{columns} has no values but {value_set}",
    "column_distinct_values_to_contain_set": "Among the values of {columns} are {value_set}",
    "column_distinct_values_to_equal_set": "The values of {columns} are exactly {value_set}",
    "column_unique_value_count_to_be_between": "The number of distinct values of {columns} is {range}",
    "column_proportion_of_unique_values_to_be_between": "The share of distinct values in {columns} is {range}",
    "column_proportion_of_non_null_values_to_be_between": "The share of rows that have {columns} is {range}",
    "column_min_to_be_between": "The lowest {columns} is {range}",
    "column_max_to_be_between": "The highest {columns} is {range}",
    "column_median_to_be_between": "The median of {columns} is {range}",
    "column_mean_to_be_between": "The mean of {columns} is {range}",
    "column_sum_to_be_between": "The sum of {columns} is {range}",
    "column_stdev_to_be_between": "The standard deviation of {columns} is {range}",
    "column_quantile_values_to_be_between": "Of {columns}, {quantile_ranges}",
}
SAID_APART = ("column", "column_A", "column_B", "column_list", "mostly", "row_condition", "condition_parser")


def describe(expectation: Expectation) -> str:
    kwargs, name = expectation.kwargs, expectation.type.removeprefix("expect_")
    columns = _listed(expectation.columns, " + ")
    if reference := expectation.values_from:
        said = f"{columns} is found in {' + '.join(reference.other_columns)} of {reference.path}"
    elif name == "column_proportion_of_non_null_values_to_be_between" and _range(kwargs) == "above 0":
        said = f"{columns} has a value in some row"
    else:
        try:
            said = SENTENCES[name].format_map(_fields(kwargs) | {"columns": columns})
        except (LookupError, TypeError, ValueError):  # a rarer type, or arguments of an unusual form
            rest = ", ".join(f"{key} = {value(one)}" for key, one in kwargs.items() if key not in SAID_APART)
            said = f"{columns or 'The table'}: expect {name.replace('_', ' ')}" + f" ({rest})" * bool(rest)
    if isinstance(mostly := kwargs.get("mostly"), int | float) and mostly < 1:
        said += f" in at least {mostly * 100:.4g}% of rows"
    return f"{said}, where {_condition(condition)}" if (condition := kwargs.get("row_condition")) else said


def finding(expectation: Expectation, result: Result) -> str:
    """Return what was seen, or nothing where that would only repeat that it passed."""
    name, parts = expectation.type, [result.error]
    is_of_columns = name.startswith("expect_table_columns") or name == "expect_column_to_exist"
    examples = _listed([one if is_of_columns else _item(one) for one, _ in result.unexpected])
    if result.missing_count and not result.error:
        absent = _listed([one if is_of_columns else _item(one) for one in result.missing], total=result.missing_count)
        parts.append(f"it lacks {absent or f'{result.missing_count:,} of them'}")
    if is_of_columns:
        parts.append(f"it also has {examples}" * bool(examples and not result.success))
    elif result.unexpected_count:
        count = f"{result.unexpected_count:,}"
        said = f"{count} other values" if "_distinct_" in name else f"not so in {count} of {result.considered:,} rows"
        parts.append(said + f", such as {examples}" * bool(examples))
    elif "_type" in name:
        parts.append(f"it holds {result.observed} values" * bool(result.observed and not result.success))
    elif "_proportion_" in name and isinstance(result.observed, int | float):
        parts.append(f"the share is {result.observed:.4g}" * (result.observed < 1 or not result.success))
    elif result.observed is not None and not name.endswith("to_be_unique"):
        parts.append(
            f"it is {_values(result.observed) if isinstance(result.observed, list) else value(result.observed)}"
        )
    return "; ".join(filter(None, [*parts, "judged on a sample" * result.sampled]))


def value(given: Any) -> str:
    if isinstance(given, bool) or not isinstance(given, int | float | str):
        return json.dumps(given, ensure_ascii=False)[: 3 * VALUE_CHARACTERS]
    if isinstance(given, str):
        day, _, time = given.partition("T")
        if len(day) == 10 and day[4::3] == "--" and time in ("", "00:00:00", "23:59:59.999999"):
            return day
        return f'"{given[:VALUE_CHARACTERS]}{"…" * (len(given) > VALUE_CHARACTERS)}"'
    if isinstance(given, int) or 9999.5 <= abs(given) < 1e15:  # four digits get no comma, since they may be a year
        return f"{given:,.0f}" if isinstance(given, float) else f"{given:,}" if abs(given) > 9999 else str(given)
    return f"{given:.6g}"


def _fields(kwargs: Mapping[str, Any]) -> dict[str, str]:
    fields = {"range": _range(kwargs), "exactly": "exactly " if kwargs.get("exact_match", True) else "at least "}
    for key, given in kwargs.items():
        if key in ("column_set", "column_list"):
            fields[key] = _listed(given)
        elif key == "type_list":
            fields[key] = "numbers" if given == NUMBER_TYPES else _listed(given, " or ")
        elif key == "quantile_ranges":
            pairs = zip(given["quantiles"], given["value_ranges"], strict=True)
            ranges = ((at, _range({"min_value": low, "max_value": high})) for at, (low, high) in pairs)
            fields[key] = " and ".join(f"the {at * 100:g}% quantile is {said}" for at, said in ranges)
        else:
            fields[key] = (
                TYPE_NAMES.get(given, given)
                if key == "type_"
                else _values(given)
                if key == "value_set"
                else value(given)
            )
    return fields


def _range(kwargs: Mapping[str, Any]) -> str:
    low, high, above, below = (kwargs.get(key) for key in ("min_value", "max_value", "strict_min", "strict_max"))
    if low is not None and high is not None and not above and not below:
        return value(low) if low == high else f"between {value(low)} and {value(high)}"
    ends = (("above" if above else "at least", low), ("below" if below else "at most", high))
    return " and ".join(f"{word} {value(end)}" for word, end in ends if end is not None) or "anything"


def _condition(condition: Any) -> str:
    match condition:
        case {"type": "and" | "or" as group, "conditions": list(parts)}:
            return f" {group} ".join(map(_condition, parts))
        case {"type": "nullity", "column": {"name": name}, "is_null": is_null}:
            return f"{name} {'is empty' if is_null else 'has a value'}"
        case {"column": {"name": name}, "operator": str(operator), "parameter": given} if operator in OPERATORS:
            return f"{name} {OPERATORS[operator]} {_values(given) if isinstance(given, list) else value(given)}"
    return condition if isinstance(condition, str) else value(condition)


def _values(given: Sequence[Any]) -> str:
    return _listed([*map(_item, given[:VALUES_SHOWN])], total=len(given))


def _item(given: Any) -> str:
    """A whole number gets no separators in a list, which commas part."""
    return str(given) if type(given) is int else value(given)


def _listed(texts: Sequence[Any], joint: str = ", ", total: int = 0) -> str:
    more = max(total, len(texts)) - min(len(texts), VALUES_SHOWN)
    return joint.join(map(str, texts[:VALUES_SHOWN])) + f" and {more:,} more" * bool(more and texts)
