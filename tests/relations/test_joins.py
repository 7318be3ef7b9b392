import random

import pytest

from dlorg.discovery.index import counts
from dlorg.discovery.relations.scorer import DefaultScorer
from dlorg.errors import DlorgError
from dlorg.records.tables import ForeignKey
from dlorg.settings.search import SearchSettings
from dlorg.sql import quote
from tests.search.indexing import as_family, database_of, index_of, read_lake

RANDOM = random.Random(0)
PEOPLE = [f"{first} {last}" for first in ("Ana", "Bo", "Chloé", "Dev") for last in ("O'Neil", "Park", "Silva-Ruiz")]
BADGES = RANDOM.sample(range(100_000, 999_999), 12)
CUSTOMERS = {"id": range(1, 41), "town": RANDOM.choices(["Leeds", "York"], k=40), "vip": ["yes", "no"] * 20}
FILES = {
    "customers.csv": CUSTOMERS,
    "copy/customers.csv": CUSTOMERS,
    "orders.csv": {
        "id": range(1, 201),
        "customer_id": RANDOM.choices(range(1, 51), k=200),
        "quantity": RANDOM.choices(range(1, 10), k=200),
        "paid": RANDOM.choices([0, 1], k=200),
        "gift": RANDOM.choices(["yes", "no", "unknown"], k=200),
        "item": RANDOM.choices([f"SKU-{n:03}" for n in range(20)], k=200),
    },
    "customer_notes.csv": {"id": range(1, 41), "note": [f"call back {n}" for n in range(40)]},
    "trees.csv": {
        "id": range(1, 201),
        "rank": range(200, 0, -1),
        "quantity": RANDOM.choices(range(1, 10), k=200),
        "paid": RANDOM.choices([0, 1], k=200),
        "gift": RANDOM.choices(["yes", "no", "unknown"], k=200),
    },
    "products.csv": {"sku": [f"SKU-{n:03}" for n in range(30)], "price": [n + 0.5 for n in range(30)]},
    'it\'s "staff".csv': {'full "name"': PEOPLE, "badge": BADGES},
    "talks.csv": {"speaker": [f"Dr. {name.upper().replace('-', ' ')}" for name in PEOPLE[:9]] * 2, "room": range(18)},
    "doors.csv": {"card": [f"00{badge}" for badge in BADGES[:8] * 3], "door": ["north", "south"] * 12},
}


@pytest.fixture(scope="module")
def datasets(tmp_path_factory):
    return as_family(read_lake(tmp_path_factory.mktemp("joins"), FILES), "customers.csv", "copy/customers.csv")


@pytest.fixture(scope="module")
def index(datasets):
    return index_of(datasets)


def joins(index, path, **options):
    return {(join.column, join.path, join.other_column) for join in index.related(path, **options).joinable}


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("orders.csv", {("customer_id", "customers.csv", "id"), ("item", "products.csv", "sku")}),
        ("customers.csv", {("id", "orders.csv", "customer_id")}),
        ("talks.csv", {("speaker", 'it\'s "staff".csv', 'full "name"')}),
        ("doors.csv", {("card", 'it\'s "staff".csv', "badge")}),
        ("trees.csv", set()),
        ("customer_notes.csv", set()),
    ],
)
def test_keys_join_and_counters_and_flags_do_not(index, path, expected):
    assert joins(index, path) == expected


@pytest.mark.parametrize("path", ["orders.csv", "customers.csv", "talks.csv", "doors.csv", 'it\'s "staff".csv'])
def test_match_rate_and_fan_out_are_what_the_sql_gives(index, datasets, path):
    db, found = database_of(datasets), index.related(path).joinable
    assert found
    for join in found:
        column = f"a.{quote(join.column)}"
        matched = db.sql(join.sql.replace("JOIN", "SEMI JOIN")).fetchall()
        assert join.match_rate == pytest.approx(len(matched) / datasets[path].rows)
        once = join.sql.replace(
            f"FROM {quote(path)}", f"FROM (SELECT DISTINCT {quote(join.column)} FROM {quote(path)})"
        )
        fan_out = db.sql(once.replace("*", f"count(*) / count(DISTINCT {column})", 1)).fetchall()[0][0]
        assert join.fan_out == pytest.approx(fan_out)


