"""Time one suite in dlorg's own evaluation and in Great Expectations, and check that the verdicts agree.

Usage: python benchmarks/expectations.py [ROWS...]
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from dlorg.quality.expectations import expect
from dlorg.quality.expectations.evaluation import evaluate
from dlorg.quality.profile import profile_table
from dlorg.records.datasets import Dataset
from dlorg.records.expectations import Expectation
from dlorg.records.tables import Column, Table
from dlorg.sql import connect, literal

COLUMNS = {"id": "integer", "day": "date", "status": "text", "amount": "decimal"}


def typed(name: str, **kwargs: object) -> Expectation:
    return Expectation(type=f"expect_{name}", kwargs=kwargs)


SUITE = [
    typed("table_columns_to_match_set", column_set=list(COLUMNS)),
    typed("table_row_count_to_be_between", min_value=500),
    *(expect.of_type(name, kind) for name, kind in COLUMNS.items()),
    *(typed("column_values_to_not_be_null", column=name, mostly=0.9) for name in COLUMNS),
    expect.unique(["id"]),
    typed("column_values_to_be_in_set", column="status", value_set=["open", "paid", "void"]),
    typed("column_values_to_be_between", column="amount", min_value=0, max_value=2000),
    typed("column_median_to_be_between", column="amount", min_value=1, max_value=2000),
    typed("column_max_to_be_between", column="day", min_value="2020-03-01T00:00:00"),
]
CONDITIONAL = typed(
    "column_mean_to_be_between", column="amount", min_value=1, row_condition=expect.where("status", "==", "paid")
)


def orders(folder: Path, rows: int) -> Dataset:
    with connect() as db:
        db.execute(
            f"""copy (select n as id, date '2020-01-01' + (n % 1500)::int as day, ['open', 'paid', 'void'][n % 3 + 1] as
                status, n % 9973 / 7 as amount from range({rows}) t(n)) to {literal(folder / "orders.parquet")}"""
        )
    columns = tuple(Column(name=name, type=kind) for name, kind in COLUMNS.items())
    table = Table(format="parquet", rows=rows, columns=columns, parquet="orders.parquet")
    profile = profile_table(folder / table.parquet, table)
    return Dataset(
        id="", path="", source="", size=0, modified=0, checksum="", table=table, folder=folder, profile=profile
    )


def best_ms(call: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


def main() -> None:
    start = time.perf_counter()
    import great_expectations as gx
    import pyarrow.parquet as pq

    from dlorg.quality.expectations.frames import as_frame
    from dlorg.quality.expectations.in_gx import build_expectation, open_context

    print(f"Importing Great Expectations: {time.perf_counter() - start:.1f} s\n")
    print("| Rows | Expectations | dlorg, ms | Great Expectations, ms |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, open_context() as context:
        batches = (
            context.data_sources.add_pandas("p").add_dataframe_asset("a").add_batch_definition_whole_dataframe("b")
        )

        def row(dataset: Dataset, suite: list[Expectation], label: str) -> None:
            built = gx.ExpectationSuite("suite", [build_expectation(one) for one in suite])

            def in_gx() -> int:
                batch = batches.get_batch({"dataframe": as_frame(pq.read_table(dataset.parquet))})
                return batch.validate(built).statistics["successful_expectations"]

            assert in_gx() == sum(result.success for result in evaluate(dataset, suite))
            ours = best_ms(lambda: evaluate(dataset, suite))
            print(f"| {dataset.rows:,} | {label} | {ours:.1f} | {best_ms(in_gx):.0f} |")

        for rows in map(int, sys.argv[1:] or (200, 20_000, 1_000_000)):
            dataset = orders(Path(folder), rows)
            row(dataset, SUITE, f"{len(SUITE)}")
            row(dataset, [*SUITE, CONDITIONAL], "and one with a condition")


if __name__ == "__main__":
    main()
