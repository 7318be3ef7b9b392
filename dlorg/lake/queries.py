"""What every way of running SQL shares: finding a query's tables, and refusing all but a SELECT."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import duckdb

from dlorg.errors import DlorgError
from dlorg.lake.dotted_names import DottedName, add_dotted_names
from dlorg.lake.stacking import Stack, register_stack
from dlorg.records.tables import is_sample
from dlorg.sql import literal, quote

# Comments, quoted names, strings, SHOW TABLES and bare words.
TOKENS = re.compile(
    r"""--[^\n]*|/\*.*?(?:\*/|$)|"(?P<name>(?:[^"]|"")*+)"|'(?P<text>(?:[^']|'')*+)'"""
    r"|(?P<show>show\s+(?:all\s+)?tables\b)|(?P<word>\w+)",
    re.IGNORECASE | re.DOTALL,
)
REFUSAL = re.compile(r"\[dlorg: (.*?) :dlorg]", re.DOTALL)
NO_TABLE = re.compile(r"Table with name (.+?) does not exist")
TABLE_LIST = "dlorg tables"


class SqlTable(NamedTuple):
    name: str
    parquet: str  # empty for a collection
    masked: tuple[str, ...]  # columns
    stack: Stack | None = None
    dotted: Sequence[DottedName] = ()  # further names that the query gives it
    is_screened: bool = False  # the reader may not see personal data, which a large table may have anywhere


class Query(NamedTuple):
    """A query with all that it may read."""

    text: str
    tables: Sequence[SqlTable]
    table_list: Sequence[str] | None  # what SHOW TABLES gives, if the query asks for that
    passwords: Mapping[str, str] = {}  # by the name of their Prefect block, which the sandbox cannot load


def names_in(text: str) -> Iterator[tuple[str, bool]]:
    """Yield all that could name a table, and whether it is in double quotes. DuckDB also takes a string after FROM."""
    for token in TOKENS.finditer(text):
        if name := token["name"]:
            yield name.replace('""', '"'), True
        elif name := token["text"] or token["word"]:
            yield name.replace("''", "'"), False


def shows_tables(text: str) -> bool:
    return any(token["show"] for token in TOKENS.finditer(text))


def with_table_list(db: duckdb.DuckDBPyConnection, query: Query) -> str:
    """Return the query's text, in which SHOW TABLES lists the reader's tables. DuckDB knows only the named ones."""
    if query.table_list is None:
        return query.text
    # One long text is bound far faster than a list of many, and no path holds a NUL.
    names = "SELECT name FROM unnest(string_split(?, chr(0))) AS names(name) WHERE name != ''"
    db.execute(f"CREATE OR REPLACE TEMP TABLE {quote(TABLE_LIST)} AS {names}", ["\0".join(query.table_list)])
    return TOKENS.sub(lambda token: f"FROM {quote(TABLE_LIST)}" if token["show"] else token[0], query.text)


def attach_files(db: duckdb.DuckDBPyConnection, tables: Sequence[SqlTable]) -> None:
    """Let DuckDB read the tables' files itself, which is only for those who may read them whole."""
    for table in tables:
        if table.stack:
            register_stack(db, table.name, table.stack, ())
        elif is_sample(table.parquet):
            from dlorg.lake.in_place import LargeDataset, open_rows

            dataset = LargeDataset(open_rows(table.name, table.parquet, is_screened=table.is_screened), ())
            db.register(source := f"{table.name}, in place", dataset)
            columns = ", ".join(map(quote, dataset.columns))
            db.execute(f"CREATE TEMP VIEW {quote(table.name)} AS SELECT {columns} FROM {quote(source)}")
        else:
            db.execute(f"CREATE TEMP VIEW {quote(table.name)} AS FROM read_parquet({literal(table.parquet)})")
        add_dotted_names(db, table.name, table.dotted)


def lock_down(db: duckdb.DuckDBPyConnection, readable_files: Sequence[str] = ()) -> None:
    db.execute("SET enable_progress_bar = false")
    db.execute(f"SET allowed_paths = [{', '.join(map(literal, readable_files))}]")
    db.execute("SET enable_external_access = false; SET lock_configuration = true")


def select(db: duckdb.DuckDBPyConnection, text: str) -> duckdb.DuckDBPyRelation:
    """Return the result of the one SELECT that the text must be."""
    kinds = [statement.type for statement in db.extract_statements(text)]
    # A PIVOT counts as several statements, of which the first finds its columns. So does a COPY that holds one.
    is_pivot = kinds == [duckdb.StatementType.MULTI] and not _writes(text)
    if (kinds == [duckdb.StatementType.SELECT] or is_pivot) and (result := db.sql(text)) is not None:
        return result
    raise DlorgError("only one SELECT statement can be run here")


def _writes(text: str) -> bool:
    return any((token["word"] or "").upper() in ("COPY", "CREATE", "INSERT") for token in TOKENS.finditer(text))


def as_refusal(error: DlorgError) -> str:
    """Mark a message that has to pass through DuckDB, which wraps it in a traceback."""
    return f"[dlorg: {error} :dlorg]"


@contextmanager
def explained_errors() -> Iterator[None]:
    """Turn DuckDB's errors into one line."""
    try:
        yield
    except duckdb.PermissionException:
        raise DlorgError('no such table; name one by its path in double quotes: FROM "sales/2024.csv"') from None
    except (duckdb.Error, OSError) as error:  # the second comes from a result that is being streamed
        if refusal := REFUSAL.search(str(error)):
            raise DlorgError(refusal[1]) from None
        if missing := NO_TABLE.search(str(error)):  # DuckDB goes on to suggest one of its own system tables
            remedy = "name one by its whole path in double quotes, as SHOW TABLES lists it"
            raise DlorgError(f"the table {missing[1]} does not exist; {remedy}") from None
        if isinstance(error, OSError):
            raise
        raise DlorgError(f"the SQL failed: {' '.join(str(error).partition('LINE ')[0].split())}") from None
