"""Load a Parquet file, or a partitioned folder of them, that is too large to copy."""

import os
import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq

from dlorg.ingest.arrow import SMALL_NUMBER, named_range, unnamed_indexes
from dlorg.ingest.data_files import DataFile
from dlorg.ingest.file_tables import FileList, list_files, load_files
from dlorg.ingest.partitions import keys_of
from dlorg.ingest.projection import FIELD_ID, children_of, plain_field, with_children
from dlorg.ingest.sampling import REQUESTS_AT_ONCE
from dlorg.ingest.sources import enclosing_table, plain_stem
from dlorg.ingest.typed_tables import LoadRequest, MustCopy, TypedTable
from dlorg.records.tables import File
from dlorg.sources.storage import FolderStorage

KEY_TYPES = {r"0|-?[1-9]\d{0,17}": pa.int64(), r"\d{4}-\d\d-\d\d": pa.date32(), "true|false": pa.bool_()}


def count_rows(lake: str, paths: Sequence[str]) -> list[int]:
    """Return the rows that each file's footer states. A bad file has none, and is explained when it is read."""
    storage = FolderStorage(lake, "")

    def count(path: str) -> int:
        with suppress(pa.ArrowException, OSError), storage.open(path) as file:
            return pq.read_metadata(file).num_rows
        return 0

    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        return list(pool.map(count, paths))


def load(lake: str, folder: str, files: Mapping[str, File], request: LoadRequest) -> TypedTable:
    """`files` are by their paths inside `folder`. Files that do not make one typed table are left to be copied."""
    storage = FolderStorage(lake, folder)
    if storage.is_local and enclosing_table(f"{os.path.realpath(storage.location)}/{next(iter(files))}", os.listdir):
        raise MustCopy  # which refuses it
    keys = {path: {key.lower(): value or None for key, value in keys_of(path).items()} for path in files}
    spelt = {key.lower(): key for path in reversed(list(files)) for key in keys_of(path)}
    order = list(dict.fromkeys(key for found in keys.values() for key in found))
    found = [DataFile(path=path, size=file.size, listed_stamp=file.stamp) for path, file in files.items() if file.size]
    try:
        listed = list_files(found, storage, request.kept)
        schema = _common_schema(listed)
    except (pa.ArrowException, OSError):
        raise MustCopy from None
    spelt |= {name.lower(): name for name in schema.names}
    for key in order:
        if spelt[key] not in schema.names:
            schema = schema.append(pa.field(spelt[key], _key_type({one.get(key) for one in keys.values()} - {None})))
    names = [spelt[key] for key in order]
    partitions = [tuple(map(keys[file.path].get, order)) for file in listed.files]
    placed = (
        file.replace(partition=values, constants=dict(zip(names, values, strict=True)))
        for file, values in zip(listed.files, partitions, strict=True)
    )
    listed = listed.replace(files=tuple(placed))
    if any(_disagrees(listed, file, schema.field(name)) for file in listed.files for name in names):
        raise MustCopy  # which gives the folders' values a column of their own
    return load_files(listed, schema, names, storage, storage.locator, request)


def _disagrees(listed: FileList, file: DataFile, key: pa.Field) -> bool:
    """Tell whether a file's footer shows that its own column of a key's name has other values than its folder."""
    nulls, low, high = listed.bounds(file, key)
    if (value := file.constants[key.name]) is None or low == high == value:
        return False
    with suppress(pa.ArrowException):
        return bool(nulls) or len(set(pa.array([value, low or value, high or value]).cast(key.type).to_pylist())) > 1
    return True


def _common_schema(listed: FileList) -> pa.Schema:
    """Return the schema that holds every file's columns, if the files are parts of one table."""
    kinds = {(file.footer.layout, plain_stem(file.path)): file for file in listed.files if file.footer}
    schemas = [listed.stored_schema(file) for file in kinds.values()]
    names, stems = set(schemas[0].names), {stem for _, stem in kinds}
    for schema in schemas:
        needed = min(len(schema), len(names)) * (0.5 if len(stems) == 1 else 1)
        if len(names.intersection(schema.names)) < needed or named_range(schema):
            raise MustCopy
        names.update(schema.names)
    if len({name.lower() for name in names}) < len(names):
        raise MustCopy
    plain = [pa.schema([_by_name(plain_field(field)) for field in one], one.metadata) for one in schemas]
    schema = pa.unify_schemas(plain, promote_options="permissive")
    if len(unnamed := unnamed_indexes(schema)) == 1 and len(schema) > 1:  # pandas's row numbers are left out
        lowest = [listed.bounds(file, schema.field(unnamed[0]))[1] or "" for file in listed.files]
        if any(low.isdigit() and int(low) < SMALL_NUMBER for low in lowest):
            return schema.remove(schema.get_field_index(unnamed[0]))
    return schema


def _by_name(field: pa.Field) -> pa.Field:
    """Return a field without ids. Outside a table's log, nothing says that two files mean the same by one."""
    marks = {key: text for key, text in (field.metadata or {}).items() if key != FIELD_ID}
    return pa.field(field.name, with_children(field.type, list(map(_by_name, children_of(field.type)))), metadata=marks)


def _key_type(values: set) -> pa.DataType:
    for pattern, kind in KEY_TYPES.items():
        with suppress(pa.ArrowInvalid):  # such as the 30th of February
            if values and all(re.fullmatch(pattern, value) for value in values):
                return pa.array(values).cast(kind).type
    return pa.string()
