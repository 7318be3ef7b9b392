"""The Changes and Quality tabs, in Chromium."""

import json

import pytest
from playwright.sync_api import expect

from tests.lake.town import DONORS, ENROLLMENT, HOSTILE, INVOICES
from tests.web.test_browser import first_start, page, server, visit

__all__ = ["first_start", "page", "server"]


def test_an_editor_compares_versions_and_accepts_one(page, server):
    visit(page, server, DONORS)
    page.get_by_role("link", name="See what changed").click()
    expect(page.get_by_text("27 removed")).to_be_visible()
    page.get_by_label("From").select_option("2")
    page.get_by_label("To").select_option("1")
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_text("27 added")).to_be_visible()
    expect(page.get_by_role("button", name="Accept this version")).to_have_count(0)

    page.get_by_role("link", name="Changes", exact=True).click()
    page.get_by_role("button", name="Accept this version").click()
    expect(page.get_by_text("Version 2 is the new normal, from the next run on")).to_be_visible()
    assert server.town.run().table(DONORS).rows == 3


def test_an_editor_downloads_a_suite_and_hands_it_back(page, server, tmp_path):
    visit(page, server, INVOICES, "/quality")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the suite").click()
    document = json.loads(download.value.path().read_text())
    for column, said in (("<b>absent</b>", "has no column '<b>absent</b>'"), ("amount", "The next run applies it")):
        added = {"type": "expect_column_values_to_be_between", "kwargs": {"column": column, "min_value": 0}}
        (tmp_path / "s.json").write_text(json.dumps(document | {"expectations": [*document["expectations"], added]}))
        page.get_by_label("An edited suite").set_input_files(tmp_path / "s.json")
        page.get_by_role("button", name="Hand it back").click()
        expect(page.get_by_role("alert")).to_contain_text(said)
    expect(page.get_by_role("listitem").filter(has_text="amount is at least 0")).to_contain_text("pending")


@pytest.mark.parametrize("width", [360, 1280])
def test_the_tabs_fit_the_screen_and_keep_text_as_text(page, server, width):
    header, *rows = server.town.lines(HOSTILE)
    server.town.write(HOSTILE, header, *rows[:2], f"<img src=x onerror=alert({width})>,{'long ' * 80}")
    server.town.run()
    page.set_viewport_size({"width": width, "height": 800})
    for path, tab in ((ENROLLMENT, "/changes"), (DONORS, "/changes"), (HOSTILE, "/quality"), (HOSTILE, "/changes")):
        visit(page, server, path, tab)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, (path, tab)
    expect(page.get_by_text(f"<img src=x onerror=alert({width})>").first).to_be_visible()
