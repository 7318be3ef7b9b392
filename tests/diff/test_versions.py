"""Diffs through real runs: by command, from Python and on the web."""

import json
import os

import pytest
from typer.testing import CliRunner

from dlorg import cli
from dlorg.errors import NotFoundError
from tests.lake.town import DEALS, DONORS, ENROLLMENT, INVOICES, MEMBERS, PERSONAL, RENTS, SECRET, SUPPLIERS
from tests.web.visiting import ok


def stock(rows, price=5):
    return "id,item,price\n" + "".join(f"{n},item {n % 7},{price if n == 3 else 5 + n % 4}\n" for n in range(rows))


def command(site, *words):
    result = CliRunner().invoke(
        cli.build_app(cli), [*words, "--workspace", str(site.workspace)], catch_exceptions=False
    )
    return result.stdout


def test_versions_outlast_runs_and_a_quarantined_one_is_compared_with_the_published(empty_site):
    site = empty_site
    site.config.write_text("keep_runs = 2\nkeep_versions = 2\n")
    site.write("stock.csv", stock(40))
    site.run()
    assert site.open().diff("stock.csv").notes == ("No earlier version is kept",)
    site.write("stock.csv", stock(42, price=6))
    for n in range(4):
        site.write("other.txt", "a,b\n" + "1,2\n" * (n + 1))
        site.run()
    found = json.loads(command(site, "diff", "stock.csv", "--json"))
    assert (found["old"]["number"], found["new"]["number"], found["rows"]["added"]) == (1, 2, 2)
    assert "~ id: 3, price: 5 -> 6" in command(site, "diff", "stock.csv")

    for rows in (3, 4, 5):
        site.write("stock.csv", stock(rows, price=6))
        site.run()
    found = site.open().diff("stock.csv")
    assert [(v.number, v.is_quarantined, v.is_published) for v in found.versions] == [
        (5, True, False),
        (4, False, False),
        (2, False, True),
    ]
    assert (found.old.number, found.rows.removed, found.is_acceptable) == (2, 37, True)
    assert "dlorg accept stock.csv" in command(site, "diff", "stock.csv")
    assert "1 row added" in command(site, "diff", "stock.csv", "--from", "4")
    with pytest.raises(NotFoundError, match="choose from 2, 4, 5"):
        site.open().diff("stock.csv", old=1)

    (site.lake / "stock.csv").unlink()
    for n in range(3):
        site.write("other.txt", "a,b\n" + "1,2\n" * (n + 9))
        site.run()
    assert not any(b"item 6" in file.read_bytes() for file in site.workspace.rglob("read-*/*.parquet"))


def test_an_editor_accepts_the_very_version_that_they_saw(web):
    url = web.api(DONORS)
    seen = ok(web.editor.get(f"{url}/diff"))
    assert seen["new"]["is_quarantined"] and seen["rows"]["removed"] == 27 and PERSONAL in str(seen)
    assert web.viewer.post(f"{url}/accept", json={"checksum": seen["new"]["checksum"]}).status_code == 403
    web.town.write(DONORS, *web.town.lines(DONORS)[:3])
    web.run()
    refused = web.editor.post(f"{url}/accept", json={"checksum": seen["new"]["checksum"]})
    assert refused.status_code == 400 and "not the newest" in refused.text
    checksum = ok(web.editor.get(f"{url}/diff"))["new"]["checksum"]
    backlog = web.site.gateway.backlog()
    ok(web.editor.post(f"{url}/accept", json={"checksum": checksum}))
    assert web.site.gateway.backlog() != backlog  # so the server starts a run
    event = ok(web.administrator.get("/api/audit"))[0]
    assert (event["user"], event["action"]) == ("editor", "accept version") and checksum[:12] in event["subject"]
    web.run()
    after = ok(web.viewer.get(f"{url}/diff"))
    assert after["new"]["is_published"] and after["new"]["rows"] == 2 and not after["is_acceptable"]


def test_a_viewer_sees_no_personal_value_under_an_old_name_either(web):
    header, *rows = web.town.lines(MEMBERS)
    numbers = (f"{row.split(',')[0]},{n},{row.split(',')[2]}" for n, row in enumerate(rows[:20]))
    web.town.write(MEMBERS, header.replace("email", "contact"), *numbers)
    web.run()
    assert PERSONAL in web.editor.get(f"{web.api(MEMBERS)}/diff").text
    for url in (f"{web.api(MEMBERS)}/diff", f"/datasets/{web.id(MEMBERS)}/changes"):
        text = web.viewer.get(url).text
        assert "M120" in text
        assert PERSONAL not in text and "Masked" in text


def test_a_version_that_was_restricted_stays_so(web):
    lake = web.town.open()
    web.town.move(DEALS, "open/deals.csv")
    web.run()
    web.town.write("open/deals.csv", "supplier_id,walrus_trade,amount", *(f"S{n},grain,{n}" for n in range(60)))
    web.run()
    lake.edit.release("open/deals.csv")
    url = f"{web.api('open/deals.csv')}/diff"
    assert "walrus ivory" in web.treasurer.get(url).text
    assert "walrus ivory" not in str(ok(web.editor.get(url)))
    suite = url.replace("/diff", "/suite")
    assert "walrus ivory" not in str(ok(web.editor.get(suite)))


def test_downstream_lists_what_the_reader_may_see(web):
    edit = web.town.open().edit
    edit.record_process("Rank the suppliers", [SUPPLIERS], [RENTS])
    edit.record_process("Mail the tenants", [RENTS], [MEMBERS])
    edit.record_process("Hide the money", [SUPPLIERS], [DEALS])

    def affected(client, path):
        return {one["name"]: one["how"] for one in ok(client.get(f"{web.api(path)}/diff"))["downstream"]}

    assert affected(web.viewer, SUPPLIERS) == {RENTS: "process", MEMBERS: "process", INVOICES: "key"}
    assert DEALS in affected(web.treasurer, SUPPLIERS)
    assert SUPPLIERS not in affected(web.viewer, INVOICES)
    assert affected(web.viewer, "education/enrollment_2025.csv") == {ENROLLMENT: "collection"}


def test_a_collection_lists_its_members_changes(web):
    path = "education/enrollment_2025.csv"
    web.town.write(path, *web.town.lines(path)[:-2])
    os.utime(web.town.files / "education/enrollment_2024.csv", (0, 0))
    web.run()
    response = web.viewer.get(f"{web.api(ENROLLMENT)}/diff")
    members = [(one["path"], one["change"], one["summary"]) for one in ok(response)["members"]]
    assert members == [(path, "changed", "2 rows removed"), ("education/enrollment_2024.csv", "added", "")]
    assert SECRET not in response.text and "2023" not in response.text
    assert "2 rows removed" in web.viewer.get(f"/datasets/{web.id(ENROLLMENT)}/changes").text


def test_a_table_is_downstream_even_when_the_new_version_broke_its_join(web):
    header, *rows = web.town.lines(SUPPLIERS)
    web.town.write(SUPPLIERS, header, *(f"X{row}" for row in rows))
    web.run()
    found = web.town.open().diff(SUPPLIERS)
    assert found.new.is_published and INVOICES in [one.name for one in found.downstream]
