"""Options and output that several commands share."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from dlorg.lake.owner import OwnerAccess
    from dlorg.settings.web import WebSettings

DEFAULT_WORKSPACE = Path(".dlorg")
CATALOG_FIELDS: Any = {"root": True, "members": True, "pages": {"__all__": {"label", "children", "tables"}}}

WorkspaceOption = Annotated[Path, typer.Option("--workspace", metavar="DIR", help="Where dlorg keeps its results.")]
ConfigOption = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="Settings file.  [default: ./dlorg.toml, if there]")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON and nothing else.")]


def as_owner(workspace: Path) -> "OwnerAccess":
    """Open a workspace with full access, which whoever can run a command on it has anyway."""
    from dlorg.lake.owner import OwnerAccess

    return OwnerAccess.of(workspace)


def web_settings(workspace: Path, config: Path | None) -> "WebSettings":
    """Read the `[web]` section of the given file or, without one, of the file that the published run used."""
    from dlorg.settings import load_settings
    from dlorg.store.workspace import Workspace

    published_with = Workspace(workspace).published().run.request.config
    return load_settings(config or (published_with if published_with and published_with.exists() else None)).web


def outside_sources(target: Path, workspace: Path) -> Path:
    from dlorg.store.history import refuse_inside_sources
    from dlorg.store.workspace import Workspace

    refuse_inside_sources(Workspace(workspace), target)
    return target


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def print_json_list(values: Iterable[Any]) -> None:
    """Print a list as its values come, one on each line."""
    from pydantic_core import to_json  # several times as quick as `json`

    print("[", end="")
    for number, value in enumerate(values):
        sys.stdout.write(f"{',' * bool(number)}\n  {to_json(value, ensure_ascii=True).decode()}")
    print("\n]")
