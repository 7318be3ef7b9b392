"""What readers are told, and shown, of the partitions and the members that are held out."""

import json

import pytest

from dlorg.errors import DlorgError, StaleDataWarning
from dlorg.lake.versions import Versions
from dlorg.lake.views import Scope
from dlorg.report.summary import summarize
from tests.pipeline.conftest import Site
from tests.pipeline.test_feeds import write_months
from tests.word_counts import SPEC

PARTITION, MEMBER = "parts/month=2020-{:02}/part-0.csv", "sales/sales_2020-{:02}.csv"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """In April, a column that only the settings call personal is renamed in a partition and in a member."""
    site = Site(tmp_path_factory.mktemp("held"))
    site.config.write_text(f"embedder = '{SPEC}'\n[[read.corrections]]\npath = '*'\npersonal = {{ branch = true }}")
    for months, header in (([1, 2, 3], "day,branch,takings"), ([4], "day,outlet,takings")):
        write_months(site, months, MEMBER, header=header)
        write_months(site, months, PARTITION, header=header, factor=2)
        site.write("empty.csv", "")
        site.run(moves=10)
    return site


@pytest.mark.parametrize(("path", "held"), [("parts", "month=2020-04"), ("sales/sales_*.csv", MEMBER.format(4))])
def test_whoever_reads_the_rows_is_told_what_they_lack(site, path, held):
    for read in (lambda: site.open().read(path), lambda: site.open().sql(f'select * from "{path}"')):
        with pytest.warns(StaleDataWarning) as caught:
            assert len(read()) == 36
        assert [str(one.message) for one in caught] == [f"{path} lacks the rows of {held}, which was set aside"]


def test_a_diff_does_not_pass_off_a_held_partition_as_published(site):
    assert "Version 2 is shown whole, but published without month=2020-04" in site.open().diff("parts").notes


def test_the_report_marks_a_table_that_lacks_a_partition(site):
    report = (site.workspace / "report.html").read_text()
    assert "lacks 1 partition" in report and "Held out: month=2020-04" in report


def test_the_summary_counts_a_held_partition(site):
    assert "Set aside: 3; `dlorg tables` says why." in summarize(site.open().snapshot.run)


@pytest.mark.parametrize("path", ["parts", MEMBER.format(4)])
def test_a_personal_column_stays_so_under_the_name_that_held_rows_give_it(site, path):
    view = site.open().view
    assert Versions(Scope(view, view._loaded, view._curation), view.id_of(path)).personal_columns == {
        "branch",
        "outlet",
    }


def test_accepting_a_collection_points_to_its_tables(site):
    with pytest.raises(DlorgError, match="accept one of its tables"):
        site.open().edit.accept("sales/sales_*.csv")


def test_the_list_of_failed_checks_names_what_could_not_be_checked(site, dlorg):
    listed = json.loads(dlorg("quality", "--json", "--workspace", site.workspace).stdout)
    assert [one["path"] for one in listed if one["rule"] == "unreadable"] == ["empty.csv"]
    in_python = [(path, check.rule) for path, check in site.open().failed_checks()]
    assert in_python == [(one["path"], one["rule"]) for one in listed]


@pytest.mark.parametrize("text", ["error,code\nquota exceeded,429\n", "day,branch,takings\n", ""])
def test_a_partition_with_none_of_the_rows_is_named_and_its_table_keeps_its_path(tmp_path, text):
    site = Site(tmp_path)
    site.config.write_text(f"embedder = '{SPEC}'")
    write_months(site, [1, 2, 3], PARTITION)
    site.run(moves=10)
    site.write(PARTITION.format(4), text)
    site.run(moves=10)
    (table,) = site.open().tables()
    assert (table.path, table.status, table.rows, len(table.columns)) == ("parts", "ok", 36, 4)
    assert {check.member for check in table.checks if not check.passed} == {"month=2020-04"}


@pytest.mark.parametrize(
    ("earlier", "rules"), [("day,branch,takings,remark", []), ("day,branch,takings", ["new_column"])]
)
def test_a_column_that_earlier_partitions_left_empty_is_not_new(tmp_path, earlier, rules):
    site = Site(tmp_path)
    site.config.write_text(f"embedder = '{SPEC}'")
    write_months(site, [1, 2, 3, 4], PARTITION)
    texts = [(site.lake / PARTITION.format(month)).read_text().splitlines()[1:] for month in (1, 2, 3, 4)]
    (site.lake / PARTITION.format(4)).unlink()
    for month, lines in enumerate(texts[:3], 1):
        site.write(PARTITION.format(month), "\n".join([earlier, *(line + "," * (not rules) for line in lines)]))
    site.run(moves=10)
    site.write(PARTITION.format(4), "\n".join(["day,branch,takings,remark", *(f"{line},paid" for line in texts[3])]))
    site.run(moves=10)
    assert [check.rule for check in site.open().table("parts").checks if not check.passed and check.member] == rules
