"""Flows that may be called from Python with no Prefect server configured."""

import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from prefect import Flow
from prefect.context import FlowRunContext, TaskRunContext

from dlorg_flows.server.connect import prefect_api

P = ParamSpec("P")
R = TypeVar("R")


class RecordedFlow(Flow[P, R]):
    """A flow that reports to dlorg's server. Prefect's temporary one would migrate the user's database."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if FlowRunContext.get() or TaskRunContext.get():  # a subflow is recorded with its parent
            return super().__call__(*args, **kwargs)
        with prefect_api():
            return super().__call__(*args, **kwargs)

    def with_options(self, **options: Any) -> "Flow[P, R]":
        changed = super().with_options(**options)
        changed.__class__ = type(self)  # Prefect makes a plain flow
        return changed


def flow(**options: Any) -> Callable[[Callable[P, R]], Flow[P, R]]:
    """Make a `RecordedFlow`, as `prefect.flow` makes a flow. The docstring's first paragraph describes it in the UI."""

    def decorate(function: Callable[P, R]) -> Flow[P, R]:
        summary = inspect.cleandoc(function.__doc__ or "").partition("\n\n")[0]
        return RecordedFlow(function, description=summary, **options)

    return decorate
