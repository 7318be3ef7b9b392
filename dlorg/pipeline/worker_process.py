"""The program of a worker process. Its arguments are a connection's descriptor, and functions to call at once."""

import gc
import os
import pickle
import pkgutil
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from dlorg.errors import DlorgError, TransientError
from dlorg.pipeline.workers import Fault


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C ends the run, and this process with it
    threading.Thread(target=_end_with_parent, args=[os.getppid()], daemon=True).start()
    with suppress(OSError):  # when memory runs out, Linux should end this process and not the run
        Path("/proc/self/oom_score_adj").write_text("1000")
    gc.set_threshold(50_000)
    connection = Connection(int(sys.argv[1]))
    for function in sys.argv[2:]:
        _call(pkgutil.resolve_name(function))
    with suppress(EOFError, ConnectionError):
        while True:
            sys.path[:] = connection.recv()  # plug-ins may lie on it
            connection.send(_call(partial(_unpickle_and_call, connection.recv_bytes())))
            gc.collect(1)  # an SQLite connection lies in a cycle, and keeps its cache until it is collected


def _unpickle_and_call(function: bytes) -> Any:
    return pickle.loads(function)()


def _call(function: Callable[[], Any]) -> Any:
    """Return the result, or a `Fault`. Libraries' messages quote cells and paths, so only dlorg's are passed on."""
    try:
        return function()
    except DlorgError as error:
        return Fault(str(error), isinstance(error, TransientError))
    except MemoryError:
        return Fault("needs more memory than the machine has free; the next run tries again", is_passing=True)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else "the disk may be full"
        return Fault(f"could not be read or stored ({cause}); the next run tries again", is_passing=True)
    except BaseException as error:  # a panic in a Rust library is no `Exception`
        frame = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{type(error).__name__} in {Path(frame.filename).name}, line {frame.lineno}"
        return Fault(f"holds something that dlorg fails on ({where}); write it again, or save it in another format")


def _end_with_parent(parent: int) -> None:
    """End this process when the run's has ended, so that it cannot write into the next run's workspace."""
    while os.getppid() == parent:
        time.sleep(0.1)
    os._exit(1)


if __name__ == "__main__":
    main()
