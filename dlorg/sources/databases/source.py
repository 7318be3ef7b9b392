"""A database as a source.

MySQL cannot share a snapshot between connections. So a run copies all the tables that it needs on one connection, into
the workspace's scratch folder, and workers read those copies. They need neither the network nor the password.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from dlorg.ingest.typed_tables import TableScan
from dlorg.records.base import digest
from dlorg.settings.read import ReadSettings
from dlorg.settings.sources import SourceSettings
from dlorg.sources.base import Item, prefix
from dlorg.sources.databases.server import Server, ServerError, TableBusyError, connected
from dlorg.sources.databases.versions import Survey, TableState
from dlorg.store.workspace import Workspace


class Database:
    """`is_check` makes listing cheaper, and lets it notice a change some seconds late."""

    def __init__(
        self, name: str, settings: SourceSettings, read: ReadSettings, workspace: Workspace, *, is_check: bool = False
    ) -> None:
        self._name, self._settings, self._read, self._is_check = name, settings, read, is_check
        self._memory = workspace.derived / f"database-{digest(name)}.json"
        self._copies = workspace.scratch / f"database-{digest(name)}"

    def copy(self, is_needed: Callable[[Item], bool]) -> tuple[list[Item], set[str]]:
        """List the tables anew, and copy the needed ones in the same snapshot. Also return the paths of busy ones."""
        from dlorg.sources.databases.copies import write_copy

        self._copies.mkdir(parents=True, exist_ok=True)
        items, busy = [], set()
        with self._surveyed(is_check=False) as (server, states):
            for state in states:
                item = _item(state)._replace(modified=time.time())
                try:
                    if is_needed(item):
                        item = item._replace(size=write_copy(server, state, self._file(item)))
                except TableBusyError:
                    busy.add(item.path)
                items.append(item)
        return items, busy

    def list(self) -> list[Item]:
        with self._surveyed(self._is_check) as (_, states):
            return [_item(state) for state in states]

    def version(self, item: Item) -> str:
        return item.version

    def scan(self, item: Item, scratch: Path) -> TableScan:
        from dlorg.sources.databases.copies import Copy, load_copy

        file = self._file(item)
        return TableScan(Copy.beside(file).engine, partial(load_copy, file, prefix(self._name) + item.path))

    def documentation(self, item: Item) -> None:
        return None

    @contextmanager
    def _surveyed(self, is_check: bool) -> Iterator[tuple[Server, Sequence[TableState]]]:
        with connected(self._settings) as server:
            # MySQL hides what a user may not read, so lost privileges would pass for dropped tables.
            if not (states := Survey(server, self._read, self._memory, is_check=is_check).tables()):
                raise ServerError("it shows no tables; check the user's privileges, and schemas, tables and exclude")
            yield server, states

    def _file(self, item: Item) -> Path:
        return self._copies / f"{digest(item.path, item.version)}.arrows"


def _item(state: TableState) -> Item:
    return Item(state.relation.path, state.version, state.relation.size)
