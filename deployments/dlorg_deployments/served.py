"""The three deployments that `dlorg watch` serves. `prefect.yaml` has the same three for a work pool."""

import asyncio
from collections.abc import Callable
from datetime import timedelta
from typing import cast
from uuid import UUID

from prefect.client.orchestration import get_client
from prefect.client.schemas.schedules import CronSchedule
from prefect.deployments.runner import RunnerDeployment
from prefect.events import DeploymentEventTrigger
from prefect.runner import Runner
from prefect.types.entrypoint import EntrypointType
from pydantic import ValidationError

from dlorg.errors import DlorgError
from dlorg.pipeline.context import RunContext
from dlorg.records.base import digest
from dlorg.records.runs import Request
from dlorg.settings.operation import WatchSettings
from dlorg_flows.names import lake_name
from dlorg_flows.reorganize import reorganize
from dlorg_flows.watch import LAKE_CHANGED, check
from dlorg_tasks.housekeeping import drop_missed_ticks

RUNS_AT_ONCE = 4  # one that writes, two that wait for it, and a check


def serve_lake(context: RunContext, announce: Callable[[], None]) -> None:
    """Run the deployments' flows, each in a process of its own, until interrupted."""
    try:
        CronSchedule(cron=context.settings.watch.deep_cron)
    except ValidationError as error:
        raise DlorgError(f"watch.deep_cron {context.settings.watch.deep_cron!r} is not a cron schedule") from error
    served = _deployments(context.request, context.settings.watch)
    runner = Runner("dlorg", query_seconds=1, prefetch_seconds=0, limit=RUNS_AT_ONCE)
    checking, *_ = [cast(UUID, runner.add_deployment(deployment)) for deployment in served]
    with get_client(sync_client=True) as client:
        drop_missed_ticks(client, checking)
        client.create_flow_run_from_deployment(checking)  # the first look does not wait for the schedule
    announce()
    asyncio.run(runner.start())


def _deployments(request: Request, settings: WatchSettings) -> list[RunnerDeployment]:
    name = f"{lake_name(request.lake)}-{digest(request.workspace)[:6]}"  # several lakes may share a server
    where = request.model_dump(mode="json", exclude={"effort", "mode"})
    effort = request.effort.model_dump(exclude_none=True)
    # Anyone's event counts, whatever its resource, except that of a check on another lake.
    triggers = [
        DeploymentEventTrigger(expect={LAKE_CHANGED}, match={"prefect.resource.id": resource})
        for resource in (f"dlorg.lake.{request.lake}", "!dlorg.lake.*")
    ]
    by_module = EntrypointType.MODULE_PATH  # a file's path would be looked up from the current folder
    made = [
        check.to_deployment(
            f"check-{name}",
            interval=timedelta(seconds=settings.interval_s),
            parameters=where,
            entrypoint_type=by_module,
        ),
        reorganize.to_deployment(
            f"reorganize-{name}", triggers=list(triggers), parameters=where | effort, entrypoint_type=by_module
        ),
        reorganize.to_deployment(
            f"optimize-{name}", cron=settings.deep_cron, parameters=where | {"mode": "deep"}, entrypoint_type=by_module
        ),
    ]
    return cast(list[RunnerDeployment], made)
