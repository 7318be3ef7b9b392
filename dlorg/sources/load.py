"""Open the sources of a catalog."""

from dlorg.errors import DlorgError
from dlorg.plugins import load_plugin
from dlorg.records.datasets import LAKE, UPLOADS
from dlorg.settings import Settings
from dlorg.sources.base import Source
from dlorg.sources.folder import Folder
from dlorg.sources.uploads import Uploads
from dlorg.store.workspace import Workspace


def open_sources(lake: str, workspace: Workspace, settings: Settings) -> dict[str, Source]:
    """Return the lake, the uploads and the plug-ins, by name."""
    sources: dict[str, Source] = {LAKE: Folder(lake, settings.read), UPLOADS: Uploads(workspace)}
    for name, spec in settings.sources.items():
        sources[name] = load_plugin(spec)
        if not isinstance(sources[name], Source):
            raise DlorgError(
                f"the source {spec!r} needs the methods list, version, scan and documentation; see docs/plugins.md"
            )
    return sources