def test_keys_that_are_written_alike_get_plain_sql(index):
    assert {join.sql.splitlines()[-1] for join in index.related("orders.csv").joinable} == {
        '  ON a."customer_id" = b."id"',
        '  ON a."item" = b."sku"',
    }


def test_hidden_tables_are_neither_partners_nor_subjects(datasets):
    index = index_of(datasets, visible=["orders.csv", "copy/customers.csv"])
    assert joins(index, "orders.csv") == {("customer_id", "copy/customers.csv", "id")}
    for path in ("customers.csv", "absent.csv"):
        with pytest.raises(DlorgError, match=f"{path}: no such dataset"):
            index.related(path)


def test_one_columns_partners_do_not_crowd_out_anothers(tmp_path):
    towns, codes = [f"town {n}" for n in range(30)], [f"code {n}" for n in range(30)]
    files = {f"towns{n}.csv": {"town": towns, "n": [n] * 30} for n in range(8)}
    files |= {"main.csv": {"town": towns, "part": codes}, "codes.csv": {"code": codes[:20] * 2, "n": [0] * 40}}
    assert ("part", "codes.csv", "code") in joins(index_of(read_lake(tmp_path, files)), "main.csv", k=4)


def test_numbers_join_under_other_names_only_if_they_fill_a_keys_range(tmp_path):
    chance = random.Random(1)
    files = {
        "people.csv": {"id": range(1, 301), "height": chance.choices(range(150, 200), k=300)},
        "tickets.csv": {"id": range(1, 331), "row": range(330, 0, -1)},
        "shops.csv": {"id": range(1, 61), "rank": range(60, 0, -1)},
        "streets.csv": {"id": range(1, 61), "rank": range(60, 0, -1)},
        "sales.csv": {
            "buyer": chance.choices(range(1, 301), k=700),
            "shop_id": chance.choices(range(1, 61), k=700),
            "minute": chance.choices(range(1, 61), k=700),
        },
    }
    index = index_of(read_lake(tmp_path, files))
    assert joins(index, "sales.csv") == {("buyer", "people.csv", "id"), ("shop_id", "shops.csv", "id")}
    assert joins(index, "streets.csv") == joins(index, "tickets.csv") == set()


def test_personal_columns_neither_join_nor_align_by_their_values_for_a_viewer(tmp_path):
    emails = [f"reader{n}@example.org" for n in range(20)]
    files = {"a.csv": {"email": emails, "club": ["chess"] * 20}, "b.csv": {"wer": emails, "club": ["go"] * 20}}
    datasets = read_lake(tmp_path, files)
    owner, viewer = (index_of(datasets, personal=personal).related("a.csv") for personal in (True, False))
    assert [join.column for join in owner.joinable] == ["email"]
    assert ("email", "wer") in owner.unionable[0].alignment
    assert not viewer.joinable
    assert all(("email", "wer") not in union.alignment for union in viewer.unionable)


def test_sampled_columns_still_join(tmp_path, monkeypatch):
    monkeypatch.setattr(counts, "COLUMN_VALUES", 3_000)
    keys = [f"K{n}x" for n in range(12_000)]
    files = {"a.csv": {"key": keys[6_000:] + [f"other {n}" for n in range(2_000)]}, "b.csv": {"ref": keys}}
    (join,) = index_of(read_lake(tmp_path, files)).related("a.csv").joinable
    assert join.match_rate == pytest.approx(0.75, abs=0.1)
    assert join.fan_out == pytest.approx(1)


class SameNameScorer(DefaultScorer):
    def score_join(self, evidence):
        return evidence.left.contained if evidence.left.column == evidence.right.column == "quantity" else 0.0

    def score_union(self, evidence):
        return 0.5 if evidence.other_path == "trees.csv" else 0.0


