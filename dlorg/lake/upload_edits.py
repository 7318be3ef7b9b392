"""Adding and retiring uploads."""

import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from dlorg.errors import DlorgError
from dlorg.lake.editing import Edits, check_lists
from dlorg.lake.restricting import audience
from dlorg.store import restrictions, uploads


class UploadEdits(Edits):
    def upload(
        self,
        file: Path | str,
        name: str | None = None,
        *,
        new_version: bool = False,
        teams: Collection[str] = (),
        derived_from: Sequence[str] = (),
    ) -> list[str]:
        """Add a file, and return the paths of its datasets.

        A name that is taken gets a number, unless the file is a `new_version`; older versions are kept either way.
        The file is restricted to `teams`, if given, and like every dataset that it is `derived_from`.
        """
        from dlorg.lake.uploading import NewVersion, read_file

        path = uploads.upload_path(name or Path(file).name)
        check_lists(teams)
        if not self._person.may("administrator") and not set(teams) <= set(self._person.teams):
            raise DlorgError("an upload can be restricted only to teams that you are in")
        inputs = self._ids(derived_from)
        if not Path(file).is_file():
            raise DlorgError(f"{file} is no file; give the path of one")
        if new_version and teams:
            raise DlorgError(f"a new version of {path} keeps its restrictions; leave out the teams")
        workspace = self._workspace
        with self.draft() as draft, workspace.lock("uploads"), workspace.registry.read() as reader:
            path = path if new_version else uploads.unused_path(reader, path)
            self._check_whole_file(path)
            shutil.copyfile(file, draft)
            with read_file(workspace, self._snapshot, draft, path) as found:
                uploads.check_new_version(reader, path, found.tables)
                kept = uploads.keep_file(workspace.files, draft)
                version = NewVersion(reader, self._snapshot, found.sightings(path, kept.name))
                with self._editing("upload", _upload_subject(path, teams, derived_from)) as db:
                    if teams:
                        restrictions.restrict(db, path, teams)
                    version.store(db, inputs)
                    uploads.add_upload(db, path, kept, found.tables, self._user)
                version.remember(reader)
        return [new.path for new in version.seen]

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """Yield a place for a file on its way in."""
        with uploads.draft_folder(self._workspace.files) as folder:
            yield folder / "file"

    def retire(self, path: str) -> None:
        """Take an upload out of the catalog with the next run. Its files and notes are kept."""
        source = self._view.table(path).source
        if source not in {upload.path for upload in self._curation.uploads}:
            raise DlorgError(f"{path} is no current upload; a file of the lake leaves the catalog when it is deleted")
        self._check_whole_file(source)
        with self._editing("retire upload", source) as db:
            uploads.retire_upload(db, source)

    def _check_whole_file(self, source: str) -> None:
        """Refuse to change an upload of which this person could not see all, before or after."""
        if (teams := self._view.clearance.teams) is None:
            return
        if not self._curation.restrictions.allows_place(source, teams):
            raise DlorgError(f"{source} is restricted to teams that you are not in; ask an administrator")
        with self._workspace.registry.read() as db:
            versions = [upload for upload in uploads.read_uploads(db, source) if not upload.unreadable]
        if versions and not self._view.sees_whole(source, versions[-1].checksum):
            raise DlorgError(f"part of {source} is restricted; ask an administrator")


def _upload_subject(path: str, teams: Collection[str], derived_from: Sequence[str]) -> str:
    limits = [f"restricted to {audience(teams)}"] if teams else []
    limits += [f"restricted like {', '.join(derived_from)}"] if derived_from else []
    return ", ".join([path, *limits])
