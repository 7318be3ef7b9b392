"""`dlorg dedup`: find the duplicate rows of one file."""

import csv
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dlorg.cli.options import ConfigOption, JsonOption, print_json
from dlorg.cli.read import choose_table, lake_path, locate
from dlorg.cli.terminal import print_lines
from dlorg.errors import DlorgError

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa

    from dlorg.dedup.rows import Duplicates
    from dlorg.records.tables import Table
    from dlorg.settings.dedup import DedupRule

commands = typer.Typer()

MOST_CELLS = 50_000_000
GROUPS_ON_PAGE = 500


def _option(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text)


@commands.command()
def dedup(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A file, FILE#SHEET, or a partitioned folder.")],
    id_column: Annotated[
        str | None, _option("--id-column", "NAME", "Gives record_id, and is not compared.  [default: the row number]")
    ] = None,
    out: Annotated[
        Path | None, _option("--out", "CSV", "Write record_id, group_id and similarity for each row.")
    ] = None,
    html: Annotated[Path | None, _option("--html", "FILE", "Write a page of the groups, differences marked.")] = None,
    cleaned: Annotated[
        Path | None,
        _option("--cleaned", "FILE", "Write a .csv or .parquet copy without the rows that are sure duplicates."),
    ] = None,
    remove_unsure: Annotated[
        bool, typer.Option("--remove-unsure", help="With --cleaned: keep only the fullest row of every group.")
    ] = False,
    method: Annotated[
        str | None,
        _option("--method", "NAME", "auto (default), entities, identical, domain-independent or configured."),
    ] = None,
    threshold: Annotated[float | None, _option("--threshold", "X", "From 0 to 1; higher gives fewer matches.")] = None,
    field: Annotated[
        list[str] | None, _option("--field", "COLUMN[=MEASURE[*WEIGHT]]", "Use the configured method. Repeatable.")
    ] = None,
    partition: Annotated[
        list[str] | None, _option("--partition", "COLUMN", "With --field: compare only rows equal in it. Repeatable.")
    ] = None,
    ignore: Annotated[list[str] | None, _option("--ignore", "COLUMN", "Do not compare it. Repeatable.")] = None,
    show_personal: Annotated[bool, typer.Option("--show-personal", help="Do not mask values on the page.")] = False,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find the rows of a file that describe the same thing. Needs no settings, and never changes the file.

    Example: dlorg dedup customers.csv --id-column id --out groups.csv --html groups.html

    Example: dlorg dedup customers.csv --field "name=jaro-winkler*2" --field street --partition postcode
    """
    from dlorg.settings import load_settings
    from dlorg.sources.named_path import read_path

    settings = load_settings(config)
    path, part = locate(file)
    _check_outputs(path, out, html, cleaned)
    if remove_unsure and not cleaned:
        raise DlorgError("--remove-unsure needs --cleaned")
    with tempfile.TemporaryDirectory(prefix="dlorg-") as folder:
        with _loading_matcher():
            tables = read_path(path, lake_path(path, settings.read), Path(folder), settings.read)
        from dlorg.dedup.cells import open_parquet
        from dlorg.dedup.rows import find_duplicates
        from dlorg.lake.cleaned import read_as_written, read_unparsed_lines, write_cleaned

        table = choose_table(tables, path, part)
        name = path.name + f"#{table.part}" * bool(table.part)
        if table.rows * len(table.columns) > MOST_CELLS:
            raise DlorgError(f"{name} has more than {MOST_CELLS:,} cells; split it, or leave out some columns")
        given = {
            "method": method or ("configured" if field else None),
            "threshold": threshold,
            "fields": [_parse_field(text, table) for text in field] if field else None,
            "partition": partition or None,
        }
        # No lake is named here, so a rule may fit any ending of the path.
        folders = path.absolute().parts[1:-1]
        endings = ["/".join((*folders[start:], name)) for start in range(len(folders) + 1)]
        rule = _amend(settings.dedup.rule_for(*endings), given, [*(ignore or ()), *filter(None, [id_column])])
        parquet = Path(folder, table.parquet)
        unparsed = read_unparsed_lines(table, Path(folder), cleaned) if cleaned else []
        rows = open_parquet(parquet).read()
        found = find_duplicates(rows, rule)
        summary = _summarize(found, table)
        kept = (found.leads if remove_unsure else found.kept) if cleaned else None
        if out:
            _write_groups(out, found, rows, id_column, kept)
        if html:
            _write_page(html, name, summary, found, parquet, table, show_personal)
        if cleaned and kept is not None:
            rows = read_as_written(path, lake_path(path, settings.read), table, settings.read, cleaned, Path(folder))
            summary["cleaned"] = write_cleaned(cleaned, rows, kept, unparsed)
            summary["cleaned"] |= {"unsure": int((kept & ~found.leads).sum()), "caption_left_out": bool(table.caption)}

    if as_json:
        print_json(summary)
    else:
        written = [f"Wrote {target}" for target in (out, html, cleaned) if target]
        hint = "To see them, add --html groups.html or --out groups.csv."
        print_lines(
            [f"{name}: {_in_words(summary)}", *_account(summary), *(written or [hint] * bool(summary["groups"]))]
        )


@contextmanager
def _loading_matcher() -> Iterator[None]:
    """Load SciPy and Numba meanwhile. That holds the interpreter's lock, which reading a file mostly does not."""
    import pandas  # noqa: F401  (Arrow and DuckDB import it on first use, which must not be in two threads at once)

    def load() -> None:
        from dlorg.dedup import automatic, cells, hashing  # noqa: F401

        cells.hash_names(["x"])  # Numba sets itself up on the first call

    with ThreadPoolExecutor(1) as pool:
        pool.submit(load)
        yield


def _check_outputs(source: Path, out: Path | None, html: Path | None, cleaned: Path | None) -> None:
    if cleaned and cleaned.suffix.lower() not in (".csv", ".parquet"):
        raise DlorgError(f"{cleaned}: the cleaned copy must end in .csv or .parquet")
    taken = [source.resolve()]
    for target in filter(None, (out, html, cleaned)):
        if any(map(target.resolve().is_relative_to, taken)) or (target.exists() and target.samefile(source)):
            raise DlorgError(f"{target} would overwrite the input or another output; choose another name")
        if not target.parent.is_dir():
            raise DlorgError(f"{target}: the folder does not exist; create it first")
        taken.append(target.resolve())


def _parse_field(text: str, table: "Table") -> dict[str, str]:
    if "=" not in text or text in (column.name for column in table.columns):
        return {"column": text}
    column, _, how = text.rpartition("=")
    measure, _, weight = how.partition("*")
    return {"column": column, "measure": measure, "weight": weight or "1"}


def _amend(rule: "DedupRule", given: dict[str, Any], ignore: list[str]) -> "DedupRule":
    """Put the options over the rule from the settings. Another method starts afresh."""
    from pydantic import ValidationError

    from dlorg.settings import describe

    kept = rule.model_dump() if given["method"] in (None, rule.method) else {}
    options = {name: value for name, value in given.items() if value is not None}
    try:
        return rule.model_validate({**kept, **options, "ignore": [*rule.ignore, *ignore]})
    except ValidationError as error:
        raise DlorgError(f"{describe(error).lstrip(': ')}; see dlorg dedup --help") from None


def _summarize(found: "Duplicates", table: "Table") -> dict[str, Any]:
    return {
        "rows": len(found.group),
        "groups": int((found.repeated & found.leads).sum()),
        "rows_in_groups": int(found.repeated.sum()),
        "malformed_lines": table.set_aside,
        "note": found.note,
    }


def _account(summary: dict[str, Any]) -> list[str]:
    """Say what became of every row of the input."""
    if not (counts := summary.get("cleaned")):
        return ["Malformed lines, not compared: {malformed_lines:,}.".format(**summary)] * bool(
            summary["malformed_lines"]
        )
    sentences = {
        "unsure": "Of those kept, {:,} may be duplicates: check them with --html, then add --remove-unsure.",
        "lines_copied": "Lines that are no rows (malformed, or totals), copied to the end: {:,}.",
        "lines_left_out": "Lines that are no rows (such as totals), left out: {:,}. See dlorg read --review.",
        "caption_left_out": "The title or footnotes around the table are left out.",
    }
    first = "The cleaned copy keeps {kept:,} rows and removes {removed:,}.".format(**counts)
    return [first, *(text.format(counts[key]) for key, text in sentences.items() if counts[key])]


def _in_words(summary: dict[str, Any]) -> str:
    if not summary["groups"]:
        return "no duplicates among {rows:,} rows. {note}".format(**summary)
    noun = "group" if summary["groups"] == 1 else "groups"
    return "{rows_in_groups:,} of {rows:,} rows form {groups:,} {} of duplicates. {note}".format(noun, **summary)


def _write_groups(
    target: Path, found: "Duplicates", rows: "pa.Table", id_column: str | None, kept: "np.ndarray | None"
) -> None:
    from dlorg.dedup.cells import as_text
    from dlorg.lake.rows import defused

    ids = defused(as_text(rows[id_column])).to_pylist() if id_column else range(1, rows.num_rows + 1)
    similarity = found.similarity.astype(float).round(3)
    columns = {"record_id": ids, "group_id": (found.group + 1).tolist(), "similarity": similarity.tolist()}
    if kept is not None:
        columns["kept"] = ["true" if keep else "false" for keep in kept]
    with target.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(zip(*columns.values(), strict=True))


def _write_page(
    target: Path, name: str, summary: dict[str, Any], found: "Duplicates", parquet: Path, table: "Table", show: bool
) -> None:
    import numpy as np

    from dlorg.dedup.display import lay_out, list_groups, render_page
    from dlorg.quality.profile import profile_table

    masked = [] if show else [column.name for column in profile_table(parquet, table).columns if column.personal]
    groups = lay_out(list_groups(found, np.zeros(table.rows, np.uint64)), parquet, GROUPS_ON_PAGE)
    more = f" The {GROUPS_ON_PAGE} most similar groups are shown." * (summary["groups"] > GROUPS_ON_PAGE)
    text = _in_words(summary)
    target.write_text(render_page(name, text[0].upper() + text[1:] + more, groups, masked), encoding="utf-8")
