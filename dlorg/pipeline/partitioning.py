"""Check the partitions of a table, and keep those that fail badly out of its rows."""

import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from dlorg.feeds.calendar import Named
from dlorg.feeds.partitions import Part, PartitionJudge, PartitionState
from dlorg.feeds.slices import write_rows
from dlorg.quality import profile as profiling
from dlorg.records.datasets import Dataset
from dlorg.records.profiles import Check
from dlorg.records.tables import Table
from dlorg.settings.quality import Rules
from dlorg.store.row_samples import save_sample
from dlorg.store.snapshot import Draft

PARTITIONS = "partitions"  # the kind of the records, by dataset id


def check_partitions(
    draft: Draft, dataset: Dataset, good: Dataset | None, rules: Rules, *, is_accepted: bool
) -> tuple[Dataset, list[Check], list[Named | None]]:
    """Return the dataset without the partitions that are held out, their checks, and the partitions' periods."""
    records = draft.records(PARTITIONS, dict[str, PartitionState])
    # One partition with words in a column of numbers makes it text in the whole table.
    typed = {column.name for column in good.columns if column.type != "text"} if good else set()
    retyped = [c.name for c in dataset.columns if c.type == "text" and (c.note or c.name in typed)]
    earlier = frozenset(column.name for column in good.columns) if good else frozenset()
    judge = PartitionJudge(dataset, rules, draft.cache.scratch, records.get(dataset.id, {}), retyped, earlier)
    judge.judge(is_accepted=is_accepted)
    records[dataset.id] = judge.states
    if held := judge.held_out():
        kept = [part for part in judge.parts if part not in held]
        entry = draft.cache.entry("read", dataset.folder.name, dataset.table.part, [p.condition for p in held], retyped)
        table = draft.cache.fill(entry, Table, partial(_write_without, dataset, held, kept, retyped))
        profile = profiling.profile_table(entry / table.parquet, table, dataset.profile)
        dataset = dataset.replace(folder=entry, table=table, profile=profile, profile_folder=None)
    return dataset, list(judge.findings()), list(judge.names)


def accept_partitions(draft: Draft, dataset_id: str) -> None:
    """Accept the partitions that had failed in the published version, even if others have arrived since."""
    records = draft.records(PARTITIONS, dict[str, PartitionState])
    states = records.get(dataset_id, {})
    if failed := [label for label, state in states.items() if state.failures]:
        accepted = {label: states[label].replace(failures=(), delivery=None, is_accepted=True) for label in failed}
        records[dataset_id] = states | accepted


def _write_without(
    dataset: Dataset, held: Sequence[Part], kept: Sequence[Part], retyped: Sequence[str], out: Path
) -> Table:
    """Write the table as it would be read without some partitions, and so without the columns that only they have."""
    theirs = {name for part in held for name in part.filled}.difference(*(part.filled for part in kept))
    names = [column.name for column in dataset.columns if column.name not in theirs]
    condition = f"not ({' or '.join(f'({part.condition})' for part in held)})"
    table = write_rows(dataset, condition, names, out / dataset.table.parquet, retyped)
    save_sample(out / table.parquet)
    for name in filter(None, (table.review, table.document)):
        shutil.copyfile(dataset.folder / name, out / name)
    gone = {part.values for part in held}
    partitions = tuple(one for one in table.partitions if tuple(value or "" for value in one.values) not in gone)
    note = f"{len(held):,} of its partitions failed a quality check, and {'is' if len(held) == 1 else 'are'} left out"
    return table.replace(partitions=partitions, notes=(*table.notes, note))
