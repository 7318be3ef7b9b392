"""Events, notifications and exit codes through the commands, on a real server."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from dlorg.feeds.lateness import DAY, DUE, Due
from dlorg.store.snapshot import Draft
from dlorg.store.workspace import Workspace
from tests.alerts.loopback import TOKEN, http_server
from tests.flows.servers import DLORG, eventually, serving
from tests.flows.tiny import environment, make_lake

SAVE_BLOCKS = """
import sys
from prefect.blocks.notifications import CustomWebhookNotificationBlock as Hook
fields = {"name": "hook", "url": "{{url}}", "json_data": {"subject": "{{subject}}", "text": "{{body}}"}}
print(Hook(**fields, secrets={"url": sys.argv[1]}).save("team"))
print(Hook(**fields, secrets={"url": sys.argv[2]}).save("automation"))
Hook(**fields, secrets={"url": sys.argv[1]}, allow_private_urls=False).save("public-only")
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("alerts").resolve()
    make_lake(folder, settings="notify.to = 'custom-webhook/team'")
    return folder


@pytest.fixture(scope="module")
def variables(home):
    return environment(PREFECT_HOME=home / "prefect")


@pytest.fixture(scope="module")
def hook():
    with http_server() as hook:
        yield hook


@pytest.fixture(scope="module")
def automated():
    with http_server() as hook:
        yield hook


@pytest.fixture(scope="module")
def server(variables, hook, automated):
    """With a user's automation, which sends a message of its own for each quarantine."""
    with serving("ui", env=variables) as server:
        client = variables | {"PREFECT_API_URL": f"{server.address}/api", "PREFECT_API_AUTH_STRING": server.password}
        saved = subprocess.check_output([sys.executable, "-c", SAVE_BLOCKS, hook.url, automated.url], env=client)
        action = {
            "type": "send-notification",
            "block_document_id": saved.decode().split()[1],
            "subject": "{{ event.payload.path }}",
            "body": "{{ event.payload.why }}",
        }
        trigger = {"type": "event", "posture": "Reactive", "threshold": 1, "expect": ["dlorg.dataset.quarantined"]}
        server.post("/automations/", {"name": "theirs", "trigger": trigger, "actions": [action]})
        yield server


@pytest.fixture
def run(dlorg, home, variables, server):
    return lambda *arguments: dlorg(*arguments, check=False, cwd=home, env=variables)


def events(server, name):
    return server.post("/events/filter", {"filter": {"event": {"name": [name]}}})["events"]


def subjects(hook):
    return [message["subject"].removeprefix("dlorg, lake: ") for message in hook.take()]


def test_a_quarantine_fails_the_job_fires_an_automation_and_is_sent_when_the_receiver_is_back(
    home, run, server, hook, automated
):
    (home / "lake" / "empty.csv").write_text("")
    hook.status = 503
    done = run("run", "lake", "--fail-on", "quarantine", "--json")
    assert (done.returncode, json.loads(done.stdout)["set_aside"], len(hook.paths)) == (3, 1, 3)
    assert "Could not notify notify.to (custom-webhook/team): it answered with status 503" in done.stderr
    assert "status 503" in run("notify").stdout

    assert eventually(lambda: automated.received)[0]["subject"] == "empty.csv"
    (event,) = eventually(lambda: events(server, "dlorg.dataset.quarantined"))
    assert event["resource"]["prefect.resource.id"] == f"dlorg.dataset.{event['payload']['id']}"
    assert event["resource"]["dlorg.lake"] == str(home / "lake")
    assert {"lake", "flow-run"} < {related["prefect.resource.role"] for related in event["related"]}

    hook.status = 200
    assert run("run", "--fail-on", "quarantine").returncode == 3  # although nothing has changed
    (message,) = hook.take()
    (flow_run,) = server.list("flow_runs")
    assert flow_run["state_type"] == "COMPLETED"
    assert "empty.csv" in message["text"] and f"{server.address}/runs/flow-run/{flow_run['id']}" in message["text"]
    done = run("run")
    assert (done.returncode, done.stderr, hook.take()) == (0, "", [])
    assert TOKEN not in str([server.list(kind) for kind in ("logs", "artifacts", "task_runs", "flow_runs")])


