"""What an operator learns from a run's report."""

import shutil

import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright

from dlorg.alerts.gate import objections
from dlorg.errors import DlorgError
from dlorg.pipeline import reporting
from dlorg.report.summary import summarize
from dlorg.settings import load_settings
from dlorg_tasks.report import _summary
from tests.word_counts import SPEC

LONG = "exports/" + "a_very_long_name_without_any_space_" * 5 + ".csv"


def deliver(site, path, rows=40):
    site.write(path, "item,amount\n" + "".join(f"{path[:5]} {n},{n % 7 + 10}\n" for n in range(rows)))


@pytest.fixture
def site(empty_site):
    empty_site.config.write_text(f"embedder = '{SPEC}'\n")
    deliver(empty_site, LONG)
    empty_site.write("boats.csv", "boat,harbour\nketch,east quay\nyawl,west quay\n")
    empty_site.run()
    return empty_site


def test_changes_and_the_headline_through_a_fault_and_its_repair(site):
    deliver(site, LONG, rows=2)
    site.write("empty.csv", "")
    report = site.run()
    assert (report.changes.added, report.changes.set_aside) == ((), ("empty.csv", LONG))
    assert summarize(report.run)[0] == "The catalog has 3 datasets and 42 rows."
    rows = [(row["in the catalog"], "dlorg accept" in row["next step"]) for row in report.tables()["set-aside"].rows]
    assert rows == [("no", False), ("its last good version", True)]
    assert str(report.troubles[0]) == "empty.csv was set aside: it is empty. Next step: export it again, or remove it"
    assert objections(site.open().snapshot, with_warnings=False) == ["2 set aside"]

    deliver(site, LONG)
    report = site.run()
    assert (report.changes.repaired, [t.path for t in report.troubles if t.path in report.touched]) == ((LONG,), [])
    assert report.listed_before == {"set-aside", "quality-failures"}


def test_the_next_step_for_a_warning_ends_it(site):
    site.write("gaps.csv", "town,mayor\nAlder,\nBirch,\n")
    site.write("boats.csv", "boat,harbour,flag\nketch,east quay,red\nyawl,west quay,blue\n")
    steps = {trouble.path: trouble.next_step.split("`")[1] for trouble in site.run().troubles}
    assert steps == {"boats.csv": "dlorg accept boats.csv", "gaps.csv": 'empty_column = "off"'}
    site.open().edit.accept("boats.csv")
    site.config.write_text(f"{site.config.read_text()}[[quality.overrides]]\npath = 'gaps.csv'\n{steps['gaps.csv']}")
    assert site.run().troubles == []
    assert objections(site.open().snapshot, with_warnings=True) == []


def test_a_large_lakes_report_has_the_new_problem_first(site, monkeypatch):
    for number in range(4):
        site.write(f"a{number}.csv", f"town {number},mayor\nAlder,\nBirch,\n")
    site.run()
    monkeypatch.setattr(reporting, "COMPLETE_UP_TO", 0)
    monkeypatch.setattr(reporting, "SELECTED", 1)
    site.write("zoo.csv", "animal,keeper\nyak,\nemu,\n")
    site.write("b.csv", "fruit\napple\n")
    assert site.run().troubles[0].path == "zoo.csv"


def test_the_report_fits_a_phone_and_a_desk_and_marks_a_last_good_version(site):
    deliver(site, LONG, rows=2)
    for month in range(1, 5):
        site.write(f"fx/rates_2024-0{month}.csv", f"day,rate\n2024-0{month}-01,1.{month}\n2024-0{month}-02,1.7\n")
    site.run()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto((site.workspace / "report.html").as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
        for width in (360, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            too_wide = "[...document.querySelectorAll('html, .scroll')].filter(e => e.scrollWidth > e.clientWidth)"
            assert page.evaluate(f"{too_wide}.map(e => e.textContent)") == []
        assert page.locator(".troubles code").last.inner_text() == f"dlorg accept {LONG}"
        catalog = page.locator(".catalog").inner_text()
    assert f"{LONG} last good version" in catalog
    assert "*.csv a collection of 4 tables" in catalog


def test_names_stay_text_in_the_summary_artifact(site):
    site.write("![a](b) <img src=x> `.csv", "town,``<i>[c](d)` *e*\nAlder,\nBirch,\n")
    page = MarkdownIt("commonmark", {"html": True}).render(_summary(site.run()))
    assert "<strong>![a](b) &lt;img src=x&gt; `.csv</strong>" in page
    assert not any(tag in page for tag in ("<img", "<a ", "<i>", "<em>"))


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("embeder = 'x'", "embeder: there is no such key"),
        ("keep_runs = 1", "keep_runs: must be at least 2"),
        ("keep_runs = 'many'", "keep_runs: must be a whole number"),
        ("watch.deep_time_limit_s = 0", "watch.deep_time_limit_s: must be greater than 0;"),
        ("watch = 3", "watch: must have keys and values"),
        ("read.corrections = 3", "read.corrections: must be a list"),
        ("quality.has_rows = 'yes'", "quality.has_rows: must be '"),
        ("notify.to = 'x'", "notify.to.0: give a URL"),
    ],
)
def test_a_mistaken_setting_is_explained_in_plain_words(tmp_path, written, said):
    (tmp_path / "dlorg.toml").write_text(written)
    with pytest.raises(DlorgError) as raised:
        load_settings(tmp_path / "dlorg.toml")
    assert said in str(raised.value)
