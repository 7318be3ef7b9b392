"""`prefect.yaml` on a work pool of a server that the user started with Prefect's own command."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import httpx
import psutil
import pytest

from dlorg import Lake
from dlorg.environment import NO_TELEMETRY
from tests.alerts.loopback import free_port, http_server
from tests.flows.servers import Api, eventually, survivors
from tests.flows.tiny import ROOT, environment, make_lake, proxied_to

PREFECT = [sys.executable, "-m", "prefect", "--no-prompt"]


@contextmanager
def in_background(*arguments, **options):
    with subprocess.Popen([*PREFECT, *arguments], start_new_session=True, **options) as process:
        try:
            yield
        finally:
            family = psutil.Process(process.pid).children(recursive=True)
            os.killpg(process.pid, signal.SIGKILL)
            survivors(family)


@pytest.fixture(scope="module")
def hook():
    with http_server() as hook:
        yield hook


@pytest.fixture(scope="module")
def lake(tmp_path_factory, hook):
    lake = make_lake(tmp_path_factory.mktemp("own").resolve(), settings=f"notify.to = '{hook.url}'")
    (lake / "empty.csv").write_text("")
    return lake


@pytest.fixture(scope="module")
def server(lake, hook):
    """With the lake's deployments, and a worker."""
    folder, port = lake.parent, free_port()
    variables = environment(
        **NO_TELEMETRY,
        **proxied_to(hook.address),
        PREFECT_HOME=folder / "prefect",
        PREFECT_API_URL=f"http://127.0.0.1:{port}/api",
        PREFECT_SERVER_UI_ENABLED=False,
        PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS=2,
        PREFECT_WORKER_QUERY_SECONDS=1,
        DLORG_LAKE=lake,
        DLORG_WORKSPACE=folder / ".dlorg",
        DLORG_CONFIG="dlorg.toml",
        DLORG_WORK_POOL="pool",
        STALL_NOTE=folder / "stalled",
    )
    options, server = {"cwd": folder, "env": variables}, Api(f"http://127.0.0.1:{port}")

    def is_up():
        with suppress(httpx.HTTPError):
            return httpx.get(f"{server.address}/api/health").is_success

    deployments = (ROOT / "deployments" / "prefect.yaml").read_text()
    (folder / "prefect.yaml").write_text(deployments.replace("interval: 60", "interval: 30"))
    with in_background("server", "start", "--host", "127.0.0.1", "--port", str(port), **options):
        eventually(is_up)
        subprocess.run([*PREFECT, "work-pool", "create", "pool", "--type", "process"], check=True, **options)
        subprocess.run([*PREFECT, "deploy", "--all"], check=True, **options)
        with in_background("worker", "start", "--pool", "pool", **options):
            yield server


def runs(server, flow, state):
    return server.list("flow_runs", flows={"name": {"any_": [flow]}}, flow_runs={"state": {"type": {"any_": [state]}}})


def test_the_schedule_fires_a_check_whose_event_starts_a_run_that_notifies(lake, server, hook):
    run, *_ = eventually(lambda: runs(server, "dlorg-reorganize", "COMPLETED"), timeout_s=300)
    assert run["created_by"]["type"] == "AUTOMATION"
    assert all(check["auto_scheduled"] for check in eventually(lambda: runs(server, "dlorg-check", "COMPLETED")))
    assert Lake(lake.parent / ".dlorg").table("fruit.csv").rows == 2
    (message,) = hook.take()
    assert f"{server.address}/runs/flow-run/{run['id']}" in message["text"]
    assert not (lake.parent / "prefect" / "dlorg").exists()  # dlorg started no server of its own


def test_a_cancelled_run_stops_publishes_nothing_and_is_no_failure(lake, server, hook):
    deployments = {found["name"].partition("-")[0]: found["id"] for found in server.list("deployments")}
    server.post(f"/deployments/{deployments['check']}/pause_deployment", {})
    (lake / "zzzz.csv").write_text("zzzz,count\nfirst,1\n")
    server.post(f"/deployments/{deployments['reorganize']}/create_flow_run", {})
    note = lake.parent / "stalled"
    process = psutil.Process(int(eventually(lambda: note.exists() and note.read_text())))
    (lake / "zzzz.csv").unlink()
    for run in runs(server, "dlorg-reorganize", "RUNNING"):
        server.post(f"/flow_runs/{run['id']}/set_state", {"state": {"type": "CANCELLING"}})
    eventually(lambda: runs(server, "dlorg-reorganize", "CANCELLED"))
    assert survivors([process], timeout_s=60) == []
    assert "zzzz.csv" not in [table.path for table in Lake(lake.parent / ".dlorg").tables()]

    again = server.post(f"/deployments/{deployments['reorganize']}/create_flow_run", {})["id"]
    eventually(lambda: again in [run["id"] for run in runs(server, "dlorg-reorganize", "COMPLETED")])
    assert hook.take() == []
