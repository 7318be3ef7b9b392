"""Read the single files of a partitioned folder as Parquet, and make their columns fit together."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from dlorg.ingest.cells import Cells, Label, Remarks, scratch_file
from dlorg.ingest.convert import write_table
from dlorg.ingest.faults import FAULTS, explain
from dlorg.ingest.formats import format_of
from dlorg.ingest.limits import Empty, Unreadable
from dlorg.ingest.plan import ConversionPlan
from dlorg.settings.read import Correction

# The folders and digits by which the files of one feed differ. Other keys, such as a country, may change the spelling.
TIME_KEY = re.compile(r"(?i)(?:^|/)(?:\w*(?:year|month|week|day|date|hour|time)\w*|dt|ds|[ymdh])=[\d%:. TA-]*(?=/)")


@dataclass
class PartitionFile:
    path: str  # inside the folder
    parquet: Path
    names: list[str]
    schema: str  # equal for files that can be scanned together
    remarks: Remarks
    description: str = ""
    labels: dict[str, Label] = field(default_factory=dict)
    # The rest is known only of files whose types were inferred. Names are in lower case.
    types: dict[str, str] = field(default_factory=dict)
    empty: frozenset[str] = frozenset()  # the columns without values, which fit any type
    respelt: frozenset[str] = frozenset()  # those whose values were not written in the plain way
    proofs: frozenset[str] = frozenset()  # the decimal mark and the order of day and month, where values settle them
    ambiguous: bool = False  # some column stays text for want of such a proof


@dataclass
class FileReader:
    folder: Path
    correction: Correction
    scratch: Path
    read_cells: Callable[[Path, str], list[Cells]]  # given a file and its format

    def read(
        self, path: str, proofs: frozenset[str] = frozenset(), texts: frozenset[str] = frozenset()
    ) -> PartitionFile:
        """Read one file, with the `proofs` of other files, and with the columns in `texts` as they are written."""
        kind = format_of(path)
        try:
            if not (self.folder / path).stat().st_size:
                raise Empty("is empty")
            return self._typed(path, kind) if kind in ("parquet", "orc") else self._inferred(path, kind, proofs, texts)
        except Empty:
            raise
        except FAULTS as error:
            raise Unreadable(f"{path} {explain(error, kind)}") from None

    def _typed(self, path: str, kind: str) -> PartitionFile:
        from dlorg.ingest.arrow import as_parquet, describe

        remarks = Remarks(self.scratch)
        parquet, schema = as_parquet(self.folder / path, kind, remarks)
        said = describe(Cells("", [], [], remarks), schema)
        layout = repr((parquet.parent == self.scratch, [(one.name, one.type, one.metadata) for one in schema]))
        return PartitionFile(path, parquet, schema.names, layout, remarks, said.description, said.labels)

    def _inferred(self, path: str, kind: str, proofs: frozenset[str], texts: frozenset[str]) -> PartitionFile:
        cells, *others = self.read_cells(self.folder / path, kind)
        if others:
            raise Unreadable("holds several tables; keep one table in each partitioned folder")
        plan = ConversionPlan(cells, self.correction, proofs=proofs, texts=texts)
        write_table(plan, parquet := scratch_file(self.scratch))
        for note in plan.notes():
            cells.remarks.note(note)
        outputs = plan.outputs()
        columns = [column for column, _ in outputs]
        types = {column.name.lower(): str(column.type) for column in columns}
        empty = frozenset(plan.names[place].lower() for place in plan.kept if plan.is_empty(place))
        return PartitionFile(
            path,
            parquet,
            [column.name for column in columns],
            repr((types, sorted(empty))),
            cells.remarks,
            labels={column.name: Label(column.description, column.unit, column.note) for column in columns},
            types=types,
            empty=empty,
            respelt=frozenset(column.name.lower() for column, conversion in outputs if conversion.respelt),
            proofs=plan.proofs,
            ambiguous=any(conversion.ambiguous for _, conversion in outputs),
        )


def harmonize(files: list[PartitionFile], reader: FileReader) -> list[PartitionFile]:
    """Read again the files that are ambiguous alone, and those whose numbers are codes or words in other files."""
    feeds: dict[tuple[str, ...], frozenset[str]] = defaultdict(frozenset)
    for file in files:
        feeds[_feed(file)] |= file.proofs
    files = [reader.read(f.path, feeds[_feed(f)]) if f.ambiguous and feeds[_feed(f)] else f for f in files]
    texts = {name for file in files for name, kind in file.types.items() if kind == "text" and name not in file.empty}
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
    return files


def _feed(file: PartitionFile) -> tuple[str, ...]:
    """Return what the files have in common that one program wrote at different times."""
    return TIME_KEY.sub("", file.path).rpartition("/")[0], *file.names