def test_a_plugged_in_scorer_decides(datasets):
    index = index_of(datasets, SearchSettings(relation_scorer="tests.relations.test_joins:SameNameScorer"))
    assert joins(index, "orders.csv") == {("quantity", "trees.csv", "quantity")}
    assert [(union.path, union.score) for union in index.related("orders.csv").unionable] == [("trees.csv", 0.5)]


def test_a_plug_in_of_the_wrong_kind_is_named(datasets):
    with pytest.raises(DlorgError, match="needs the methods score_join and score_union"):
        index_of(datasets, SearchSettings(relation_scorer="collections:Counter")).related("orders.csv")


def test_ids_join_inside_their_own_system_and_public_codes_across_systems(tmp_path):
    chance = random.Random(2)
    files = {}
    for company, size in (("acme", 30), ("brill", 34)):
        files[f"{company}/customers.csv"] = {
            "customer_id": range(1, size),
            "state_fips": [*range(1, size - 3), 1, 2, 3],
        }
        files[f"{company}/orders.csv"] = {"total": range(90), "customer_id": chance.choices(range(1, size), k=90)}
    files["census/states.csv"] = {"fips": range(1, 57), "area": range(1000, 1056)}
    index = index_of(read_lake(tmp_path, files))
    assert joins(index, "acme/orders.csv") == {("customer_id", "acme/customers.csv", "customer_id")}
    assert ("state_fips", "census/states.csv", "fips") in joins(index, "brill/customers.csv")
    assert not any(
        column == "customer_id" and "acme" in path for column, path, _ in joins(index, "brill/customers.csv")
    )


def test_an_id_whose_own_folder_has_no_table_for_it_joins_one_elsewhere(tmp_path):
    files = {
        "crm/customers.csv": {"id": range(1, 30), "size": range(100, 129)},
        "billing/invoices.csv": {"total": range(60), "customer_id": [*range(1, 21)] * 3},
    }
    index = index_of(read_lake(tmp_path, files))
    assert joins(index, "billing/invoices.csv") == {("customer_id", "crm/customers.csv", "id")}


@pytest.mark.parametrize(
    ("table", "key", "reference"),
    [
        ("kunden", "Kundennummer", "KundenNr"),
        ("clientes", "id", "cod_cliente"),
        ("counties", "fips", "county_fips"),
        ("teams", "id", "team"),
        ("adressen", "adresse_id", "lieferadresse_id"),
    ],
)
def test_a_key_is_found_under_another_name(tmp_path, table, key, reference):
    files = {
        f"{table}.csv": {key: range(1, 40), "x": [0.5] * 39},
        "facts.csv": {"y": [0.5] * 30, reference: [*range(3, 18)] * 2},
    }
    assert joins(index_of(read_lake(tmp_path, files)), "facts.csv") == {(reference, f"{table}.csv", key)}


def test_tables_that_each_number_their_rows_under_one_name_do_not_join(tmp_path):
    files = {f"{name}.csv": {"entity_id": range(1, 40), name: [0.5] * 39} for name in ("vans", "pies")}
    assert joins(index_of(read_lake(tmp_path, files)), "vans.csv") == set()


def test_a_table_joins_itself_by_a_reference_to_its_own_key(tmp_path):
    files = {"staff.csv": {"id": range(1, 13), "reports_to": ["", *[1] * 3, *[2, 3] * 4], "floor": [1, 2, 3] * 4}}
    assert joins(index_of(read_lake(tmp_path, files)), "staff.csv") == {("reports_to", "staff.csv", "id")}


def test_an_id_that_only_fits_its_own_tables_counter_is_no_self_join(tmp_path):
    users = [*range(1, 61, 2), 60] * 2
    files = {"orders.csv": {"id": range(1, 63), "user_id": users}, "customers.csv": {"id": range(1, 61)}}
    assert joins(index_of(read_lake(tmp_path, files)), "orders.csv") == {("user_id", "customers.csv", "id")}


