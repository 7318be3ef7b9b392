"""Keep Prefect's records of a workspace's runs from piling up. No other flow's or workspace's records are touched."""

import logging
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from uuid import UUID

from prefect import runtime
from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas.filters import ArtifactFilter, FlowFilter, FlowRunFilter, LogFilter
from prefect.client.schemas.objects import FlowRun
from prefect.context import FlowRunContext, get_run_context
from prefect.exceptions import ObjectNotFound

from dlorg.pipeline.context import RunContext
from dlorg.records.runs import Request
from dlorg.store.curated import Curation, restricted_ids
from dlorg_tasks.base import step

ENDED = ("COMPLETED", "FAILED", "CANCELLED", "CRASHED")
# A check runs thousands of times a day, and one that passed says nothing that the next does not.
KEEP_PASSED_CHECKS = timedelta(minutes=5)
KEEP_OTHER_CHECKS = timedelta(days=1)
MISSED_AFTER = timedelta(seconds=30)  # a scheduled check that is less late is about to be started
PAGE = 100


def record_place(request: Request) -> None:
    """Put the absolute lake and workspace in the flow run's parameters, by which later runs know it for theirs."""
    context = get_run_context()
    assert isinstance(context, FlowRunContext) and context.flow_run
    if not _is_of(run := context.flow_run, request):
        with get_client(sync_client=True) as client:
            client.update_flow_run(run.id, parameters=run.parameters | _place(request))


@step("Withdraw what names restricted datasets")
def withdraw_restricted(context: RunContext) -> None:
    """Delete what earlier runs recorded in Prefect, as far as it may name a dataset that has been restricted since.

    That is all their artifacts, and the whole of a run whose log has the dataset's path, as lines cannot be deleted.
    """
    workspace, before = context.workspace, context.previous
    note = workspace.derived / "WITHDRAWN"
    snapshot = workspace.published()
    hidden = set(restricted_ids(workspace.registry, snapshot))
    newly = hidden - set(note.read_text(errors="replace").split() if note.exists() else ())
    if before:  # no earlier run knew of a dataset that has only now arrived
        newly = {key for key in newly if key in before.paths or key not in snapshot.paths}
    if newly:
        paths = {run.paths[key] for run in (before, snapshot) if run for key in newly if key in run.paths}
        with get_client(sync_client=True) as client:
            for run in _find(client, "dlorg-reorganize", (*ENDED, "RUNNING")):
                if _is_of(run, context.request) and str(run.id) != runtime.flow_run.id:
                    _delete_artifacts(client, run)
                    if run.state and run.state.is_final() and _warns_of(client, run, paths):
                        _delete(client, run)
    if Curation(workspace.registry).digest == context.curation.digest:  # else this run's own may be too open
        note.write_text("\n".join(sorted(hidden)))


@step("Tidy old flow runs")
def tidy_flow_runs(request: Request, keep_days: float) -> None:
    """Delete the old, ended runs of this lake and workspace."""
    now = datetime.now(UTC)
    with get_client(sync_client=True) as client:
        if deployment := runtime.deployment.id:
            drop_missed_checks(client, UUID(str(deployment)))
        old = [
            *_find(client, "dlorg-check", ("COMPLETED",), expected_start_time={"before_": now - KEEP_PASSED_CHECKS}),
            *_find(client, "dlorg-check", ENDED[1:], expected_start_time={"before_": now - KEEP_OTHER_CHECKS}),
            *_find(client, "dlorg-reorganize", ENDED, expected_start_time={"before_": now - timedelta(days=keep_days)}),
        ]
        for run in [run for run in old if _is_of(run, request)][:PAGE]:  # the next run goes on
            _delete(client, run)


def drop_missed_checks(client: SyncPrefectClient, deployment: UUID) -> None:
    """Delete a deployment's overdue checks. After a pause, one check does for all those that were due."""
    overdue = {"before_": datetime.now(UTC) - MISSED_AFTER}
    for run in _find(
        client, "dlorg-check", ("SCHEDULED",), expected_start_time=overdue, deployment_id={"any_": [deployment]}
    ):
        _delete(client, run)


def _is_of(run: FlowRun, request: Request) -> bool:
    return all(run.parameters.get(name) == value for name, value in _place(request).items())


def _place(request: Request) -> dict[str, str]:
    return {"lake": request.lake, "workspace": str(request.workspace)}


def _find(client: SyncPrefectClient, flow: str, states: tuple[str, ...], **filters: object) -> list[FlowRun]:
    of_flow = FlowFilter.model_validate({"name": {"any_": [flow]}})
    wanted = FlowRunFilter.model_validate({"state": {"type": {"any_": states}}, **filters})
    runs: list[FlowRun] = []
    while True:
        page = client.read_flow_runs(flow_filter=of_flow, flow_run_filter=wanted, limit=PAGE, offset=len(runs))
        runs += page
        if len(page) < PAGE:
            return runs


def _warns_of(client: SyncPrefectClient, run: FlowRun, paths: set[str]) -> bool:
    """Say whether the run's log names one of the files. Only warnings do, some without the folder."""
    warnings = LogFilter.model_validate({"flow_run_id": {"any_": [run.id]}, "level": {"ge_": logging.WARNING}})
    text = "\n".join(line.message for line in client.read_logs(warnings))
    return bool(text) and any(path.rpartition("/")[2] in text for path in paths)


def _delete(client: SyncPrefectClient, run: FlowRun) -> None:
    """Delete a flow run. It takes its task runs and logs with it, but not its artifacts."""
    _delete_artifacts(client, run)
    with suppress(ObjectNotFound):  # another check got there first
        client.delete_flow_run(run.id)


def _delete_artifacts(client: SyncPrefectClient, run: FlowRun) -> None:
    of_run = ArtifactFilter.model_validate({"flow_run_id": {"any_": [run.id]}})
    for artifact in client.read_artifacts(artifact_filter=of_run):
        with suppress(ObjectNotFound):
            client.delete_artifact(artifact.id)
