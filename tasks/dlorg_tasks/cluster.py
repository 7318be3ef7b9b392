"""Send a flow's mapped tasks to a Dask cluster whose workers have dlorg installed and share the workspace's disk."""

from collections.abc import Iterator
from contextlib import contextmanager

from prefect.context import FlowRunContext

from dlorg.errors import DlorgError

CONNECT_TIMEOUT_S = 15


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    """A flow's task runner is fixed before its settings file is read, so it is exchanged in the run's context."""
    if not address:
        yield
        return
    try:
        from prefect_dask import DaskTaskRunner
    except ImportError:
        raise DlorgError(
            "the setting `cluster` needs dlorg's `dask` extra; install it, or remove the setting"
        ) from None

    context = FlowRunContext.get()
    assert context
    with DaskTaskRunner(address=address, client_kwargs={"timeout": CONNECT_TIMEOUT_S}) as runner:
        try:
            runner.client.wait_for_workers(1, timeout=CONNECT_TIMEOUT_S)
        except OSError:
            raise DlorgError(
                f"no Dask worker answers through {address}; start the cluster, or unset `cluster`"
            ) from None
        with context.model_copy(update={"task_runner": runner}):
            yield
