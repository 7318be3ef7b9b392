"""`dlorg serve` under a sub-path, in Chromium. The tests share one server, and each logs in anew."""

import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlencode, urlsplit

import psutil
import pytest
from playwright.sync_api import expect

from tests.lake.town import ENROLLMENT, HOSTILE, INVOICES, MEMBERS, ROUTES, SUPPLIERS, published
from tests.web.visiting import PASSWORD


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    town = published(tmp_path_factory.getbasetemp()).copy(tmp_path_factory.mktemp("served"))
    (town.folder / "dlorg.toml").write_text("[web]\nreorganize_after_s = 3600\nbase_path = '/lake'\n")
    town.run()  # so that the workspace knows this copy of the lake
    command = [Path(sys.executable).with_name("dlorg"), "serve", "--port", "0", "--workspace", town.workspace]
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True, cwd=town.folder) as process:
        try:
            address, setup = (process.stdout.readline().split()[-1] for _ in range(2))
            yield SimpleNamespace(town=town, address=address, setup=setup, process=process)
            children = process.children(recursive=True)
        finally:
            process.terminate()
        assert process.wait(60) == 0
    assert not psutil.wait_procs(children, 60)[1]


@pytest.fixture(scope="module")
def first_start(browser, server):
    with browser.new_context(base_url=f"{server.address}/") as context:
        page = context.new_page()
        page.goto("./")
        expect(page.get_by_text("There is no administrator yet")).to_be_visible()
        for link in ("setup?token=guess", server.setup):
            page.goto(link)
            page.get_by_label("Name").fill("admin")
            page.get_by_label("Password").fill(PASSWORD)
            page.get_by_role("button", name="Create the administrator").click()
            expect(page.get_by_text("Find a table" if link == server.setup else "link is not valid")).to_be_visible()
        return context.storage_state()


@pytest.fixture
def page(browser, server, first_start):
    """No test may cause an error in a script, a dialog, or a request to anywhere else."""
    faults = []
    with browser.new_context(base_url=f"{server.address}/", storage_state=first_start) as context:
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: server.address in request.url or faults.append(request.url))
        yield page
    assert not faults


def visit(page, server, path, tab=""):
    page.goto(f"datasets/{server.town.open().table(path).id}{tab}")


def tab_to(page, target):
    target.wait_for()
    for _ in range(60):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"the keyboard does not reach {target}")


def test_it_listens_only_on_loopback_and_says_when_its_port_is_taken(server, dlorg):
    assert {link.laddr.ip for link in server.process.net_connections()} == {"127.0.0.1"}
    port = str(urlsplit(server.address).port)
    second = dlorg("serve", "--port", port, "--workspace", server.town.workspace, check=False)
    assert second.returncode == 1 and "choose another --port" in second.stderr


def test_add_a_viewer_who_logs_in_and_browses_to_a_table_by_keyboard(page, server):
    page.goto("admin")
    form = page.get_by_role("form", name="Add a person")
    form.get_by_label("Name").fill("reader")
    form.get_by_label("First password").fill(PASSWORD)
    form.get_by_role("button", name="Add").click()
    expect(page.get_by_role("heading", name="reader")).to_be_visible()
    table = server.town.open().table(SUPPLIERS)

    page.context.clear_cookies()
    page.goto("./")
    expect(page.get_by_label("Name")).to_be_focused()
    page.keyboard.type("reader")
    page.keyboard.press("Tab")
    page.keyboard.type(f"{PASSWORD}\n")
    page.wait_for_url(f"{server.address}/")
    trail = page.request.get(f"api/datasets/{table.id}").json()["trail"]
    for address in [*(f"/pages/{link['id']}" for link in trail[1:]), f"/datasets/{table.id}"]:
        tab_to(page, page.locator(f'main a[href="/lake{address}"]'))
        page.keyboard.press("Enter")
        page.wait_for_url(f"**{address}")
    expect(page.get_by_label("Breadcrumbs").get_by_role("link")).to_have_count(len(trail))
    expect(page.get_by_role("row").nth(1)).to_contain_text("Alder Paving Ltd•••")
    expect(page.get_by_role("link", name="Edit")).to_have_count(0)


def test_search_filter_and_arrange(page):
    page.goto("groupings")
    page.keyboard.press("/")
    page.keyboard.type("late buses\n")
    best = page.locator(".entry").first
    expect(best).to_contain_text(re.compile("Transport: bus delays.*Matched:", re.S))
    page.get_by_role("link", name="By topic").click()
    page.wait_for_url("**shape=arranged")
    page.get_by_label("Filters").get_by_role("link", name="transport").click()
    expect(page.locator(".entry")).to_have_count(2)


