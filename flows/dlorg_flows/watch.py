"""The light check that runs on an interval."""

from pathlib import Path

from prefect import get_run_logger
from prefect.events import emit_event

from dlorg.alerts.outbox import Outbox
from dlorg.pipeline.context import RunContext, make_request
from dlorg.pipeline.turns import is_busy
from dlorg.pipeline.watching import FILE_EVENTS, Verdict, look
from dlorg.store.workspace import Workspace
from dlorg_flows.alerting import alerting, note_check
from dlorg_flows.names import lake_resource, run_name
from dlorg_flows.recorded import flow
from dlorg_tasks.base import step
from dlorg_tasks.housekeeping import record_place, tidy_flow_runs

LAKE_CHANGED = "dlorg.lake.changed"


@step("Look for changes")
def look_for_changes(context: RunContext) -> Verdict:
    if is_busy(context.workspace, FILE_EVENTS):
        return Verdict(False, "File events have reported a change, and a run will follow if it needs one")
    return look(context)


@flow(name="dlorg-check", flow_run_name=lambda: run_name({"update": "Check"}))
def check(
    lake: str = "",
    workspace: Path = Path(".dlorg"),
    config: Path | None = None,
    metadata: Path | None = None,
    embedder: str | None = None,
) -> bool:
    """Emit the event `dlorg.lake.changed` if the lake has changed and settled. Returns whether it did.

    It also tells of late feeds and killed runs, and sends the notifications that could not be sent before.
    """
    outbox = Outbox(Workspace(workspace), config)
    with alerting(outbox, by_check=True):
        context = RunContext.open(make_request(lake, workspace, config, metadata, embedder, inherit=True))
        record_place(context.request)
        try:
            context.workspace.create()
            was_idle = not is_busy(context.workspace) and not is_busy(context.workspace, FILE_EVENTS)
            verdict = look_for_changes(context)
            get_run_logger().info(verdict.why)
            if verdict.due:
                emit_event(LAKE_CHANGED, resource={"prefect.resource.id": lake_resource(context.request.location)})
            note_check(outbox, context.request.location, has_listed=was_idle)
            return verdict.due
        finally:
            tidy_flow_runs(context.request, context.settings.watch.keep_flow_runs_days)
