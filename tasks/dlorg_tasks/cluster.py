"""Send a flow's mapped tasks to a Dask cluster whose workers have dlorg installed and share the workspace's disk."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import Context, ContextVar, copy_context
from typing import Any

from dlorg.errors import DlorgError

CONNECT_TIMEOUT_S = 15

# A flow's own task runner is fixed before its settings file is read.
_cluster: ContextVar[tuple[Any, Context] | None] = ContextVar("cluster", default=None)


def map_task(task: Any, **parameters: Any) -> list[Any]:
    """Run a task for each position of the lists, on the cluster if there is one, and return the results."""
    if not (cluster := _cluster.get()):
        return task.map(**parameters).result()
    runner, flow_context = cluster
    # From inside a task, Prefect would send the workers that task's arguments too, such as the open draft.
    return flow_context.copy().run(runner.map, task, parameters).result()


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    """Have `map_task` use the Dask scheduler at this address, if one is given."""
    if not address:
        yield
        return
    try:
        from prefect_dask import DaskTaskRunner
    except ImportError:
        raise DlorgError(
            "the setting `cluster` needs dlorg's `dask` extra; install it, or remove the setting"
        ) from None

    with DaskTaskRunner(address=address, client_kwargs={"timeout": CONNECT_TIMEOUT_S}) as runner:
        try:
            runner.client.wait_for_workers(1, timeout=CONNECT_TIMEOUT_S)
        except OSError:
            raise DlorgError(
                f"no Dask worker answers through {address}; start the cluster, or unset `cluster`"
            ) from None
        token = _cluster.set((runner, copy_context()))
        try:
            yield
        finally:
            _cluster.reset(token)
