import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dlorg.discovery.index import counts
from dlorg.discovery.index.keys import hash_values
from dlorg.discovery.index.names import compare_subjects, read_name
from dlorg.discovery.index.postings import Postings, with_detail
from dlorg.discovery.index.sketch import read_sketch, sketch_tables, write_sketch
from dlorg.discovery.index.terms import hash_term
from tests.search.indexing import read_lake


def keys(values):
    return [key for key, _ in hash_values(values)]


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.integers(0, 7), st.integers(0, 255))))
def test_postings_agree_with_a_list(entries):
    terms, slots, details = np.array([(ord(term), *rest) for term, *rest in entries], np.int64).reshape(-1, 3).T
    postings = Postings.build(with_detail([hash_term(chr(term)) for term in terms], details), slots, 3)
    for term in "abcde":
        expected = sorted((slot, detail) for found, slot, detail in entries if found == term)
        assert list(zip(*postings.find(np.uint64(hash_term(term))), strict=True)) == expected
        asked = with_detail([hash_term(term)] * 8, 0)
        assert postings.holds(asked, np.arange(8)).tolist() == [slot in dict(expected) for slot in range(8)]
        assert postings.holds(asked, np.arange(8), same_detail=True).tolist() == [(s, 0) in expected for s in range(8)]


@pytest.mark.parametrize(
    "values",
    [
        ["Dr. José O'Neil", "jose oneil", " JOSE O NEIL ", "Mrs José O’Neil"],
        ["INV-20417", "inv 20417", "inv20417"],
        ["00123", "123", "123.0"],
        ["0", "000", "0.0"],
        ["-5", "-5.0"],
        ["12.5", "12.50", "$12.50", "12.5%"],
        ["Prof. Dr. Łukasz Sørensen", "lukasz sorensen"],
        ["O'Neil, Mary Ann", "Mary Ann O'Neil", "ONEIL,MARY ANN"],
        ["St. Louis", "Saint Louis", "ST LOUIS"],
        ["Acme, Inc.", "ACME Inc", "Acme Incorporated", "Acme, Incorporated"],
        ["Acme Limited", "ACME LTD."],
        ["Acme Corporation", "Acme Corp."],
        ["Ada Lovelace[1]", "ada lovelace [2][14]", "Ada Lovelace"],
        ["Paris, TX", "paris tx"],
        ["Bahamas, The", "The Bahamas", "Bahamas"],
        ["Trinidad & Tobago", "Trinidad and Tobago"],
        ["Gießen", "GIESSEN"],
        ["MS 12", "ms12"],
        ["(555) 010-2030", "555.010.2030"],
        ["2024-03-01", "2024-03-01 00:00:00", "20240301"],
    ],
)
def test_one_key_however_it_is_written(values):
    assert len(set(keys(values))) == 1


def test_different_values_keep_different_keys():
    values = ["15", "1.5", "-15", "-1.5", "150", "1.05%", "105", "-150%", "0.15", "Drake", "ake", "Dr", "東京", "京都"]
    values += ["काम", "कम", "ガス", "カス", "1,500", "500,1"]
    values += ["sensor[1]", "sensor[2]", "Acme Inc", "Acme Ltd", "Virgin Islands (US)", "Virgin Islands (British)"]
    assert len(set(keys(values)) - {None}) == len(values)
    assert keys(["--", ""]) == [None, None]


@pytest.mark.parametrize(
    ("column", "other", "agree"),
    [
        ("o_custkey", "CustomerID", True),
        ("billing_customer_id", "customer_no", True),
        ("id", "store_id", True),
        ("order_item_id", "order_id", False),
        ("row_id", "row_id", False),
        ("party_id", "part_id", False),
    ],
)
def test_names_that_refer_to_one_thing(column, other, agree):
    assert (compare_subjects(read_name(column, "store").subject, read_name(other, "").subject) > 0.5) == agree


def contents(sketch):
    return [array.tobytes() for array in sketch[:-1]], sketch.common_words


def test_a_sketch_is_the_same_alone_or_beside_others_in_any_number_of_queries_and_any_row_order(tmp_path, monkeypatch):
    columns = {"code": [f"cab {n}" for n in range(60)], "empty": [""] * 60, "n": [n % 7 for n in range(60)]}
    files = {"a.csv": columns, "b.csv": {name: v[::-1] for name, v in columns.items()}, "c.csv": {"x": [1, 2]}}
    datasets = read_lake(tmp_path, files)
    _, first, _ = sketch_tables([datasets["c.csv"], datasets["a.csv"], datasets["b.csv"]])
    monkeypatch.setattr(counts, "QUERY_VALUES", 5)
    write_sketch(datasets["b.csv"], tmp_path)
    assert first.stats["values"].tolist() == [60, 0, 7]
    assert contents(read_sketch(tmp_path)) == contents(first)


@pytest.mark.parametrize("numbers", [[-120, -1, 0, 7, 100, 2**62], [-1.25, 0.5, 12.0, 0.0, 10.05, 1.5e-07]])
def test_numbers_get_the_keys_that_a_query_gets(tmp_path, numbers):
    (sketch,) = sketch_tables([read_lake(tmp_path, {"a.csv": {"n": numbers}})["a.csv"]])
    hashes, spellings = zip(*hash_values(list(map(str, numbers))), strict=True)
    assert set(sketch.values) == set(with_detail(hashes, np.array(spellings, np.uint64)))


def test_a_table_past_the_limit_is_sampled(tmp_path, monkeypatch):
    monkeypatch.setattr(counts, "TABLE_VALUES", 1_000)
    datasets = read_lake(tmp_path, {"a.csv": {"big": range(5_000), "small": [n % 9 for n in range(5_000)]}})
    big, small = sketch_tables([datasets["a.csv"]])[0].stats
    assert 500 < big["values"] < 1_100
    assert big["distinct"] == pytest.approx(5_000, rel=0.15)
    assert (small["values"], small["share"]) == (9, 1)
