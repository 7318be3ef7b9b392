import pytest

from dlorg.discovery.catalog.classification import KINDRED_FIELDS, general_subjects
from dlorg.discovery.catalog.describing import describe
from dlorg.embed.facets import facets_of
from dlorg.errors import DlorgError
from dlorg.settings import load_settings
from dlorg.settings.catalog import CatalogSettings
from tests.catalog.lakes import dataset


def terms_of(found, embedder, settings=CatalogSettings()):  # noqa: B008
    return describe([found], embedder, settings)[0].terms


def test_a_topic_appears_once_and_every_field_has_kin():
    fields = general_subjects()
    topics = [topic for subjects in fields.values() for topics in subjects.values() for topic in topics]
    assert len(set(topics)) == len(topics)
    assert {field for group in KINDRED_FIELDS for field in group} == set(fields)


@pytest.mark.parametrize(
    ("columns", "subject"),
    [
        ({"pupil": [], "homeroom": [], "days_absent": None, "county": ["Kent"]}, "/Education/Schools"),
        (
            {"drizzle_mm": None, "humidity": None, "gust": None, "state": ["Ohio"], "year": None},
            "/Environment/Weather and climate",
        ),
        ({"charge": ["burglary", "shoplifting", "robbery"], "city": ["Leeds"]}, "/Public safety"),
        ({"gene_symbol": [], "log2FoldChange": None, "padj": None}, "/Science/Biology"),
    ],
)
def test_a_table_gets_a_subject_that_it_does_not_spell_out(embedder, columns, subject):
    assert terms_of(dataset("1.csv", columns), embedder)[subject] > 0.5


def test_generic_columns_alone_get_no_subject_made_up(embedder):
    terms = terms_of(dataset("1.csv", {"id": None, "value": []}), embedder)
    assert all(truth < 0.2 for term, truth in terms.items() if term.startswith("/"))


def test_one_incidental_word_does_not_decide(embedder):
    meters = dataset("parking_meters.csv", {"meter_id": None, "hourly_rate": None, "interest_point": ["bank"]})
    terms = terms_of(meters, embedder)
    assert terms["/Transportation"] > 0.8 and terms.get("/Economy", 0) < 0.1


@pytest.mark.parametrize("general", ["true", "false"])
def test_a_user_s_classification_is_used(embedder, tmp_path, general):
    (tmp_path / "ours.toml").write_text('[Plant.Kilns]\n"kiln firings" = "clinker, burner, refractory"')
    (tmp_path / "dlorg.toml").write_text(f'catalog.subjects = "ours.toml"\ncatalog.general_subjects = {general}')
    settings = load_settings(tmp_path / "dlorg.toml").catalog
    assert terms_of(dataset("1.csv", {"clinker": None, "burner": []}), embedder, settings)["/Plant/Kilns"] > 0.5
    terms = terms_of(dataset("2.csv", {"rainfall": None, "humidity": None}), embedder, settings)
    assert ("/Environment" in terms) == (general == "true") and terms.get("/Plant", 0) < 0.2


@pytest.mark.parametrize("line", ['subjects = "missing.toml"', "general_subjects = false", "subjects = {a = 1}"])
def test_a_wrong_classification_is_refused(tmp_path, line):
    (tmp_path / "dlorg.toml").write_text(f"[catalog]\n{line}")
    with pytest.raises(DlorgError, match="subjects"):
        load_settings(tmp_path / "dlorg.toml")


def test_the_caption_of_a_table_with_personal_values_is_not_used():
    visits = dataset("a.csv", {"patient": ["Marker Person"]}, personal=["patient"])
    visits = visits.replace(table=visits.table.replace(caption="Visits of Marker Person"))
    assert "marker" not in repr(facets_of(visits)).lower()


def test_values_tell_the_subject_where_the_columns_do_not(embedder):
    kinds = ["other", "unknown", "total", *(f"zq{letter}x" for letter in "abcdef"), "oats", "barley", "soybeans", "hay"]
    assert terms_of(dataset("1.csv", {"category": kinds, "value": None}), embedder)["/Food/Agriculture"] > 0.5


def test_a_breakdown_by_race_and_sex_is_not_taken_for_the_subject(embedder):
    columns = {"race": ["White", "Black", "Hispanic", "Asian"], "sex": ["Female", "Male"], "offense": ["Burglary"]}
    terms = terms_of(dataset("1.csv", columns), embedder)
    assert terms["/Public safety"] > 0.6 and terms.get("/Society", 0) < 0.2


def test_an_address_does_not_spell_a_phrase_about_streets(embedder):
    terms = terms_of(dataset("1.csv", {"street": [], "city": [], "value": None}), embedder)
    assert terms.get("/Transportation", 0) < 0.2
