"""A mistaken name gets a remedy that works."""

import pytest

from dlorg.errors import DlorgError
from tests.lake.town import ENROLLMENT, INVOICES


@pytest.mark.parametrize(
    ("mistake", "remedy"),
    [
        (lambda lake: lake.related("Invoices"), f"did you mean {INVOICES}?"),
        (lambda lake: lake.related("enrollment_*"), f"did you mean {ENROLLMENT}?"),
        (lambda lake: lake.related("absent"), "`dlorg tables` lists the paths"),
        (lambda lake: lake.sql("FROM invoices"), "in double quotes, as SHOW TABLES lists it"),
        (lambda lake: lake.suite(ENROLLMENT), "such as education/enrollment_2025.csv"),
    ],
)
def test_a_mistaken_name(town, mistake, remedy):
    with pytest.raises(DlorgError) as caught:
        mistake(town.open())
    assert str(caught.value).endswith(remedy)


def test_help_lists_whole_sentences_by_name(dlorg):
    listed = dlorg("--help").stdout.partition("Commands:")[2]
    names = [line.split()[0] for line in listed.splitlines() if line[2:3].isalpha()]
    assert names == sorted(names) and "run" in names and "..." not in listed


def test_a_joins_sql_is_one_tidy_line(town, dlorg):
    assert " AS b ON a." in dlorg("related", INVOICES, "--workspace", town.workspace).stdout
