"""What needs attention, recent changes and sources, for readers who may see more or less."""

import os
import shutil
import time

from dlorg.store.history import roll_back
from dlorg.web import status_pages
from tests.lake.town import DEALS, DONORS, ENROLLMENT, INVOICES, MEMBERS, RENTS, ROUTES, SECRET, SUPPLIERS
from tests.pipeline.running import run_plainly
from tests.web.visiting import ok, text_of

UNREADABLE = ["exports/empty_download.csv", "people/broken.json"]


def faults(client, **query):
    found = ok(client.get("/api/attention", params=query))["faults"]
    assert all(listed["total"] == len(listed["datasets"]) for listed in found.values())
    return {kind: {entry["path"]: entry for entry in listed["datasets"]} for kind, listed in found.items()}


def test_each_fault_is_listed_once_with_its_next_step(web):
    members = ["education/enrollment_2025.csv", "education/enrollment_2026.csv"]
    web.town.write(members[0], *web.town.lines(members[0])[:3])
    web.town.write(members[1])
    web.town.write(DEALS, *web.town.lines(DEALS)[:2])
    web.run()
    found = faults(web.editor)
    assert list(found["set-aside"]) == [*UNREADABLE, DONORS] and list(found["held-out"]) == members
    warned = [dataset.path for dataset in web.view().with_warnings() if dataset.status == "ok"]
    assert list(faults(web.administrator)["warnings"]) == warned and list(found["warnings"]) == [MEMBERS]
    assert DEALS in faults(web.treasurer)["set-aside"]
    donors, broken = found["set-aside"][DONORS], found["set-aside"]["people/broken.json"]
    assert "last good" in donors["in_use"] and donors["next_step"].endswith("is meant, accept it")
    assert "ask an editor" in faults(web.viewer)["set-aside"][DONORS]["next_step"]
    assert f"{broken['messages'][0]}; {broken['next_step']}" == f"it {web.view().table(broken['path']).reason}"
    assert {entry["collection"]["path"] for entry in found["held-out"].values()} == {ENROLLMENT}
    for entry in (entry for listed in found.values() for entry in listed.values()):
        ok(web.viewer.get(f"/datasets/{entry['id']}/{entry['tab']}"))

    assert "3 datasets set aside 2 members held out" in text_of(web.viewer.get("/"))
    assert "4 datasets set aside" in text_of(web.treasurer.get("/"))
    assert "2 tables are held out" in text_of(web.viewer.get(f"/datasets/{web.id(ENROLLMENT)}"))
    assert members[1] in text_of(web.viewer.get(f"/datasets/{web.id(ENROLLMENT)}/members"))
    assert SECRET not in (web.viewer.get("/attention").text + web.viewer.get("/changes").text).lower()


def test_a_late_feed_and_a_partition_that_is_held_out(web):
    def deliver(path, header, number):
        web.town.write(path, header, *(f"T{row % 4},item {row},{(row * 7 + number * 3) % 50}" for row in range(30)))

    for day in range(1, 6):
        deliver(f"tills/sales_{day}.csv", "till,item,amount", day)
        os.utime(web.town.files / f"tills/sales_{day}.csv", (time.time() - (10 - day) * 86400,) * 2)
    for month in (1, 2, 3):
        deliver(f"stock/month={month}/part.csv", "shelf,article,count", month + 10)
    web.run()
    deliver("stock/month=4/part.csv", "shelf,article,units", 14)
    web.run()
    found = faults(web.editor)
    assert "month=4" in found["held-out"]["stock"]["messages"][0] and "stock" not in found["warnings"]
    assert "Held out: month=4" in text_of(web.viewer.get(f"/datasets/{web.id('stock')}"))
    (late,) = found["late"].values()
    assert late["path"] == "tills/sales_5.csv" and "1 late feed" in text_of(web.viewer.get("/"))
    assert "The next delivery is late" in text_of(web.viewer.get(f"/datasets/{late['collection']['id']}"))

    ok(web.administrator.put("/api/restrictions", json={"path": "tills/sales_4.csv"}))  # its time is in the message
    assert faults(web.viewer)["late"] == {}
    ok(web.administrator.post(f"/api/datasets/{late['id']}/accept", json={"checksum": late["late_checksum"]}))
    web.run()
    assert faults(web.administrator)["late"] == {}


def test_a_warning_that_tells_of_a_hidden_table_is_counted_nowhere(web):
    def is_warned(client):
        listed = ok(client.get("/api/datasets", params={"quality": "warnings"}))["datasets"]
        return SUPPLIERS in faults(client)["warnings"], SUPPLIERS in [dataset["path"] for dataset in listed]

    web.town.write(SUPPLIERS, *web.town.lines(SUPPLIERS)[:-10])  # whose invoices are left without them
    web.run()
    assert is_warned(web.viewer) == (True, True)
    ok(web.administrator.put("/api/restrictions", json={"path": INVOICES}))
    assert is_warned(web.viewer) == (False, False) and is_warned(web.administrator) == (True, True)


