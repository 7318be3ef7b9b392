"""Read the cubes that statistics offices publish as JSON-stat, SDMX-JSON or PxWeb, with a row for each figure."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import repeat
from math import prod
from typing import Any, NamedTuple

from dlorg.ingest.json_records import spell
from dlorg.ingest.json_stream import LongList, keep_repeats
from dlorg.ingest.limits import Unreadable, within_expansion

Members = list[tuple[str, Any]]  # of a record, among which a name may repeat
Component = tuple[str, list[Members]]  # of SDMX: its name, and what each of its values puts in a row
MISMATCH = "has figures that do not match its dimensions; download it again"


class Cube(NamedTuple):
    name: str
    records: Iterable[dict[str, Any]]
    title: str


def take_cubes(document: dict[str, Any], file_bytes: int) -> list[Cube]:
    """Return the cubes of a document, and remove their figures from it."""

    def checked(records: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        with _refusing_malformed():
            yield from within_expansion(records, file_bytes)

    with _refusing_malformed():
        return [cube._replace(records=checked(cube.records)) for cube in _cubes(document)]


@contextmanager
def _refusing_malformed() -> Iterator[None]:
    """Any member of a file may be absent or of the wrong type."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError):
        raise Unreadable(MISMATCH) from None


def _cubes(document: dict[str, Any]) -> list[Cube]:
    if _is_json_stat(document):
        return [_json_stat("", document)]
    if bundled := [name for name, member in document.items() if _is_json_stat(member)]:
        return [_json_stat(name, document[name]) for name in bundled]
    if _is_pxweb(document):
        return [_pxweb(document)]
    message = document["data"] if isinstance(document.get("data"), dict) else document
    structures = message.get("structures") or [message.get("structure")]
    if isinstance(message.get("dataSets"), list) and isinstance(structures, list) and _has(structures[0], "dimensions"):
        sets = message["dataSets"]
        return [_sdmx(f"table{n}", one, structures[one.get("structure", 0)]) for n, one in enumerate(sets, 1)]
    return []


def _has(member: Any, key: str) -> bool:
    return isinstance(member, dict) and isinstance(member.get(key), dict)


def _is_json_stat(member: Any) -> bool:
    if not _has(member, "dimension") or not isinstance(member.get("value"), list | dict | LongList):
        return False
    ids = member.get("id") or member["dimension"].get("id")
    return isinstance(ids, list) and all(_has(member["dimension"].get(str(one)), "category") for one in ids)


def _members(name: Any, categories: list[tuple[Any, Any]]) -> list[Members]:
    """Return what each category puts in a row: its code, and its label if labels say more than codes."""
    name = spell(name)
    if all(label in (None, code) for code, label in categories):
        return [[(name, code)] for code, _ in categories]
    if not any(code for code, _ in categories):
        return [[(name, label)] for _, label in categories]
    return [[(name, code), (f"{name} label", label)] for code, label in categories]


def _json_stat(name: str, dataset: dict[str, Any]) -> Cube:
    described = dataset["dimension"]
    dimensions = []
    for one in dataset.get("id") or described["id"]:
        category = described[one]["category"]
        labels = category.get("label") or {}
        index = category.get("index") or list(labels)
        codes = sorted(index, key=index.__getitem__) if isinstance(index, dict) else list(index)
        dimensions.append(_members(one, [(code, labels.get(code)) for code in codes]))
    values, statuses = dataset.pop("value"), dataset.pop("status", None)
    size = prod(map(len, dimensions))

    def records() -> Iterator[dict[str, Any]]:
        for place, value, status in _figures(values, statuses, size):
            members: Members = []
            rest = place
            for categories in reversed(dimensions):  # the last one changes fastest
                rest, at = divmod(rest, len(categories))
                members[:0] = categories[at]
            yield keep_repeats([*members, ("value", value), *[("status", status)] * bool(statuses)])

    return Cube(name, records(), spell(dataset.get("label")))


