"""The commands that need no Prefect. Each imports its libraries when it runs, so `--help` stays quick."""

import gc
import importlib
import pkgutil
import sys
from types import ModuleType
from typing import Any

import typer
from typer.core import TyperGroup

from dlorg.cli.terminal import plain
from dlorg.errors import DlorgError


class _Commands(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """List the commands by name, and wrap their first sentences where Typer would cut them."""
        rows = [(name, command.get_short_help_str(limit=200)) for name, command in sorted(self.commands.items())]
        with formatter.section("Commands"):
            formatter.write_dl(rows)


def build_app(*packages: ModuleType) -> typer.Typer:
    """Collect the `commands` of every module in the given packages."""
    app = typer.Typer(
        cls=_Commands,
        help="Turn a folder of messy tables into a catalog. Start with: dlorg run LAKE",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for package in packages:
        for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            if commands := getattr(importlib.import_module(module.name), "commands", None):
                app.add_typer(commands)
    return app


def run_app(app: typer.Typer) -> None:
    """Run a command; a user's mistake ends it with one line."""
    # The libraries make a million objects that live to the end. Searching them for cycles, while they are imported and
    # again at exit, costs a short command a sixth of its time.
    gc.set_threshold(50_000)
    try:
        app(prog_name="dlorg")
    except (DlorgError, OSError) as error:
        sys.exit(f"dlorg: {plain(error)}")
    finally:
        gc.freeze()
