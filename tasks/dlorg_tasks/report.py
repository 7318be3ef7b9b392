"""The run's report, and its Prefect artifacts."""

import html
import re

from prefect.artifacts import create_image_artifact, create_markdown_artifact, create_table_artifact

from dlorg.pipeline.reporting import report_run
from dlorg.report.content import Report
from dlorg.report.summary import summarize
from dlorg.store.snapshot import Snapshot
from dlorg.store.workspace import Workspace
from dlorg_tasks.base import in_flow, log, step

MAX_ROWS = 200
MAX_WARNINGS = 20


@step("Report")
def report(workspace: Workspace, snapshot: Snapshot) -> Report:
    content = report_run(workspace, snapshot)
    set_aside = [dataset for dataset in content.datasets if dataset.path in content.changes.set_aside]
    for dataset in set_aside[:MAX_WARNINGS]:
        log().warning("%s was set aside: %s. Next step: %s", dataset.path, dataset.reason, dataset.next_step)
    for warning in content.run.warnings:
        log().warning("%s", warning)
    if in_flow():
        _create_artifacts(content)
    return content


def _create_artifacts(report: Report) -> None:
    lines = "\n".join(f"- {_as_markdown_text(line)}" for line in summarize(report.run))
    create_markdown_artifact(lines, key="summary", description=f"Run {report.run.id}")
    for key, table in report.tables().items():
        cut = f" (the first {MAX_ROWS})" if len(table.rows) > MAX_ROWS else ""
        if table.rows:
            create_table_artifact(table.rows[:MAX_ROWS], key=key, description=table.title + cut)
        elif key == "set-aside" and (report.changes.repaired or report.changes.removed):
            create_markdown_artifact("Nothing is set aside.", key=key)  # or the last list would stay the latest
    for key, plot in report.organizing.plots.items():
        create_image_artifact(plot.url, key=key, description=plot.title)


def _as_markdown_text(text: str) -> str:
    return html.escape(re.sub(r"([\\`*_\[\]!~|#])", r"\\\1", text), quote=False)
