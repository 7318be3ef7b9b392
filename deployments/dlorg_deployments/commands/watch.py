"""`dlorg watch` and `dlorg ui`."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated

import typer

from dlorg.cli.options import DEFAULT_WORKSPACE, ConfigOption, WorkspaceOption
from dlorg_deployments.commands.run import EmbedderOption, MetadataOption, SeedOption, TimeLimitOption, check_choices

commands = typer.Typer()

PortOption = Annotated[
    int | None, typer.Option(metavar="N", help="For the Prefect UI.  [default: 4200, or any free port]")
]


@commands.command()
def watch(
    lake: Annotated[
        str | None,
        typer.Argument(metavar="LAKE", help="A folder or a URL. Left out: the last run's, or dlorg.toml's sources."),
    ] = None,
    metadata: MetadataOption = None,
    time_limit: TimeLimitOption = None,
    seed: SeedOption = None,
    embedder: EmbedderOption = None,
    port: PortOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    config: ConfigOption = None,
) -> None:
    """Keep a lake's catalog up to date until stopped.

    Example: dlorg watch data/lake
    """
    from dlorg.pipeline.context import RunContext, make_effort, make_request
    from dlorg.pipeline.planning import list_lake
    from dlorg.store.history import last_request
    from dlorg.store.workspace import Workspace

    if lake is None and (last := last_request(Workspace(workspace))):
        lake, config = last.lake, config or last.config
    context = RunContext.open(
        make_request(lake or "", workspace, config, metadata, embedder, make_effort(None, time_limit, None, seed))
    )
    list_lake(context)
    check_choices(context)

    with _serving_ui(port):
        from dlorg_deployments.serving import serve_lake

        watched = filter(None, [context.request.lake, *context.settings.sources])
        line = f"Watching {', '.join(watched)}. Ctrl-C stops."
        serve_lake(context.request, context.settings.watch, lambda: print(line, flush=True))


@commands.command()
def ui(port: PortOption = None) -> None:
    """Serve the Prefect UI, with the tasks, logs and artifacts of past runs.

    Example: dlorg ui
    """
    with _serving_ui(port):
        signal.pause()


@contextmanager
def _serving_ui(port: int | None) -> Iterator[None]:
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "ERROR")  # the whole log is in the UI
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    from dlorg_flows.server.connect import prefect_api

    with suppress(KeyboardInterrupt), prefect_api(with_ui=True, port=port) as address:
        _announce(address)
        yield


def _announce(address: str) -> None:
    from prefect.settings import get_current_settings

    from dlorg_flows.server.files import password_file

    print(f"Prefect UI: {address}", flush=True)
    password, in_use = password_file(), get_current_settings().api.auth_string
    if in_use and in_use.get_secret_value() == password.read_text():
        # Output that is not a terminal ends up in logs.
        print(f"Password: {password.read_text()}" if sys.stdout.isatty() else f"Password: in {password}", flush=True)
