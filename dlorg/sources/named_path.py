"""Read a file or folder that a command names, outside any lake."""

import sys
from pathlib import Path

from dlorg.errors import DlorgError
from dlorg.ingest.read import read_source
from dlorg.ingest.scan import logged_folder
from dlorg.records.tables import Table
from dlorg.settings.read import ReadSettings


def read_path(path: Path, name: str, out: Path, settings: ReadSettings) -> list[Table]:
    """Write all rows of its tables into `out`, however many they are."""
    if not (found := path.is_dir() and logged_folder(path.resolve())):
        return read_source(path, name, out, settings)
    if found.problem:
        return [Table(format=found.format, status="quarantined", reason=found.problem)]
    from dlorg.ingest.typed_reading import read_typed
    from dlorg.sources.folder import table_scan

    whole = settings.model_copy(update={"copy_max_rows": sys.maxsize, "copy_max_mb": sys.maxsize})
    scan = table_scan(found.format, str(path.resolve().parent), found.path, found.files)
    try:
        return [read_typed(scan, name, out, whole)]
    except DlorgError as error:
        raise DlorgError(f"{path}: {error}") from None
