"""Tables are split and stemmed in their own language."""

import pytest

from dlorg.embed.lake_language import language_of
from dlorg.records.datasets import Notes
from tests.search.indexing import index_of, read_lake

TABLES = {  # the headers, and the cells of the first column
    "german": ("Einrichtung Zuständigkeit Anschrift est", ["Häuser", "Betten"]),
    "french": ("établissement propriétaire adresse est", ["hôpitaux", "chevaux"]),
    "spanish": ("establecimiento población dirección est", ["ciudades", "mujeres"]),
    "portuguese": ("estabelecimento população endereço est", ["estações", "homens"]),
    "italian": ("struttura popolazione indirizzo est", ["scuole", "letti"]),
    "dutch": ("instelling gemeente huisnummer est", ["scholen", "huizen"]),
    "english": ("product cust_nbr XQTRZ est", ["butt", "barrels"]),
}


@pytest.fixture(scope="module")
def datasets(tmp_path_factory):
    files = {}
    for language, (headers, cells) in TABLES.items():
        first, *others = headers.split()
        files[f"{language}.csv"] = {first: cells} | {name: [1, 2] for name in others}
    return read_lake(tmp_path_factory.mktemp("languages"), files)


@pytest.fixture(scope="module")
def index(datasets):
    return index_of(datasets)


def having(index, word):
    return [hit.path for hit in index.search(word) if any(reason.startswith('"') for reason in hit.reasons)]


@pytest.mark.parametrize("language", TABLES)
def test_a_tables_language_is_told_from_its_headers(datasets, language):
    assert language_of(datasets[f"{language}.csv"]) == language


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("german", "Haus Bett"),
        ("french", "hôpital cheval"),
        ("spanish", "ciudad mujer"),
        ("portuguese", "estação estacao homem"),
        ("italian", "scuola letto"),
        ("dutch", "school huis"),
        ("english", "barrel"),
    ],
)
def test_a_word_is_found_in_another_inflection(index, language, words):
    for word in words.split():
        assert having(index, word) == [f"{language}.csv"], word


def test_only_an_english_table_has_english_abbreviations(index):
    assert having(index, "estimate") == ["english.csv"]


def test_one_languages_stem_does_not_match_anothers_word(index):
    assert having(index, "Butter") == []


def test_edited_notes_are_stemmed_like_their_table(datasets):
    index = index_of(datasets, edited={"german.csv": Notes(description="Bücher")}, visible={"german.csv"})
    assert having(index, "Buch") == ["german.csv"]
