"""Take a tiny table through the steps of a worker process, which loads all that a real table will need."""

import tempfile
from pathlib import Path

from dlorg.dedup.table import scan_table
from dlorg.ingest.read import read_source
from dlorg.known_names import known_names, known_places
from dlorg.pipeline import studying
from dlorg.records.datasets import Dataset
from dlorg.settings import Settings

ROWS = "".join(f"{number},north meadow {number},2027-01-0{number},1.5\n" for number in range(1, 9))


def rehearse() -> None:
    settings = Settings()
    with tempfile.TemporaryDirectory(prefix="dlorg-") as name:
        folder = Path(name)
        (folder / "hives.csv").write_text(f"id,hive,day,honey\n{ROWS}")
        [table] = read_source(folder / "hives.csv", "hives.csv", folder, settings.read)
        dataset = Dataset(id="", path="", source="", size=0, modified=0, checksum="", table=table, folder=folder)
        scan_table(dataset.replace(profile=studying.PROFILE.make(dataset, folder)), folder, settings.dedup)
    known_names(), known_places()
