import pyarrow as pa
import pyarrow.csv
import pytest
from deltalake import write_deltalake

from tests.word_counts import SPEC


def deliver(site, path, rows, *names):
    table = pa.table({name: [f"{name} {n}" for n in range(rows)] for name in names})
    if path.endswith(".csv"):
        pyarrow.csv.write_csv(table, site.lake / path)
    else:
        write_deltalake(site.lake / path, table, mode="overwrite", schema_mode="overwrite")


def accept_without_a_column(site, path):
    site.config.write_text(f"embedder = '{SPEC}'\nwatch.settle_s = 0\n")
    site.write("old.csv", "fruit\napple\n")
    deliver(site, path, 30, "hive", "queen", "field")
    site.run()
    deliver(site, path, 31, "hive", "queen")
    assert site.run().changes.set_aside == (path,)
    site.open().edit.accept(path)


@pytest.mark.parametrize("path", ["hives.csv", "hives"])
def test_one_run_catches_up_with_a_table_that_changed_after_it_was_accepted(empty_site, path):
    accept_without_a_column(site := empty_site, path)
    deliver(site, path, 32, "hive", "queen")
    (site.lake / "old.csv").unlink()
    site.write("new.csv", "tool,price\nsmoker,12\n")
    changes, table = site.run().changes, site.open().table(path)
    assert (table.status, table.stale, table.rows) == ("ok", False, 32)
    assert (changes.added, changes.removed) == (("new.csv",), ("old.csv",))
    assert site.run() is None


def test_a_later_fault_is_set_aside_and_the_accepted_version_stands_in(empty_site):
    accept_without_a_column(site := empty_site, "hives.csv")
    deliver(site, "hives.csv", 32, "hive")
    assert site.run().changes.set_aside == ("hives.csv",)
    table = site.open().table("hives.csv")
    assert (table.stale, table.rows, len(table.columns)) == (True, 31, 2)
