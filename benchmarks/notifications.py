"""Time what events and notifications add to a run, in a lake where every fourth table fails a check.

Usage: python benchmarks/notifications.py [--tables 400]
"""

import argparse
import os
import socket
import tempfile
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path


class Accept(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


def write_table(number: int, rows: int = 20) -> None:
    lines = [f"item {number}x{row},{row * number % 97},{'' if number % 4 == 0 else 'kept'}" for row in range(rows)]
    Path(f"lake/table {number}.csv").write_text("\n".join([f"name_{number},amount_{number},state", *lines]))


def configure(port: int | None) -> None:
    Path("dlorg.toml").write_text("watch.settle_s = 0\n" + (f"notify.to = 'http://127.0.0.1:{port}'" if port else ""))


def measure(case: str, work: Callable[[], object]) -> None:
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    print(f"{case:<46}{1000 * (time.perf_counter() - wall):>9.0f}{1000 * (time.process_time() - cpu):>9.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=400)
    tables = parser.parse_args().tables
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.update(PREFECT_HOME=f"{folder}/prefect", PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL="CRITICAL")
        Path("lake").mkdir()
        for number in range(tables):
            write_table(number)

        from dlorg.alerts.outbox import Outbox
        from dlorg.pipeline.context import RunContext, make_effort, make_request
        from dlorg.store.workspace import Workspace
        from dlorg_flows.alerting import tell, under_way
        from dlorg_flows.pipeline import run_pipeline
        from dlorg_flows.server.connect import prefect_api

        def run() -> None:
            request = make_request("lake", Path(".dlorg"), effort=make_effort(None, None, 1000, None))
            Workspace(request.workspace).create()
            run_pipeline(RunContext.open(request))

        def alert() -> None:
            with under_way(outbox := Outbox(Workspace(".dlorg"), None), "lake"):
                pass
            tell(outbox)

        configure(None)
        run()
        print(f"{'':<46}{'Wall ms':>9}{'CPU ms':>9}")
        with prefect_api():
            measure(f"First run: {tables // 4:,} events are queued", alert)
        for number in range(1, 40, 4):
            write_table(number, rows=21)
        run()
        with prefect_api(), HTTPServer(("127.0.0.1", 0), Accept) as hook:
            measure("Update of ten sound files", alert)
            threading.Thread(target=hook.serve_forever, daemon=True).start()
            configure(hook.server_port)
            measure("A digest to a receiver that answers", alert)
            with socket.create_server(("127.0.0.1", 0)) as silent:
                configure(silent.getsockname()[1])
                measure("To one that hangs", alert)
            measure("To one that is down", alert)
            hook.shutdown()


if __name__ == "__main__":
    main()
