import numpy as np
import pyarrow as pa
import pytest

from benchmarks.entities import generate
from dlorg.dedup import cells, sketch
from dlorg.dedup.display import render_page
from dlorg.dedup.table import SKETCH_FILE, read_groups, recipe
from dlorg.settings.dedup import DedupSettings

PEOPLE = generate("people", 300, 0.2)[0]


def test_groups_show_the_rows_of_the_table_and_mark_differences(scan):
    dataset, out = scan(PEOPLE, row_group_size=64)
    groups = read_groups(dataset, out, 1000)
    assert (len(groups), sum(group.size for group in groups)) == (dataset.duplicates.groups, dataset.duplicates.rows)
    assert len(groups) > 30
    for group in groups:
        for row in group.rows:
            assert row.cells == tuple(PEOPLE.slice(row.number - 1, 1).to_pylist()[0].values())
            assert row.differs == tuple(a != b for a, b in zip(row.cells, group.rows[0].cells, strict=True))
    assert read_groups(dataset, out, 5, offset=3) == groups[3:8]
    assert read_groups(dataset, out, 5, offset=1000) == []


def test_keys_survive_reordering(scan):
    keys = [{group.key for group in read_groups(*scan(table), 1000)} for table in (PEOPLE, PEOPLE[::-1])]
    assert keys[0] == keys[1]


def test_repeats_without_identifying_columns_are_counted_but_not_listed(scan):
    dataset, out = scan(pa.table({"county": ["Kent", "Essex", "Avon"] * 20, "kind": ["actual", "planned"] * 30}))
    assert (dataset.duplicates.identical_rows, dataset.duplicates.groups) == (54, 0)
    assert read_groups(dataset, out, 10) == []
    assert [group.size for group in read_groups(dataset, out, 10, identical=True)] == [10] * 6
    assert dataset.duplicates.identical_groups == 6


@pytest.mark.parametrize(
    ("pattern", "path", "fits"),
    [
        ("people.csv", "crm/people.csv", True),
        ("./crm/**/*.csv", "crm/people.csv", True),
        ("*.xlsx", "crm/book.xlsx#People", True),
        ("book.xlsx#Firms", "crm/book.xlsx#People", False),
        ("crm*", "crm/people.csv", False),
    ],
)
def test_rules_match_paths_as_other_settings_do(pattern, path, fits):
    assert (DedupSettings(tables={pattern: {"method": "identical"}}).rule_for(path).method == "identical") == fits


def test_measurements_loaded_twice_are_listed(scan):
    once = pa.table({"county": ["Kent", "Essex"] * 25, "day": np.arange(50) // 2, "rain": np.arange(50) * 1.37})
    found = scan(pa.concat_tables([once, once]))[0].duplicates
    assert (found.identical_rows, found.groups, found.rows) == (50, 50, 100)


def test_a_table_past_the_limit_gets_identical_rows_only(scan):
    table = generate("people", 100, 0)[0]
    found = scan(pa.concat_tables([table, table[:3]]), max_cells=100)[0].duplicates
    assert (found.identical_rows, found.groups) == (3, 3)
    assert "dedup.max_cells (100)" in found.note


def test_small_blocks_and_spilling_give_the_same_sketch(scan, monkeypatch):
    table = pa.concat_tables([PEOPLE, PEOPLE[:40], PEOPLE[:10]])
    whole = scan(table, max_cells=0)
    monkeypatch.setattr(cells, "COLUMNS_PER_BLOCK", 3)
    monkeypatch.setattr(cells, "CELLS_PER_BLOCK", 1)
    monkeypatch.setattr(sketch, "ROWS_IN_MEMORY", 50)
    pieces = scan(table, row_group_size=100)
    assert (whole[1] / SKETCH_FILE).read_bytes() == (pieces[1] / SKETCH_FILE).read_bytes()
    assert pieces[0].duplicates.identical_rows == len(table) - len({tuple(row.values()) for row in table.to_pylist()})


@pytest.mark.parametrize("rows", [[["a", "b"], ["b", "a"]], [["ab", "c"], ["a", "bc"]], [["a", None], [None, "a"]]])
def test_cells_do_not_run_together(scan, rows):
    assert scan(pa.table(list(zip(*rows, strict=True)), names=["x", "x.y"]))[0].duplicates.identical_rows == 0


def test_a_rule_applies_by_path_and_a_wrong_one_is_reported(scan):
    tables = {"crm/*": {"method": "configured", "fields": [{"column": "email"}]}}
    settings = DedupSettings(tables=tables)
    assert recipe("a.csv", settings) == recipe("b.csv", settings) != recipe("crm/a.csv", settings)
    assert "email (levenshtein" in scan(PEOPLE, "crm/a.csv", tables=tables)[0].duplicates.note
    assert "no column 'email'" in scan(PEOPLE.drop_columns("email"), "crm/b.csv", tables=tables)[0].duplicates.note


def test_the_page_escapes_and_masks(scan):
    table = pa.table({"<i>name": ["<script>x</script>", "Bob", "<script>x</script>"], "email": ["a@x", "b@x", "a@x"]})
    page = render_page("<b>", "", read_groups(*scan(table), 10), masked=["email"])
    assert "&lt;script&gt;x" in page
    assert not any(text in page for text in ("<script>", "<i>name", "<b>", "a@x"))
