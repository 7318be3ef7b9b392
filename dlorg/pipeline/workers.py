"""Worker processes, in which each file is read and studied, so that no file can end a run.

They also spare the flow's threads from waiting on the interpreter lock.
"""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import psutil

R = TypeVar("R")

LOOK_EVERY_S = 0.05
MAX_SECONDS = 3 * 3600  # for one step on one file

_idle: list["Worker"] = []


@dataclass(frozen=True)
class Fault:
    """Why a step failed on a file. The reason quotes nothing of the file."""

    reason: str
    is_passing: bool = False  # the environment is to blame, so the next run tries again


class Worker:
    def __init__(self, *first_calls: str) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "dlorg.pipeline.worker_process", str(theirs.fileno()), *first_calls],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,  # what a crash prints may quote the file
                pass_fds=[theirs.fileno()],
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            )
        self._connection = Connection(ours.detach())

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def call(self, function: Callable[[], Any], memory_mb: int, seconds: float | None = None) -> Any:
        """Return the function's result, or a `Fault`. Raise `EOFError` if the process dies."""
        self._connection.send(sys.path)
        self._connection.send(function)
        deadline = time.monotonic() + (seconds or MAX_SECONDS)
        while not self._connection.poll(LOOK_EVERY_S):
            if self._memory_mb() > memory_mb:
                self.stop()
                return Fault(f"needs more than {memory_mb:,} MB of memory; split it, or raise worker_memory_mb")
            if time.monotonic() > deadline:
                self.stop()
                limit = f"{seconds:g} seconds" if seconds else f"{MAX_SECONDS // 3600} hours; split it"
                return Fault(f"takes more than {limit}")
        return self._connection.recv()

    def stop(self) -> int:
        """End the process, and return its exit status."""
        self._process.kill()
        self._connection.close()
        return self._process.wait()

    def _memory_mb(self) -> float:
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(self._process.pid).memory_info().rss / 1e6
        return 0


def in_worker(function: Callable[[], R], memory_mb: int, seconds: float | None = None) -> R | Fault:
    """Call a function in a worker. If that dies, a new one tries again, since an earlier file may be to blame."""
    for worker in (_idle_worker, Worker):
        process = worker()
        try:
            result = process.call(function, memory_mb, seconds)
        except (EOFError, ConnectionError):
            status = process.stop()
        except BaseException:
            process.stop()
            raise
        else:
            _idle.append(process)
            return result
    if status in (-signal.SIGKILL, -signal.SIGTERM, -signal.SIGINT):
        return Fault("its worker was killed, perhaps for lack of memory; the next run tries again", is_passing=True)
    cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    return Fault(f"crashes the code that reads it ({cause}); write it again, or save it in another format")


def start_worker() -> None:
    """Have a worker ready before it is needed."""
    if not any(worker.is_alive for worker in _idle):
        _idle.append(Worker("dlorg.pipeline.rehearsal:rehearse"))


def stop_workers() -> None:
    """Free the idle workers' memory for the later steps."""
    with suppress(IndexError):
        while True:
            _idle.pop().stop()


def _idle_worker() -> Worker:
    with suppress(IndexError):
        while not (worker := _idle.pop()).is_alive:
            worker.stop()
        return worker
    return Worker()


os.register_at_fork(after_in_child=_idle.clear)
