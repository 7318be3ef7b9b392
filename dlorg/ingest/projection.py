"""Give the columns of a data file the names and types that its table has today.

A table's columns may have been renamed, dropped, added or widened since the file was written. So each of the table's
fields says in its metadata by which id or name files store it.
"""

from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

FIELD_ID = b"PARQUET:field_id"
STORED_NAMES = b"stored as"  # parted by NUL; they count where either side has no id
NEVER_STORED = {STORED_NAMES: b"\0"}


def find_stored(wanted: pa.Field, stored: Iterable[pa.Field]) -> pa.Field | None:
    """Return the field of a file or struct that holds a field of the table."""
    marks = wanted.metadata or {}
    names = marks[STORED_NAMES].decode().split("\0") if STORED_NAMES in marks else [wanted.name]
    by_name = []
    for field in stored:
        if FIELD_ID in marks and (stored_id := (field.metadata or {}).get(FIELD_ID)):
            if stored_id == marks[FIELD_ID]:
                return field
        elif field.name in names:
            return field
        elif field.name.lower() in map(str.lower, names):
            by_name.append(field)
    return by_name[0] if by_name else None


def conform(column: pa.Array, wanted: pa.DataType) -> pa.Array:
    """Return a stored column in the table's type. Arrow's own cast would match the fields of a struct by name."""
    stored = column.type
    if pa.types.is_struct(wanted) and pa.types.is_struct(stored):
        children = [
            conform(column.field(stored.get_field_index(found.name)), field.type)
            if (found := find_stored(field, stored))
            else pa.nulls(len(column), field.type)
            for field in wanted
        ]
        return pa.StructArray.from_arrays(children, fields=list(wanted), mask=column.is_null())
    if not (wanted.num_fields and stored.num_fields and _holds_struct(wanted)):
        return column.cast(wanted)
    column = pa.concat_arrays([column]) if column.offset else column  # a mask cannot go with sliced offsets
    if pa.types.is_map(wanted):
        keys, items = conform(column.keys, wanted.key_type), conform(column.items, wanted.item_type)
        return pa.MapArray.from_arrays(column.offsets, keys, items, type=wanted, mask=column.is_null())
    column = column.cast(pa.large_list(stored.value_field))
    values = conform(column.values, wanted.value_type)
    return pa.LargeListArray.from_arrays(column.offsets, values, mask=column.is_null()).cast(wanted)


def _holds_struct(kind: pa.DataType) -> bool:
    return pa.types.is_struct(kind) or any(_holds_struct(kind.field(at).type) for at in range(kind.num_fields))


def with_children(kind: pa.DataType, children: list[pa.Field]) -> pa.DataType:
    """Return a nested type with other fields in it. Those of a map are its key and its value."""
    if pa.types.is_map(kind):
        return pa.map_(children[0].with_nullable(False), children[1])
    return pa.struct(children) if pa.types.is_struct(kind) else pa.list_(children[0]) if children else kind


def children_of(kind: pa.DataType) -> list[pa.Field]:
    return [kind.key_field, kind.item_field] if pa.types.is_map(kind) else list(map(kind.field, range(kind.num_fields)))


def plain_field(field: pa.Field) -> pa.Field:
    """Return a field that admits nulls, without the encodings in which writers differ."""
    kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
    if pa.types.is_large_string(kind) or pa.types.is_string_view(kind):
        kind = pa.string()
    children = [plain_field(child) for child in children_of(kind)]
    return field.with_type(with_children(kind, children)).with_nullable(True)


def named_in(condition: pc.Expression, schema: pa.Schema) -> list[str]:
    """Return the columns that a condition names, which Arrow shows only by failing without one."""
    text, found = str(condition), []
    for at, name in enumerate(schema.names):
        try:
            if name in text or not name.isidentifier():
                schema.remove(at).empty_table().filter(condition)
        except pa.ArrowException:
            found.append(name)
    return found
