"""What all tasks share. Outside a flow run they are plain functions, so the pipeline also runs without a server."""

import logging
from collections.abc import Callable, Sequence
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar, cast
from uuid import UUID

from prefect import Task, get_run_logger, task
from prefect.artifacts import create_progress_artifact, update_progress_artifact
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State
from prefect.context import FlowRunContext
from prefect.utilities.annotations import opaque

from dlorg.errors import TransientError
from dlorg.parallel import Parallel, in_threads
from dlorg_tasks.cluster import map_task

P = ParamSpec("P")
R = TypeVar("R")

# The command line shows this log; in the Prefect UI the same lines are the run's own.
console = logging.getLogger("dlorg.progress")


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Prefect logs the end of each task, which the graph shows too. Such lines would bury a run's few warnings."""
    is_ours = getattr(record, "flow_name", "").startswith("dlorg-")
    return not (is_ours and str(record.msg).startswith("Finished in state Completed"))


logging.getLogger("prefect.task_runs").addFilter(_is_worth_logging)


def in_flow() -> bool:
    return FlowRunContext.get() is not None


def log() -> logging.Logger | logging.LoggerAdapter:
    return get_run_logger() if in_flow() else logging.getLogger("dlorg.tasks")


def _is_transient(_task: Any, _run: Any, state: State[Any]) -> bool:
    return isinstance(state.result(raise_on_failure=False), TransientError)


def as_task(function: Callable[P, R], name: str, run_name: str | None = None) -> Task[P, R]:
    """Make a task with a readable name. The workspace caches by content, so Prefect hashes and stores nothing."""
    return task(
        name=name,
        task_run_name=run_name or name,
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=3,
        retry_delay_seconds=[2, 10, 30],
        retry_condition_fn=_is_transient,
    )(function)


def step(name: str) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Declare a step of the pipeline. The Prefect UI draws an edge to it from each step whose result it is given."""

    def declare(function: Callable[P, R]) -> Callable[P, R]:
        run: Any = as_task(function, name)

        @wraps(function)
        def call(*arguments: P.args, **named: P.kwargs) -> R:
            # Without `opaque`, Prefect would search each argument for futures, and pass on a copy.
            return run(*map(opaque, arguments), **named) if in_flow() else function(*arguments, **named)

        return call

    return declare


class Parcel:
    """Wraps a mapped task's job or result. Prefect keeps both until the flow ends, but keeps only an emptied wrapper.

    Neither Prefect nor Dask looks inside.
    """

    def __init__(self, content: Any) -> None:
        self.content = content

    def take(self) -> Any:
        content, self.content = self.content, None
        return content


def side_by_side(name: str, title: Callable[[Any], str] | None = None) -> Parallel:
    """Return a `Parallel` that runs each job as a mapped task. `title` names a job's run; by default it is numbered."""

    def do(work: Parcel, title: str) -> Parcel:
        return Parcel(work.content())

    do.__name__ = name  # Dask's dashboard goes by this
    call = as_task(do, name, "{title}")

    def spread(function: Callable[[Any], Any], jobs: Sequence[Any]) -> list[Any]:
        if not jobs or not in_flow():
            return in_threads(function, jobs)
        titles = [title(job) if title else f"{name} {number} of {len(jobs)}" for number, job in enumerate(jobs, 1)]
        sent = [Parcel(partial(function, job)) for job in jobs]
        results = [parcel.take() for parcel in map_task(call, work=sent, title=titles)]
        for parcel in sent:
            parcel.take()
        return results

    return spread


def say(message: str) -> None:
    """Tell the terminal and the Prefect UI what a flow is doing."""
    console.info(message)
    log().info(message)


class Progress:
    """Says what comes next, and moves the run's progress bar."""

    def __init__(self) -> None:
        self._bar = cast(UUID, create_progress_artifact(0, description="Progress")) if in_flow() else None

    def __call__(self, percent: int, message: str) -> None:
        say(f"[{percent:3d}%] {message}")
        if self._bar and percent:
            update_progress_artifact(self._bar, percent)
