"""The quick check that spares small tables the automatic method."""

import subprocess
import sys

import pyarrow as pa
import pytest

from benchmarks.entities import KINDS, generate
from dlorg.dedup import rows

SCAN = """
import sys
from dlorg.dedup.table import scan_table
from dlorg.pipeline import families
from dlorg.records.datasets import Dataset
from dlorg.settings.dedup import DedupSettings

dataset = Dataset.model_validate_json(sys.argv[1])
found = scan_table(dataset, dataset.duplicates_folder, DedupSettings())
print(found.identical_rows, *{"numba", "scipy", "pandas"} & set(sys.modules))
"""


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("size", "repeated"), [(30, 0.05), (150, 0.02), (150, 0.2), (700, 0.005)])
def test_the_check_changes_no_result(kind, size, repeated, monkeypatch):
    table, _ = generate(kind, size, repeated)
    screened = rows.find_duplicates(table, wary=True).group
    monkeypatch.setattr(rows, "may_have_duplicates", lambda _: True)
    assert (rows.find_duplicates(table, wary=True).group == screened).all()


def test_a_small_table_loads_no_heavy_library(scan):
    table = generate("companies", 100, 0)[0].append_column("staff", pa.array([None, *range(99)]))
    dataset, _ = scan(table.append_column("id", pa.array(range(100))))
    done = subprocess.run([sys.executable, "-c", SCAN, dataset.model_dump_json()], capture_output=True, check=True)
    assert done.stdout.split() == [b"0"]
