import pytest

from dlorg.embed.topics import build_problem
from tests.catalog.lakes import dataset


def test_a_generic_column_follows_its_table_and_weighs_little(town, embedder):
    problem = build_problem(town, embedder)
    sibling, state, other_state, units = 0, 3, 7, problem.units
    assert units[state] @ units[sibling] > units[state] @ units[other_state] + 0.2
    assert problem.norms[state] < problem.norms[sibling]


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
    problem = build_problem([told, dataset("b.csv", {"kind": []}), *town[:12]], embedder)
    weather = problem.units[problem.table_of == 4].mean(axis=0)
    assert problem.units[0] @ weather > problem.units[1] @ weather + 0.05


def test_a_table_with_no_text_column_has_one_row(embedder):
    problem = build_problem([dataset("a.csv", {"x": None, "y": None}), dataset("b.pdf", {})], embedder)
    assert problem.table_of.tolist() == [0, 1]
