"""Run a flow from a terminal."""

import importlib
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dlorg.records.runs import Request

LOADED_BY_A_FIRST_RUN = ("prefect.flow_engine", "prefect.task_engine", "fastapi.encoders")


@contextmanager
def in_foreground(meanwhile: Callable[[], object] = lambda: None) -> Iterator[None]:
    """Give flows a server, and show their progress. `meanwhile` is called while the server starts."""

    def load() -> None:
        print("Starting Prefect", file=sys.stderr)
        meanwhile()

    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")  # the whole log is in the UI
    from dlorg_flows.server.connect import prefect_api

    with prefect_api(meanwhile=load):
        show_progress()
        yield


def show_progress() -> None:
    from dlorg_tasks.base import console

    console.handlers = [logging.StreamHandler()]
    console.setLevel(logging.INFO)
    console.propagate = False


def preload(request: "Request") -> None:
    """Load what a reorganization needs, at a time when the process would only wait."""
    for module in (*LOADED_BY_A_FIRST_RUN, "dlorg_flows.reorganize"):
        importlib.import_module(module)
    from dlorg_flows import pipeline

    with suppress(Exception):  # the run meets the same fault, and records it
        pipeline.preload(request)
