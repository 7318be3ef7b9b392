import itertools
import random

import numpy as np
import pyarrow as pa
import pytest

from benchmarks.entities import generate
from benchmarks.families import new_draft
from dlorg.dedup import overlap
from dlorg.pipeline.families import group_families
from dlorg.records.runs import ChangeSet


def sales(rows, seed=0):
    table = generate("companies", rows, 0, seed)[0].select(["company", "trade", "town"])
    return table.append_column("amount", pa.array(np.random.default_rng(seed).integers(10**6, size=rows)))


def change(table, rows, column="amount"):
    values = table[column].to_numpy().copy()
    values[:rows] += 1
    return table.set_column(table.column_names.index(column), column, pa.array(values))


SALES = sales(100)


@pytest.fixture
def start(tmp_path):
    """Return a function that makes an empty draft."""
    numbers = itertools.count()
    return lambda: new_draft(tmp_path / f"records{next(numbers)}.sqlite", tmp_path)


def update(draft, datasets=(), removed=(), not_copies=()):
    """Apply a change as a run does, and return the ids that the step adds to it."""
    draft.remove_datasets(removed)
    draft.put_datasets(datasets)
    changes = ChangeSet(tuple(dataset.id for dataset in datasets), tuple(removed))
    return set(group_families(draft, changes, not_copies).changed) - set(changes.changed)


def families_by_id(draft):
    return {id_: dataset.family for id_, dataset in draft.datasets.items()}


@pytest.fixture
def find_families(start):
    def find(items):
        update(draft := start(), [dataset for dataset, _ in items])
        return sorted(set(filter(None, families_by_id(draft).values())), key=lambda family: family.lead)

    return find


@pytest.mark.parametrize(
    ("path", "other", "difference"),
    [
        ("export.csv", SALES, "an identical file"),
        ("export.xlsx", SALES.set_column(3, "amount", SALES["amount"].cast("double")), "the same rows; saved as xlsx"),
        ("export.csv", SALES[::-1].select([3, 1, 0, 2]), "the same rows in another order; columns in another order"),
        ("export.csv", SALES.rename_columns(list("abcd")), "the same rows; columns renamed"),
        ("export.csv", SALES[:20], "20 of the 100 rows"),
        ("export.csv", SALES.drop_columns("town"), "the same rows; lacks town"),
        ("export.csv", change(SALES[:90], 5), "85 of the 100 rows, and 5 changed or added"),
        ("sales_old.csv", change(SALES[:90], 30), "60 of the 100 rows, and 30 changed or added"),
    ],
)
def test_members(scan, find_families, path, other, difference):
    (family,) = find_families([scan(other, path), scan(sales(100, 1), "other.csv"), scan(SALES, "sales.csv")])
    assert family.lead == family.fullest == "sales.csv"
    assert {member.path: member.difference for member in family.members} == {"sales.csv": "", path: difference}


def test_a_later_version_leads(scan, find_families):
    later = change(SALES, 3).append_column("checked", pa.array([True] * 100))
    (family,) = find_families(
        [scan(SALES, "sales.csv"), scan(later, "sales_final_v2 (1).xlsx"), scan(SALES[5:14], "x.csv")]
    )
    assert (family.lead, family.newest, len(family.members)) == ("sales_final_v2 (1).xlsx", "", 3)
    assert family.members[1].difference.endswith("3 changed or added; values differ in amount; lacks checked")


def test_large_tables_are_compared_by_samples(scan, find_families, monkeypatch):
    table = pa.table({"key": np.arange(60_000), "value": np.arange(60_000) * 7 % 9973, "more": np.arange(60_000) % 5})
    items = [
        scan(table, "all.csv"),
        scan(table[:3000].drop_columns("more"), "head.csv"),
        scan(change(table, 60_000, "value"), "b.csv"),
    ]
    (family,) = find_families(items)
    assert [member.difference for member in family.members] == ["", "about 3,000 of the 60,000 rows; lacks more"]
    monkeypatch.delattr(overlap, "sketch_table")  # the pass over the shared columns is not repeated
    assert find_families(items) == [family]


GRID = pa.Table.from_pylist([{"state": s, "year": y} for s, y in itertools.product("ABCDEFGH", range(10))])


@pytest.mark.parametrize(
    ("one", "other"),
    [
        pytest.param(SALES, sales(100, 1), id="a union"),
        pytest.param(SALES[:60], SALES[30:], id="half the rows shared"),
        pytest.param(SALES, change(SALES, 100), id="another year's amounts"),
        pytest.param(SALES, change(SALES, 100).rename_columns({"amount": "staff"}), id="another measure"),
        pytest.param(SALES, SALES.select(["company"]), id="a key list"),
        pytest.param(GRID, GRID[:30], id="part of a full grid"),
        pytest.param(*[pa.table({"kind": ["actual", "actual", "planned"]})] * 2, id="too plain to recognize"),
        pytest.param(SALES[:0], SALES[:0], id="no rows"),
    ],
)
def test_no_family(scan, find_families, one, other):
    assert find_families([scan(one, "north.csv"), scan(other, "south.csv")]) == []


