"""Two watches, and then a work pool, on one server."""

import os
import shutil
import signal
import subprocess
import sys
import uuid
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import psutil
import pytest

from dlorg import Lake
from dlorg.alerts.outbox import Outbox
from dlorg.store.workspace import Workspace
from tests.alerts.loopback import http_server
from tests.flows.servers import eventually, serving, survivors
from tests.flows.tiny import ROOT, environment, make_lake, proxied_to


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("two").resolve()


@pytest.fixture(scope="module")
def watches(folder):
    """Both lakes have one name. No check is due for an hour, so a run that nobody asks for is due to a file event."""
    with ExitStack() as stack:
        started, proxy = [], stack.enter_context(http_server()).address
        for owner in ("north", "south"):
            lake = make_lake(folder / owner, settings="watch.interval_s = 3600")
            options = {"cwd": folder / owner, "env": environment(**proxied_to(proxy))}
            started.append(stack.enter_context(serving("watch", lake, **options)))
            eventually(lambda lake=lake: ended_runs(started[0], lake))
        yield started


@pytest.fixture
def server(watches):
    return watches[0]


def ended_runs(server, lake):
    runs = server.list("flow_runs", flows={"name": {"any_": ["dlorg-reorganize"]}}, sort="START_TIME_ASC")
    return [run for run in runs if run["parameters"].get("lake") == str(lake) and run["end_time"]]


def deployment(server, kind, lake):
    (found,) = [
        d for d in server.list("deployments") if d["name"].startswith(kind) and d["parameters"]["lake"] == str(lake)
    ]
    return found


def run_to_end(server, deployed, **body):
    run = server.post(f"/deployments/{deployed['id']}/create_flow_run", body)
    ended = eventually(lambda: (found := server.api.get(f"/flow_runs/{run['id']}").json())["end_time"] and found)
    assert ended["state_type"] == "COMPLETED", ended["state"]["message"]
    return ended


def drop(lake, name):
    (lake / f"{name}.csv").write_text(f"{name},count\nfirst {name},31\nsecond {name},12\n")
    eventually(lambda: f"{name}.csv" in [table.path for table in Lake(lake.parent / ".dlorg").tables()])


def test_a_file_event_starts_a_run_of_that_lakes_deployment(folder, watches, server):
    north, south = folder / "north" / "lake", folder / "south" / "lake"
    assert watches[1].address == server.address
    drop(south, "ants")
    (run,) = eventually(lambda: ended_runs(server, south)[1:])
    assert (run["state_type"], run["name"]) == ("COMPLETED", "Reorganize lake")
    assert run["deployment_id"] == deployment(server, "reorganize", south)["id"]
    assert eventually(lambda: "Publish" in [task["name"] for task in server.of_run("task_runs", run)])
    assert len(ended_runs(server, north)) == 1


def test_deployments_and_automations_say_what_they_do(server):
    described = [found["description"] for kind in ("deployments", "automations") for found in server.list(kind)]
    assert len(described) >= 10
    assert all(text and "\n" not in text for text in described)


def test_a_run_from_the_ui_keeps_its_name_and_metadata_but_not_its_method(folder, server):
    lake, reader = folder / "north" / "lake", Lake(folder / "north" / ".dlorg")
    (folder / "titles.csv").write_text("path,title\nfruit.csv,Orchard harvest\n")
    parameters = {"metadata": str(folder / "titles.csv"), "method": "flat"}
    run = run_to_end(server, deployment(server, "reorganize", lake), name="new-titles", parameters=parameters)
    assert run["name"] == "new-titles"

    check = run_to_end(server, deployment(server, "check", lake))
    logs = {"flow_run_id": {"any_": [check["id"]]}}
    assert eventually(lambda: "Nothing has changed" in [line["message"] for line in server.list("logs", logs=logs)])
    drop(lake, "wasps")
    assert reader.table("fruit.csv").notes.title == "Orchard harvest"
    assert Workspace(folder / "north" / ".dlorg").published().run.request.effort.method != "flat"


