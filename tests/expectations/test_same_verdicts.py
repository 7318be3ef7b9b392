"""dlorg's own evaluation against Great Expectations itself, on random tables and expectations."""

import os
import random
from collections import Counter
from datetime import date, datetime

import pytest

from dlorg.quality.expectations import expect
from dlorg.quality.expectations.arguments import OF_SCHEMA, OF_TEXTS, OF_VALUES, TYPES
from dlorg.quality.expectations.evaluation import evaluate, run_in_gx
from dlorg.quality.expectations.references import with_value_set
from dlorg.quality.expectations.values import to_json
from dlorg.records.documentation import Reference
from dlorg.records.expectations import Expectation, Result
from tests.expectations.tables import make_dataset

SEEDS = range(*map(int, os.environ.get("DLORG_TEST_SEEDS", "0 6").split()))
POOLS = {
    "text": ["a", "b", "B", "", "NA", "1", "it's", "größe", "a\n", "e\u0301", "x" * 250, "2024-01-31"],
    "integer": [0, 1, 2, 3, -7, 10, 2**53 + 1, 2**53 + 2],
    "decimal": [0.0, -0.0, 0.1, 0.2, 0.30000000000000004, 1.0, 2.5, -7.0, 1e-9, float("nan"), float("inf")],
    "boolean": [True, False],
    "date": [date(2024, 1, 31), date(2024, 2, 1), date(2024, 2, 29), date(1999, 12, 31)],
    "timestamp": [datetime(2024, 1, 31), datetime(2024, 1, 31, 23, 59, 59, 5), datetime(2024, 2, 1, 8, 30)],
}
NAMES = {"text": 'a "b', "integer": "n", "decimal": "price €", "boolean": "ok", "date": "day", "timestamp": "at"}
LEFT_TO_GX = Result(success=False, error="left to GX")


def random_columns(rng, rows):
    columns = {}
    for kind, pool in POOLS.items():
        values, nulls = rng.sample(pool, rng.randint(1, len(pool))), rng.choice([0, 0, 0, 0.2, 0.2, 0.6, 1])
        columns[NAMES[kind]] = kind, [None if rng.random() < nulls else rng.choice(values) for _ in range(rows)]
    return columns | {"id": ("integer", list(range(rows)))}


def random_value(rng, kind):
    """Mostly one of the column's own type."""
    pool = POOLS[kind if rng.random() < 0.9 else rng.choice(list(POOLS))]
    value = rng.choice([one for one in pool if one == one and one != float("inf")])
    return value + 0.5 if type(value) is int and rng.random() < 0.1 else to_json(value)


def random_range(rng, draw, *, strict=True):
    ends = [draw(), draw()]
    ends = sorted(ends) if isinstance(ends[0], str) == isinstance(ends[1], str) else ends
    kwargs = {name: end for name, end in zip(("min_value", "max_value"), ends, strict=True) if rng.random() < 0.8}
    return kwargs | {name: True for name in ("strict_min", "strict_max") if strict and rng.random() < 0.25}


def random_condition(rng, columns):
    def one():
        name = rng.choice(list(columns))
        operator = rng.choice(["==", "!=", "<", "<=", ">", ">=", "IN", "NOT_IN", "null"])
        if operator == "null":
            return {"type": "nullity", "column": {"name": name}, "is_null": rng.random() < 0.5}
        values = [random_value(rng, columns[name][0]) for _ in range(2)]
        return expect.where(name, operator, values if "IN" in operator else values[0])

    return one() if rng.random() < 0.7 else {"type": rng.choice(["and", "or"]), "conditions": [one(), one()]}


