"""Run a reader's SQL in a process of its own, which can be killed. DuckDB's own memory limit is not a hard one."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from multiprocessing import Pipe
from threading import Lock, Semaphore
from typing import NamedTuple

import psutil
import pyarrow as pa

from dlorg.errors import DlorgError
from dlorg.lake.queries import Query
from dlorg.settings.web import WebSettings

AT_ONCE = 2
QUEUE_S = 5
START_S = 5  # allowed on top of the time limit, for a worker to start
WATCH_S = 0.02


class Answer(NamedTuple):
    table: pa.Table
    truncated: bool  # there are more rows
    read_masked: bool  # the query read a masked column


class Sandbox:
    """Keeps workers ready, since their imports take longer than most queries."""

    def __init__(self, settings: WebSettings) -> None:
        self._settings = settings
        self._slots = Semaphore(AT_ONCE)
        self._idle: list[_Worker] = []
        self._lock = Lock()

    def prepare(self) -> None:
        """Start a worker now, unless one is waiting or all are busy."""
        if self._slots.acquire(blocking=False):
            with self._lock:
                self._idle = self._idle or [_Worker()]
            self._slots.release()

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().kill()

    def run(self, query: Query) -> Answer:
        if not self._slots.acquire(timeout=QUEUE_S):
            raise DlorgError("other people's queries are running; try again in a moment")
        try:
            with self._lock:
                worker = self._idle.pop() if self._idle else _Worker()
            try:
                verdict, stream = worker.ask(query, self._settings)
            except BaseException:
                worker.kill()
                raise
            with self._lock:
                self._idle.append(worker)
        finally:
            self._slots.release()
        if "error" in verdict:
            raise DlorgError(verdict["error"])
        table, limit = pa.ipc.open_stream(stream).read_all(), self._settings.sql_max_rows
        return Answer(table.slice(0, limit), table.num_rows > limit, verdict["read_masked"])


class _Worker:
    """A running `sandbox_worker`, with the child that it has forked for the next query."""

    def __init__(self) -> None:
        self._channel, far_end = Pipe()
        with far_end:
            self._process = psutil.Popen(
                [sys.executable, "-P", "-m", "dlorg.lake.sandbox_worker", str(far_end.fileno())],
                pass_fds=[far_end.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # threads do not survive a fork
                start_new_session=True,
            )

    def ask(self, query: Query, settings: WebSettings) -> tuple[dict, bytes]:
        limit_s, memory_mb = settings.sql_time_limit_s, settings.sql_memory_mb
        job = {"query": query, "rows": settings.sql_max_rows + 1, "time_limit_s": limit_s, "memory_mb": memory_mb}
        deadline = time.monotonic() + limit_s + START_S
        try:
            self._channel.send_bytes(json.dumps(job).encode())
            while not self._channel.poll(WATCH_S):
                if time.monotonic() > deadline:
                    raise DlorgError(f"the query ran longer than {limit_s:g} s; ask for less")
                with suppress(psutil.NoSuchProcess):
                    if any(child.memory_info().rss > memory_mb * 1_000_000 for child in self._process.children()):
                        raise DlorgError(f"the query needs more than {memory_mb:,} MB; ask for less")
            verdict = json.loads(self._channel.recv_bytes())
            return verdict, b"" if "error" in verdict else self._channel.recv_bytes()
        except (EOFError, OSError):
            raise DlorgError("the query's process ended without an answer; try again, or ask for less") from None

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._channel.close()