@pytest.mark.parametrize("ending", ["CANCELLED", "CRASHED"])
def test_a_file_events_run_that_is_cancelled_or_killed_is_recorded_so(folder, server, ending):
    lake, note = folder / "south" / "lake", folder / "south" / "stalled"
    (lake / "zzzz.csv").write_text(f"zzzz,ending\nfirst,{ending}\n")
    process = psutil.Process(int(eventually(lambda: note.exists() and note.read_text())))
    note.unlink()
    (lake / "zzzz.csv").unlink()
    running = {"state": {"type": {"any_": ["RUNNING"]}}, "tags": {"all_": ["file-event"]}}
    (run,) = server.list("flow_runs", flow_runs=running)
    if ending == "CRASHED":
        process.kill()
    else:
        server.post(f"/flow_runs/{run['id']}/set_state", {"state": {"type": "CANCELLING"}})
    eventually(lambda: server.api.get(f"/flow_runs/{run['id']}").json()["state_type"] == ending, timeout_s=60)
    assert survivors([process]) == []

    run_to_end(server, deployment(server, "check", lake))
    with Outbox(Workspace(folder / "south" / ".dlorg"), None).ledger() as ledger:
        failures = [problem.link for problem in ledger.after(0) if problem.kind == "failed"]
    assert failures == [f"{server.address}/runs/flow-run/{run['id']}"] * (ending == "CRASHED")


def test_housekeeping_deletes_only_this_workspaces_ended_runs(folder, server):
    def old_run(flow, owner, state):
        flow_id = server.post("/flows/", {"name": flow})["id"]
        long_ago = (datetime.now(UTC) - timedelta(days=40)).isoformat()
        scheduled = {"type": "SCHEDULED", "state_details": {"scheduled_time": long_ago}}
        place = {"lake": str(folder / owner / "lake"), "workspace": str(folder / owner / ".dlorg")}
        run = server.post("/flow_runs/", {"flow_id": flow_id, "state": scheduled, "parameters": place})["id"]
        server.post(f"/flow_runs/{run}/set_state", {"state": {"type": state}, "force": True})
        artifact = server.post("/artifacts/", {"type": "markdown", "data": "old", "flow_run_id": run})
        return [f"/flow_runs/{run}", f"/artifacts/{artifact['id']}"]

    gone = old_run("dlorg-reorganize", "north", "COMPLETED") + old_run("dlorg-check", "north", "FAILED")
    kept = [
        *old_run("their-flow", "north", "COMPLETED"),
        *old_run("dlorg-reorganize", "north", "RUNNING"),
        *old_run("dlorg-reorganize", "elsewhere", "COMPLETED"),
        *old_run("dlorg-check", "elsewhere", "COMPLETED"),
    ]
    run_to_end(server, deployment(server, "check", folder / "north" / "lake"))
    assert {server.api.get(record).status_code for record in gone} == {404}
    assert {server.api.get(record).status_code for record in kept} == {200}


def test_prefect_yaml_gives_each_lake_deployments_and_a_trigger_of_its_own(server, tmp_path):
    shutil.copy(ROOT / "deployments" / "prefect.yaml", tmp_path)
    east, west = (make_lake(tmp_path.resolve() / owner) for owner in ("east", "west"))
    variables = environment(
        PREFECT_API_URL=f"{server.address}/api", PREFECT_API_AUTH_STRING=server.password, DLORG_WORK_POOL="pool"
    )
    prefect = [sys.executable, "-m", "prefect", "--no-prompt"]
    subprocess.run([*prefect, "work-pool", "create", "pool", "--type", "process"], env=variables, check=True)
    for lake in (east, west):
        place = {"DLORG_LAKE": f"{lake}/", "DLORG_WORKSPACE": str(lake.parent / ".dlorg")}
        place |= {"DLORG_CONFIG": str(lake.parent / "dlorg.toml")} if lake == east else {}
        subprocess.run([*prefect, "deploy", "--all"], cwd=tmp_path, env=variables | place, check=True)
        # Or the worker would run its checks.
        server.api.delete(f"/deployments/{deployment(server, 'check', lake)['id']}").raise_for_status()
    assert deployment(server, "reorganize", west)["parameters"]["config"] is None
    assert deployment(server, "optimize", east)["name"] != deployment(server, "optimize", west)["name"]

    event = {"id": str(uuid.uuid4()), "occurred": datetime.now(UTC).isoformat(), "event": "dlorg.lake.changed"}
    server.post("/events", [event | {"resource": {"prefect.resource.id": f"dlorg.lake.{east}"}}])
    command = [*prefect, "worker", "start", "--pool", "pool"]
    with subprocess.Popen(command, cwd=east.parent, env=variables, start_new_session=True) as worker:
        try:
            (run,) = eventually(lambda: ended_runs(server, east))
        finally:
            os.killpg(worker.pid, signal.SIGKILL)
    assert run["state_type"] == "COMPLETED", run["state"]["message"]
    assert server.list("flow_runs", deployments={"id": {"any_": [deployment(server, "reorganize", west)["id"]]}}) == []


def test_the_server_lasts_until_its_last_user_stops(folder, watches):
    first, second = watches
    left = first.interrupt(timeout_s=3)
    assert first.process.returncode == 0
    drop(folder / "south" / "lake", "moths")
    assert second.interrupt() == []
    assert left
    assert survivors(left) == []
