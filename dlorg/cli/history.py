"""`dlorg history` and `rollback`."""

from typing import Annotated

import typer

from dlorg.cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption, print_json
from dlorg.cli.terminal import print_table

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
