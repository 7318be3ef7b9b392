"""A Frictionless Data Package. It has clean CSV copies of the tables, since the lake's files do not fit a schema."""

import json
import re
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import csv

from dlorg.errors import DlorgError
from dlorg.lake.exports.access import ExportAccess, Exported
from dlorg.records.datasets import Dataset
from dlorg.records.tables import Column

MARKER = ".written-by-dlorg"  # only a folder that has it is ever replaced
TYPES = {"text": "string", "decimal": "number", "timestamp": "datetime"}
DIALECT = {"delimiter": ",", "quoteChar": '"', "doubleQuote": True, "skipInitialSpace": False, "skipBlankRows": True}


def write_package(access: ExportAccess, draft: Path, out: Path) -> Exported:
    """Write the descriptor to `draft`, and the tables into a folder beside `out`."""
    folder = out.with_name(f"{_slug(out.stem)}-tables")
    if folder.exists() and not (folder / MARKER).exists():
        raise DlorgError(f"the tables belong in {folder}, which dlorg did not write; choose another name than {out}")
    tables = access.tables()
    # A collection's rows are in the package already, as its members.
    listed = {table.id: table for table in tables if not table.members and access.columns(table)}
    if not listed:
        raise DlorgError("a Data Package needs a table, and there is none that it may hold")
    new = draft.with_name("tables")
    new.mkdir(mode=0o700 if access.is_confidential else 0o777)
    (new / MARKER).touch()
    for table in listed.values():
        _write_csv(access.rows(table), new / f"{_name(table)}.csv")
    package = {
        "profile": "tabular-data-package",
        "name": _slug(access.lake_name),
        "title": access.lake_name,
        "created": access.view.published.isoformat(timespec="seconds"),
        "resources": [_resource(access, table, folder.name, listed) for table in listed.values()],
    }
    draft.write_text(json.dumps(package, indent=2) + "\n", encoding="utf-8")
    if folder.exists():
        shutil.move(folder, draft.with_name("earlier"))
    new.rename(folder)
    return access.count([table for table in tables if not table.members], with_rows=True)


def _resource(access: ExportAccess, table: Dataset, folder: str, listed: Mapping[str, Dataset]) -> dict[str, Any]:
    columns, notes = access.columns(table), table.notes
    collection = access.view.collection_of(table.id)
    key = table.declared.primary_key
    has_key = _holds(table, "declared_key") and _holds(table, "declared_required") and bool(_types(columns, key))
    references = [
        {"fields": list(one.columns), "reference": {"resource": _name(other), "fields": list(one.other_columns)}}
        for one in table.declared.references
        if _holds(table, "declared_reference") and (other := listed.get(one.id))
        if (types := _types(columns, one.columns)) and types == _types(access.columns(other), one.other_columns)
    ]
    return _given(
        profile="tabular-data-resource",
        name=_name(table),
        path=f"{folder}/{_name(table)}.csv",
        title=table.title,
        description="\n\n".join(filter(None, (table.description, *access.remarks(table)))),
        format="csv",
        mediatype="text/csv",
        encoding="utf-8",
        dialect=DIALECT,
        licenses=[_licence(notes.licence)] if notes.licence else [],
        sources=[{"title": title} for title in (table.path, notes.publisher) if title],
        keywords=list(notes.tags),
        collection=collection.path if collection else "",
        schema=_given(fields=list(map(_field, columns)), primaryKey=list(key) * has_key, foreignKeys=references),
    )


def _field(column: Column) -> dict[str, Any]:
    kind = TYPES.get(column.type, column.type)
    spelling = "any" if kind == "datetime" else ""  # the default has neither fractions of a second nor local times
    return _given(name=column.name, type=kind, format=spelling, description=column.description, unit=column.unit)


def _holds(table: Dataset, rule: str) -> bool:
    """Tell whether the rows bear out what is declared. A key that they break would make the package invalid."""
    if table.table.is_sampled:
        return False
    return {check.passed for check in table.checks if check.rule == rule} == {True}


def _types(columns: Iterable[Column], names: Iterable[str]) -> list[str]:
    """Return the types of the named columns, or nothing if one of them is left out."""
    types = {column.name: column.type for column in columns}
    return [types[name] for name in names] if types.keys() >= set(names) else []


def _licence(text: str) -> dict[str, str]:
    if re.fullmatch(r"https?://\S+", text):
        return {"path": text}
    return {"name": text} if re.fullmatch(r"[\w.-]+", text, re.ASCII) else {"name": "other", "title": text}


def _write_csv(batches: Iterable[pa.RecordBatch], file: Path) -> None:
    with file.open("wb") as out:
        for number, batch in enumerate(batches):
            csv.write_csv(batch, out, csv.WriteOptions(include_header=number == 0))


def _name(table: Dataset) -> str:
    return f"{_slug(table.path)}-{table.id}"


def _slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[-100:].strip("-") or "data"


def _given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