def test_expand_the_graph(page):
    page.goto("graph")
    canvas = page.locator("[data-catalog]")
    closed = page.locator("#outline > li > [aria-expanded=false]")
    key = closed.first.get_attribute("id").removeprefix("toggle-")
    canvas.click(position=canvas.evaluate("(box, key) => box._cyreg.cy.getElementById(key).renderedPosition()", key))
    expect(page.locator(f"#toggle-{key}")).to_have_attribute("aria-expanded", "true")
    while closed.count():
        button = page.locator(f"#{closed.first.get_attribute('id')}")
        button.press("Enter")
        expect(button).to_have_attribute("aria-expanded", "true")
        expect(button).to_be_focused()
    expect(page.locator("#relations .join").first).to_contain_text("joins")
    lines = "box => box._cyreg.cy.edges('.relation').map(edge => [edge.data('strength'), edge.numericStyle('width')])"
    expect(canvas).not_to_have_attribute("aria-busy", "true")
    widths = [width for _, width in sorted(canvas.evaluate(lines))]
    assert widths == sorted(widths) and widths[0] < widths[-1]


def test_the_graph_tells_twins_apart_and_keeps_its_place_on_a_phone_and_after_a_failure(page, server):
    twins = ["education/schools.csv", "housing/rents.csv"]
    for path, end in zip(twins, ("last year", "this year"), strict=True):
        server.town.open().edit.describe(path, title=f"Pupils enrolled at each school of the town, {end}")
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto("graph")
    canvas = page.locator("[data-catalog]")
    key = page.request.get(f"api/datasets/{server.town.open().table(twins[0]).id}").json()["trail"][1]["id"]
    button = page.locator(f"#toggle-{key}")
    expect(button).to_be_visible()
    page.route("**/api/graph*", lambda route: route.abort())
    button.click()
    expect(page.get_by_role("status")).to_contain_text("did not answer")
    page.unroute("**/api/graph*")
    button.click()
    expect(button).to_have_attribute("aria-expanded", "true")
    boxes = "(box, key) => box._cyreg.cy.nodes().filter(n => n.data('under') === key).map(n => n.renderedBoundingBox())"
    assert all(box["x1"] >= 0 and box["x2"] <= canvas.bounding_box()["width"] for box in canvas.evaluate(boxes, key))

    page.goto(f"graph?{urlencode([('open', key) for key in server.town.open().catalog().pages])}")
    expect(page.locator("#outline a").first).to_be_visible()
    captions = canvas.evaluate("box => box._cyreg.cy.nodes().map(node => node.data('caption'))")
    assert len({caption for caption in captions if caption.startswith("Pupils")}) == 2


def test_group_datasets(page):
    page.goto("groupings")
    page.get_by_text("New grouping").click()
    page.get_by_label("Name").fill("Zone")
    page.get_by_label("Groups, separated").fill("raw, cleaned")
    page.get_by_role("button", name="Create").click()
    page.get_by_role("link", name="the list").click()
    for path in (INVOICES, ROUTES):
        page.get_by_label(f"Choose {path}").check()
    page.get_by_label("Group", exact=True).fill("raw")
    page.get_by_role("button", name="Add").click()
    page.get_by_label("Filters").get_by_role("link", name="raw").click()
    expect(page.locator(".entry")).to_have_count(2)
    page.get_by_label("Filters").get_by_role("link", name="finance").click()
    expect(page.locator(".entry .path")).to_have_text([INVOICES])


def test_record_a_process(page, server):
    visit(page, server, INVOICES, "/lineage")
    page.get_by_role("link", name="Record how it was made").click()
    page.get_by_label("What it does").fill("Bill the suppliers")
    page.get_by_label("Input", exact=True).fill("suppl")
    expect(page.locator("#paths option")).to_have_count(1)
    page.get_by_label("Input", exact=True).fill(SUPPLIERS)
    page.get_by_label("Script").fill("print('<b>')")
    page.get_by_role("button", name="Record").click()
    expect(page.locator("pre")).to_have_text("print('<b>')")
    page.wait_for_function("() => document.querySelector('[data-lineage]')._cyreg?.cy.edges().length === 2")


def test_query_a_join_and_download(page, server):
    visit(page, server, INVOICES, "/related")
    join = page.locator(".entry", has=page.locator(f'a[title="{SUPPLIERS}"]')).first
    join.get_by_role("button", name="Confirm").click()
    expect(join).to_contain_text("confirmed")
    join.get_by_text("SQL", exact=True).click()
    join.get_by_role("link", name="Open in the SQL page").click()
    page.get_by_label("Query").press("Control+Enter")
    expect(page.get_by_role("columnheader", name="company_name")).to_be_visible()
    with page.expect_download() as result:
        page.get_by_role("button", name="Download CSV").click()
    assert "Alder Paving Ltd" in result.value.path().read_text()

    visit(page, server, HOSTILE)
    expect(page.get_by_role("cell", name="<script>alert(2)</script>")).to_be_visible()
    with page.expect_download() as table:
        page.get_by_role("link", name="Download CSV").click()
    assert "'=1+1" in table.value.path().read_text()


