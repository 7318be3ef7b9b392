"""Let SQL name the table `/shop/public/orders` as a database's users would: `shop.public.orders` or `shop.orders`."""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from urllib.parse import unquote

import duckdb

from dlorg.errors import DlorgError
from dlorg.sql import quote

_NAME = r'"(?:[^"]|"")*+"|\w++'
# Comments and strings are matched only to be passed over.
_NAMES = re.compile(
    rf"""--[^\n]*|/\*.*?(?:\*/|$)|'(?:[^']|'')*+'|(?P<dotted>(?:{_NAME})(?:\.(?:{_NAME}))*+)""",
    re.DOTALL,
)
DottedName = Sequence[str]


def find_dotted(text: str, sources: Collection[str], paths: Iterable[str]) -> dict[str, list[DottedName]]:
    """Return the dotted names in a query, by the path of their table. Like DuckDB, this ignores case."""
    known = {source.lower() for source in sources}
    wanted = {
        name
        for found in (_NAMES.finditer(text) if known else ())
        if len(name := _parts(found["dotted"] or "")) in (2, 3) and name[0] in known
    }
    if not wanted:
        return {}
    named: dict[str, list[DottedName]] = {}
    tables = [(path, [unquote(part).lower() for part in path[1:].split("/")]) for path in paths if path[0] == "/"]
    for name in sorted(wanted):
        fitting = [path for path, parts in tables if len(parts) == 3 and name in (tuple(parts), (parts[0], parts[2]))]
        if len(fitting) > 1:
            raise DlorgError(f"{'.'.join(name)} fits several tables; write {' or '.join(map(quote, fitting))}")
        if fitting:
            named.setdefault(fitting[0], []).append(name)
    return named


def _parts(dotted: str) -> tuple[str, ...]:
    names = re.findall(_NAME, dotted)
    return tuple((name[1:-1].replace('""', '"') if name[0] == '"' else name).lower() for name in names)


def add_dotted_names(db: duckdb.DuckDBPyConnection, view: str, names: Iterable[DottedName]) -> None:
    """Give a temporary view further names, in an empty database that is named like its source."""
    for source, *schema, table in names:
        # DuckDB keeps some names for itself, such as `main`. Such a source's tables go by their paths.
        with suppress(duckdb.BinderException):
            db.execute(f"ATTACH IF NOT EXISTS ':memory:' AS {quote(source)}")
            place = f"{quote(source)}.{quote(schema[0] if schema else 'main')}"
            db.execute(f"CREATE SCHEMA IF NOT EXISTS {place}")
            db.execute(f"CREATE OR REPLACE VIEW {place}.{quote(table)} AS FROM temp.main.{quote(view)}")
