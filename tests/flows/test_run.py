import json
import os
import re
import socket
import subprocess
import sys
from itertools import pairwise

import httpx
import pytest

from dlorg import Lake
from dlorg.optimizer.evaluate import evaluate
from dlorg.optimizer.files import read_instance, read_organization
from tests.catalog.lakes import labelled_tables
from tests.flows.servers import serving


@pytest.fixture(scope="module")
def home(tmp_path_factory, dlorg, sample_lake):
    """A Prefect user's folder, after a first run with no server at hand."""
    folder = tmp_path_factory.mktemp("home")
    (folder / "flows").mkdir()
    for name in ("flows/__init__.py", "tasks.py"):
        (folder / name).write_text("raise SystemExit('the wrong module')")
    (folder / "said.txt").write_text(dlorg("run", sample_lake, "--moves", 20_000, cwd=folder).stdout)
    return folder


@pytest.fixture(scope="module")
def server(home):
    with serving("ui") as server:
        yield server


@pytest.fixture
def small_lake(sample_lake):
    return sample_lake / "health"


def test_a_run_ends_with_a_few_lines(home):
    said = (home / "said.txt").read_text()
    assert "47 datasets" in said
    assert "Set aside: 3" in said
    assert f"Report: {home.resolve()}/.dlorg/report.html" in said


def test_a_later_ui_has_every_task_and_artifact(server):
    (run,) = server.list("flow_runs", flow_runs={"name": {"any_": ["Reorganize lake"]}})
    tasks = server.of_run("task_runs", run)
    assert {task["state_type"] for task in [run, *tasks]} == {"COMPLETED"}
    names = [task["name"] for task in tasks]
    assert {"Read files", "Check quality", "Build the UPGMA tree", "Publish", "Report"} < set(names)
    assert {"Restart 1, seed 0", "Restart 2, seed 1"} < set(names)
    name_of = {task["id"]: task["name"] for task in tasks}
    edges = {(name_of.get(i.get("id")), t["name"]) for t in tasks for found in t["task_inputs"].values() for i in found}
    chain = ["Embed and classify tables", "Build the UPGMA tree", "Restart 2, seed 1", "Evaluate", "Publish"]
    assert set(pairwise(chain)) <= edges
    keys = {artifact["key"] for artifact in server.of_run("artifacts", run)}
    assert {"summary", "set-aside", "quality", "changes", "restarts", "convergence", "success-probability"} < keys


def test_a_runs_page_says_which_file_why_and_the_next_step(server):
    (run,) = server.list("flow_runs", flow_runs={"name": {"any_": ["Reorganize lake"]}})
    lines = server.list("logs", logs={"flow_run_id": {"any_": [run["id"]]}})
    (warning,) = [line["message"] for line in lines if "empty_download" in line["message"] and line["level"] == 30]
    (summary,) = [artifact["data"] for artifact in server.of_run("artifacts", run) if artifact["key"] == "summary"]
    assert re.fullmatch(
        r"exports/empty_download.csv was set aside: .+\. Next step: export it again, or remove it", warning
    )
    assert re.search(r"empty\\_download.csv\*\*: .+\n  Next step: export", summary)
    assert run["tags"] == ["needs-attention"]
    others = [line["message"] for line in lines if line["level"] < 30]
    assert len(others) < 15 and [line for line in others if re.search(r"\w\(\w+=| object at ", line)] == []


def test_notification_blocks_can_be_saved_in_the_ui(server):
    assert {"slack-webhook", "custom-webhook", "secret"} < {kind["slug"] for kind in server.list("block_types")}


def test_the_server_refuses_strangers_and_other_sites(server):
    assert httpx.post(f"{server.address}/api/flows/filter").status_code == 401
    assert server.api.post("/flows/filter", headers={"Origin": "https://other.example"}).status_code == 403
    assert server.api.post("/flows/filter", headers={"Host": "other.example"}).status_code == 403
    assert server.api.post("/flows/filter", headers={"Origin": server.address}).status_code == 200


