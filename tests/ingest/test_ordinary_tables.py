"""Ordinary tables that resemble the forms of statements and official tables, and must be read as they stand."""

from datetime import date

import pytest

from tests.ingest.texts import column


@pytest.mark.parametrize(
    ("values", "numbers"),
    [
        (["3.500", "4", "2.875"], [3.5, 4, 2.875]),
        (["$3.459", "$3.510", "$4"], [3.459, 3.51, 4]),
        (["4.250%", "100%", "3.125%"], [4.25, 100, 3.125]),
    ],
)
def test_three_decimals_beside_whole_numbers(read, values, numbers):
    assert read(column(values)).columns["x"] == numbers


@pytest.mark.parametrize("values", [["1.250", "45"], ["2.000", "4", "3.500"], ["45.500", "120"], ["$1.200", "$987"]])
def test_points_stay_in_doubt_beside_unlike_whole_numbers(read, values):
    result = read(column(values))
    assert result.columns["x"] == values and "thousands separator" in result.notes


@pytest.mark.parametrize("name", ["δ13C", "length (Å)", "μmol", "ΔT"])
def test_a_symbol_in_a_name_is_no_foreign_word(read, name):
    assert read(column(["1.234", "2.345"], name)).columns[name] == [1.234, 2.345]


@pytest.mark.parametrize("name", ["größe", "цена", "τιμή"])
def test_a_foreign_word_in_a_name_leaves_the_mark_open(read, name):
    assert read(column(["1.234", "2.345"], name)).columns[name] == ["1.234", "2.345"]


@pytest.mark.parametrize("name", ["sensor_data", "sales to date", "paidToDate", "candidate"])
def test_eight_digits_under_names_that_mean_no_day(read, name):
    assert read(column(["20010101", "20010102"], name)).columns[name] == [20010101, 20010102]


@pytest.mark.parametrize("name", ["Data", "to_date", "photo date", "startDate"])
def test_eight_digits_under_names_of_days(read, name):
    assert read(column(["20010101"] * 2, name)).columns[name] == [date(2001, 1, 1)] * 2


@pytest.mark.parametrize("values", [["65 dB", "82.55 dB"], ["12.5 Cr", "100 Cr"], ["1.50 H", "2.25 H"]])
def test_units_are_no_debit_marks(read, values):
    assert read(column(values)).columns == {"n": [0, 1], "x": values}


@pytest.mark.parametrize(
    "rows",
    [
        "Oak,1,2,3\nElm,4,5,6\n,pending,,\nAsh,7,8,9\nFir,1,5,3\n",
        ",17,,\nOak,1,2,3\nElm,4,5,6\n,pending,,\nAsh,7,8,9\nFir,1,5,3\n",
        "Oak,1,2,3\nOak,4,5,6\n,pending,,\nOak,7,8,9\nOak,1,5,3\n",
        "A,1,2,3\nBirch,2,2,1\nCedar,3,1,1\n",
        ",1,2,3\nBirch,2,2,1\nCedar,3,1,1\n",
        "Oak,100,1,2\nElm,200,1,3\nAsh,300,1,1\nFir,120,1,5\nAll Saints,230,4,1\n",
        "Oak,10,5,1\nElm,20,7,2\nAsh,30,9,3\nTotal Recall,60,2,4\n",
        "Oak,0,30,5\nElm,0,34,6\nRazem,0,3,1\n",
        "Oak,280,-2.5,5\nElm,340,1.0,6\nAsh,80,-1.2,7\nTotal,200,0.5,4\n",
        "count,10,10,10\nstd,1,2,3\nsum,50,60,70\nmean,5,6,7\nmax,9,9,9\n",
        "Oak,1,2,3\nElm,4,5,6\nAsh,7,8,9\nSix Flags,,,\n",
    ],
)
def test_every_row_is_kept_and_no_column_added(read, rows):
    result = read("name,a,b,c\n" + rows)
    assert list(result.columns) == ["name", "a", "b", "c"] and result.table.rows == rows.count("\n")


@pytest.mark.parametrize(
    "rows",
    [
        "Oak,-5,0,0\nElm,-7,0,0\nTotal,-12,0,0\n",
        "Oak,0,0,0\nElm,0,0,0\nTotal,0,0,0\n",
        "Oak,101,7,7\nElm,202,8,8\nAsh,34,9,9\nAll woods,337,8,8\n",
        "Oak,10,7,7\nElm,20,8,8\nAsh,30,9,9\nAll woods,60,,\n",
    ],
)
def test_true_totals_are_still_found(read, rows):
    assert read("name,a,b,c\n" + rows).table.rows == rows.count("\n") - 1


def test_a_heading_below_which_the_labels_start_again(read):
    rows = "Oak,11,12\nElm,14,15\nAsh,17,18\n"
    assert read(f"name,a,b\n{rows},Change in %,\n{rows}").columns["section"] == [None] * 3 + ["Change in %"] * 3


def test_an_undated_purchase_is_no_balance(read):
    rows = "date,text,amount\n" + "2024-01-01,Shop,5\n" * 3
    assert read(rows + ",New Balance shoes,89\n").table.rows == 4 and read(rows + ",New balance,89\n").table.rows == 3


def test_a_cross_section_is_no_part_of_a_document(read):
    assert read(column(["3.0", "1.5"], "cross_section")).types[1] == "decimal"
    assert read(column(["3.0", "1.5"], "code_section")).types[1] == "text"


def test_grades_before_a_column_without_a_name(read):
    assert read("id,grade,\n1,a,5\n2,b,6\n3,a,7\n").columns["grade"] == ["a", "b", "a"]
