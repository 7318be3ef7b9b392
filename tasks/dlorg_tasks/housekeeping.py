"""Keep Prefect's records of a workspace's runs from piling up. No other flow's or workspace's records are touched."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from uuid import UUID

from prefect import runtime
from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas.filters import ArtifactFilter, FlowFilter, FlowRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.exceptions import ObjectNotFound

from dlorg_tasks.base import step

ENDED = ("COMPLETED", "FAILED", "CANCELLED", "CRASHED")
# A check runs thousands of times a day, and one that passed says nothing that the next does not.
KEEP_PASSED_CHECKS = timedelta(minutes=5)
KEEP_OTHER_CHECKS = timedelta(days=1)
MISSED_AFTER = timedelta(seconds=30)  # a scheduled check that is less late is about to be started
PAGE = 100


@step("Tidy old flow runs")
def tidy_flow_runs(keep_days: float) -> None:
    """Delete the old, ended runs of the calling flow run's lake and workspace."""
    now = datetime.now(UTC)
    own = runtime.flow_run.parameters
    with get_client(sync_client=True) as client:
        if deployment := runtime.deployment.id:
            drop_missed_checks(client, UUID(str(deployment)))
        old = [
            *_find(client, "dlorg-check", ("COMPLETED",), expected_start_time={"before_": now - KEEP_PASSED_CHECKS}),
            *_find(client, "dlorg-check", ENDED[1:], expected_start_time={"before_": now - KEEP_OTHER_CHECKS}),
            *_find(client, "dlorg-reorganize", ENDED, expected_start_time={"before_": now - timedelta(days=keep_days)}),
        ]
        for run in [run for run in old if _is_same_place(run.parameters, own)][:PAGE]:  # the next run goes on
            _delete(client, run)


def drop_missed_checks(client: SyncPrefectClient, deployment: UUID) -> None:
    """Delete a deployment's overdue checks. After a pause, one check does for all those that were due."""
    overdue = {"before_": datetime.now(UTC) - MISSED_AFTER}
    for run in _find(
        client, "dlorg-check", ("SCHEDULED",), expected_start_time=overdue, deployment_id={"any_": [deployment]}
    ):
        _delete(client, run)


def _is_same_place(other: Mapping[str, Any], own: Mapping[str, Any]) -> bool:
    """Say whether another run had this run's lake and workspace. With a relative workspace, that cannot be known."""
    workspace = Path(str(other.get("workspace", "")))
    return (
        workspace.is_absolute()
        and workspace == Path(own["workspace"]).absolute()
        and str(other.get("lake")).rstrip("/") == str(own["lake"]).rstrip("/")
    )


def _find(client: SyncPrefectClient, flow: str, states: tuple[str, ...], **filters: object) -> list[FlowRun]:
    of_flow = FlowFilter.model_validate({"name": {"any_": [flow]}})
    wanted = FlowRunFilter.model_validate({"state": {"type": {"any_": states}}, **filters})
    runs: list[FlowRun] = []
    while True:
        page = client.read_flow_runs(flow_filter=of_flow, flow_run_filter=wanted, limit=PAGE, offset=len(runs))
        runs += page
        if len(page) < PAGE:
            return runs


def _delete(client: SyncPrefectClient, run: FlowRun) -> None:
    """Delete a flow run. It takes its task runs and logs with it, but not its artifacts."""
    of_run = ArtifactFilter.model_validate({"flow_run_id": {"any_": [run.id]}})
    with suppress(ObjectNotFound):  # another check got there first
        for artifact in client.read_artifacts(artifact_filter=of_run):
            client.delete_artifact(artifact.id)
        client.delete_flow_run(run.id)