def test_a_plain_table_is_recognized_by_its_name(scan, find_families):
    table = pa.table({"kind": ["actual", "planned"]})
    (family,) = find_families([scan(table, "kinds (1).csv"), scan(table, "kinds.csv")])
    assert family.lead == "kinds.csv"


def test_small_steps_do_not_chain_unlike_tables(scan, find_families):
    long = sales(400)
    families = find_families([scan(long[start : start + 100], f"{start}.csv") for start in range(0, 300, 15)])
    assert families
    for family in families:
        assert all(abs(int(member.path[:-4]) - int(family.lead[:-4])) <= 20 for member in family.members)


def test_the_order_of_the_input_does_not_matter(scan, find_families):
    items = [scan(SALES, "a.csv"), scan(SALES, "b.csv"), scan(SALES[:50], "c.csv"), scan(change(SALES, 2), "d.csv")]
    assert find_families(items) == find_families(items[::-1]) != []
    assert find_families([]) == []


def test_the_newest_is_named_by_its_dates_and_never_by_its_file(scan, find_families):
    dated = SALES.append_column("day", pa.array(np.datetime64("2020-01-01") + np.arange(100)))
    (family,) = find_families([scan(dated, "a.csv"), scan(dated[:90], "b.csv")])
    assert (family.newest, family.lead_id) == ("a.csv", "a.csv")
    for other in (dated, change(dated, 2), dated[50:]):
        assert find_families([scan(dated, "a.csv"), scan(other, "b.csv")])[0].newest == ""


def test_a_table_that_is_no_copy_leaves_its_family_and_can_return(scan, start):
    update(draft := start(), [scan(SALES, "a.csv")[0], scan(SALES, "b.csv")[0]])
    together = families_by_id(draft)
    assert update(draft, not_copies={"b.csv"}) == {"a.csv", "b.csv"}
    assert not any(families_by_id(draft).values())
    assert update(draft) == {"a.csv", "b.csv"}
    assert families_by_id(draft) == together


def test_a_damaged_sketch_is_made_again(scan, find_families):
    items = [scan(SALES, "a.csv"), scan(SALES[:50], "b.csv")]
    (items[0][1] / "sketch").write_bytes((items[0][1] / "sketch").read_bytes()[:-16])
    assert find_families(items)[0].members[1].difference == "50 of the 100 rows"


@pytest.mark.parametrize("seed", range(4))
def test_any_sequence_of_updates_gives_the_families_of_a_first_run(scan, start, seed):
    rng = random.Random(seed)
    sources = [SALES, sales(100, 1)]
    cuts = [slice(None), slice(90), slice(10, 100), slice(20, 95), slice(75), slice(50), slice(30, 60)]
    draft, lake, not_copies, sizes = start(), {}, set(), set()
    for _ in range(25):
        changed, removed = {}, set(rng.sample(sorted(lake), min(len(lake), rng.choice((0, 0, 1, 2)))))
        for id_ in sorted(set(rng.choices("abcdefghijkl", k=rng.randint(0, 3))) - removed):
            table = change(rng.choice(sources)[rng.choice(cuts)], rng.choice((0, 0, 3)))
            table = table.drop_columns(["town"] * (rng.random() < 0.2))
            changed[id_] = scan(table, f"{rng.choice(('', 'old/'))}{id_}.csv")[0].replace(id=id_)
        not_copies ^= set(rng.choices("abc", k=rng.random() < 0.2))
        lake = {id_: dataset for id_, dataset in (lake | changed).items() if id_ not in removed}
        update(draft, list(changed.values()), removed, not_copies)
        update(fresh := start(), list(lake.values()), (), not_copies)
        assert families_by_id(draft) == families_by_id(fresh)
        sizes.update(len(family.members) for family in families_by_id(draft).values() if family)
    assert max(sizes) >= 4


def test_an_update_reads_few_tables_and_stores_few_keys(scan, start, monkeypatch):
    tables = [sales(100, seed).set_column(0, "company", SALES["company"]) for seed in range(40)]  # common tokens
    update(draft := start(), [scan(table, f"{at}.csv", max_cells=0)[0] for at, table in enumerate(tables)])
    assert max(map(len, draft.records("keys of families", list).values())) <= 32
    copy, read = scan(tables[7][:60], "part.csv")[0], []
    decode = draft.datasets._decode
    monkeypatch.setattr(draft.datasets, "_decode", lambda value: read.append(value) or decode(value))
    assert update(draft, [copy]) == {"7.csv"}
    assert len(read) <= 20
