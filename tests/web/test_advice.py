"""Pages and commands call a fault what it is, and offer only the steps that end it."""

import pytest

from dlorg.web.rendering import sentence
from tests.lake.town import DONORS, SUPPLIERS
from tests.web.test_status import faults
from tests.web.visiting import ok, text_of


def test_accepting_is_not_offered_for_a_warning_that_would_stay(web, dlorg):
    web.town.write("gaps.csv", "town,mayor", "Alder,", "Birch,")
    web.run()
    fault, workspace = faults(web.editor)["warnings"]["gaps.csv"], ("--workspace", web.town.workspace)
    assert 'empty_column = "off"' in fault["next_step"] and fault["tab"] == "quality"
    for url in (f"/datasets/{fault['id']}/changes", f"/datasets/{fault['id']}/quality"):
        page = text_of(web.editor.get(url))
        assert "mayor has no values" in page and "accept this version" not in page.lower()
    assert "mayor has no values" in text_of(web.editor.get("/attention"))
    assert "dlorg accept" not in dlorg("diff", "gaps.csv", *workspace).stdout
    assert "This warning stays: mayor has no values" in dlorg("accept", "gaps.csv", *workspace).stdout
    web.run()
    assert faults(web.editor)["warnings"]["gaps.csv"]["next_step"] == fault["next_step"]


def test_accepting_a_published_version_does_not_promise_to_publish_it(web, dlorg):
    web.town.write(SUPPLIERS, *web.town.lines(SUPPLIERS)[:-10])
    web.run()
    assert "takes this version as the new normal" in web.editor.get(f"/datasets/{web.id(SUPPLIERS)}/changes").text
    assert "takes it as the new normal" in dlorg("accept", SUPPLIERS, "--workspace", web.town.workspace).stdout


def test_a_version_that_is_accepted_is_not_to_be_accepted_again(web, dlorg):
    def steps():
        return dlorg("quality", "--workspace", web.town.workspace).stdout.partition("Next steps")[2]

    assert f"dlorg accept {DONORS}" in steps() and "empty_download.csv: export it again" in steps()
    web.town.open().edit.accept(DONORS)
    assert f"{DONORS}: wait for the next run" in steps()
    assert "has been accepted" in dlorg("diff", DONORS, "--workspace", web.town.workspace).stdout
    assert faults(web.editor)["set-aside"][DONORS]["next_step"].startswith("Wait for the next run")


def test_rows_that_are_kept_out_are_not_called_a_warning(web, dlorg):
    def deliver(month, header):
        rows = (f"T{row % 4},item {row},{(row * 7 + month * 3) % 50}" for row in range(30))
        web.town.write(f"stock/month={month}/part.csv", header, *rows)

    for month in (1, 2, 3):
        deliver(month, "shelf,article,count")
    web.run()
    deliver(4, "shelf,article,units")
    web.run()
    listed = {one["path"]: one for one in ok(web.editor.get("/api/datasets"))["datasets"]}
    assert [(listed[path]["warnings"], listed[path]["held_partitions"]) for path in (DONORS, "stock")] == [
        (0, 0),
        (0, 1),
    ]
    failing = text_of(web.viewer.get("/search?quality=warnings"))
    assert "Quality: failed a check" in failing and "1 partition held out" in failing
    assert "Version 2 is partly held out" in text_of(web.editor.get(f"/datasets/{web.id('stock')}/changes"))
    assert "held out: month=4" in dlorg("tables", "--workspace", web.town.workspace).stdout


def test_a_member_that_is_held_out_tells_of_the_gap_before_it_and_of_its_collection(web, dlorg):
    def deliver(name, month):
        rows = (f"2021-{month:02}-{day:02},{100 + month + day}" for day in range(1, 29))
        web.town.write(f"tills/till_2021-{name:02}.csv", "day,total", *rows)

    for month in (1, 2, 3, 4):
        deliver(month, month)
    web.run()
    deliver(6, 4)
    web.run()
    fault = faults(web.editor)["held-out"]["tills/till_2021-06.csv"]
    assert "repeats" in fault["messages"][0] and "2021-05 is missing" in fault["messages"][1]
    assert [one.name for one in web.town.open().diff(fault["path"]).downstream] == ["tills/till_*.csv"]
    assert "Download the file to see them" in text_of(web.editor.get(f"/datasets/{fault['id']}"))
    assert "a collection of 4 tables; 1 held out" in dlorg("tables", "--workspace", web.town.workspace).stdout


def test_a_table_downstream_names_the_key_that_it_refers_to(web):
    reasons = [one.reason for one in web.town.open().diff(SUPPLIERS).downstream]
    assert f"its supplier_id refers to supplier_id in {SUPPLIERS}" in reasons


@pytest.mark.parametrize("text", ["month=4: it is empty", "orders.csv is gone", "unit_price: comma", "games is text"])
def test_a_name_at_the_start_of_a_message_keeps_its_case(text):
    assert sentence(text, ["games"]) == text and sentence("rows fell. So", ["row"]) == "Rows fell. So"