def test_the_exports_give_the_figure_that_they_print(home, dlorg):
    said = {
        what: dlorg("export", what, "--out", what, cwd=home).stdout for what in ("instance", "organization", "catalog")
    }
    (run,) = json.loads(dlorg("history", "--json", cwd=home).stdout)
    again = evaluate(read_instance(home / "instance"), read_organization(home / "organization"))
    assert again.effectiveness == pytest.approx(float(said["organization"].split()[1].rstrip(",")), abs=1e-4)
    assert run["effectiveness"] > run["start_effectiveness"]
    pages = json.loads((home / "catalog").read_text())["pages"].values()
    assert max(len(page["children"]) + len(page["tables"]) for page in pages) <= 10


def test_the_commands_answer_in_json(home, dlorg):
    def ask(*arguments):
        return json.loads(dlorg(*arguments, "--json", cwd=home).stdout)

    tables = {table["path"]: table for table in ask("tables")}
    assert tables["exports/empty_download.csv"]["status"] == "quarantined"
    assert (tables["housing/rents.csv"]["rows"], tables["housing/rents.csv"]["columns"][1]["type"]) == (24, "integer")
    assert ask("search", "INV-20417", "-k", 1)[0]["path"] == "finance/invoices.csv"
    joins = ask("related", "finance/invoices.csv")["joinable"]
    assert ("supplier_id", "finance/suppliers.csv") in [(join["column"], join["path"]) for join in joins]


def test_python_reads_the_catalog_without_prefect(home):
    script = "import dlorg, sys; print(dlorg.Lake().search('late buses')[0].path, 'prefect' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=home, text=True).split() == [
        "transport/bus_delays.csv",
        "False",
    ]


def test_an_unchanged_lake_starts_no_flow(home, dlorg):
    done = dlorg("run", cwd=home)
    assert (done.stdout.startswith("Nothing has changed"), done.stderr) == (True, "")


def test_the_same_seed_and_moves_give_the_same_result(home, server, dlorg, sample_lake, tmp_path):
    dlorg("run", sample_lake, "--moves", 20_000, cwd=tmp_path)
    first, second = (Lake(folder / ".dlorg").snapshot for folder in (home, tmp_path))
    assert labelled_tables(first.catalog) == labelled_tables(second.catalog)


@pytest.mark.parametrize(("embedder", "method"), [("fasttext", "anneal"), ("fasttext:words.vec", "fast-sa")])
def test_other_embedders_and_methods_through_the_flow(server, dlorg, small_lake, tmp_path, embedder, method):
    (tmp_path / "words.vec").write_text("3 3\nmeasles 1 0 0\nhospital 0 1 0\ncuisine 0 0 1\n")
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "no-models")}
    dlorg("run", small_lake, "--embedder", embedder, "--method", method, "--time-limit", 0.5, cwd=tmp_path, env=offline)
    lake = Lake(tmp_path / ".dlorg")
    assert lake.snapshot.run.embedder.startswith("fasttext")
    assert lake.search("measles")[0].path == "vaccinations.csv"


def test_mistakes_get_one_line(dlorg, small_lake, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "bad.toml").write_text("embeder = 'minilm'")
    with socket.create_server(("127.0.0.1", 0)) as closed:
        nobody = {"PREFECT_API_URL": f"http://127.0.0.1:{closed.getsockname()[1]}/api"}
    for arguments, environment, words in [
        (("run", "empty"), {}, "holds no files"),
        (("run", "missing"), {}, "missing"),
        (("run", small_lake, "--method", "best"), {}, "fast-sa"),
        (("run", small_lake, "--time-limit", -1), {}, "greater than 0"),
        (("run", small_lake, "--config", "bad.toml"), {}, "embeder"),
        (("run", small_lake), {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "none")}, "fasttext"),
        (("run", small_lake), nobody, "does not answer"),
        (("tables",), {}, "dlorg run LAKE"),
    ]:
        done = dlorg(*arguments, check=False, cwd=tmp_path, env=os.environ | environment)
        assert (done.returncode, len(done.stderr.splitlines()), words in done.stderr) == (1, 1, True), done.stderr
