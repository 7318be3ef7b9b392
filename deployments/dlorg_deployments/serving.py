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
from dlorg.records.runs import Request
from dlorg.settings.operation import WatchSettings
from dlorg_deployments.file_events import following_file_events
from dlorg_deployments.naming import identify_lake
from dlorg_flows.names import lake_resource
from dlorg_flows.reorganize import reorganize
from dlorg_flows.watch import LAKE_CHANGED, check
from dlorg_tasks.housekeeping import drop_missed_checks

RUNS_AT_ONCE = 4  # one that writes, two that wait for it, and a check


def serve_lake(request: Request, settings: WatchSettings, announce: Callable[[], None]) -> None:
    """Run the deployments' flows, each in a process of its own, until interrupted."""
    try:
        CronSchedule(cron=settings.deep_cron)
    except ValidationError as error:
        raise DlorgError(f"watch.deep_cron {settings.deep_cron!r} is not a cron schedule") from error
    runner = Runner("dlorg", query_seconds=1, prefetch_seconds=0, limit=RUNS_AT_ONCE)
    checking, reorganizing, _ = [cast(UUID, runner.add_deployment(made)) for made in _deployments(request, settings)]
    with get_client(sync_client=True) as client:
        drop_missed_checks(client, checking)
    with following_file_events(request, settings.settle_s, reorganizing):
        announce()
        asyncio.run(runner.start())


def _deployments(request: Request, settings: WatchSettings) -> list[RunnerDeployment]:
    identity = identify_lake(request.lake, request.workspace)
    name = identity["name"]
    where = request.model_dump(mode="json", include={"lake", "workspace", "config", "metadata", "embedder"})
    triggers = [
        DeploymentEventTrigger(
            name=f"{sender}-{name}",
            description=f"Reorganizes the lake when {who} emits {LAKE_CHANGED}.",
            expect={LAKE_CHANGED},
            match={"prefect.resource.id": resource},
        )
        for sender, who, resource in [
            ("changed", "its check", identity["resource"]),
            ("notified", "a job that names no lake", f"!{lake_resource('*')}"),
        ]
    ]
    by_module = EntrypointType.MODULE_PATH  # a file's path would be looked up from the current folder
    made = [
        check.to_deployment(
            f"check-{name}",
            description="Lists the lake, and calls for a reorganization if it has changed.",
            interval=timedelta(seconds=settings.interval_s),
            parameters=where,
            entrypoint_type=by_module,
        ),
        reorganize.to_deployment(
            f"reorganize-{name}",
            description="Brings the catalog up to date with the lake.",
            triggers=list(triggers),
            parameters=where | request.effort.model_dump(exclude_none=True) | {"inherit": True},
            entrypoint_type=by_module,
        ),
        reorganize.to_deployment(
            f"optimize-{name}",
            description="Searches for a better catalog, and publishes it only for a clear gain.",
            cron=settings.deep_cron,
            parameters=where | {"mode": "deep", "inherit": True},
            entrypoint_type=by_module,
        ),
    ]
    return cast(list[RunnerDeployment], made)
