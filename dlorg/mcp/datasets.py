"""Put a dataset into words, with all that is needed to write SQL for it."""

from collections.abc import Collection, Iterator, Sequence

from dlorg.lake.view import View
from dlorg.mcp.text import line, listing, value
from dlorg.records.datasets import Dataset
from dlorg.records.discovery import Hit, Joinable
from dlorg.records.profiles import ColumnProfile
from dlorg.records.tables import Column
from dlorg.sql import quote

HIT_COLUMNS = 24  # shown in full; of further ones, a hit has only the names
HIT_NAMES = 60
HIT_JOINS = 4
FEW_VALUES = 6  # a column with no more has them all listed
ORIGINS = {
    "person": "written by a person",
    "metadata": "from the metadata file",
    "source": "from its source",
    "file": "from the file itself",
    "documentation": "from the lake's documentation",
    "model": "written by a model",
    "generated": "generated",
}


def heading(dataset: Dataset) -> str:
    """Return the name that SQL takes, the title and the size."""
    size = f"{dataset.rows:,} rows" if dataset.has_rows else "no rows to query"
    size = "about " * dataset.table.is_count_estimated + size
    size += "; its columns are described from a sample, and SQL reads all rows" * dataset.table.is_sampled
    size += f", stacked from {len(dataset.members):,} tables" if dataset.members else ""
    title = f" {line(dataset.title, 120)}" if dataset.title and dataset.title != dataset.path else ""
    return f"{quote(dataset.path)}{title} ({size})"


def hit_text(view: View, hit: Hit, found: Collection[str]) -> str:
    """Describe a search hit, with its joins to the other paths that were `found`."""
    dataset = view.dataset(hit.id)
    lines = [line(dataset.notes.description or dataset.table.caption, 300), _coverage(dataset)]
    lines.append(f"Matched: {line('; '.join(hit.reasons), 240)}" if hit.reasons else "")
    lines.append(f"Copies and versions: {listing([quote(path) for path in hit.copies], 3)}" if hit.copies else "")
    lines += _warnings(dataset, 2)
    ranked = sorted(dataset.columns, key=lambda column: column.name not in hit.columns)
    shown = set(ranked[:HIT_COLUMNS])
    lines += column_lines(view, dataset, [column for column in dataset.columns if column in shown], brief=True)
    if rest := [quote(column.name) for column in ranked[HIT_COLUMNS:]]:
        lines.append(f"Further columns: {listing(rest, HIT_NAMES)}")
    if dataset.has_rows:
        best: dict[str, Joinable] = {}
        for join in view.joins(hit.id, 20):
            if join.declared or view.listed_path(join.path) in found or join.path in found:
                best.setdefault(join.path, join)
        joins = sorted(best.values(), key=lambda join: join.path not in found)
        lines += (join_line(join) for join in joins[:HIT_JOINS])
    return "\n  ".join([heading(dataset), *filter(None, lines)])


def facts(view: View, dataset: Dataset) -> list[str]:
    """List all that is known of a dataset as a whole."""
    notes = dataset.notes
    lines = [heading(dataset)]
    for field, most in (("title", 300), ("description", 2000), ("owner", 200), ("publisher", 200), ("licence", 200)):
        if text := getattr(notes, field):
            lines.append(f"{field.capitalize()}{_origin(dataset, field)}: {line(text, most)}")
    keys = [dataset.declared.primary_key] if dataset.declared.primary_key else []
    keys = keys or list(dataset.profile.keys if dataset.profile else ())
    labelled = {
        "Caption": line(dataset.table.caption, 600),
        **{label: line(text, 600) for label, text in dataset.table.facts.items()},
        "Partitioned by": line(", ".join(dataset.table.partition_columns)),
        "Tags": line(", ".join(notes.tags)),
        "Documented in": listing([quote(view.path_of(key)) for key in view.documentation(dataset.id)], 5),
        "Documents": listing([quote(path) for path in view.described_by(dataset.id)], 10),
        "Members": listing([quote(path) for path in dataset.members], 10),
        "Member of": quote(one.path) if (one := view.collection_of(dataset.id)) else "",
        "Unique by": listing([f"({', '.join(map(quote, key))})" for key in keys], 3),
        "Copies and versions": listing([quote(path) for path in _copies(dataset)], 5),
    }
    lines += [_coverage(dataset), *(f"{label}: {text}" for label, text in labelled.items() if text)]
    passed = sum(check.passed for check in dataset.checks)
    lines.append(f"Quality: {passed} of {len(dataset.checks)} checks passed" if dataset.checks else "")
    lines += _warnings(dataset, 10)
    if failing := [quote(m.path) for m in view.members(dataset.id) if m.has_warnings or m.set_aside]:
        lines.append(f"Warning: members that failed a check: {listing(failing, 10)}")
    return list(filter(None, lines))


