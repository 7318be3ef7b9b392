import numpy as np
import pytest

from dlorg.embed.topics import Topics, build_topics
from tests.catalog.shelves import dataset, tables_about


def test_unchanged_columns_keep_their_vectors_through_a_saved_file(town, embedder, tmp_path):
    first = build_topics([*town[:40], dataset("tagged.csv", {"a": []}, tags=("x",))], embedder)
    first.save(tmp_path / "topics")
    loaded = Topics.load(tmp_path / "topics")
    assert (loaded.columns, loaded.problem.tags) == (first.columns, first.problem.tags)
    second = build_topics([*tables_about(["sport"], 5, first=500), *town[5:40]], embedder, loaded)
    old = dict(zip(first.columns, first.problem.vectors, strict=True))
    kept = [
        np.array_equal(old[key], row)
        for key, row in zip(second.columns, second.problem.vectors, strict=True)
        if key in old
    ]
    assert kept == [True] * 35 * 4


def test_a_generic_column_follows_its_table_and_weighs_little(town, embedder):
    topics = build_topics(town, embedder)
    row = {key: number for number, key in enumerate(topics.columns)}
    state, other_state, sibling = (
        row[town[0].id, "state"],
        row[town[1].id, "state"],
        row[town[0].id, town[0].columns[0].name],
    )
    units = topics.problem.units
    assert units[state] @ units[sibling] > units[state] @ units[other_state] + 0.2
    assert topics.problem.norms[state] < topics.problem.norms[sibling]


@pytest.mark.parametrize(
    "facet",
    [
        {"path": "weather/a.csv"},
        {"columns": {"kind": [], "rainfall": None}},
        {"columns": {"kind": ["storm", "drizzle"]}},
        {"description": "Rain and wind at each station"},
        {"processes": ("Nightly weather forecast",)},
        {"notes": {"kind": "The weather that day"}},
    ],
    ids=["path", "sibling", "values", "description", "process", "column description"],
)
def test_each_facet_draws_a_column_towards_its_subject(town, embedder, facet):
    facet = {"path": "a.csv", "columns": {"kind": []}, "notes": {}} | facet
    notes, told = facet.pop("notes"), dataset(**{key: value for key, value in facet.items() if key != "notes"})
    told = told.replace(notes=told.notes.replace(columns=notes))
    problem = build_topics([told, dataset("b.csv", {"kind": []}), *town[:12]], embedder).problem
    weather = problem.units[problem.table_of == 4].mean(axis=0)
    assert problem.units[0] @ weather > problem.units[1] @ weather + 0.05


def test_a_table_with_no_text_column_has_one_row(embedder):
    topics = build_topics([dataset("a.csv", {"x": None, "y": None}), dataset("b.pdf", {})], embedder)
    assert topics.problem.table_of.tolist() == [0, 1]
