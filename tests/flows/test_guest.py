"""dlorg on a machine that has a Prefect, a proxy or a home folder of its own kind."""

import json
import os
import socketserver
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from tests.flows.tiny import environment, make_lake, recorded

# More tasks than the server stores in one batch, ending just before the process does.
FROM_PYTHON = """
import asyncio
from dlorg_flows.recorded import flow
from dlorg_tasks.base import as_task

@flow(name="many")
def many():
    return len(as_task(lambda number: number, "One of many").map(range(120)).result())

async def in_a_notebook():
    return many.with_options(name="renamed")()

assert many() == asyncio.run(in_a_notebook()) == 120
"""


@contextmanager
def recording_proxy():
    """Yield a proxy's address, and the list of what it is sent."""
    received = []

    class Recorder(socketserver.BaseRequestHandler):
        def handle(self):
            received.append(self.request.recv(4096))

    with socketserver.TCPServer(("127.0.0.1", 0), Recorder) as proxy:
        threading.Thread(target=proxy.serve_forever).start()
        try:
            yield f"127.0.0.1:{proxy.server_address[1]}", received
        finally:
            proxy.shutdown()


def without(variables, *names):
    return {name: value for name, value in variables.items() if name.upper() not in names}


def test_the_users_databases_and_proxy_are_left_alone(dlorg, tmp_path):
    home, lake = tmp_path / "prefect home", make_lake(tmp_path)
    home.mkdir()
    theirs = [home / "prefect.db", *(tmp_path / f"{name}.db" for name in ("profile", "variable", "toml"))]
    for file in theirs:
        with closing(sqlite3.connect(file)) as db:
            db.execute("CREATE TABLE alembic_version (version_num)")
    before = [file.read_bytes() for file in theirs]
    _, in_profile, in_variable, in_toml = (f"sqlite+aiosqlite:///{file}" for file in theirs)
    (home / "profiles.toml").write_text(
        f"active = 'mine'\n[profiles.mine]\nPREFECT_SERVER_EPHEMERAL_ENABLED = 'true'\n"
        f"PREFECT_API_DATABASE_CONNECTION_URL = '{in_profile}'"
    )
    (tmp_path / "prefect.toml").write_text(f"server.database.connection_url = '{in_toml}'")

    with recording_proxy() as (proxy, received):
        variables = without(environment(PREFECT_HOME=home, PREFECT_API_DATABASE_CONNECTION_URL=in_variable), "NO_PROXY")
        dlorg("run", lake, "--method", "flat", cwd=tmp_path, env=variables | {"HTTP_PROXY": f"http://{proxy}"})
        variables |= {"ALL_PROXY": f"socks://{proxy}", "https_proxy": f"http://{proxy}"}
        subprocess.run([sys.executable, "-c", FROM_PYTHON], cwd=tmp_path, env=variables, check=True)

    assert received == []
    assert [file.read_bytes() for file in theirs] == before
    assert recorded("SELECT state_type FROM flow_run", home) == [("COMPLETED",)] * 3
    assert recorded("PRAGMA user_version", home) != [(0,)]  # so the next start does not check for migrations
    tasks = dict(recorded("SELECT name, count(*) FROM task_run WHERE state_type = 'COMPLETED' GROUP BY name", home))
    assert (tasks["One of many"], tasks["Publish"]) == (240, 1)


def variables_after_import(variables):
    script = "import dlorg, json, os; print(json.dumps(dict(os.environ)))"
    return json.loads(subprocess.check_output([sys.executable, "-c", script], env=variables))


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, None),
        ({"http_proxy": "http://proxy.example", "NO_PROXY": "*"}, None),
        ({"HTTP_PROXY": "http://proxy.example", "NO_PROXY": ".corp, localhost"}, ".corp,localhost,127.0.0.1,::1"),
    ],
)
def test_the_users_own_exceptions_to_the_proxy_are_kept(given, expected):
    clean = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    assert variables_after_import(clean | given).get("no_proxy") == expected


def homeless(tmp_path):
    """A home below a file, which not even root can create."""
    (tmp_path / "file").touch()
    (tmp_path / "temporary").mkdir()
    variables = environment(HOME=tmp_path / "file" / "home", TMPDIR=tmp_path / "temporary")
    return without(variables, "PREFECT_HOME", "HF_HOME", "NUMBA_CACHE_DIR", "MPLCONFIGDIR", "XDG_CACHE_HOME")


def test_without_a_home_the_caches_go_to_a_private_folder(tmp_path):
    variables = homeless(tmp_path)
    found = variables_after_import(variables)
    (spare,) = {Path(found[name]).parent for name in ("PREFECT_HOME", "HF_HOME", "NUMBA_CACHE_DIR", "MPLCONFIGDIR")}
    assert (spare.parent, spare.stat().st_mode & 0o777) == (tmp_path / "temporary", 0o700)

    spare.chmod(0o777)
    refused = subprocess.run([sys.executable, "-c", "import dlorg"], env=variables, capture_output=True, text=True)
    assert "is not private; set HOME" in refused.stderr


def test_a_run_needs_no_home(dlorg, tmp_path):
    done = dlorg("run", make_lake(tmp_path), "--method", "flat", cwd=tmp_path, env=homeless(tmp_path))
    assert "has 2 datasets" in done.stdout
    assert "warn" not in done.stderr.lower()
