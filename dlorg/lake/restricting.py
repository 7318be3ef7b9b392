"""An administrator's edits of who may see what."""

from collections.abc import Collection

from dlorg.errors import DlorgError, NotFoundError
from dlorg.lake.editing import Edits, check_lists
from dlorg.store import holds, restrictions
from dlorg.store.accounts import Accounts


class RestrictionEdits(Edits):
    def restrict(self, path: str, teams: Collection[str], *, ahead: bool = False) -> list[str]:
        """Show a folder, file or sheet only to these teams and to administrators, and return what deserves a word.

        A mistyped path would leave the data open, so one that covers nothing is refused, unless `ahead` of its data.
        """
        from dlorg.lake.uploading import apply_new_rule

        self._person.require("administrator")
        check_lists(teams)
        path = path.removeprefix("./").rstrip("/")
        if path in self._view.ids and self._view.table(path).members:
            raise DlorgError(f"{path} is a collection; restrict its folder, or its tables one by one")
        if not path or not (ahead or self._has_datasets(path)):
            raise DlorgError(f"no dataset lies at or under {path!r}; give a path inside the lake, as search shows it")
        with self._editing("restrict", f"{path} to {audience(teams)}") as db:
            earlier = restrictions.read_rules(db).get(path)
            restrictions.restrict(db, path, teams)
        apply_new_rule(self._workspace, self._snapshot)
        staffed = {team for user in Accounts(self._workspace.registry).users() for team in user.teams}
        remarks = [f"Nobody is in the team {team!r} yet." for team in sorted(set(teams) - staffed)]
        if earlier is not None and earlier != set(teams):
            remarks.append(f"This replaces the restriction of {path} to {audience(earlier)}.")
        return remarks

    def lift(self, path: str) -> None:
        self._person.require("administrator")
        if path not in self._curation.restrictions.teams:
            raise NotFoundError(f"there is no restriction on {path!r}")
        with self._editing("lift restriction", path) as db:
            restrictions.lift(db, path)

    def release(self, path: str) -> None:
        """Free one dataset, with the rows that it has now, from the restrictions of other places than its own.

        For the new name of a restricted folder, stop holding the files that arrive in it.
        """
        from dlorg.lake.uploading import read_unpublished

        self._person.require("administrator")
        if path not in self._view.ids:
            with self._editing("release folder", path) as db:
                if not holds.release_folder(db, path.rstrip("/")):
                    raise NotFoundError(f"{path!r} is no dataset and no held folder; the Restrictions page lists both")
            return
        dataset = self._view.table(path)
        if dataset.members:
            raise DlorgError(f"{path} is a collection; release its tables one by one")
        waiting = [upload for upload in self._curation.uploads if upload.path == dataset.source]
        with read_unpublished(self._workspace, self._snapshot, waiting) as unpublished:
            versions = {dataset.checksum: dataset.parquet}
            versions |= {new.checksum: new.parquet for new in unpublished if new.id == dataset.id}
            with self._editing("release", path) as db:
                holds.release(db, dataset.id, versions)

    def _has_datasets(self, path: str) -> bool:
        with self._workspace.registry.read() as db:
            ids = restrictions.rows_under(db, "datasets", "id", path)
            if path in self._view.ids or any(key in self._view.paths for (key,) in ids):
                return True
        # After a rollback, the catalog shows folders that the lake no longer has.
        return bool(self._snapshot.ids_in([path])) or any(known.startswith(f"{path}/") for known in self._view.ids)


def audience(teams: Collection[str]) -> str:
    return ", ".join(sorted(teams)) or "administrators"