def test_a_bare_year_crosses_folders_only_between_series_or_to_a_calendar(tmp_path):
    years = range(1990, 2020)
    files = {
        "cinema/films.csv": {"title": [f"Film {n}" for n in range(60)], "year": [*years] * 2},
        "climate/carbon.csv": {"year": years, "ppm": [n + 0.5 for n in range(30)]},
        "markets/gold.csv": {"year": years, "price": [n + 0.25 for n in range(30)]},
        "shared/years.csv": {"year": years, "era": ["early", "late"] * 15},
    }
    index = index_of(read_lake(tmp_path, files))
    assert joins(index, "cinema/films.csv") == {("year", "shared/years.csv", "year")}
    assert ("year", "markets/gold.csv", "year") in joins(index, "climate/carbon.csv")


def test_a_join_that_would_multiply_rows_takes_the_whole_composite_key(tmp_path):
    def panel(measure, years):
        pairs = [
            (country, year)
            for country in ("Peru", "Chile", "Kenya", "Ghana", "Nepal", "Laos", "Fiji")
            for year in years
        ]
        return {
            "Country": [c for c, _ in pairs],
            "Year": [y for _, y in pairs],
            measure: [n + 0.5 for n in range(len(pairs))],
        }

    datasets = read_lake(
        tmp_path, {"a/gdp.csv": panel("gdp", range(2000, 2010)), "b/births.csv": panel("births", range(2002, 2015))}
    )
    (join,) = index_of(datasets).related("a/gdp.csv").joinable
    assert set(join.on) == {("Country", "Country"), ("Year", "Year")}
    assert (join.match_rate, join.fan_out) == pytest.approx((0.8, 1))
    assert len(database_of(datasets).sql(join.sql).fetchall()) == 0.8 * 70


@pytest.fixture(scope="module")
def declared(tmp_path_factory):
    files = {
        "ports": {"nr": [1, 2, 3], "berth": ["a", "a", "b"]},
        "crews": {"nr": [1, 2, 3], "email": ["a@example.org", "b@example.org", "c@example.org"]},
        "trips": {"origin": [1, 1, 2], "dock": ["a", "a", "a"], "contact": ["a@example.org"] * 3},
    }
    found = read_lake(tmp_path_factory.mktemp("declared"), {f"{name}.csv": columns for name, columns in files.items()})
    keys = (
        ForeignKey(columns=("origin", "dock"), part="ports", other_columns=("NR", "berth")),
        ForeignKey(columns=("contact",), part="crews", other_columns=("email",)),
        ForeignKey(columns=("origin",), part="gone", other_columns=("nr",)),
    )
    datasets = {}
    for name in files:
        dataset, path = found[f"{name}.csv"], f"sea.db#{name}"
        table = dataset.table.replace(part=name, format="sqlite", foreign_keys=keys if name == "trips" else ())
        datasets[path] = dataset.replace(id=path, path=path, source="sea.db", table=table)
    return datasets


def test_declared_keys_come_first_in_both_directions_whatever_their_names(declared):
    index = index_of(declared)
    port, crew = index.related("sea.db#trips").joinable
    assert (port.id, port.on, port.declared) == ("sea.db#ports", (("origin", "nr"), ("dock", "berth")), True)
    assert (crew.id, crew.score, crew.match_rate) == ("sea.db#crews", 1, 1)
    assert len(database_of(declared).sql(port.sql).fetchall()) == 3
    assert index.related("sea.db#ports").joinable[0].on == (("nr", "origin"), ("berth", "dock"))


def test_a_declared_key_tells_nothing_of_a_hidden_table_or_a_personal_column(declared):
    assert joins(index_of(declared, personal=False), "sea.db#trips") == {("origin", "sea.db#ports", "nr")}
    for path in ("sea.db#trips", "sea.db#ports"):
        assert joins(index_of(declared, visible=[path]), path) == set()