def column_lines(view: View, dataset: Dataset, columns: Sequence[Column], *, brief: bool) -> Iterator[str]:
    """Yield a line for each column, with its type, values and description."""
    masked, members = view.masked_columns(dataset.id), view.members(dataset.id)
    profile = view.dataset(view.lead_id(dataset.id)).profile
    profiles = {column.name: column for column in profile.columns} if profile else {}
    for column in columns:
        if column.name in masked:
            values = "MASKED"
        elif members and column.name in members[0].values:
            held = dict.fromkeys(member.values[column.name] for member in members)
            values = listing([value(v) if isinstance(v, str) else str(v) for v in held if v is not None], 12)
        elif not (known := profiles.get(column.name)):
            values = ""
        elif members:  # the profile is that of one member, so it has examples and no bounds
            values = _examples(column, known, 3)
        elif dataset.table.is_sampled:
            values = _sampled_values(column, known, 3 if brief else 8)
        else:
            values = _values(column, known, dataset.rows, 3 if brief else 8)
        unit = f" [{line(column.unit, 40)}]" if column.unit else ""
        said = line(column.description or column.note, 140 if brief else 600)
        said += _origin(dataset, f"columns/{column.name}") if said and not brief else ""
        yield f"- {quote(column.name)} {column.type}{unit}{f': {values}' * bool(values)}{f' -- {said}' * bool(said)}"


def join_line(join: Joinable) -> str:
    on = " AND ".join(f"{quote(column)} = other.{quote(other)}" for column, other in join.on)
    figures = ["declared" if join.declared else "inferred", f"{join.match_rate:.0%} match"]
    figures += [f"{join.fan_out:,.1f} rows there for each here"] if join.fan_out >= 1.05 else []
    figures += ["as measured in a sample"] * join.is_sampled
    return f"Joins {quote(join.path)} on {on} ({', '.join(figures)})"


def _values(column: Column, known: ColumnProfile, rows: int, examples: int) -> str:
    if column.type == "text" and 0 < known.distinct == len(known.top_values) <= max(FEW_VALUES, examples):
        parts = [", ".join(value(text) for text, _ in known.top_values)]
    elif column.type != "text" and known.minimum is not None:
        parts = [f"{known.minimum} to {known.maximum}"]
    else:
        parts = [_examples(column, known, examples), f"{known.distinct:,} distinct" * (0 < known.distinct < rows)]
    if known.distinct == rows > 1 and column.type != "decimal":
        parts.append("unique")
    if known.nulls:
        parts.append(f"{known.nulls:,} null")
    return "; ".join(filter(None, parts))


def _sampled_values(column: Column, known: ColumnProfile, examples: int) -> str:
    """Say of a large table's column only what holds for all rows, or is marked as an estimate."""
    has_range = column.type != "text" and known.minimum is not None and "minimum" not in known.sampled
    parts = [f"{known.minimum} to {known.maximum}" if has_range else _examples(column, known, examples)]
    parts += [f"about {known.distinct:,} distinct"] * (column.type == "text")
    parts += [f"{'about ' * ('nulls' in known.sampled)}{known.nulls:,} null"] * bool(known.nulls)
    return "; ".join(filter(None, parts))


def _examples(column: Column, known: ColumnProfile, most: int) -> str:
    texts = [text for text, _ in known.top_values[:most]] or list(filter(None, [known.minimum]))
    shown = dict.fromkeys(map(value, texts) if column.type == "text" else texts)  # long ones may begin alike
    return f"e.g. {', '.join(shown)}" if shown else ""


def _coverage(dataset: Dataset) -> str:
    covered = "; ".join(filter(None, (dataset.coverage.period_text, dataset.coverage.places_text)))
    return f"Covers: {covered}" if covered else ""


def _copies(dataset: Dataset) -> list[str]:
    return [member.path for member in dataset.family.members if member.path != dataset.path] if dataset.family else []


def _origin(dataset: Dataset, name: str) -> str:
    if not (origin := dataset.notes.origins.get(name)):
        return ""
    return f" (from {quote(origin.path)})" if origin.path else f" ({ORIGINS[origin.kind]})"


def _warnings(dataset: Dataset, most: int) -> list[str]:
    """List what could make an answer from this table wrong, the gravest first."""
    found = []
    if dataset.status != "ok":
        state = "these rows are its last good version; the newest was" if dataset.stale else "it was"
        found.append(f"{state} set aside: {dataset.reason}")
    if dataset.family and dataset.family.newest not in ("", dataset.path):
        found.append(f"{quote(dataset.family.newest)} is a newer version")
    if dataset.duplicates and dataset.duplicates.identical_rows:
        found.append(f"{dataset.duplicates.identical_rows:,} rows repeat an earlier row exactly")
    found += [check.message for check in dataset.checks if not check.passed]
    more = [f"{len(found) - most:,} more checks failed"] if len(found) > most else []
    return [f"Warning: {line(text, 300)}" for text in (*found[:most], *more)]
