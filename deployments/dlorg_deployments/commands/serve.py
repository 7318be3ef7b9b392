"""`dlorg serve`."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from dlorg.cli.options import DEFAULT_WORKSPACE, ConfigOption, WorkspaceOption, web_settings

commands = typer.Typer()

NICENESS = 10  # of a run: people who browse go first


class Runs:
    """Repeats the last run in a process of its own, so that pages stay quick and Prefect stays out of this one."""

    def __init__(self, workspace: Path) -> None:
        self._command = [sys.executable, "-P", "-m", "dlorg_deployments.console", "run", "--workspace", str(workspace)]
        self._environment = dict(os.environ)
        self._process: subprocess.Popen | None = None

    def reorganize(self) -> bool:
        self._process = subprocess.Popen(
            self._command, stdin=subprocess.DEVNULL, stdout=sys.stderr, env=self._environment
        )
        with suppress(OSError):  # it has ended already, or is nicer than that
            os.setpriority(os.PRIO_PROCESS, self._process.pid, NICENESS)
        return self._process.wait() == 0

    def stop(self) -> None:
        if self._process:
            self._process.terminate()
            self._process.wait()


@commands.command()
def serve(
    port: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=65535, help="0 picks a free one.  [default: 8000]")
    ] = None,
    host: Annotated[str | None, typer.Option(metavar="ADDRESS", help="[default: 127.0.0.1]")] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    config: ConfigOption = None,
) -> None:
    """Serve the web catalog. The first start prints a link that creates the administrator.

    Example: dlorg serve --port 8080
    """
    runs = Runs(workspace.expanduser().resolve())
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # before NumPy loads: its idle threads spin, on cores that a run needs

    from dlorg.lake.gateway import Gateway
    from dlorg.store.workspace import Workspace
    from dlorg.web import server
    from dlorg.web.site import Site

    place = Workspace(workspace)
    settings = web_settings(workspace, config)
    given = {name: value for name, value in {"host": host, "port": port}.items() if value is not None}
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # uvicorn raises it again, which would skip `finally`
    try:
        with suppress(KeyboardInterrupt):
            server.serve(Site(Gateway(place, settings.model_copy(update=given)), runs.reorganize), typer.echo)
    finally:
        runs.stop()
