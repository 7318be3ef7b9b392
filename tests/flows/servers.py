"""Real `dlorg ui` and `dlorg watch` processes."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from prefect.client.base import PrefectHttpxSyncClient

DLORG = Path(sys.executable).with_name("dlorg")


def eventually(probe, timeout_s=180):
    deadline = time.monotonic() + timeout_s
    while not (found := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.5)
    return found


def survivors(processes, timeout_s=20):
    """Wait for the processes to end, and return those that do not."""

    def is_alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    deadline = time.monotonic() + timeout_s
    while (processes := list(filter(is_alive, processes))) and time.monotonic() < deadline:
        time.sleep(0.1)
    return processes


class Api:
    def __init__(self, address, password=""):
        self.address, self.password = address, password
        # While its SQLite file is locked, the server answers 503 and drops the connection. This client tries again.
        login = tuple(password.split(":")) if password else None
        self.api = PrefectHttpxSyncClient(base_url=f"{address}/api", auth=login, timeout=60, raise_on_all_errors=False)

    def post(self, path, body):
        response = self.api.post(path, json=body)
        response.raise_for_status()
        return response.json() if response.content else None

    def list(self, kind, **filters):
        return self.post(f"/{kind}/filter", filters)

    def of_run(self, kind, flow_run):
        return self.list(kind, flow_runs={"id": {"any_": [flow_run["id"]]}})


class Server(Api):
    def __init__(self, process):
        self.process = process
        address = process.stdout.readline().removeprefix("Prefect UI: ").strip()
        super().__init__(address, Path(process.stdout.readline().removeprefix("Password: in ").strip()).read_text())

    def interrupt(self, timeout_s=20):
        """Press Ctrl-C, and return the processes that outlive it."""
        family = psutil.Process(self.process.pid).children(recursive=True)
        os.killpg(self.process.pid, signal.SIGINT)
        self.process.wait(120)
        return survivors(family, timeout_s)


@contextmanager
def serving(*arguments, **options):
    command = [DLORG, *map(str, arguments), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True, **options) as process:
        try:
            yield Server(process)
        finally:
            if process.poll() is None:
                family = psutil.Process(process.pid).children(recursive=True)
                os.killpg(process.pid, signal.SIGKILL)
                survivors(family)  # the server stores what it has, and must not do so while its folder is deleted
