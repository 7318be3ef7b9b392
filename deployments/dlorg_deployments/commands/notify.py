"""`dlorg notify`."""

import time
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from dlorg.cli.options import DEFAULT_WORKSPACE, ConfigOption, WorkspaceOption
from dlorg.cli.terminal import print_table
from dlorg.errors import DlorgError

if TYPE_CHECKING:
    from dlorg.alerts.receivers import Receiver

commands = typer.Typer()

TEST_PATIENCE_S = 30


@commands.command()
def notify(
    test: Annotated[bool, typer.Option("--test", help="Send each receiver a test message.")] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    config: ConfigOption = None,
) -> None:
    """List who is notified of problems, and what has not reached them yet.

    Example: dlorg notify --test
    """
    from dlorg.alerts.outbox import Outbox
    from dlorg.settings import load_settings
    from dlorg.store.history import last_request
    from dlorg.store.workspace import Workspace

    last = last_request(place := Workspace(workspace))
    config = config or (last.config if last else None)
    load_settings(config, only="notify")  # a run would pass over a mistake here
    outbox = Outbox(place, config)
    if not (receivers := outbox.routes.named):
        raise DlorgError("nobody is notified; set `notify.to` in dlorg.toml, as docs/notifications.md shows")
    if test:
        _send_tests(receivers, last.location if last else "test")
        return
    due = outbox.deliveries() if last else []
    idle = [(receiver.label, 0, "") for receiver in receivers if all(one.receiver.key != receiver.key for one in due)]
    waiting = [(one.receiver.label, len(one.notices), one.progress.error) for one in due]
    print_table(("Receiver", "Waiting", "Last failure"), [*waiting, *idle])


def _send_tests(receivers: list["Receiver"], location: str) -> None:
    from dlorg.alerts.digest import Digest
    from dlorg.alerts.sending import try_all
    from dlorg_deployments.foreground import in_foreground
    from dlorg_flows.names import lake_name
    from dlorg_tasks.blocks import send

    digest = Digest(lake_name(location), (), is_test=True)
    with in_foreground() if any(receiver.is_saved_block for receiver in receivers) else nullcontext():
        errors = try_all([partial(send, one, digest) for one in receivers], time.monotonic() + TEST_PATIENCE_S)
    print_table(
        ("Receiver", "Result"), [(r.label, error or "sent") for r, error in zip(receivers, errors, strict=True)]
    )
    if any(errors):
        raise typer.Exit(1)
