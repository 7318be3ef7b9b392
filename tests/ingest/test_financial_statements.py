"""Amounts as financial statements print them: a sign on some rows only, or in a cell of its own."""

import pytest

from tests.ingest.texts import column


def page(*rows):
    """Make a table of rows whose cells are parted by bars. Each > before a cell widens it by a column."""

    def cell(text):
        return f'<td colspan="{text.count(">") + 1}">{text.lstrip(">")}</td>'

    return "<table>" + "".join(f"<tr>{''.join(map(cell, row.split('|')))}</tr>" for row in rows) + "</table>"


@pytest.mark.parametrize("repeats", [1, 600])
@pytest.mark.parametrize(
    ("values", "numbers", "unit"),
    [
        (["$1,200", "300", "(45)", "—", "$ (1,455)"], [1200, 300, -45, None, -1455], "$"),
        (["n/a", "£12.50", "-3.25", "1,000"], [None, 12.5, -3.25, 1000], "£"),
        (["1.200,50 €", "30,25"], [1200.5, 30.25], "€"),
        (["$ -", "300", "$300"], [None, 300, 300], "$"),
    ],
)
def test_the_first_sign_stands_for_the_column(read, values, numbers, unit, repeats):
    result = read(column(values * repeats))
    assert result.columns["x"] == numbers * repeats and result.table.columns[1].unit == unit
    assert "some rows lack the sign" in result.notes


@pytest.mark.parametrize(
    "values",
    [["300", "$1,200"], ["$5", "7", "€9"], ["5%", "0.5"], ["$1.2M", "300"], ["$5", "007"], ["$5", "7", "9%"]],
)
def test_other_mixtures_stay_text(read, values):
    assert read(column(values)).columns["x"] == values


def test_a_column_with_every_sign_has_no_such_note(read):
    assert "lack" not in read(column(["$5", "$(7)", "0"])).notes


@pytest.mark.parametrize("bare", ["|{}", ">{}"])
def test_signs_in_cells_of_their_own(read, bare):
    rows = page(
        "||>2024|||>2023|||>Change|",
        "Sales||$|1,200|||$|1,100||||9.1|%",
        f"Costs||{bare.format('(1,245')}|)||{bare.format('(900')}|)|||(38.3|)%",
        f"Grants||{bare.format('—')}|||{bare.format('20')}||||—|",
        "Result||$|(45|)||$|220||||(120.5|)%",
    )
    result = read(rows, "t.html")
    assert result.columns == {
        "column1": ["Sales", "Costs", "Grants", "Result"],
        "2024": [1200, -1245, None, -45],
        "2023": [1100, -900, 20, 220],
        "Change": [9.1, -38.3, None, -120.5],
    }
    assert [one.unit for one in result.table.columns] == ["", "$", "$", "%"] and "joined to their" in result.notes


@pytest.mark.parametrize(
    "rows",
    [
        ("Item|>Price|>Tax", "Tea|3,50|€|-0,25|€", "Jam|4,25|€|0,50|€"),
        ("Item||Price||Tax", "Tea|€|3.50|€|-0.25", "Jam|€|4.25|€|0.50"),
        ("Item|Price||Tax", "Tea|3.50|$|-0.25", "Jam|4.25|$|0.50"),
        ("Item|>Price|>Tax|", "Tea|>3.50|>(0.25|)", "Jam|>4.25|>0.50|"),
    ],
)
def test_a_sign_between_two_figures_goes_to_its_own(read, rows):
    columns = read(page(*rows), "t.html").columns
    assert columns == {"Item": ["Tea", "Jam"], "Price": [3.5, 4.25], "Tax": [-0.25, 0.5]}


@pytest.mark.parametrize(
    "rows",
    [
        ("Item|Currency|Price", "Tea|$|3", "Jam|$|4"),
        ("Item|Value|Unit", "Fat|3|%", "Salt|4|%"),
        ("Item|>Price", "Tea|$|3", "Jam|€|4"),
        ("Item|>Value", "Fat|3|%", "Salt|4|g"),
        ("Key|>Meaning", "a|$|end", "b|(|group"),
    ],
)
def test_columns_of_signs_that_are_data(read, rows):
    result = read(page(*rows), "t.html")
    assert len(result.columns) == 3 and "joined to their" not in result.notes