def random_expectation(rng, type_, columns, rows):
    name, needed, optional = TYPES[type_]
    suited = dict.fromkeys(OF_TEXTS, (NAMES["text"],)) | dict.fromkeys(
        ("median", "mean", "quantiles"), ("n", "price €", "id")
    )
    column = rng.choice(suited[name] if name in suited and rng.random() < 0.9 else list(columns))
    kind, names = columns[column][0], rng.sample(list(columns), rng.choice([2, 3, len(columns)]))
    quantiles = sorted(rng.sample([0, 0.05, 0.25, 0.5, 0.75, 0.95, 1], 2))
    ranges = [random_range(rng, lambda: random_value(rng, "decimal")) for _ in quantiles]
    choices = {
        "column": column,
        "column_set": names,
        "column_list": list(columns) if name == "column list" and rng.random() < 0.5 else names,
        "value": rng.choice([1, rows, len(columns)]),
        "value_set": [random_value(rng, kind) for _ in range(rng.randint(1, 9))],
        "type_": rng.choice(list(expect.PANDAS_TYPES.values())),
        "regex": rng.choice([r"^[ab]$", r"\d", r"^\w+$", r"(?i)b", "'", r"^.{2}$", r"^$", r"e\b", r"(?<=a)b"]),
        "type_list": expect.NUMBER_TYPES,
        "quantile_ranges": {
            "quantiles": quantiles,
            "value_ranges": [[one.get("min_value"), one.get("max_value")] for one in ranges],
        },
        "mostly": rng.choice([0, 0.25, 0.5, 0.7, 0.8, 0.9, 1]),
        "exact_match": rng.random() < 0.5,
        "ignore_row_if": rng.choice(["all_values_are_missing", "any_value_is_missing", "never"]),
        "allow_relative_error": rng.choice(["linear", "linear", "lower", "midpoint"]),
    }
    kwargs = {
        key: choices[key] for key in (*needed, *(key for key in optional if key in choices and rng.random() < 0.6))
    }
    if "min_value" in optional:
        counts = [0, 0.25, 0.5, 0.8, 1] if "share" in name else [0, 1, 2, 3, 7, rows]
        draw = (lambda: random_value(rng, kind)) if name in OF_VALUES else lambda: rng.choice(counts)
        kwargs |= random_range(rng, draw, strict="strict_min" in optional)
    if name not in OF_SCHEMA and rng.random() < 0.3:
        kwargs["row_condition"] = random_condition(rng, columns)
    return Expectation(type=type_, kwargs=kwargs)


def without_gx(dataset, expectations):
    return evaluate(dataset, expectations, gx=lambda _, rest: [LEFT_TO_GX] * len(rest))


@pytest.mark.parametrize("seed", SEEDS)
def test_verdicts_and_counts_are_those_of_great_expectations(seed, tmp_path):
    rng, rows = random.Random(seed), [10, 0, 4, 1, 40, 5][seed % 6]
    columns = random_columns(rng, rows)
    dataset = make_dataset(tmp_path, columns)
    expectations = [random_expectation(rng, type_, columns, rows) for type_ in TYPES for _ in range(4)]
    quick, from_rows = without_gx(dataset, expectations), without_gx(dataset.replace(profile=None), expectations)
    cases = [case for case in zip(expectations, quick, from_rows, strict=True) if LEFT_TO_GX not in case[1:]]
    differing, verdicts = [], Counter()
    for (expectation, *ours), theirs in zip(cases, run_in_gx(dataset, [case[0] for case in cases]), strict=True):
        verdicts[theirs.success] += 1
        counts = TYPES[expectation.type][0] not in OF_SCHEMA and not theirs.error
        if any(r.success != theirs.success or (counts and r.unexpected_count != theirs.unexpected_count) for r in ours):
            named = {name: columns.get(name) for name in (*expectation.columns, *expectation.condition_columns)}
            differing.append(f"{expectation.type} {expectation.kwargs}\n {named}\n {ours!s}\n GX: {theirs}")
    assert not differing, "\n".join(differing).replace("x" * 200, "")
    assert len(cases) > 0.6 * len(expectations) and min(verdicts[True], verdicts[False]) > 20


@pytest.mark.parametrize(
    "kinds", [("text", "text"), ("integer", "integer"), ("text", "integer"), ("integer", "decimal")]
)
@pytest.mark.parametrize("columns", [("a",), ("a", "b")])
def test_a_reference_has_the_verdict_of_its_exported_value_set(kinds, columns, tmp_path):
    rng, spell = random.Random(1), {"text": "0{}".format, "integer": int, "decimal": float}

    def table(kind, numbers):
        values = [number and spell[kind](number) for number in numbers]
        return make_dataset(
            tmp_path, {"a": (kind, values), "b": ("text", rng.choices(["x", "y", None], k=len(values)))}
        )

    rows, keys = table(kinds[0], rng.choices([1, 2, 3, 4, None], k=40)), table(kinds[1], [1, 2, 3, 9, None] * 3)
    refers = expect.refers_to(Reference(columns=columns, id="k", path="k", other_columns=columns), mostly=0.5)
    [ours] = evaluate(rows, [refers], {"k": keys})
    [theirs] = run_in_gx(rows, [with_value_set(refers, rows, keys)])
    assert (ours.success, ours.unexpected_count) == (theirs.success, theirs.unexpected_count) and ours.unexpected_count
