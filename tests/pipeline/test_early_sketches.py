import shutil
import threading

import pytest

from dlorg.discovery.index.segment import FILE
from dlorg.pipeline import early_sketches, indexing
from dlorg_tasks import dedup


def segments(site):
    snapshot = site.open().snapshot
    return [(snapshot.cache.root / part.segment / FILE).read_bytes() for part in snapshot.index.parts]


@pytest.mark.parametrize("batches", [1, 100])
def test_the_index_is_the_same_however_many_sketches_were_early(site, monkeypatch, batches):
    site.run()
    expected, ids = segments(site), list(site.open().snapshot.paths)
    shutil.rmtree(site.workspace / "derived")
    done, late, early = threading.Event(), [], []
    in_worker, find_duplicate_tables, sketch = (
        early_sketches.in_worker,
        dedup.find_duplicate_tables,
        indexing._sketch_in_worker,
    )

    def sketch_early(work, memory_mb):
        if not done.is_set():
            assert in_worker(work, memory_mb) is None
            early.extend(work.args[1])
        if len(early) >= min(2 * batches, len(ids)):
            done.set()

    monkeypatch.setattr(early_sketches, "BATCH", 2)
    monkeypatch.setattr(early_sketches, "in_worker", sketch_early)
    monkeypatch.setattr(dedup, "find_duplicate_tables", lambda *given: done.wait(60) and find_duplicate_tables(*given))
    monkeypatch.setattr(indexing, "_sketch_in_worker", lambda *given: late.extend(given[-1]) or sketch(*given))
    site.run()

    assert segments(site) == expected
    assert early and not [dataset.path for dataset in late if dataset.id in early and dataset.profile]
