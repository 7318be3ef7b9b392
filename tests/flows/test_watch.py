import shutil
import uuid
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect, sync_playwright

from dlorg import Lake
from tests.flows.servers import eventually, serving


@pytest.fixture(scope="module")
def folder(tmp_path_factory, sample_lake):
    folder = tmp_path_factory.mktemp("watched")
    shutil.copytree(sample_lake / "health", folder / "watched")
    (folder / "tasks.py").write_text("raise SystemExit('the wrong module')")
    (folder / "dlorg.toml").write_text("[watch]\ninterval_s = 8\nsettle_s = 1\n")
    return folder


@pytest.fixture(scope="module")
def server(folder):
    with serving("watch", "watched", "--time-limit", 0.5, cwd=folder) as server:
        eventually(lambda: finished_runs(server))
        yield server


def finished_runs(server):
    wanted = {"name": {"any_": ["Reorganize watched"]}, "state": {"type": {"any_": ["COMPLETED"]}}}
    return server.list("flow_runs", flow_runs=wanted, sort="START_TIME_ASC")


def artifacts(server):
    return server.list("artifacts", flow_runs={"name": {"any_": ["Reorganize watched"]}})


def test_a_dropped_file_is_found_and_its_run_is_in_the_ui(folder, server):
    (folder / "watched" / "bees.csv").write_text("hive,honey_kg\nnorth meadow,31\nsouth orchard,12\n")
    lake = Lake(folder / ".dlorg")
    eventually(lambda: "bees.csv" in [hit.path for hit in lake.search("honey")])
    (changes,) = eventually(
        lambda: [a for a in artifacts(server) if a["key"] == "changes" and "bees" in str(a["data"])]
    )

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(60_000)
        page.goto(server.address)
        page.locator("input[type=password]").fill(server.password)
        page.keyboard.press("Enter")
        page.get_by_role("link", name="Runs", exact=True).first.click()
        page.locator(f"a[href*='{changes['flow_run_id']}']").first.click()
        page.get_by_role("tab", name="Artifacts").click()
        page.get_by_role("link", name="What changed").click()
        expect(page.get_by_text("bees.csv").first).to_be_visible(timeout=60_000)


def test_anyones_event_of_that_name_starts_a_run(server):
    before = len(eventually(lambda: finished_runs(server)[1:])) + 1
    event = {
        "id": str(uuid.uuid4()),
        "occurred": datetime.now(UTC).isoformat(),
        "event": "dlorg.lake.changed",
        "resource": {"prefect.resource.id": "nightly-export"},
    }
    server.post("/events", [event])
    assert eventually(lambda: len(finished_runs(server)) > before)


def test_a_scheduled_check_finds_a_new_restriction_and_its_run_withdraws_the_old_artifacts(folder, server):
    def named():
        return "bees.csv" in str(artifacts(server))

    before = len(finished_runs(server))
    assert named()
    Lake(folder / ".dlorg").edit.restrict("bees.csv", ["keepers"])
    run, *_ = eventually(lambda: finished_runs(server)[before:])
    assert run["created_by"]["type"] == "AUTOMATION"
    assert eventually(lambda: any(check["auto_scheduled"] and check["end_time"] for check in server.list("flow_runs")))
    assert server.of_run("artifacts", run)
    assert not named()


def test_ctrl_c_during_a_run_leaves_no_process(folder, server):
    (optimize,) = [found for found in server.list("deployments") if found["name"].startswith("optimize-watched")]
    assert optimize["schedules"][0]["schedule"]["cron"] == "0 3 * * 0"
    run = server.post(f"/deployments/{optimize['id']}/create_flow_run", {"parameters": {"time_limit_s": 100}})
    eventually(lambda: any("restart" in task["name"].lower() for task in server.of_run("task_runs", run)))
    assert server.interrupt() == []
    assert server.process.returncode == 0
    assert Lake(folder / ".dlorg").search("honey")
