"""The README's and the tutorial's commands, as they are written."""

import os
import shlex
import signal
import subprocess
import sys

import httpx

from dlorg import Lake
from tests.flows.servers import DLORG
from tests.manual.pages import ROOT, blocks

FIRST_WORDS = {"serve": "The catalog is at ", "watch": "Watching "}  # of the commands that run until Ctrl-C


def follow(page, folder):
    """Return what each command printed."""
    (folder / "data").symlink_to(ROOT / "data")
    options = {"cwd": folder, "text": True, "env": os.environ | {"PATH": f"{DLORG.parent}:{os.environ['PATH']}"}}
    said = {}
    for language, code in blocks(page, "sh", "python"):
        if language == "python":
            said[language] = subprocess.check_output([sys.executable, "-c", code], **options)
            continue
        for line in code.splitlines():
            words = shlex.split(command := line.removeprefix("uv run ").partition("#")[0].strip())
            if words[1] in FIRST_WORDS:
                said[command] = start_and_stop(words, options)
            elif "pytest" not in words:
                said[command] = subprocess.check_output(command, shell=True, **options)
    return said


def start_and_stop(words, options):
    with subprocess.Popen(
        [*words, "--port", "0"], stdout=subprocess.PIPE, start_new_session=True, **options
    ) as process:
        try:
            line = next(line for line in process.stdout if line.startswith(FIRST_WORDS[words[1]]))
            if words[1] == "serve":
                assert httpx.get(line.split()[-1], follow_redirects=True, timeout=60).status_code == 200
        finally:
            os.killpg(process.pid, signal.SIGKILL)  # how they end has tests of its own
    return line


def test_the_readme(prefect_ui, tmp_path):
    said = follow("README.md", tmp_path)
    assert "has 47 datasets" in said["dlorg run data/lake"]
    assert "transport/bus_delays.csv" in said['dlorg search "late buses"'].splitlines()[1]


def test_the_tutorial(prefect_ui, tmp_path):
    said = follow("docs/tutorial.md", tmp_path)
    assert "finance/invoices.csv" in said["dlorg search INV-20417 -k 1"]
    assert "INV-" in said["python"]
    assert "<mark>" in (tmp_path / "groups.html").read_text()
    reservoirs = "environment/water/reservoirs_*.csv"
    assert reservoirs in said['dlorg search "water for households" -k 1']
    [months] = [text for command, text in said.items() if command.startswith("dlorg sql")]
    assert "2025-05" in months and "2025-06" not in months
    assert "route_code" in said["dlorg join transport/bus_delays.csv transport/bus_routes.csv"]
    assert "repeats reservoirs_2025-05.csv" in said["dlorg quality"]
    assert "1 added" in said["dlorg diff"] and "1 set aside" in said["dlorg diff"]
    assert "quarantined" in said["dlorg diff housing/rents.csv"]
    lake = Lake(tmp_path / ".dlorg")
    assert len(lake.table(reservoirs).members) == 6
    assert lake.table(reservoirs).columns[-1].description.startswith("How full")
    assert lake.search("honey")[0].path == "environment/bees.csv"
