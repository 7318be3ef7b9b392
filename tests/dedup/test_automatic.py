import random

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from benchmarks.duplicates import count_pairs, pairwise_f1
from benchmarks.entities import KINDS, generate, word
from dlorg import DedupRule, find_duplicates
from dlorg.dedup import candidates, threads
from dlorg.dedup.fields import make_field
from dlorg.errors import DlorgError

CUSTOMERS = pd.DataFrame(
    {
        "id": [1, 2, 3, 4, 5, 6],
        "name": ["Jon Smith", "John Smith", "Zoë Jones", "Peter Brown", "ZOE JONES", "Ann Lee"],
        "street": ["12 High St", "12 High Street", "4 Mill Lane", "9 Park Road", "4, Mill Lane", "77 Elm Close"],
        "city": [None, "Leeds", "York", "Bath", "York", "Leeds"],
    }
)


def test_a_few_rows_are_enough_and_the_fullest_is_kept():
    found = find_duplicates(CUSTOMERS)
    assert found.group.tolist() == [1, 1, 2, 3, 2, 5]
    assert CUSTOMERS[found.kept]["id"].tolist() == [2, 3, 4, 6]
    assert 0.5 < found.similarity[0] < 1 == found.similarity[4]
    assert found.why.to_pylist()[1:4] == ["Alike: name, street.", "Same: name, street, city.", ""]


