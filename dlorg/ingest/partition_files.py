"""Read the single files of a partitioned folder as Parquet, and make their columns fit together."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter

from dlorg.ingest.cells import Cells, Label, Remarks, scratch_file
from dlorg.ingest.convert import write_table
from dlorg.ingest.faults import FAULTS, explain
from dlorg.ingest.formats import format_of
from dlorg.ingest.kept_files import KeptFiles, link_or_copy
from dlorg.ingest.limits import Empty, Unreadable
from dlorg.ingest.plan import ConversionPlan
from dlorg.records.base import digest
from dlorg.settings.read import Correction

# The folders by which the files of one feed differ: digits under a name of time, or a month or a date under any name.
# Other keys, such as a country or a shop's number, may change the spelling or the table.
TIME_KEY = re.compile(
    r"(?i)(?:^|/)(?:"
    r"(?:\w*(?:year|quarter|month|week|day|date|hour|time|period|season|jahr|jaar|ann[eé]e)\w*|a[nñ]n?o|fy|yr|dt|ds|[ymdh])="
    r"|[^=/]+=(?:19|20)\d\d(?:-[01QW]\d?|[01]\d[0-3]\d|[QW])"
    r")[\d%:. TAQWZ_-]*(?=/)"
)


class ListedFolder(NamedTuple):
    """A partitioned folder whose files need not be at hand. One that the version before has read is not read again."""

    checksums: dict[str, str]  # by the path inside the folder
    fetch: Callable[[str], Path]  # makes one of the files local
    is_local: bool
    earlier: Path | None  # the folder into which the version before was read


@dataclass
class PartitionFile:
    path: str  # inside the folder
    parquet: Path
    rows: int
    names: list[str]
    schema: str  # equal for files that can be scanned together
    notes: list[str]
    rows_set_aside: int = 0
    review: Path | None = None
    description: str = ""
    labels: dict[str, Label] = field(default_factory=dict)
    # The rest is known only of files whose types were inferred. Names are in lower case.
    types: dict[str, str] = field(default_factory=dict)
    empty: frozenset[str] = frozenset()  # the columns without values, which fit any type
    marked: frozenset[str] = frozenset()  # those with nothing but marks for a missing value, such as NA
    respelt: frozenset[str] = frozenset()  # those whose values were not written in the plain way
    proofs: frozenset[str] = frozenset()  # the decimal mark and the order of day and month, where values settle them
    ambiguous: bool = False  # some column stays text for want of such a proof


@dataclass
class FileReader:
    listed: ListedFolder
    kept: KeptFiles | None  # None where the folder is read only once
    recipe: str  # all that decides how a file is read, besides its bytes
    correction: Correction
    scratch: Path
    read_cells: Callable[[Path, str], list[Cells]]  # given a file and its format

    def read(
        self, path: str, proofs: frozenset[str] = frozenset(), texts: frozenset[str] = frozenset()
    ) -> PartitionFile:
        """Read one file, with the `proofs` of other files, and with the columns in `texts` as they are written."""
        kind = format_of(path)
        try:
            return self._typed(path, kind) if kind in ("parquet", "orc") else self._kept(path, kind, proofs, texts)
        except Empty:
            raise
        except FAULTS as error:
            raise Unreadable(f"{path} {explain(error, kind)}") from None

    def _fetch(self, path: str) -> Path:
        if not (file := self.listed.fetch(path)).stat().st_size:
            raise Empty("is empty")
        return file

    def _kept(self, path: str, kind: str, proofs: frozenset[str], texts: frozenset[str]) -> PartitionFile:
        """Return the file as the version before read it, or else read it and keep the result."""
        if not (kept := self.kept):
            return self._inferred(path, kind, proofs, texts)
        name, adapter = (
            digest(self.recipe, kind, self.listed.checksums[path], sorted(proofs), sorted(texts)),
            _adapter(),
        )

        def write(target: Path) -> None:
            file = self._inferred(path, kind, proofs, texts)
            kept.get(f"{name}.parquet", file.parquet.replace)
            if file.review:
                kept.get(f"{name}.jsonl", file.review.replace)
            target.write_bytes(adapter.dump_json(file))

        file = adapter.validate_json(kept.get(f"{name}.json", write).read_bytes())
        # Two partitions may have the same bytes, and a row's partition is told by its file's name.
        link_or_copy(kept.find(f"{name}.parquet") or Path(), parquet := scratch_file(self.scratch))
        return replace(file, path=path, parquet=parquet, review=kept.find(f"{name}.jsonl"))

    def _typed(self, path: str, kind: str) -> PartitionFile:
        import pyarrow.parquet as pq

        from dlorg.ingest.arrow import as_parquet, describe

        remarks = Remarks(self.scratch)
        if self.kept and not self.listed.is_local:
            copy = self.kept.get(self.listed.checksums[path], lambda target: link_or_copy(self._fetch(path), target))
            link_or_copy(copy, file := scratch_file(self.scratch).with_suffix(".copy"))
        else:
            file = self._fetch(path)
        parquet, schema = as_parquet(file, kind, remarks)
        said = describe(Cells("", [], [], remarks), schema)
        layout = repr((parquet != file, [(one.name, one.type, one.metadata) for one in schema]))
        rows = pq.read_metadata(parquet).num_rows
        return PartitionFile(
            path, parquet, rows, schema.names, layout, remarks.notes, description=said.description, labels=said.labels
        )

    def _inferred(self, path: str, kind: str, proofs: frozenset[str], texts: frozenset[str]) -> PartitionFile:
        cells, *others = self.read_cells(self._fetch(path), kind)
        if others:
            raise Unreadable("holds several tables; keep one table in each partitioned folder")
        plan = ConversionPlan(cells, self.correction, proofs=proofs, texts=texts)
        rows = write_table(plan, parquet := scratch_file(self.scratch))
        for note in plan.notes():
            cells.remarks.note(note)
        outputs = plan.outputs()
        columns = [column for column, _ in outputs]
        types = {column.name.lower(): str(column.type) for column in columns}
        empty = frozenset(plan.names[place].lower() for place in plan.kept if plan.is_empty(place))
        return PartitionFile(
            path,
            parquet,
            rows,
            [column.name for column in columns],
            repr((types, sorted(empty))),
            cells.remarks.notes,
            cells.remarks.rows_set_aside,
            cells.remarks.review,
            labels={column.name: Label(column.description, column.unit, column.note) for column in columns},
            types=types,
            empty=empty,
            marked=frozenset(plan.names[at].lower() for at in plan.kept if plan.is_marked(at)),
            respelt=frozenset(column.name.lower() for column, conversion in outputs if conversion.respelt),
            proofs=plan.proofs,
            ambiguous=any(conversion.ambiguous for _, conversion in outputs),
        )


@cache
def _adapter() -> TypeAdapter[PartitionFile]:
    return TypeAdapter(PartitionFile)


def harmonize(files: list[PartitionFile], reader: FileReader) -> list[PartitionFile]:
    """Read again the files that are ambiguous alone, and those whose numbers are codes or words in other files."""
    feeds: dict[tuple[str, ...], frozenset[str]] = defaultdict(frozenset)
    for file in files:
        feeds[_feed(file)] |= file.proofs
    files = [reader.read(f.path, feeds[_feed(f)]) if f.ambiguous and feeds[_feed(f)] else f for f in files]
    texts = {n for f in files for n, kind in f.types.items() if kind == "text" and n not in f.empty | f.marked}
    units = defaultdict(set)
    for file in files:
        for name, label in file.labels.items():
            if name.lower() in file.types.keys() - file.empty:
                units[name.lower()].add(label.unit)
    texts |= {name for name, found in units.items() if len(found) > 1}  # dollars in one file and euros in another
    for place, file in enumerate(files):
        converted = {name for name in texts if file.types.get(name, "text") != "text"}
        with_units = {name.lower() for name, label in file.labels.items() if label.unit}
        if written := frozenset(converted - (file.respelt - with_units)):
            files[place] = reader.read(file.path, feeds[_feed(file)], written)
    typed = {name for file in files for name, kind in file.types.items() if kind != "text"} - texts
    return [_with_empty(file, file.marked & typed) for file in files]


def _with_empty(file: PartitionFile, names: frozenset[str]) -> PartitionFile:
    """Take the marks in these columns for missing values, as they are among the numbers or dates of other files."""
    return replace(file, empty=file.empty | names, schema=f"{file.schema} {sorted(names)}") if names else file


def _feed(file: PartitionFile) -> tuple[str, ...]:
    """Return what the files have in common that one program wrote at different times."""
    return timeless_folder(file.path), *file.names


def timeless_folder(path: str) -> str:
    """Return a file's folder without the keys that name its period."""
    return TIME_KEY.sub("", path).rpartition("/")[0]