def test_a_long_list_of_faults_comes_in_pages(web, monkeypatch):
    monkeypatch.setattr(status_pages, "SHOWN_OF_EACH_KIND", 1)
    monkeypatch.setattr(status_pages, "PAGE_SIZE", 2)
    first = text_of(web.viewer.get("/attention"))
    assert UNREADABLE[0] in first and UNREADABLE[1] not in first and "All 3" in first
    last = text_of(web.viewer.get("/attention?kind=set-aside&offset=2"))
    assert DONORS in last and UNREADABLE[0] not in last and "3–3 of 3" in last


def test_recent_changes_are_those_that_led_to_the_published_run(web):
    def changes(client):
        return [(change["change"], change["path"]) for change in ok(client.get("/api/changes"))["changes"]]

    before, earlier = web.workspace.current_id(), changes(web.viewer)
    assert earlier == [("set_aside", DONORS)]
    web.town.write("parks.csv", "park,trees", "north,4", "south,9")
    web.town.write(INVOICES, *web.town.lines(INVOICES)[:-1])
    web.town.move(RENTS, "housing/leases.csv")
    for path in (ROUTES, DEALS):
        (web.town.files / path).unlink()
    web.run()
    expected = [("changed", INVOICES), ("moved", "housing/leases.csv"), ("added", "parks.csv"), ("removed", ROUTES)]
    assert changes(web.viewer) == expected + earlier and ("removed", DEALS) in changes(web.treasurer)
    assert f"removed {ROUTES}" in text_of(web.viewer.get("/changes"))
    roll_back(web.workspace, before)
    web.site.warm_up()
    assert changes(web.viewer) == earlier


def test_a_source_out_of_reach_shows_to_its_readers_and_its_cause_to_administrators(web):
    def run():
        run_plainly(web.town.files, web.town.workspace, moves=200, config=config)
        web.site.warm_up()

    config, farm = web.town.folder / "dlorg.toml", web.town.folder / "farm"
    farm.mkdir()
    (farm / "hives.csv").write_text("hive,honey_kg\nnorth,31\nsouth,12\n")
    config.write_text("[sources.farm]\nfolder = 'farm'\n")
    run()
    listed = {source["name"]: source["datasets"] for source in ok(web.administrator.get("/api/sources"))}
    assert listed == {"lake": len(web.view().ids) - 1, "farm": 1}
    shutil.rmtree(farm)
    run()
    assert "1 source out of reach" in text_of(web.viewer.get("/")) and "farm" in text_of(web.viewer.get("/sources"))
    assert "Ask an administrator" in text_of(web.viewer.get("/attention"))
    assert [ok(one.get("/api/attention"))["sources"][0]["reason"] for one in (web.viewer, web.editor)] == ["", ""]
    assert str(farm) in text_of(web.administrator.get("/attention"))
    ok(web.administrator.put("/api/restrictions", json={"path": "/farm", "teams": ["treasury"]}))
    for url in ("/", "/attention", "/sources", "/changes"):
        assert not {"farm", "reach"} & set(text_of(web.viewer.get(url)).split())
    assert "Out of reach" in text_of(web.treasurer.get("/attention"))


def test_a_note_shows_with_the_checks_and_the_changes_and_tells_nothing_of_a_restricted_sibling(web):
    paths = [f"tills/till_2021-{month:02}.csv" for month in (1, 2, 3, 4)]
    for month, path in enumerate(paths, 1):
        kinds = ["card", "cash", "voucher", *["app"] * (month == 4)]
        web.town.write(path, "paid_by,total", *(f"{kinds[at % len(kinds)]},{100 + month + at}" for at in range(60)))
        if month >= 3:
            web.run()
    tab, said = f"/datasets/{web.view().table(paths[3]).id}/quality", "has the new value"
    page = text_of(web.viewer.get(tab))
    assert "Every check passed" in page and "Changes that are no fault" in page and said in page
    changes = [f"/datasets/{web.id(path)}/changes" for path in (paths[3], "tills/till_*.csv")]
    assert all(said in text_of(web.viewer.get(url)) for url in changes)
    assert "No fault: " in (web.town.workspace / "report.html").read_text()
    assert all(paths[3] not in listed for listed in faults(web.editor).values())
    web.town.open().edit.restrict(paths[2], ["treasury"])
    for url in (tab, *changes):
        assert said in text_of(web.treasurer.get(url)) and said not in text_of(web.viewer.get(url))
