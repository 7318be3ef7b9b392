"""What failed a check stays set aside when all that is derived is lost."""

import shutil

import pytest

from dlorg.store.backup import restore_backup, write_backup
from dlorg.store.workspace import Workspace
from tests.pipeline.conftest import Site
from tests.pipeline.test_feeds import write_months
from tests.word_counts import SPEC

PARTITION, MEMBER = "parts/month=2020-{:02}/part-0.csv", "sales/sales_2020-{:02}.csv"


def write_orders(site, rows):
    site.write("orders.csv", "item,amount\n" + "".join(f"thing {n},{n % 7 + 10}\n" for n in range(rows)))


def set_aside(site):
    checks = site.open().failed_checks()
    return {(path, check.message) for path, check in checks if check.action == "quarantine"}


@pytest.fixture
def site(tmp_path):
    """A version, a member of a series and a partition have failed."""
    site = Site(tmp_path)
    site.config.write_text(f"embedder = '{SPEC}'\n")
    for months, header, rows in (([1, 2], "day,branch,takings", 40), ([3], "day,branch,amount", 3)):
        write_months(site, months, MEMBER, header=header)
        write_months(site, months, PARTITION, header=header, factor=2)
        write_orders(site, rows)
        site.run(moves=10)
    return site


@pytest.mark.parametrize("loss", ["derived", "restore", "run and restore"])
def test_the_same_versions_are_set_aside_for_the_same_reasons(site, tmp_path, loss):
    before = set_aside(site)
    assert {path for path, _ in before} == {"orders.csv", "parts", MEMBER.format(3)}
    write_backup(Workspace(site.workspace), backup := tmp_path / "backup.zip")
    shutil.rmtree(site.workspace / "derived" if loss == "derived" else site.workspace)
    if loss == "run and restore":
        site.run(moves=10)
    if loss != "derived":
        restore_backup(Workspace(site.workspace), backup, "ann", replace=False)
    site.run(moves=10)
    assert set_aside(site) == before and not site.open().table("orders.csv").usable
    assert site.open().table("parts").rows == 24


def test_later_versions_are_still_judged_and_a_release_lasts_too(site):
    shutil.rmtree(site.workspace / "derived")
    write_orders(site, 4)
    site.run(moves=10)
    assert ("orders.csv", "rows fell from 40 to 4") in set_aside(site)
    write_orders(site, 41)
    for path in ("parts", MEMBER.format(3)):
        site.open().edit.accept(path)
    for _ in range(2):
        site.run(moves=10)
        assert set_aside(site) == set()
        shutil.rmtree(site.workspace / "derived")
    with Workspace(site.workspace).registry.read() as db:
        assert not db.execute("SELECT * FROM quarantines").fetchall()
