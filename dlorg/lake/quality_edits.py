"""People's word on a dataset's quality: accepting a version, and editing its suite."""

from collections.abc import Mapping
from typing import Any

from dlorg.errors import DlorgError
from dlorg.feeds.lateness import late_feeds
from dlorg.lake.editing import Edits
from dlorg.records.expectations import SuiteEdits
from dlorg.store.identity import accept_version
from dlorg.store.suite_edits import write_suite_edits


class QualityEdits(Edits):
    def accept(self, path: str, checksum: str | None = None) -> None:
        """Declare a table's newest version the new normal, whatever the quality rules say of it.

        With a checksum, it refuses if another version has arrived since the person looked.
        """
        dataset = self._view.table(path)
        if dataset.members:
            raise DlorgError(
                f"{path} is a collection; accept one of its tables, by the path that `dlorg quality` gives"
            )
        if dataset.status != "ok" and not dataset.checks:
            raise DlorgError(f"{path} cannot be read ({dataset.reason}); repair the file, or correct it in dlorg.toml")
        if all(check.passed for check in dataset.checks) and dataset.id not in late_feeds(self._snapshot):
            raise DlorgError(f"{path} failed no check, so there is nothing to accept")
        newest = self._snapshot.readings[dataset.source].checksum
        if checksum not in (None, newest):
            raise DlorgError(f"that is not the newest version of {path}; look at the changes again")
        with self._annotating("accept version", f"{path} (checksum {newest[:12]})") as db:
            accept_version(db, dataset.id, newest)

    def edit_suite(self, path: str, suite: str | bytes | Mapping[str, Any]) -> list[str]:
        """Take back a suite as Great Expectations saves it, and return remarks. The next run applies it.

        What was exported and is unchanged goes on being learnt. What was changed or added is kept as it is written.
        """
        from dlorg.lake.suite_files import exportable
        from dlorg.lake.suites import VisibleSuite
        from dlorg.lake.views import Scope
        from dlorg.quality.expectations import gx_json, vetting

        visible = VisibleSuite(Scope(self._view, self._loaded, self._curation), self._view.id_of(path))
        edits, remarks = gx_json.edits_from(gx_json.parse_suite(suite), visible.suite, visible.edits)
        vetting.check_size(edits.added)
        types = {column.name: column.type for version in visible.versions.visible for column in version.columns}
        for expectation in edits.added:
            vetting.vet(expectation, types, visible.personal_columns)
        # The file could not hold these, so their absence from it says nothing.
        unseen = [one for one in visible.edits.added if not (visible.shows(one) and exportable(visible, one))]
        edits = edits.replace(added=(*unseen, *edits.added))
        said = f"{path}: {len(edits.added):,} expectations of its own, {len(edits.removed):,} removed"
        with self._annotating("edit suite", said) as db:
            write_suite_edits(db, visible.dataset.id, edits)
        return remarks

    def reset_suite(self, path: str) -> None:
        """Drop all edits to a table's suite, which is then again what is learnt, declared and configured."""
        with self._annotating("reset suite", path) as db:
            write_suite_edits(db, self._view.id_of(path), SuiteEdits())
