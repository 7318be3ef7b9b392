"""The note on a column that stays text names a value that caused it, unless that may be personal."""

import pytest

from dlorg.ingest import delimited, staging


def column(values):
    return "id;x\n" + "".join(f"r{n};{value}\n" for n, value in enumerate(values))


@pytest.mark.parametrize("is_direct", [False, True])
@pytest.mark.parametrize(
    ("late", "said"),
    [
        (["about 4"], 'row 2,501 holds "about 4"'),
        ([" Pending ", "7", "Pending"], 'row 2,501 holds "Pending"'),
        (["Okafor"], 'row 2,501 holds a value of the form "Xxxxxx"'),
        (["12 €"], 'row 2,501 holds "12 €"'),
        (["007"], 'row 2,501 holds "007"'),
        (["+4420794600"], 'row 2,501 holds a value of the form "+9999999999"'),
    ],
)
def test_a_value_past_the_first_rows_is_named_with_its_row(read, monkeypatch, is_direct, late, said):
    if is_direct:
        monkeypatch.setattr(delimited, "DIRECT_BYTES", 0)
    assert said in read(column([*range(2500), *late, 1])).table.columns[1].note


@pytest.mark.parametrize(
    ("values", "said"),
    [
        (["12", "1.234", "5.678"], 'row 2 holds "1.234"'),
        (["$1.50", "$2.25", "£19.99"], 'row 3 holds "£19.99"'),
        (["2023-02-28", "2023-02-30"], 'row 2 holds "yyyy-02-30"'),
        (["01/02/1984", "02/03/1990"], 'row 1 holds a value of the form "99/99/9999"'),
        (["0.5", "99999999999999.99"], 'row 2 holds a value of the form "99999999999999.99"'),
        ([*"01" * 50, "maybe"], 'row 101 holds "maybe"'),
        ([*["true", "false"] * 50, "maybe"], 'row 101 holds "maybe"'),
        (["12 TEUR", "13 TEUR"], "row 1 holds"),
        (["1,5 T€", "2,5 T€"], "row 1 holds"),
        (["1,2 Billion €", "1,3 Billion €"], "row 1 holds"),
        (["5%", "6%", "415 555 013"], 'row 3 holds a value of the form "999 999 999"'),
    ],
)
@pytest.mark.parametrize("sample_rows", [1000, 100])
def test_every_reason_names_a_value(read, monkeypatch, values, said, sample_rows):
    monkeypatch.setattr(staging, "SAMPLE_ROWS", sample_rows)
    result = read(column(values))
    assert said in result.table.columns[1].note and said in result.notes


def test_a_stated_type_names_the_value_that_is_not_of_it(read):
    assert 'row 2 holds "many"' in read(column(["1", "many", "3"]), types={"x": "integer"}).notes


def test_no_late_value_of_a_personal_column_is_named(read):
    notes = read(column([*range(1500), "retired"]), personal={"x": True}).notes
    assert "row 1,501 holds something else" in notes and "retired" not in notes


def test_many_columns_with_one_reason_share_a_note(read):
    result = read("a;b;c;d\n1.234;2.345;3.456;4.567\n")
    assert len(result.table.notes) == 1 and 'row 1 of a holds "1.234"' in result.notes
    assert '"4.567"' in result.table.columns[3].note


def test_a_column_with_many_codes_needs_no_note(read):
    assert not read(column(f"{n:03}" for n in range(98, 900))).table.columns[1].note


def test_three_digits_after_a_point_and_before_a_currency_are_ambiguous_between_commas_too(read):
    result = read('a,b,c\n1.250 kr.,$1.259,"1,250 USD"\n2.500 kr.,$1.349,"2,500 USD"\n')
    assert result.columns == {"a": ["1.250 kr.", "2.500 kr."], "b": [1.259, 1.349], "c": [1250, 2500]}


@pytest.mark.parametrize(
    ("values", "example"),
    [(["01/15/24", "01/31/24"], "%m/%d/%y"), (["15.01.24", "31.01.24"], "%d.%m.%y"), (["15-Jan-24"], "%d-%b-%y")],
)
def test_the_date_format_that_a_note_suggests_reads_the_column(read, values, example):
    assert f'such as "{example}"' in read(column(values)).table.columns[1].note
    assert read(column(values), date_format=example).table.columns[1].type == "date"


@pytest.mark.parametrize(
    ("values", "expected"),
    [(["31", "x", "7"], [31, None, 7]), (["22", "x", "7"], ["22", "x", "7"]), (["38", "X", "7"], ["38", "X", "7"])],
)
def test_a_mark_hides_a_small_count_but_is_a_chromosome(read, values, expected):
    assert read(column(values)).columns["x"] == expected
