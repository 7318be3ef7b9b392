"""`dlorg diff`."""

import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dlorg.cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption, as_owner, print_json
from dlorg.cli.terminal import print_lines
from dlorg.errors import DlorgError

if TYPE_CHECKING:
    from dlorg.records.diffs import Diff, KeptVersion, RowChanges

commands = typer.Typer()

CELLS_SHOWN = 8
RUN = re.compile(r"\d+(-\d+-\d+)?")


@commands.command()
def diff(
    subject: Annotated[
        str | None, typer.Argument(metavar="PATH|OLD", help="A table, or a run.  [default: the run before NEW]")
    ] = None,
    run: Annotated[str | None, typer.Argument(metavar="NEW", help="[default: the current run]")] = None,
    old: Annotated[
        int | None, typer.Option("--from", metavar="N", help="The table's earlier version.  [default: the one before]")
    ] = None,
    new: Annotated[
        int | None, typer.Option("--to", metavar="N", help="Its later version.  [default: the newest]")
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Show what changed between two versions of a table, and what depends on it; or between two runs.

    A run is given by its id or its number.

    Example: dlorg diff sales/orders.csv
    """
    if subject is None or run or (RUN.fullmatch(subject) and subject not in as_owner(workspace).view.ids):
        if old is not None or new is not None or not RUN.fullmatch(subject or "0"):
            raise DlorgError("give two runs, or a table with its versions as --from N --to N")
        _compare_runs(workspace, subject, run, as_json)
        return
    owner = as_owner(workspace)
    found = owner.diff(owner.view.id_of(subject), old, new)
    if as_json:
        print_json(found.model_dump(mode="json"))
    else:
        print_lines(_lines(found))


def _compare_runs(workspace: Path, old: str | None, new: str | None, as_json: bool) -> None:
    from dlorg.pipeline.changes import compare_runs
    from dlorg.store.workspace import Workspace

    space = Workspace(workspace)
    after = space.snapshot(new) if new else space.published()
    if not (before := space.snapshot(old) if old else space.run_before(after.id)):
        raise DlorgError(f"no run before {after.id} is kept; name two that `dlorg history` lists")
    changes = compare_runs(before, after)
    if as_json:
        print_json({"old": before.id, "new": after.id} | changes.model_dump())
        return
    print(f"{before.id} -> {after.id}: {changes}")
    print(f"Effectiveness {before.run.effectiveness:.4f} -> {after.run.effectiveness:.4f}")
    print_lines(f"{row['change']:<10} {row['path']}" for row in changes.rows())


def _lines(found: "Diff") -> Iterator[str]:
    yield found.path
    for label, version in (("From", found.old), ("To  " if found.old else "Only", found.new)):
        if version:
            yield f"  {label} {_version(version)}"
    yield from (f"  {note}." for note in found.notes)
    members = (
        f"{one.change:<12}{one.path}"
        + (f"  {one.modified:%Y-%m-%d %H:%M} UTC, {one.rows:,} rows" if one.modified else "")
        + f": {one.summary}" * bool(one.summary)
        for one in found.members
    )
    others = [version for version in found.versions if version not in (found.old, found.new)]
    sections = {
        "Failed checks": found.failures,
        "Columns": [change.text for change in found.columns] or ["no column differs"] * bool(found.old),
        "Rows": _rows(found.rows) if found.rows else (),
        "Tables": members,
        "Downstream": (f"{one.name}: {one.reason}" for one in found.downstream),
        "Other versions, for --from and --to": map(_version, others),
    }
    for heading, lines in sections.items():
        if indented := [f"  {line}" for line in lines]:
            yield from ("", heading, *indented)
    if found.is_accepted:
        yield from ("", "This version has been accepted.")
    elif found.is_acceptable:
        yield from ("", f"If the change is meant, run: dlorg accept {shlex.quote(found.path)}")


def _version(version: "KeptVersion") -> str:
    state = ", quarantined" if version.is_quarantined else ", published" if version.is_published else ""
    return f"version {version.number} of {version.modified:%Y-%m-%d %H:%M} UTC, {version.rows:,} rows{state}"


def _rows(rows: "RowChanges") -> Iterator[str]:
    matched = f"matched by {' + '.join(rows.key)}" if rows.key else "compared whole, as no key holds in both versions"
    yield f"{rows.text}; {rows.unchanged:,} unchanged ({matched})"
    if rows.repeated:
        yield f"{rows.repeated:,} of the added rows repeat a row that was there"
    if rows.changed_by_column:
        yield "changed in: " + ", ".join(f"{name} ({count:,})" for name, count in rows.changed_by_column.items())
    yield from (f"+ {_cells(row)}" for row in rows.added_examples)
    yield from (f"- {_cells(row)}" for row in rows.removed_examples)
    for row in rows.changed_examples:
        cells = {name: f"{_cell(row.before[name])} -> {_cell(value)}" for name, value in row.after.items()}
        yield f"~ {_cells(row.key | cells)}"


def _cells(row: Mapping[str, Any]) -> str:
    shown = [f"{name}: {_cell(value)}" for name, value in list(row.items())[:CELLS_SHOWN]]
    return ", ".join(shown) + ", ..." * (len(row) > CELLS_SHOWN)


def _cell(value: object) -> str:
    return "(empty)" if value is None else str(value)