def test_a_feed_is_told_to_be_late_by_a_run_that_finds_nothing_changed(home, run, server, hook):
    snapshot = (workspace := Workspace(home / ".dlorg")).published()
    due = Due(last=time.time() - 9 * DAY, interval=DAY, late_after=time.time() - 7 * DAY)
    feeds = Draft(snapshot.id, workspace.database, workspace.cache).records(DUE, Due)
    feeds[snapshot.id_of("boats.csv")] = due
    assert run("run").stdout.startswith("Nothing has changed")
    assert subjects(hook) == ["1 late"]
    assert eventually(lambda: events(server, "dlorg.feed.late"))[0]["payload"]["path"] == "boats.csv"
    done = run("quality", "--fail-on", "warning")
    assert (done.returncode, done.stderr.partition(";")[0]) == (3, "dlorg: --fail-on warning: 1 set aside, 1 late")
    feeds.clear()


def test_a_lake_that_vanishes_is_told_of_once(home, run, server, hook):
    (home / "lake").rename(home / "away")
    assert [run("run", lake).returncode for lake in ("lake", "lake", "typo")] == [1, 1, 1]
    assert subjects(hook) == ["the run failed, 1 recovered"]
    (event,) = eventually(lambda: events(server, "dlorg.run.failed"))
    assert event["resource"]["prefect.resource.id"] == f"dlorg.lake.{home / 'lake'}"
    (home / "away").rename(home / "lake")
    (home / "lake" / "empty.csv").unlink()
    assert run("run", "--fail-on", "warning").returncode == 0
    assert subjects(hook) == ["2 recovered"]
    latest = server.post("/artifacts/latest/filter", {"artifacts": {"key": {"any_": ["set-aside"]}}})
    assert [artifact["data"] for artifact in latest] == ["Nothing is set aside."]


def test_a_deep_search_that_gains_nothing_leaves_its_artifacts_and_no_tag(run, server):
    assert "(updated)" in run("run", "--deep", "--moves", 100).stdout
    deep = server.list("flow_runs", sort="START_TIME_DESC")[0]
    assert (deep["name"], deep["tags"]) == ("Optimize lake", [])
    assert {"summary", "restarts", "success-probability"} < {one["key"] for one in server.of_run("artifacts", deep)}


def test_a_run_that_is_killed_is_told_of_by_the_next(home, variables, run, server, hook):
    (home / "lake" / "zzzz.csv").write_text("zzzz,count\nfirst,1\n")
    with subprocess.Popen([DLORG, "run"], cwd=home, env=variables, start_new_session=True) as process:
        try:
            eventually(Path(home / "stalled").exists)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    (home / "lake" / "zzzz.csv").unlink()
    assert run("run").returncode == 0
    killed, recovered = hook.take()
    (crashed,) = server.list("flow_runs", flow_runs={"state": {"type": {"any_": ["CRASHED"]}}})
    assert "killed" in killed["text"] and crashed["id"] in killed["text"]
    assert recovered["subject"].endswith("1 recovered")


def test_a_test_message_says_what_is_wrong_with_each_receiver(home, run, hook):
    blocks = [f"custom-webhook/{name}" for name in ("team", "public-only", "misspelt")]
    (home / "other.toml").write_text(f"notify.to = {[hook.url, *blocks]}")
    done = run("notify", "--test", "--config", "other.toml")
    results = [line.rpartition("  ")[2] for line in done.stdout.splitlines()[1:]]
    assert results == [
        "sent",
        "sent",
        "its block allows only public web addresses",
        "the Prefect server has no usable block of that name",
    ]
    assert (done.returncode, subjects(hook)) == (1, ["a test message"] * 2)
    assert TOKEN not in done.stdout + done.stderr
