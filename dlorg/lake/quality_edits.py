"""People's word on a dataset's quality: accepting a version, and editing its suite."""

from dlorg.errors import DlorgError
from dlorg.lake.editing import Edits
from dlorg.store.identity import accept_version


class QualityEdits(Edits):
    def accept(self, path: str, checksum: str | None = None) -> None:
        """Declare a table's newest version the new normal, whatever the quality rules say of it.

        With a checksum, it refuses if another version has arrived since the person looked.
        """
        dataset = self._view.table(path)
        if dataset.status != "ok" and not dataset.checks:
            raise DlorgError(f"{path} cannot be read ({dataset.reason}); repair the file, or correct it in dlorg.toml")
        if all(check.passed for check in dataset.checks):
            raise DlorgError(f"{path} failed no check, so there is nothing to accept")
        newest = self._snapshot.readings[dataset.source].checksum
        if checksum not in (None, newest):
            raise DlorgError(f"that is not the newest version of {path}; look at the changes again")
        with self._annotating("accept version", f"{path} (checksum {newest[:12]})") as db:
            accept_version(db, dataset.id, newest)