def _figures(values: Any, statuses: Any, size: int) -> Iterator[tuple[int, Any, Any]]:
    """Yield the place, value and status of each cell. Of a sparse cube, only the cells that have either."""
    if isinstance(statuses, list) and len(statuses) == 1:
        statuses = statuses[0]
    is_listed = isinstance(statuses, list | LongList)
    if is_listed and len(statuses) != size:
        raise Unreadable(MISMATCH)
    if isinstance(values, dict):
        statuses = {str(at): status for at, status in enumerate(statuses) if status} if is_listed else statuses
        places = sorted(map(int, {*values, *(statuses if isinstance(statuses, dict) else ())}))
        if places and not 0 <= places[0] <= places[-1] < size:
            raise Unreadable(MISMATCH)
        cells: Iterable[tuple[int, Any]] = ((place, values.get(str(place))) for place in places)
    elif len(values) == size:
        cells = enumerate(values)
    else:
        raise Unreadable(MISMATCH)
    if isinstance(statuses, dict):
        return ((place, value, statuses.get(str(place))) for place, value in cells)
    each = statuses if is_listed else repeat(statuses)
    return ((place, value, status) for (place, value), status in zip(cells, each, strict=False))


def _is_pxweb(document: dict[str, Any]) -> bool:
    rows = document.get("data")
    first = next(iter(rows), None) if isinstance(rows, list | LongList) else None
    return isinstance(document.get("columns"), list) and isinstance(first, dict) and {"key", "values"} <= first.keys()


def _pxweb(document: dict[str, Any]) -> Cube:
    """PxWeb lists the dimensions before the measures, and writes its figures as text."""
    names = [spell(column["text" if column.get("type") == "c" else "code"]) for column in document["columns"]]
    cells = ([*row["key"], *(spell(value).encode() for value in row["values"])] for row in document.pop("data"))
    return Cube("", (keep_repeats(list(zip(names, row, strict=True))) for row in cells), "")


def _sdmx(name: str, dataset: dict[str, Any], structure: dict[str, Any]) -> Cube:
    def components(kind: str, level: str) -> list[Component]:
        found = {key.lower(): listed for key, listed in (structure.get(kind) or {}).items()}.get(level, [])
        return [(one["id"], _members(one["id"], list(map(_code_and_label, one.get("values") or [])))) for one in found]

    levels = ("dataset", "series", "observation")
    dimensions = {level: components("dimensions", level) for level in levels}
    attributes = {level: components("attributes", level) for level in levels}
    measures = components("measures", "observation") or [("OBS_VALUE", [])]
    all_series = dataset.pop("series", None) or {"": {"observations": dataset.pop("observations", None)}}

    def located(level: str, key: str) -> Members:
        places = list(map(int, key.split(":"))) if key else []
        if len(places) != len(dimensions[level]) or not all(options for _, options in dimensions[level]):
            raise Unreadable(MISMATCH)
        return _chosen(dimensions[level], places)

    def records() -> Iterator[dict[str, Any]]:
        common = [member for _, options in dimensions["dataset"] for member in options[0]]
        whole = _chosen(attributes["dataset"], dataset.get("attributes"))
        whole += [("ACTION", "Delete")] * (dataset.get("action") == "Delete")
        for key, series in all_series.items():
            where = common + located("series", key)
            about = _chosen(attributes["series"], series.get("attributes")) + whole
            for inner, given in (series.get("observations") or {}).items():
                figures = _chosen(measures, given) or [(measures[0][0], None)]
                described = _chosen(attributes["observation"], given[len(measures) :])
                yield keep_repeats(where + located("observation", inner) + figures + described + about)

    return Cube(name, records(), spell(structure.get("name")))


def _chosen(components: list[Component], given: list[Any] | None) -> Members:
    """Return the members for what a message gives: places among a component's values, or the value if it lists none."""
    members: Members = []
    for (name, options), one in zip(components, given or (), strict=False):
        if one is None:
            continue
        if not options:
            members.append((name, one))
        elif isinstance(one, list):
            members.append((name, [options[at][0][1] for at in one]))
        elif one < 0:
            raise Unreadable(MISMATCH)
        else:
            members += options[one]
    return members


def _code_and_label(value: dict[str, Any] | None) -> tuple[Any, Any]:
    value = value or {}
    return value.get("id", value.get("value")), value.get("name")
