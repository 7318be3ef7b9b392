import errno
import os
import signal
import subprocess
import sys
from functools import partial

import psutil

from dlorg.pipeline.workers import in_worker
from tests.flows.servers import eventually


def running(code):
    return in_worker(partial(exec, code, {}), 300)


def test_a_crash_in_native_code_is_a_fault_of_the_file_and_a_kill_one_of_the_environment():
    assert in_worker(os.getpid, 300) != os.getpid()
    crash, kill = (
        running("import ctypes; ctypes.string_at(0)"),
        running(f"import os; os.kill(os.getpid(), {signal.SIGKILL})"),
    )
    assert ("Segmentation fault" in crash.reason, crash.is_passing, kill.is_passing) == (True, False, True)
    assert in_worker(partial(abs, -1), 300) == 1


def test_a_worker_that_takes_too_much_memory_is_ended():
    assert "more than 300 MB" in running("import time; held = b'x' * 400_000_000; time.sleep(60)").reason


def test_an_error_is_named_without_its_text():
    fault = running("raise OverflowError('a cell')")
    assert "OverflowError" in fault.reason and "a cell" not in fault.reason
    assert running(f"raise OSError({errno.ENOSPC}, 'full')").is_passing


def test_a_busy_worker_ends_with_its_killed_run():
    script = """
import functools, os, time
from dlorg.pipeline.workers import in_worker
print(in_worker(os.getpid, 300), flush=True)
in_worker(functools.partial(time.sleep, 600), 300)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as run:
        worker = psutil.Process(int(run.stdout.readline()))
        run.kill()
    assert eventually(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE, 30)
