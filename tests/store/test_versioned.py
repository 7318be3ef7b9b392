"""Every kept run reads as a plain dict would, through rollbacks, abandoned drafts and removals."""

import random

import pytest

from dlorg.store.database import Database
from dlorg.store.versioned import DraftLookup, DraftRecords, Lookup, Records


@pytest.mark.parametrize("seed", range(5))
def test_runs_read_like_copies_of_a_dict(tmp_path, seed):
    chance, database = random.Random(seed), Database(tmp_path / "records.sqlite")
    database.create()
    runs, number = {}, 1
    for _ in range(40):
        base = chance.choice([0, *runs, *[max(runs, default=0)] * 8])
        database.branch(number, base)
        state = dict(runs.get(base, {}))
        records, lookup = DraftRecords(database, number, "sets", list[int]), DraftLookup(database, number, "members")
        for key in chance.choices("abcdef", k=5):
            if chance.random() < 0.3:
                records.delete([key]), lookup.remove(key), state.pop(key, None)
            else:
                records[key] = state[key] = chance.sample(range(5), 2)
                lookup.put(key, state[key])
        before = runs.get(base, {})
        assert {key for key in {*before, *state} if before.get(key) != state.get(key)} <= records.changed_since(base)
        if chance.random() < 0.8:  # otherwise the run is killed
            database.publish(number, str(number))
            runs = dict([*runs.items(), (number, state)][-4:])
            database.keep_runs(list(runs), "members")
            number += 1
        for kept, expected in runs.items():
            assert list(Records(database, kept, "sets", list[int]).items()) == sorted(expected.items())
            holders = {n: ids for n in range(5) if (ids := sorted(key for key in expected if n in expected[key]))}
            assert Lookup(database, kept, "members").find(range(5)) == holders
    assert database.query("SELECT count(*) FROM records WHERE died <= ?", [min(runs)]) == [(0,)]
