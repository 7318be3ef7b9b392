"""`dlorg history`, `diff` and `rollback`."""

from typing import Annotated

import typer

from dlorg.cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption, print_json
from dlorg.cli.terminal import print_lines, print_table
from dlorg.errors import DlorgError

commands = typer.Typer()


@commands.command()
def history(workspace: WorkspaceOption = DEFAULT_WORKSPACE, as_json: JsonOption = False) -> None:
    """List past runs, oldest first. Those that are kept can be compared and restored.

    Example: dlorg history
    """
    from dlorg.store.history import list_runs
    from dlorg.store.workspace import Workspace

    space = Workspace(workspace)
    states = dict.fromkeys(space.run_ids(), "kept") | {space.published().id: "current"}
    runs = list_runs(space.registry)
    if as_json:
        print_json([run.model_dump(mode="json") | {"snapshot": states.get(run.id, "removed")} for run in runs])
    else:
        print_table(
            ("Run", "Snapshot", "Catalog", "Datasets", "Effectiveness", "Changes"),
            [(r.id, states.get(r.id, ""), r.kind, r.datasets, f"{r.effectiveness:.4f}", r.changes) for r in runs],
        )


@commands.command()
def diff(
    old: Annotated[str | None, typer.Argument(metavar="OLD", help="[default: the run before NEW]")] = None,
    new: Annotated[str | None, typer.Argument(metavar="NEW", help="[default: the current run]")] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Show what changed between two runs, each given by its id or its number.

    Example: dlorg diff 3 5
    """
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


@commands.command()
def rollback(
    run: Annotated[str, typer.Argument(metavar="RUN", help="Its id or its number.")],
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Publish an earlier run again. People's notes stay as they are.

    Example: dlorg rollback 3
    """
    from dlorg.pipeline.reporting import restore_run
    from dlorg.store.workspace import Workspace

    print(f"Run {restore_run(Workspace(workspace), run)} is published. The next run builds on it.")