@pytest.mark.parametrize("wary", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_finds_duplicates_among_look_alikes(kind, wary):
    table, truth = generate(kind, 1000, 0.2, seed=2)
    assert pairwise_f1(find_duplicates(table, wary=wary).group, truth) > 0.92


@pytest.mark.parametrize("kind", KINDS)
def test_relatives_branches_and_models_are_no_duplicates(kind):
    assert count_pairs(find_duplicates(generate(kind, 1000, 0, seed=2)[0]).group) == 0


def test_siblings_who_differ_only_in_a_first_name_stay_apart():
    table = generate("people", 2000, 0, seed=2)[0].select(["given", "family", "street", "town"])
    identical = count_pairs(find_duplicates(table, DedupRule(method="identical")).group)
    assert count_pairs(find_duplicates(table).group) <= identical + 5


def test_columns_that_belong_to_the_entry_do_not_hide_duplicates():
    table, truth = generate("companies", 1000, 0.2)
    rng = np.random.default_rng(0)
    table = table.append_column("key", pa.array([f"C{row:05}" for row in range(1000)]))
    table = table.append_column("entered", pa.array(np.datetime64("2015-01-01") + rng.integers(3000, size=1000)))
    table = table.append_column("balance", pa.array(rng.integers(10**6, size=1000) / 100))
    found = find_duplicates(table, wary=True)
    assert pairwise_f1(found.group, truth) > 0.95
    assert found.note == "Compared company, trade, street, town, postcode, phone."


@pytest.mark.parametrize(
    ("change", "found"),
    [
        pytest.param(lambda row: {"company": row["company"] + " Holdings"}, True, id="reworded"),
        pytest.param(lambda row: {"street": row["street"].replace("Street", "St"), "phone": ""}, True, id="shortened"),
        pytest.param(lambda row: {"company": "Quite Another Firm"}, False, id="a neighbour"),
    ],
)
def test_one_duplicate_in_a_tidy_list(change, found):
    rows = generate("companies", 60, 0)[0].to_pylist()
    at = next(at for at, row in enumerate(rows) if row["street"].endswith("Street"))
    group = find_duplicates(pa.Table.from_pylist([*rows, {**rows[at], **change(rows[at])}]), wary=True).group
    assert group.tolist() == [*range(60), at if found else 60]


def test_a_short_list_of_alike_names_needs_more_than_likeness():
    towns = pa.table({"town": ["Meadowlark Park", "West Meadowlark Park", "Lee", "Bristol", "Avon", "Bristoll"]})
    assert not find_duplicates(towns).repeated.any()
    assert find_duplicates(towns, DedupRule(method="entities")).group.tolist() == [0, 0, 2, 3, 4, 3]


def test_column_names_and_order_do_not_matter():
    table, _ = generate("people", 600, 0.2)
    other = table.select(table.column_names[::-1]).rename_columns(list("abcdefgh"))
    assert pairwise_f1(find_duplicates(table).group, find_duplicates(other).group) > 0.99


def test_rows_in_one_column():
    table, truth = generate("companies", 600, 0.2)
    lines = pa.table({"line": [" ".join(row.values()) for row in table.to_pylist()]})
    assert pairwise_f1(find_duplicates(lines).group, truth) > 0.85


@pytest.mark.parametrize("wary", [False, True])
@pytest.mark.parametrize("years", [2, 3, 10])
def test_one_county_in_several_years_is_no_duplicate(years, wary):
    rng = random.Random(0)
    counties = sorted({word(rng, "town", 400) for _ in range(500)})
    rows = [
        {"county": f"{name} County", "seat": name[::-1], "code": 7 * at, "year": year, "people": 991 * at + year}
        for at, name in enumerate(counties)
        for year in range(2010, 2010 + years)
    ]
    assert find_duplicates(pa.Table.from_pylist(rows), wary=wary).kept.all()


def test_two_orders_of_one_customer_are_no_duplicates():
    rng = random.Random(0)
    people = generate("people", 300, 0)[0].to_pylist()
    orders = [
        {"order": at, **rng.choice(people), "day": rng.randrange(365), "amount": rng.randrange(10**5) / 100}
        for at in range(800)
    ]
    assert find_duplicates(pa.Table.from_pylist(orders)).kept.all()


def test_a_value_in_half_the_rows_leaves_the_candidates_linear():
    table, truth = generate("people", 3000, 0.1)
    phones = [phone if row % 2 else "000" for row, phone in enumerate(table["phone"].to_pylist())]
    table = table.drop_columns("phone").append_column("phone", pa.array(phones))
    left, _ = candidates.find_candidates([make_field(name, table[name]) for name in table.column_names])
    assert len(left) <= candidates.NEIGHBOURS * 3000
    assert pairwise_f1(find_duplicates(table).group, truth) > 0.95


def test_the_paths_for_large_tables_give_the_same_groups(monkeypatch):
    table, _ = generate("people", 800, 0.2)
    expected = find_duplicates(table).group
    monkeypatch.setattr(threads, "LARGE", 0)
    assert (find_duplicates(table).group == expected).all()
    monkeypatch.setattr(candidates, "TWO_ORDERS", 0)
    assert pairwise_f1(find_duplicates(table).group, expected) > 0.99


def test_a_higher_threshold_gives_fewer_matches():
    table, _ = generate("addresses", 1000, 0.3)
    pairs = [count_pairs(find_duplicates(table, DedupRule(threshold=t)).group) for t in (0.05, 0.5, 1)]
    assert pairs[0] > pairs[1] > pairs[2]


@pytest.mark.parametrize("method", ["auto", "entities", "identical", "domain-independent"])
@pytest.mark.parametrize(
    ("columns", "groups"),
    [
        ({"a": pa.array([], pa.string())}, []),
        ({"a": ["x"]}, [0]),
        ({"a": ["x"] * 3, "b": [None] * 3}, [0, 0, 0]),
        ({"a": ["北京市朝阳区", "東京", "北京市朝阳区", "ソウル"]}, [0, 1, 0, 3]),
    ],
)
def test_degenerate_tables(columns, groups, method):
    assert find_duplicates(pa.table(columns), DedupRule(method=method)).group.tolist() == groups


def test_long_numbers_that_differ_in_the_last_digit_are_two_values():
    assert find_duplicates(pa.table({"sim": ["89440000000000000011", "89440000000000000012"]})).kept.all()


def test_a_data_frame_with_mixed_values_and_odd_names():
    frame = pd.DataFrame(
        {0: ["Ann Lee", "Bob Ray", "Ann Lee"], "kind": pd.Categorical(list("aba")), "x": [1, "two", 1]}
    )
    assert find_duplicates(frame).group.tolist() == [0, 1, 0]


def test_an_unknown_column_is_named():
    with pytest.raises(DlorgError, match="no column 'nam'; choose from id, name"):
        find_duplicates(CUSTOMERS, DedupRule(ignore=["nam"]))