def test_a_query_outlasts_going_back_and_a_login(page):
    def run(query):
        page.get_by_label("Query").fill(query)
        page.get_by_role("button", name="Run").click()

    page.goto("sql")
    run("SELECT 'first' AS answer")
    expect(page.get_by_role("cell", name="first")).to_be_visible()
    run("FROM range(20000)")
    expect(page.get_by_text("too many to download")).to_be_visible()
    page.get_by_role("link", name="Groups").click()
    page.wait_for_url("**/groupings")
    page.go_back()
    expect(page.get_by_text("too many to download")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("cell", name="first")).to_be_visible()

    page.context.clear_cookies()
    run("SELECT 'second' AS answer")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_label("Name").fill("admin")
    page.get_by_role("button", name="Log in").click()
    expect(page.get_by_role("cell", name="second")).to_be_visible()


def test_every_snippet_of_the_use_tab_runs(page, server, monkeypatch, tmp_path):
    page.goto("account")
    page.get_by_label("What the token is for").fill("notebook")
    page.get_by_role("button", name="Create a token").click()
    monkeypatch.setenv("DLORG_TOKEN", page.get_by_role("alert").inner_text().split()[-1])
    expect(page.get_by_role("button", name="Revoke")).to_be_visible()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.chdir(tmp_path)  # where there is no workspace
    for path, shape in ((ROUTES, (10, 4)), (HOSTILE, (3, 2)), (ENROLLMENT, (129, 6))):
        visit(page, server, path, "/use")
        shapes = []
        for snippet in page.locator("pre").all_inner_texts():
            if snippet.startswith("import "):
                exec(snippet, found := {})
                shapes.append(found["table"].shape)
            else:
                subprocess.run(["sh", "-ec", snippet], check=True)
        assert shapes == [shape] * 3  # pandas, DuckDB on what the shell saved, and dlorg


def test_plan_a_join_and_run_it(page, server):
    visit(page, server, INVOICES, "/related")
    page.get_by_role("link", name="Join with a table further away").click()
    expect(page.get_by_label("Table", exact=True).last).to_be_focused()
    page.keyboard.type(f"{SUPPLIERS}\n")
    page.get_by_role("link", name="Open in the SQL page").click()
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_role("columnheader", name="company_name")).to_be_visible()


def test_no_page_is_wider_than_a_phone(page, server):
    page.set_viewport_size({"width": 360, "height": 700})
    own = f"/datasets/{server.town.open().table(HOSTILE).id}"
    pages = ("/", "/search?q=bus", "/graph", "/sql", "/join", "/attention", "/changes", "/sources", "/admin/audit")
    for address in (*pages, own, f"{own}/columns", f"{own}/use"):
        page.goto(f".{address}")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, address
    page.goto("admin")
    page.get_by_text("Change", exact=True).first.click()
    form = page.locator(".menu[open] form").bounding_box()
    assert form["x"] >= 0 and form["x"] + form["width"] <= 360
    page.goto("api/docs")
    expect(page.get_by_text("/api/uploads", exact=True)).to_be_visible()


def test_a_restriction_to_an_empty_team_gets_a_word_and_so_does_an_upload_that_it_hides(page, server):
    page.goto("admin/restrictions")
    page.get_by_label("Folder or dataset").fill("people")
    page.get_by_label("Teams, separated").fill("clerks")
    page.get_by_role("button", name="Restrict", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("Nobody is in the team")
    expect(page.get_by_role("heading", name="people")).to_be_visible()

    same_origin = {"Sec-Fetch-Site": "same-origin"}
    person = {"name": "writer", "password": PASSWORD}
    assert page.request.post("api/users", data=person | {"role": "editor"}, headers=same_origin).ok
    assert page.request.post("api/session", data=person, headers=same_origin).ok
    page.goto("upload")
    page.get_by_label("File").set_input_files(server.town.files / MEMBERS)
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("alert")).to_contain_text("a restriction hides it from you")


def test_an_upload_is_described_and_reorganized_by_a_real_run(page):
    page.goto("upload")
    content = b"hive;honey_kg\nnorth meadow;31\nsouth orchard;12\n"
    page.get_by_label("File").set_input_files({"name": "hives.csv", "mimeType": "text/csv", "buffer": content})
    page.get_by_role("button", name="Upload").click()
    page.get_by_label("honey_kg integer").fill("The summer's harvest")
    page.get_by_label("Title").fill("Bee keeping")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("cell", name="north meadow")).to_be_visible(timeout=400_000)  # the page reloads itself
    expect(page.get_by_role("heading", level=1)).to_have_text("Bee keeping")
    page.goto("search?q=honey")
    expect(page.locator(".entry h3").first).to_have_text("Bee keeping")


def test_the_filter_form_narrows_a_search(page):
    page.goto("search?q=school")
    page.get_by_label("Period").fill("1600")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    page.get_by_role("link", name="Period: 1600").click()
    expect(page.locator(".entry").first).to_be_visible()
