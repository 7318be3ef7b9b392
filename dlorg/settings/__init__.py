"""Settings, as read from `dlorg.toml`."""

import re
import tomllib
from pathlib import Path
from typing import Annotated

from pydantic import Field, ValidationError

from dlorg.errors import DlorgError
from dlorg.records.datasets import LAKE
from dlorg.settings.base import Section
from dlorg.settings.catalog import CatalogSettings
from dlorg.settings.dedup import DedupSettings
from dlorg.settings.llm import LlmSettings
from dlorg.settings.mistakes import explain
from dlorg.settings.notify import NotifySettings
from dlorg.settings.operation import OptimizerSettings, WatchSettings
from dlorg.settings.quality import QualitySettings
from dlorg.settings.read import ReadSettings
from dlorg.settings.search import SearchSettings
from dlorg.settings.sources import SourceSettings
from dlorg.settings.web import WebSettings

DEFAULT_FILE = Path("dlorg.toml")
AUTOMATIC = "auto"  # the embedder is chosen by the lake's language

SourceName = Annotated[str, Field(pattern=re.compile(r"^(?!(lake|uploads)$)[\w-]+$"))]


class Settings(Section):
    embedder: str = AUTOMATIC
    cluster: str = ""  # a Dask scheduler's address
    keep_runs: int = Field(default=10, ge=2)  # readers may still be on the one before the newest
    keep_versions: int = Field(default=3, ge=1)  # of each table, before its newest
    sources: dict[SourceName, SourceSettings] = {}  # their paths begin with /NAME/
    worker_memory_mb: int = Field(default=4000, ge=300)  # for one table
    read: ReadSettings = ReadSettings()
    quality: QualitySettings = QualitySettings()
    dedup: DedupSettings = DedupSettings()
    catalog: CatalogSettings = CatalogSettings()
    llm: LlmSettings = LlmSettings()
    search: SearchSettings = SearchSettings()
    optimizer: OptimizerSettings = OptimizerSettings()
    watch: WatchSettings = WatchSettings()
    web: WebSettings = WebSettings()
    notify: NotifySettings = Field(default=NotifySettings(), exclude=True)

    def folders(self, lake: str) -> dict[str, str]:
        """Return the folder or URL of each source that has files, by its name."""
        named = {name: source.folder for name, source in self.sources.items()}
        return {name: folder for name, folder in ({LAKE: lake} | named).items() if folder}


def load_settings(path: Path | None = None, *, only: str = "") -> Settings:
    """Read the given file, or `dlorg.toml` in the current folder if there is one.

    With `only`, just that section is read, so that a mistake in another does not matter.
    """
    if path is None and not DEFAULT_FILE.exists():
        return Settings()
    path = path or DEFAULT_FILE
    try:
        written = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        written = {key: value for key, value in written.items() if only in ("", key)}
        return Settings.model_validate(written, context={"folder": path.parent})
    except ValidationError as error:
        raise DlorgError(f"{path}: {describe(error)}; docs/settings.md lists the settings") from None
    except (OSError, ValueError) as error:
        raise DlorgError(f"{path}: cannot read the settings: {error}") from None


def describe(error: ValidationError) -> str:
    return "; ".join(f"{'.'.join(map(str, found['loc']))}: {explain(found)}" for found in error.errors())
