import tomllib
from importlib.resources import files

import pytest

from dlorg.embed.facets import facets_of, fingerprint
from dlorg.embed.load import load_embedder
from dlorg.embed.meanings import meanings
from dlorg.embed.subjects import lineages
from tests.catalog.shelves import dataset


@pytest.fixture(scope="module")
def embedder(tmp_path_factory):
    return load_embedder("minilm", tmp_path_factory.mktemp("models"))


def test_a_name_appears_once_in_the_classification():
    fields = tomllib.loads(files("dlorg.embed").joinpath("subjects.toml").read_text(encoding="utf-8"))
    count = sum(1 + sum(1 + len(topics.split(", ")) for topics in subjects.values()) for subjects in fields.values())
    assert len(lineages()) == count
    assert lineages()["buses"] == ("transportation", "transit", "buses")


@pytest.mark.parametrize(
    ("columns", "subject"),
    [
        ({"pupil": [], "homeroom": [], "days_absent": None, "county": ["Kent"]}, "schools"),
        ({"drizzle_mm": None, "humidity": None, "gust": None, "state": ["Ohio"], "year": None}, "weather"),
        ({"charge": ["burglary", "shoplifting", "robbery"], "city": ["Leeds"]}, "crime"),
    ],
)
def test_a_table_gets_a_subject_that_it_does_not_spell_out(embedder, columns, subject):
    (meaning,) = meanings([dataset("1.csv", columns)], embedder)
    assert meaning.shares[subject] > 0.5


def test_generic_columns_alone_get_no_subject_made_up(embedder):
    (meaning,) = meanings([dataset("1.csv", {"id": None, "geography": []})], embedder)
    assert not meaning.shares and not meaning.pull.any()


def test_the_fingerprint_changes_with_every_facet():
    plain = dataset("a.csv", {"kind": ["storm"]})
    variants = [
        plain,
        dataset("weather/a.csv", {"kind": ["storm"]}),
        dataset("a.csv", {"sky": ["storm"]}),
        dataset("a.csv", {"kind": ["drizzle"]}),
        dataset("a.csv", {"kind": ["storm"]}, personal=["kind"]),
        dataset("a.csv", {"kind": ["storm"]}, title="Gales"),
        plain.replace(table=plain.table.replace(caption="Gales")),
        plain.replace(table=plain.table.replace(part="Winter")),
    ]
    assert len(set(map(facets_of, variants))) == len(set(map(fingerprint, variants))) == len(variants)
    assert fingerprint(plain.replace(checksum="other", size=9)) == fingerprint(plain)


def test_the_caption_of_a_table_with_personal_values_is_not_used():
    visits = dataset("a.csv", {"patient": ["Marker Person"]}, personal=["patient"])
    visits = visits.replace(table=visits.table.replace(caption="Visits of Marker Person"))
    assert "marker" not in repr(facets_of(visits)).lower()
