import pytest

from dlorg.discovery.relations.paths import JoinPlanner
from dlorg.errors import DlorgError
from tests.search.indexing import database_of, index_of, read_lake

NAMES = ["Ana Park", "Bo Silva", "Cy Ruiz", "Di Marsh", "Ed Stone", "Flo Reed"]
ODD = 'a."x" ON b.'
FILES = {
    "customers.csv": {"id": range(1, 7), ODD: NAMES},
    "orders.csv": {"id": range(1, 13), "customer_id": [*range(1, 7)] * 2},
    "lines.csv": {"weight": [0.5] * 24, "order_id": [*range(1, 13)] * 2, "product_id": [1, 2, 3, 4] * 6},
    "products.csv": {"id": range(1, 5), "price": [1.5, 2.5, 3.5, 4.5]},
    "visits.csv": {"guest": [name.upper() for name in NAMES] * 3, "hours": [0.5] * 18},
    "stars.csv": {"star": ["Vega", "Rigel"], "parsecs": [7.7, 264.5]},
}


@pytest.fixture(scope="module")
def datasets(tmp_path_factory):
    return read_lake(tmp_path_factory.mktemp("paths"), FILES)


@pytest.fixture(scope="module")
def planner(datasets):
    index = index_of(datasets)
    return JoinPlanner(lambda key: index.related(key).joinable, str, {})


def test_the_tables_in_between_are_found_and_no_rows_are_multiplied(planner, datasets):
    plan = planner.plan(["customers.csv", "products.csv", "orders.csv"])
    assert plan.tables == ("customers.csv", "orders.csv", "lines.csv", "products.csv")
    assert not plan.multiplies_rows
    assert plan.sql.startswith('-- At most one row for each row of "lines.csv".')
    assert len(database_of(datasets).sql(plan.sql).fetchall()) == 24


def test_a_join_that_multiplies_rows_says_so(planner, datasets):
    plan = planner.plan(["orders.csv", "visits.csv"])
    assert plan.multiplies_rows
    assert "multiplies rows" in plan.sql.splitlines()[0]
    assert len(database_of(datasets).sql(plan.sql).fetchall()) == 6 * 2 * 3


def test_tables_that_do_not_join_are_named(planner):
    with pytest.raises(DlorgError, match=r"join stars\.csv with orders\.csv"):
        planner.plan(["orders.csv", "stars.csv"])


def test_a_join_that_only_the_first_table_lists_is_used(datasets):
    index = index_of(datasets)
    planner = JoinPlanner(lambda key: index.related(key).joinable if key == "orders.csv" else (), str, {})
    plan = planner.plan(["orders.csv", "customers.csv"])
    assert (plan.tables, plan.multiplies_rows) == (("orders.csv", "customers.csv"), False)
    database = database_of(datasets)
    assert len(database.sql(plan.sql).fetchall()) == len(database.sql('FROM "orders.csv"').fetchall())
