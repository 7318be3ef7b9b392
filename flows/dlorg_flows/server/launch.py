"""Start and stop the server's process. This module does not import Prefect, so the server can be started first."""

import os
import select
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from dlorg.environment import NO_TELEMETRY
from dlorg.errors import DlorgError
from dlorg_flows.server.files import DATABASE, password_file, server_folder

USUAL_PORT = 4200
STOP_TIMEOUT_S = 120
VACUUM_EVERY_S = 24 * 3600
MAX_LOG_BYTES = 1_000_000

_started_early: list["ServerProcess"] = []


class ServerProcess:
    """A process that imports Prefect's server at once, but opens the database only after `begin`.

    One that is given the lock `offer` is shared: it also serves the UI and runs the schedules, and it holds that lock,
    which tells other processes to use it.
    """

    def __init__(self, port: int | None = 0, offer: TextIO | None = None) -> None:
        folder = server_folder()
        self.log = folder / "server.log"
        self._has_begun = False
        with _listen(port) as listener, self.log.open("a") as log:
            if log.tell() > MAX_LOG_BYTES:
                log.truncate(0)
            self.address = f"http://127.0.0.1:{listener.getsockname()[1]}"
            module = "dlorg_flows.server.process"
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, str(listener.fileno()), "shared" if offer else "private"],
                cwd=folder,  # Prefect reads settings from a `.env`, `prefect.toml` or `pyproject.toml` there
                env=_environment(self.address, is_shared=offer is not None),
                stdin=subprocess.PIPE,  # it ends when this closes, however we end
                stdout=subprocess.PIPE,
                stderr=log,
                pass_fds=[file.fileno() for file in (listener, offer) if file],
                start_new_session=True,  # Ctrl-C must reach us first: the server has yet to record how the run ended
            )

    def begin(self) -> None:
        assert self._process.stdin
        self._has_begun = True
        if _is_vacuum_due():
            (server_folder() / "vacuumed").touch()
        with suppress(BrokenPipeError):  # it has died, which the first request reports
            os.write(self._process.stdin.fileno(), b"\n")

    def stop(self) -> None:
        """Return when the server has stored all that it was told, or has said that others still use it."""
        process = self._process
        assert process.stdin and process.stdout
        process.stdin.close()
        with process.stdout:
            if not self._has_begun or not select.select([process.stdout], [], [], STOP_TIMEOUT_S)[0]:
                process.kill()
            elif process.stdout.read(1):
                return
        process.wait()


@contextmanager
def early_start() -> Iterator[None]:
    """Let a server load on another core while a command finds out whether it needs one, which takes as long."""
    if not os.environ.get("PREFECT_API_URL"):
        _started_early.append(ServerProcess())
    try:
        yield
    finally:
        cancel_early_start()


def cancel_early_start() -> None:
    while _started_early:
        _started_early.pop().stop()


def private_server() -> ServerProcess:
    return _started_early.pop() if _started_early else ServerProcess()


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", USUAL_PORT if port is None else port))
    except (OSError, OverflowError) as error:
        if port is None:
            return _listen(0)
        raise DlorgError(f"cannot listen on port {port} ({error}); choose another with --port") from None


def _environment(address: str, is_shared: bool) -> dict[str, str]:
    """None of the user's Prefect settings applies: they may name the user's database, broker or folders."""
    folder = server_folder()
    inherited = {name: value for name, value in os.environ.items() if not name.upper().startswith("PREFECT_")}
    return {
        **inherited,
        **NO_TELEMETRY,
        "PREFECT_HOME": str(folder),
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{DATABASE}",
        "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",  # the process does it, when Prefect's version changes
        "PREFECT_SERVER_API_AUTH_STRING": password_file().read_text(),
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": address,
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(folder / "ui"),  # by default it writes into site-packages
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
        "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",  # it would import every installed integration
        # By default each change of a task's state is a transaction of its own.
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "100",
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
        "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_BATCH_SIZE": "100",
        "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": str(is_shared),
        # An empty text would mean the default, "events"; a comma is the empty list.
        "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events" if is_shared or _is_vacuum_due() else ",",
    }


def _is_vacuum_due() -> bool:
    """Say whether to delete old events. Done at every start, that can lock a run out of the database for seconds."""
    stamp = server_folder() / "vacuumed"
    return not stamp.exists() or time.time() - stamp.stat().st_mtime > VACUUM_EVERY_S
