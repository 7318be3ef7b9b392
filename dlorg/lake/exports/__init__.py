"""Write the catalog, or its tables, in formats that other tools read."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from dlorg.errors import DlorgError
from dlorg.lake.exports.access import ExportAccess, Exported

ExportKind = Literal["duckdb", "datapackage", "dcat"]


def export(access: ExportAccess, kind: ExportKind, out: Path, *, url: str = "", publisher: str = "") -> Exported:
    """Write a file beside `out` and move it there, so that a failure leaves the earlier export whole."""
    out = out.expanduser().resolve()
    access.check_target(out)
    if out.is_dir() or not out.parent.is_dir():
        raise DlorgError(f"cannot write {out}; name a file in a folder that exists")
    with TemporaryDirectory(dir=out.parent, prefix=".dlorg-export-") as folder:
        draft = Path(folder, "draft")
        if kind == "duckdb":
            from dlorg.lake.exports.database import write_database

            exported = write_database(access, draft, out)
        elif kind == "datapackage":
            from dlorg.lake.exports.datapackage import write_package

            exported = write_package(access, draft, out)
        elif kind == "dcat":
            from dlorg.lake.exports.dcat import write_dcat

            exported = write_dcat(access, draft, out, url, publisher)
        else:
            raise DlorgError(f"there is no export {kind!r}; choose duckdb, datapackage or dcat")
        if access.is_confidential:
            draft.chmod(0o600)
        draft.replace(out)
    return exported
