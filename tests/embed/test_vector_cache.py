import sqlite3
from contextlib import closing

import pytest

from dlorg.embed.cache import CachedEmbedder
from tests.embed.test_embedders import Letters

TEXTS = ["a" * number + "b" for number in range(300)]
DAMAGE = {
    "emptied": lambda _: b"",
    "cut short": lambda whole: whole[: len(whole) // 2],
    "no database": lambda whole: b"x" * len(whole),
    "pages overwritten": lambda whole: whole[:8192] + b"\xff" * 16384 + whole[8192 + 16384 :],
    "numbers changed": lambda whole: whole.replace(b"\0\0\x80\x3f", b"\0\0\x80\x40"),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_cache_is_filled_again(tmp_path, damage):
    letters, file = Letters(), tmp_path / "vectors.sqlite"
    cached = CachedEmbedder(letters, file)
    right = cached.embed(TEXTS).tolist()
    file.write_bytes(damage(file.read_bytes()))
    cached.prune(30)
    assert cached.embed(TEXTS).tolist() == right
    assert len(letters.seen) > len(TEXTS)
    letters.seen.clear()
    assert cached.embed(TEXTS).tolist() == right and not letters.seen


def test_pruning_reads_only_what_it_deletes(tmp_path):
    CachedEmbedder(Letters(), tmp_path / "vectors").embed(TEXTS)
    with closing(sqlite3.connect(tmp_path / "vectors")) as db:
        [(*_, plan)] = db.execute("EXPLAIN QUERY PLAN DELETE FROM vectors WHERE day < 1")
    assert plan.startswith("SEARCH")
