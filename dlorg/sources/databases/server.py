"""One read-only connection to a database server, and what PostgreSQL's and MySQL's have in common."""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, ClassVar

from dlorg import secret_blocks
from dlorg.errors import DlorgError
from dlorg.settings.sources import SourceSettings
from dlorg.sources.databases.login import Login, login_for
from dlorg.sources.databases.relations import Field, Relation

if TYPE_CHECKING:
    import pyarrow as pa

SERVERS = {
    "postgresql": "dlorg.sources.databases.postgresql:PostgreSql",
    "mysql": "dlorg.sources.databases.mysql:MySql",
}
CONNECT_TIMEOUT_S = 10
LOCK_TIMEOUT_S = 3
STATEMENT_TIMEOUT_S = 1800
BATCH_BYTES = 4_000_000


class ServerError(DlorgError):
    """The whole source cannot be read. The message may name the host and the user, so it is for operators."""


class TableBusyError(DlorgError):
    """A table is locked, or was rewritten or dropped since the snapshot began."""


class TableError(DlorgError):
    """One table cannot be read. The message quotes nothing of the server's, which may hold values and names."""


class Server(ABC):
    engine: ClassVar[str]
    errors: ClassVar[type[Exception]]  # the library's
    marks_at_commit: ClassVar[bool]  # a table's marker moves as soon as a change to it is committed

    def __init__(self, login: Login, settings: SourceSettings) -> None:
        self.settings, self._has_savepoint = settings, False

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def fetch(self, sql: str) -> list[tuple[Any, ...]]:
        """Run a statement. It has no parameters, so a `%` in a name means nothing to the library."""

    @abstractmethod
    def stream(self, sql: str, width: int) -> "Generator[pa.RecordBatch, None, None]":
        """Yield a query's rows as text, a few megabytes at a time."""

    @abstractmethod
    def quote(self, name: str) -> str: ...

    @abstractmethod
    def begin(self) -> str:
        """Start the snapshot. Return a text that is equal only if nothing was committed in between, or else ""."""

    @abstractmethod
    def relations(self) -> list[Relation]:
        """Return the tables and views that the settings choose."""

    @abstractmethod
    def markers(self) -> dict[str, str]:
        """Return, by path, what the server's statistics say of the writes to each table for which it keeps any."""

    @abstractmethod
    def row_hash(self, relation: Relation) -> str:
        """Return SQL for a number that changes when a row of the relation `t` does."""

    @abstractmethod
    def sample(self, relation: Relation, wanted: int, rows: int, may_scan: bool) -> str:
        """Return a query for about `wanted` of the relation's `rows`, from all over it."""

    @abstractmethod
    def definition(self, view: Relation) -> str: ...

    @abstractmethod
    def is_as_in_snapshot(self, relation: Relation) -> bool:
        """Tell whether what was just read is the relation of the snapshot. TRUNCATE, for one, ignores snapshots."""

    @abstractmethod
    def table_error(self, error: Any) -> DlorgError | None:
        """Return what a library's error means for one table, or None if the connection is lost."""

    def name(self, relation: Relation) -> str:
        return f"{self.quote(relation.schema_name)}.{self.quote(relation.name)}"

    def select(self, relation: Relation, fields: Sequence[Field] = ()) -> str:
        return f"select {', '.join(field.sql for field in fields or relation.fields)} from {self.name(relation)} t"

    @contextmanager
    def reading(self, relation: Relation) -> Iterator[None]:
        """Read one relation. Its locks are then given back, so that its owners never wait for the other tables."""
        if not self._has_savepoint:
            self.fetch("savepoint dlorg")
            self._has_savepoint = True
        try:
            yield
            refusal: DlorgError | None = None if self.is_as_in_snapshot(relation) else TableBusyError("was rewritten")
        except self.errors as error:
            if not (refusal := self.table_error(error)):
                raise
        self.fetch("rollback to savepoint dlorg")
        if refusal:
            raise refusal


@contextmanager
def connected(settings: SourceSettings) -> Iterator[Server]:
    """Connect, and turn the library's errors into a `ServerError` without the password."""
    try:
        login = login_for(settings)
    except DlorgError as error:
        raise ServerError(str(error)) from None
    try:
        kind: type[Server] = pkgutil.resolve_name(SERVERS[login.engine])
    except ImportError:
        raise ServerError(f"it needs dlorg's extra `{login.engine}`; install that") from None
    try:
        server = kind(login, settings)
        try:
            yield server
        finally:
            with suppress(kind.errors):
                server.close()
    except kind.errors as error:
        secret_blocks.forget(settings.password_block)
        raise ServerError(login.scrubbed(error)) from None
