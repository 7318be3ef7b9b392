import csv
import itertools

import pytest

from dlorg.ingest.read import read_source
from dlorg.pipeline.arrivals import open_arrivals
from dlorg.pipeline.checking import validate
from dlorg.pipeline.collecting import update_collections
from dlorg.quality.profile import profile_table
from dlorg.records.base import digest
from dlorg.records.datasets import Dataset
from dlorg.records.runs import ChangeSet, Reading
from dlorg.settings.quality import QualitySettings
from dlorg.settings.read import ReadSettings
from dlorg.store.cache import Cache, write_manifest
from dlorg.store.database import Database
from dlorg.store.snapshot import Draft


@pytest.fixture
def dataset(tmp_path):
    """Make a real dataset from columns of values."""
    numbers = itertools.count()

    def make(columns, path="t.csv", **correction):
        folder = tmp_path / "cache" / str(next(numbers))
        folder.mkdir(parents=True)
        with (folder / "t.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
        settings = ReadSettings(corrections=[{"header_rows": 1, "skip_rows": 0, "delimiter": ",", **correction}])
        [table] = read_source(folder / "t.csv", "t.csv", folder, settings)
        profile = profile_table(folder / table.parquet, table)
        write_manifest(folder)
        return Dataset(
            id=path,
            path=path,
            source=path,
            size=0,
            modified=0,
            checksum=digest(str(columns)),
            table=table,
            folder=folder,
            profile=profile,
            profile_folder=folder,
        )

    return make


@pytest.fixture
def check(tmp_path):
    """Deliver datasets one after another to the checking step of a new lake, and return the checks of the last."""
    numbers = itertools.count()

    def deliver(*datasets, settings=QualitySettings()):  # noqa: B008
        (scratch := tmp_path / f"lake {next(numbers)}").mkdir()
        (database := Database(scratch / "records.sqlite")).create()
        draft = Draft("1", database, Cache(tmp_path / "cache", scratch))
        for one in datasets:
            draft.readings[one.path] = Reading(path=one.path, stamp="", size=0, modified=0)
            arrivals = open_arrivals(draft, (one.id,), ())
            arrivals.store([one])
            arrivals = validate(arrivals, settings, ReadSettings(), {}, {})
            changed = draft.put_datasets(judged for batch in arrivals.batches() for judged in batch)
            update_collections(draft, ChangeSet(tuple(changed)), {})
        deliver.draft = draft
        return draft.datasets[datasets[-1].id].checks

    return deliver
