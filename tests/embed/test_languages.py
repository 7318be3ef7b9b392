import numpy as np
import pytest

from dlorg.embed import sentence_model
from dlorg.embed.base import unit
from dlorg.embed.calibration import DEFAULT_COSINE, UNRELATED_TEXTS, common_part, mean_cosine
from dlorg.embed.lake_language import is_foreign
from dlorg.embed.load import check_embedder, load_embedder
from dlorg.errors import DlorgError
from tests.catalog.lakes import HEADERS, dataset

FOREIGN = {
    "German": "Gemeinde Einwohnerzahl Fläche Bürgermeister Jahr",
    "French": "nom_commune code_postal est_ouvert horaires adresse_établissement",
    "Spanish": "nombre_escuela municipio alumnos_matriculados año fecha_de_apertura",
    "Polish": "województwo liczba_mieszkańców powierzchnia nazwa_gminy",
    "Indonesian": "nama_kabupaten jumlah_penduduk luas_wilayah tahun",
    "Hindi": "राज्य जनसंख्या वर्ष साक्षरता",
    "Chinese": "城市 人口 年份 面积",
}


def tables(*headers):
    return [dataset(f"{number}.csv", dict.fromkeys(names.split())) for number, names in enumerate(headers)]


@pytest.mark.parametrize("headers", FOREIGN.values(), ids=FOREIGN)
def test_a_lake_is_foreign_when_enough_of_its_tables_are(headers):
    assert is_foreign(tables(*[headers] * 7, *HEADERS.values()), 0.4)
    assert not is_foreign(tables(*[headers] * 2, *HEADERS.values()), 0.4)


def test_values_count_unless_they_are_names_or_personal():
    remarks = ["die Lieferung wurde wegen starken Regens verschoben", "er möchte seine Rechnung später bezahlen"]
    assert is_foreign([dataset("a.csv", {"remark": remarks})], 0.4)
    assert not is_foreign([dataset("a.csv", {"remark": remarks}, personal=["remark"])], 0.4)
    assert not is_foreign([dataset("a.csv", {"remark": [text.title() for text in remarks]})], 0.4)
    assert not is_foreign([], 0.4)


def test_the_default_model_is_the_standard_for_calibration(tmp_path):
    vectors = load_embedder("minilm", tmp_path).embed(UNRELATED_TEXTS)
    assert mean_cosine(vectors) == pytest.approx(DEFAULT_COSINE, abs=0.01)
    assert np.linalg.norm(common_part(vectors)) < 0.03


def test_a_model_whose_cosines_are_all_high_is_brought_to_that_scale(tmp_path):
    texts = [*UNRELATED_TEXTS, "wages", "salaries", "rainfall"]
    plain = load_embedder("minilm", tmp_path).embed(texts)
    crowded = unit(plain + 2 * unit(np.ones(plain.shape[1])))
    assert crowded[-3] @ crowded[-1] > 0.8
    wages, salaries, rain = unit(crowded - common_part(crowded[:-3]))[-3:]
    assert wages @ rain == pytest.approx(plain[-3] @ plain[-1], abs=0.1)
    assert wages @ salaries == pytest.approx(plain[-3] @ plain[-2], abs=0.1)


def test_a_model_that_cannot_be_had_is_explained(tmp_path, monkeypatch):
    with pytest.raises(DlorgError, match=r"needs a modules\.json"):
        check_embedder(f"sentence-transformers:{tmp_path}")
    monkeypatch.setattr(sentence_model, "is_installed", lambda: False)
    with pytest.raises(DlorgError, match=r"dlorg\[models\]"):
        check_embedder("intfloat/e5-small-v2")
