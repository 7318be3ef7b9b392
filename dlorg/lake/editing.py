"""What all edits share: the person who makes them, their view, and the audit log."""

import sqlite3
from collections.abc import Iterable
from contextlib import AbstractContextManager

from dlorg.errors import DlorgError
from dlorg.lake.loaded import LoadedSnapshot
from dlorg.lake.view import View
from dlorg.records.people import User
from dlorg.store.audit import editing
from dlorg.store.curated import Curation


class Edits:
    """Edits in one person's name. Datasets are given by path, and must be in that person's view."""

    def __init__(self, view: View, user: User, loaded: LoadedSnapshot, curation: Curation) -> None:
        user.require("editor")
        self._view, self._person, self._user = view, user, user.name
        self._loaded = loaded
        self._workspace, self._snapshot, self._curation = loaded.workspace, loaded.snapshot, curation

    def _editing(self, action: str, subject: str) -> AbstractContextManager[sqlite3.Connection]:
        return editing(self._workspace.registry, self._user, action, subject)

    def _annotating(self, action: str, subject: str) -> AbstractContextManager[sqlite3.Connection]:
        """Start an edit that has no bearing on who sees what."""
        return editing(self._workspace.registry, self._user, action, subject, keeps_visibility=True)

    def _ids(self, paths: Iterable[str]) -> list[str]:
        """Return the datasets' ids, with those of its members in the place of a collection."""
        check_lists(paths)
        return [key for path in paths for key in self._view.table_ids(self._view.id_of(path))]

    def _id(self, path: str) -> str:
        """Return the id under which a verdict is kept. For a collection, that is its lead's."""
        return self._view.lead_id(self._view.id_of(path))


def check_lists(*lists: Iterable[str]) -> None:
    """Refuse a text where a list belongs, since it would be taken for a list of its letters."""
    for names in lists:
        if isinstance(names, str):
            raise DlorgError(f"{names!r} stands where a list belongs; write [{names!r}]")
