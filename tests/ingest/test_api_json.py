"""JSON as APIs return it: cubes of figures, saved pages, and several series."""

import itertools
import json

import pytest

from dlorg.ingest import json_stream, limits

DIMENSIONS = {
    "geo": {"category": {"index": {"S": 1, "N": 0}, "label": {"N": "North", "S": "South"}}},
    "unit": {"category": {"label": {"t": "t"}}},
    "time": {"category": {"index": ["Q1", "Q2", "Q3"]}},
}
CUBE = {"label": "Harvest", "id": list(DIMENSIONS), "size": [2, 1, 3], "dimension": DIMENSIONS}
FIGURES = [1.5, 2.5, None, 4.5, 5.5, 6.5]
GEO = {"id": "GEO", "values": [{"id": "N", "name": "North"}, {"id": "S", "name": "South"}]}
TIME = {"id": "TIME", "values": [{"id": "Q1", "name": "Q1"}, {"id": "Q2", "name": "Q2"}]}
STATUS = {"observation": [{"id": "STATUS", "values": [{"id": "A"}, {"id": "E"}]}]}
BY_SERIES = {
    "dataSets": [{"series": {"1": {"observations": {"0": [1.5, 0], "1": [2.5, 1]}}}}],
    "structure": {"dimensions": {"series": [GEO], "observation": [TIME]}, "attributes": STATUS},
}
FLAT = {
    "dataSets": [{"structure": 0, "observations": {"1:0": [1.5, 0], "1:1": [2.5, 1]}}],
    "structures": [{"dimensions": {"observation": [GEO, TIME]}, "attributes": STATUS}],
}


@pytest.fixture
def read_json(read):
    return lambda document: read(json.dumps(document), "t.json")


@pytest.mark.parametrize("padding", [0, 2000])  # which makes the list of values too long to be held in memory
def test_json_stat_has_a_row_for_each_figure(read, monkeypatch, padding):
    monkeypatch.setattr(json_stream, "BLOCK_BYTES", 400)
    text = json.dumps(CUBE | {"value": FIGURES, "status": {"1": "e"}})
    result = read(text.replace("null", "null" + " " * padding), "t.json")
    places = list(itertools.product("NS", ["Q1", "Q2", "Q3"]))
    assert list(zip(result.columns["geo"], result.columns["time"], strict=True)) == places
    assert result.columns["geo label"][2:4] == ["North", "South"]
    assert result.columns["value"] == FIGURES
    assert result.columns["status"] == [None, "e", None, None, None, None]
    assert result.table.caption == "Harvest"


def test_a_sparse_cube_has_only_the_cells_that_it_mentions(read_json):
    found = read_json(CUBE | {"value": {"4": 5.5, "0": 1.5}, "status": {"2": "c"}}).columns
    assert (found["geo"], found["time"], found["value"]) == (["N", "N", "S"], ["Q1", "Q3", "Q2"], [1.5, None, 5.5])


def test_a_bundle_has_a_table_for_each_cube(read_json):
    old = {"dimension": DIMENSIONS | {"id": list(DIMENSIONS), "size": [2, 1, 3]}, "value": FIGURES, "status": ["a"]}
    result = read_json({"wheat": old, "rye": old})
    assert result.part("rye").columns["value"] == FIGURES and result.part("wheat").columns["status"] == ["a"] * 6


@pytest.mark.parametrize("document", [BY_SERIES, {"meta": {}, "data": FLAT}])
def test_sdmx(read_json, document):
    assert read_json(document).columns == {
        "GEO": ["S", "S"],
        "GEO label": ["South", "South"],
        "TIME": ["Q1", "Q2"],
        "OBS_VALUE": [1.5, 2.5],
        "STATUS": ["A", "E"],
    }


@pytest.mark.parametrize(
    "document",
    [
        CUBE | {"value": FIGURES[:5]},
        CUBE | {"value": {"6": 1}},
        CUBE | {"value": FIGURES, "dimension": DIMENSIONS | {"time": {"category": {"index": 3}}}},
        BY_SERIES | {"dataSets": [{"series": {"2": {"observations": {"0": [1]}}}}]},
        BY_SERIES | {"dataSets": [{"series": {"0": 7}}]},
    ],
)
def test_a_cube_whose_figures_do_not_fit_is_set_aside(read_json, document):
    assert "do not match its dimensions" in read_json(document).reason


def test_saved_pages_are_one_table(read, read_json):
    pages = [{"page": n, "total": 4, "items": [{"total": 2 * n}, {"total": 2 * n + 1}]} for n in range(2)]
    for result in read_json(pages), read("\n".join(map(json.dumps, pages)), "t.jsonl"):
        assert result.columns == {"total": [0, 1, 2, 3]} and "page" in result.review


def test_each_observation_keeps_the_members_of_its_series(read_json):
    series = [{"code": "A", "data": [{"n": 1}, {"n": 2}]}, {"code": "B", "data": []}]
    assert read_json({"series": series}).columns == {"code": ["A", "A", "B"], "n": [1, 2, None]}


def test_an_order_with_its_items_stays_one_row(read_json):
    assert read_json([{"id": 1, "items": [{"n": 1}, {"n": 2}]}]).table.rows == 1


def test_a_record_with_a_page_number_is_no_page(read_json):
    assert read_json([{"id": 7, "page": 3, "content": [{"n": 1}, {"n": 2}]}]).columns["id"] == [7]


def test_a_text_that_every_row_repeats_counts_as_expansion(read_json, monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 1000)
    long = "x" * 50_000
    dimensions = {"a": {"category": {"label": {"a": long}}}, "b": {"category": {"index": list(map(str, range(999)))}}}
    assert "expands" in read_json({"id": ["a", "b"], "dimension": dimensions, "value": [1] * 999}).reason
    assert "expands" in read_json([{"code": long, "data": [{"n": 1}] * 999}]).reason


def test_pxweb(read_json):
    columns = [{"code": "Region", "text": "region", "type": "d"}, {"code": "P1", "text": "People", "type": "c"}]
    rows = [{"key": ["01"], "values": ["120"]}, {"key": ["02"], "values": [".."]}]
    assert read_json({"columns": columns, "data": rows}).columns == {"Region": ["01", "02"], "People": [120, None]}


def test_records_under_their_ids_inside_an_envelope(read_json):
    places = {name: {"low": n, "high": n + 1} for n, name in enumerate("ABC")}
    assert read_json({"values": {"RAIN": places}, "version": 1}).columns["high"] == [1, 2, 3]


def test_sdmx_with_several_measures_and_values_that_are_not_listed(read_json):
    structure = FLAT["structures"][0] | {"measures": {"observation": [{"id": "LOW"}, {"id": "HIGH"}]}}
    structure["attributes"] = {"observation": [*STATUS["observation"], {"id": "DIGITS"}]}
    sets = [{"observations": {"1:0": [0, 1, 0, 2]}, "dimensionGroupAttributes": {"1:": ["tonnes"]}}]
    result = read_json({"dataSets": sets, "structures": [structure]})
    assert [result.columns[name] for name in ("LOW", "HIGH", "STATUS", "DIGITS")] == [[0], [1], ["A"], [2]]
    assert "tonnes" in result.review


def test_sdmx_says_which_observations_are_deleted(read_json):
    found = read_json(FLAT | {"dataSets": [{"action": "Delete", "observations": {"1:0": []}}]}).columns
    assert (found["TIME"], found["OBS_VALUE"], found["ACTION"]) == (["Q1"], [None], ["Delete"])
