"""The run's report, and what its page in the Prefect UI shows: warnings, a tag and artifacts."""

import html
import re

from prefect import runtime
from prefect.artifacts import create_image_artifact, create_markdown_artifact, create_table_artifact
from prefect.client.orchestration import get_client

from dlorg.cli.terminal import plain
from dlorg.pipeline.reporting import report_run
from dlorg.report.advice import HEADINGS, Trouble, split_code
from dlorg.report.content import Report
from dlorg.store.snapshot import Snapshot
from dlorg.store.workspace import Workspace
from dlorg_tasks.base import console, in_flow, log, step

MAX_ROWS = 200
MAX_WARNINGS = 20
MAX_IN_A_TERMINAL = 8
NEEDS_ATTENTION = "needs-attention"  # a tag
ALL_WELL = {"set-aside": "Nothing is set aside.", "quality-failures": "Every check passes."}


@step("Report")
def report(workspace: Workspace, snapshot: Snapshot) -> Report:
    content = report_run(workspace, snapshot)
    new = [trouble for trouble in content.troubles if trouble.path in content.touched]
    _warn(content, new)
    if in_flow():
        _create_artifacts(content)
        if new or content.run.outages:
            with get_client(sync_client=True) as client:
                client.update_flow_run(runtime.flow_run.id, tags={*runtime.flow_run.tags, NEEDS_ATTENTION})
    return content


def _warn(report: Report, new: list[Trouble]) -> None:
    for trouble in new[:MAX_IN_A_TERMINAL]:
        console.info(plain(trouble))
    if len(new) > MAX_IN_A_TERMINAL:
        console.info(f"The report lists {len(new) - MAX_IN_A_TERMINAL:,} more that need attention")
    for trouble in new[:MAX_WARNINGS]:
        log().warning("%s", trouble)
    if len(report.troubles) > len(new[:MAX_WARNINGS]):
        log().warning("Further problems stand; the artifact `summary` lists them")
    for warning in (*report.run.outages, *report.run.warnings):
        log().warning("%s", warning)


def _create_artifacts(report: Report) -> None:
    for key, table in report.tables().items():
        cut = f" (the first {MAX_ROWS})" if len(table.rows) > MAX_ROWS else ""
        if table.rows:
            create_table_artifact(table.rows[:MAX_ROWS], key=key, description=table.title + cut)
        elif key in report.listed_before:  # or the last list would stay the latest
            create_markdown_artifact(ALL_WELL[key], key=key, description=ALL_WELL[key])
    for key, plot in report.organizing.plots.items():
        create_image_artifact(plot.url, key=key, description=plot.title)
    bound = "" if report.is_complete else "at least "
    counts = [f"{HEADINGS[kind]}: {bound}{len(found):,}" for kind, found in report.troubles_by_kind.items()]
    create_markdown_artifact(_summary(report), key="summary", description=". ".join([f"Run {report.run.id}", *counts]))


def _summary(report: Report) -> str:
    """The UI cuts long cells out of a table's view, so each problem is also written out here."""
    lines = [f"- {_as_markdown(line)}" for line in report.summary]
    for kind, found in report.troubles_by_kind.items():
        lines += ["", f"### {HEADINGS[kind]}", ""]
        for trouble in found[:MAX_ROWS]:
            lines.append(f"- **{_escaped(trouble.path)}**: {_as_markdown(trouble.why)}.  ")
            lines.append(f"  Next step: {_as_markdown(trouble.next_step)}.")
        if len(found) > MAX_ROWS:
            lines.append(f"- and {len(found) - MAX_ROWS:,} more, which the report lists")
    if report.troubles:
        lines += ["", _as_markdown(f"From another folder, add `--workspace {report.run.request.workspace}`.")]
    return "\n".join(lines)


def _as_markdown(text: str) -> str:
    return "".join(f"`{part}`" if is_code else _escaped(part) for part, is_code in split_code(plain(text)))


def _escaped(text: str) -> str:
    return html.escape(re.sub(r"([\\`*_\[\]!~|#])", r"\\\1", plain(text)), quote=False)
