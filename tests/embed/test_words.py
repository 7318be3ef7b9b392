import pytest

from dlorg.embed.words import key_phrases, phrase, stem


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("schoolOrgId", "school organization id"),
        ("HTTPStatus2", "http status 2"),
        ("avg_txn_amt", "average transaction amount"),
        ("trailmarkersinstalled", "trail markers installed"),
        ("parkid", "park id"),
        ("DEPTNAME", "department name"),
        ("notable", "notable"),
        ("Gemeindeschlüssel", "gemeindeschlüssel"),
        ("人口", "人口"),
        ("जनसंख्या_2011", "जनसंख्या 2011"),
        ("ЧислоЖителей", "число жителей"),
        ("GDP增长率", "gdp 增长率"),
        ("ผู้ป่วยใน", "ผู้ป่วยใน"),
        ("est_ouvert", "est ouvert"),
        ("est_cost", "estimate cost"),
        ("Betten", "betten"),
        ("Stunden_min", "stunden min"),
        ("fromage", "fromage"),
        ("departamento", "departamento"),
        ("settore", "settore"),
        ("promotie", "promotie"),
        ("zipcode", "zip code"),
        ("accountno", "account no"),
        ("__", ""),
    ],
)
def test_headers_are_split_and_expanded(header, expected):
    assert phrase(header) == expected


def test_a_name_in_a_foreign_table_is_neither_parted_nor_expanded():
    assert phrase("est_hersteller", "german") == "est hersteller"


def test_key_phrases_drop_function_words_and_can_drop_long_runs():
    text = "The date of birth; how often do you eat fresh green leafy vegetables"
    assert key_phrases(text) == ("date of birth", "often", "eat fresh green")
    assert key_phrases(text, cut=False) == ("date of birth", "often")


@pytest.mark.parametrize(
    "pair", ["city cities", "tax taxes", "offense offenses", "class classes", "status statuses", "day days"]
)
def test_singular_and_plural_share_a_stem(pair):
    assert len(set(map(stem, pair.split()))) == 1


@pytest.mark.parametrize("pair", ["gießen giessen", "łódź lodz", "αθήνα αθηνα", "مُحَمَّد محمد"])
def test_optional_marks_do_not_change_a_stem(pair):
    assert len(set(map(stem, pair.split()))) == 1


@pytest.mark.parametrize("pair", ["काम कम", "ガス カス", "पक्का पकका"])
def test_marks_that_are_parts_of_letters_do(pair):
    assert len(set(map(stem, pair.split()))) == 2
