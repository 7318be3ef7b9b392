"""Questions in whole sentences, and text of any script."""

import pytest

from dlorg.discovery.search.query import telling_words
from tests.search.indexing import index_of, read_lake

FILES = {
    "zh.csv": {"车辆保养记录说明": ["更换前轮刹车片", "检查发动机机油"], "费用": [100, 101]},
    "ja.csv": {"施設名": ["市立博物館本館", "駅前駐輪場"], "月間来場者数": [82, 14]},
    "th.csv": {"รายการ": ["ซ่อมแซมถนนในหมู่บ้าน", "ขุดบ่อ"], "งบ": [540, 20]},
    "hi.csv": {"जिला": ["पटना", "गया"], "जनसंख्या": [58, 43]},
    "ru.csv": {"Школы": ["Первая", "Вторая"], "Учителя": [5, 9]},
    "de.csv": {"Vorhaben": ["Umbau der Schloßallee in Meißen", "Neubau"], "Gesamtbaukosten": [540, 20]},
    "repairs.csv": {"ticket": [1, 2], "note": ["Valve QT-912/C swapped at night", "Refund sent after the call"]},
    "grades.csv": {"pupil": [1, 2, 3], "grade": ["C", "C", "QT"]},
    "t1.csv": {"year": [2001, 2002, 2003], "winner": ["Red Hill", "Long Lake", "Green Bay"]},
    "t2.csv": {"year": [2001, 2002, 2003], "winner": ["Red Lake", "Long Hill", "Green Bay"]},
    "shop/authors.csv": {"author_id": range(1, 9), "nationality": ["Irish", "Czech"] * 4},
    "shop/x1.csv": {"author_id": [*range(1, 9)] * 2, "publisher_id": [1, 2, 3, 4] * 4},
    "shop/publishers.csv": {"publisher_id": range(1, 5), "turnover": [1.5, 2.5, 3.5, 4.5]},
    "essays/authors.csv": {"author": ["Orwell", "Woolf"], "born": [1903, 1882]},
    "essays/publishers.csv": {"publisher": ["Faber", "Hogarth"], "founded": [1929, 1917]},
}


@pytest.fixture(scope="module")
def datasets(tmp_path_factory):
    return read_lake(tmp_path_factory.mktemp("questions"), FILES)


@pytest.fixture(scope="module")
def index(datasets):
    return index_of(datasets)


@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("保养记录", "zh.csv"),
        ("刹车", "zh.csv"),
        ("油", "zh.csv"),
        ("来場者", "ja.csv"),
        ("駐輪場", "ja.csv"),
        ("หมู่บ้าน", "th.csv"),
        ("जनसंख्या", "hi.csv"),
        ("школа", "ru.csv"),
        ("Meissen", "de.csv"),
        ("Schlossallee", "de.csv"),
        ("Baukosten", "de.csv"),
        ("QT-912/C", "repairs.csv"),
    ],
)
def test_a_word_is_found_inside_text_of_any_script_and_the_reason_names_it(index, query, path):
    first = index.search(query)[0]
    assert first.path == path
    assert query.lower() in first.reasons[0].lower()


@pytest.mark.parametrize(("name", "path"), [("Red Lake", "t2.csv"), ("red hill", "t1.csv")])
def test_a_name_inside_a_sentence_counts_as_a_whole_without_quotes(index, name, path):
    first = index.search(f"In which year was {name} the winner?")[0]
    assert first.path == path
    assert f'column winner has the value "{name}"' in first.reasons


def test_hits_bring_the_table_that_links_them_unless_it_is_hidden(index, datasets):
    question = "What turnover does each nationality make?"
    hits = {hit.path: hit for hit in index.search(question, 3)}
    assert hits.keys() == {"shop/authors.csv", "shop/x1.csv", "shop/publishers.csv"}
    assert hits["shop/x1.csv"].reasons[-1].startswith("joins shop/")
    limited = index_of(datasets, visible=FILES.keys() - {"shop/x1.csv"}).search(question, 20)
    assert "x1" not in repr(limited)


def test_another_languages_function_words_are_dropped_only_from_a_query_in_it():
    assert telling_words("Wie hoch war der Umsatz?") == ["hoch", "umsatz"]
    assert telling_words("who did die in the war") == ["die", "war"]
