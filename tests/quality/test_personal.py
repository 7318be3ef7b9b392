import random
import subprocess
import sys

import pytest
from faker import Faker
from stdnum import luhn
from stdnum.pl import pesel

from dlorg.quality import profile as profiling
from dlorg.quality.profile import profile_table


def masked(dataset):
    return {column.name for column in dataset.profile.columns if column.personal}


PERSONAL = [
    ("x", ["jo@example.org", "al@example.org"], "email"),
    ("E-Mail", ["withheld", "ask"], "email"),
    ("x", ["+44 20 7946 0001", "(555) 010-9999"], "phone"),
    ("homePhone", [5550101234, 5550105678], "phone"),
    ("x", ["Maria Silva", "Smith, John", "Dr. Aiko Tanaka"], "name"),
    ("x", ["Anna", "Peter", "Zoë"], "name"),
    ("SURNAME", ["Okafor", "Nguyen"], "name"),
    ("patient_name", ["Thandiwe Dlamini", "Xiulan Zhou"], "name"),
    ("x", ["12 High Street", "4b Elm Rd, Bath"], "address"),
    ("Anschrift", ["Am Markt 3", "Lindenallee 12"], "address"),
    ("date_of_birth", ["1980-02-03", "1999-12-31"], "birth date"),
    ("DOB", ["01/02/80", "03/04/99"], "birth date"),
    ("x", ["078-05-1120", "219-09-9999"], "national id"),
    ("passport_no", ["X1234567", "Y7654321"], "national id"),
    ("x", ["4111 1111 1111 1111", "5555555555554444", "378282246310005"], "account"),
    ("x", ["GB82 WEST 1234 5698 7654 32", "DE89370400440532013000"], "account"),
    ("x", ["192.0.2.1", "198.51.100.23"], "ip"),
    ("x", ["020 7946 0958", "0161 496 0123"], "phone"),
    ("x", ["529.982.247-25", "111.444.777-35"], "national id"),
    ("codice", ["RSSMRA85T10A562S", "RCCMNL83S18D969H"], ""),
    ("x", ["Иванов Сергей", "Ольга Петрова"], "name"),
    ("x", ["王伟", "李秀英", "张建国"], "name"),
    ("authors", ["Maria Silva, John Smith, Aiko Tanaka and a long list of others", "Peter Meyer"], "name"),
    ("Телефон", [4951234567, 4957654321], "phone"),
    ("जन्म तिथि", ["1980-02-03", "1999-12-31"], "birth date"),
    ("お客様電話番号", ["0312345678", "0687654321"], "phone"),
    ("SOYADI", ["Zzyx", "Qwop"], "name"),
]
PUBLIC = [
    ("name", ["Bolt", "Hex nut", "Washer"], ""),
    ("school_name", ["John Adams", "Mary Walker"], ""),
    ("x", ["George Washington High School", "Paul Revere Park"], ""),
    ("vendor_name", ["Acme Inc", "Global Paper"], ""),
    ("x", ["New York", "San Diego", "Santa Maria", "Los Angeles"], ""),
    ("email_opt_in", ["yes", "no"], ""),
    ("email_type", ["work", "home"], ""),
    ("phone_calls", [3, 120], ""),
    ("mobile_revenue", [12000000, 34000000], ""),
    ("births", [10234, 9981], ""),
    ("born", ["Leeds", "Oslo"], ""),
    ("tract", ["06037101110", "06037101122"], ""),
    ("x", ["2024-01-31", "2023-05-06"], ""),
    ("store_address", ["12 High Street", "4 Elm Road"], "address"),
    ("x", ["https://example.org/@a.bc", "www.example.org"], "url"),
    ("zip", ["00123", "04567"], "postcode"),
    ("x", ["SW1A 1AA", "M1 1AE"], "postcode"),
    ("lat", [51.5, 48.85], "coordinate"),
    ("orderID", [1, 2], "id"),
    ("part_no", ["512-33-1870", "204-71-9921"], ""),
    ("Bestellnummer", ["415-233-1870", "212-871-9921"], ""),
    ("x", [f"{410 + n}-20-{1000 + 7 * n}" for n in range(9)], ""),
    ("x", ["4.0.12.1", "4.1.0.7", "5.2.3.0"], ""),
    ("firmware", ["104.220.12.1", "104.221.0.7"], ""),
    ("name", ["Jasmine", "Violet", "Laurel", "Rose"], ""),
    ("family_name", ["Felidae", "Canidae"], ""),
    ("name", ["Georgia", "Virginia", "Jordan", "Chad"], ""),
    ("x", ["POLYGON ((+13.4049541 +52.5200066, -73.985428 40.748817, 415.555 132.0958))"], ""),
    ("x", ["+40.7127753 -74.0059728", "+44.2079460 +20.7946095"], ""),
    ("x", ["logo@2x.png", "icon@3x.png"], ""),
]


@pytest.mark.parametrize(
    ("name", "values", "meaning", "personal"),
    [(*case, True) for case in PERSONAL] + [(*case, False) for case in PUBLIC],
)
def test_meaning(dataset, name, values, meaning, personal):
    [column] = dataset({name: values}).profile.columns
    assert (column.meaning, column.personal) == (meaning, personal)


def test_neighbours_decide_the_rest(dataset):
    people = {
        "name": ["山田太郎", "Okafor"],
        "email": ["a@x.org", "b@x.org"],
        "street": ["Elm", "Oak"],
        "zip": [10001, 10002],
    }
    assert all(column.personal for column in dataset(people).profile.columns)
    assert "student" not in masked(dataset(people | {"student": ["No", "Yes"]}))


HEADERS = {
    "pl_PL": ("Imię", "Nazwisko", "Data urodzenia", "Adres", "Dział"),
    "fi_FI": ("Etunimi", "Sukunimi", "Syntymäaika", "Kotiosoite", "Osasto"),
    "ru_RU": ("Имя", "Фамилия", "Дата рождения", "Адрес", "Отдел"),
    "el_GR": ("Όνομα", "Επώνυμο", "Ημερομηνία γέννησης", "Διεύθυνση", "Τμήμα"),
    "ko_KR": ("이름", "성", "생년월일", "주소", "부서"),
    "hy_AM": ("Անձնանուն", "Ազգանուն", "Ծննդյան օր", "Հասցե", "Բաժին"),  # no word of these is listed
}


@pytest.mark.parametrize("locale", HEADERS)
@pytest.mark.parametrize("has_header", [True, False])
def test_a_staff_list_is_masked_in_any_language_and_without_a_header(dataset, locale, has_header):
    fake = Faker(locale)
    fake.seed_instance(1)
    makers = (
        fake.first_name,
        fake.last_name,
        lambda: f"{fake.random_int(1950, 2004)}-03-{fake.random_int(13, 28)}",
        lambda: f"{fake.street_name()} {fake.random_int(1, 90)}",
        lambda: fake.random_element("ABC"),
    )
    names = HEADERS[locale] if has_header else [f"column{n}" for n in range(5)]
    table = dataset({name: [make() for _ in range(30)] for name, make in zip(names, makers, strict=True)})
    assert masked(table) == set(names[:4])


def test_plain_digits_are_identity_numbers_only_if_the_whole_column_checks_out(dataset):
    chance = random.Random(1)
    starts = [f"{chance.randint(50, 99)}0{chance.randint(1, 9)}1{chance.randint(10000, 99999)}" for _ in range(30)]
    columns = {
        "a": [start + pesel.calc_check_digit(start) for start in starts],
        "b": [f"{start}0" for start in starts],
        "imei": [f"3512{start}{luhn.calc_check_digit(f'3512{start}')}" for start in starts],
    }
    assert masked(dataset(columns)) == {"a"}


PERSONAL_TEXTS = [
    "try 415.555.0132 after lunch",
    "left a message on 020 7946 0958.",
    "020 7946 0958",
    "room 12 415-555-0132",
    "abends unter 030/23125456",
    "le soir au 06 12 34 56 78",
    "tel. 601 234 567",
    "le soir au 06\u00a012\u00a034\u00a056\u00a078",
    "电话13800138000",
    "on +4915112345678 only",
    "write to jo@example.org",
    "pay into DE89 3704 0044 0532 0130 00 soon",
    "used 4111 1111 1111 1111 twice",
    "his is 536-90-4399, he says",
    "PESEL 44051401359",
    "DOB 01/02/1980",
    "Spoke with Maria Gonzalez about the leak",
    "Dr. Alvarez will review the chart",
    "07911123456 evenings",
    "98765 43210 is his",
    "Peter Schmidt hat angerufen",
    "left it with Mrs Okonjo next door",
]
ORDINARY_TEXTS = [
    "order 415-233-1870 was late",
    "from 2019-2020 to 01.02.2021 10:30",
    "called on 03/04/2020 12 times",
    "it cost 1 234 567 890 in all",
    "ISBN 0-306-40615-2",
    "see https://example.org/status/4155550132-020",
    "at 51.5073509 -0.1277583, roughly",
    "parcel 300-200-4000 and 0002-3227-30",
    "delivered near the George Washington Bridge",
    "a novel in the style of Jane Austen",
    "the customer wanted Dr Pepper",
]


@pytest.mark.parametrize("sampled", [False, True])
def test_one_cell_of_free_text_decides(dataset, monkeypatch, sampled):
    texts = [*PERSONAL_TEXTS, *ORDINARY_TEXTS]
    usual = [f"ref 2{n % 7}0-200-{4000 + n * n % 997} is fine" for n in range(399)]
    table = dataset({f"c{place}": [*usual[:201], text, *usual[201:]] for place, text in enumerate(texts)})
    if sampled:
        monkeypatch.setattr(profiling, "SAMPLE_ROWS", 20)
        monkeypatch.setattr(profiling, "MIN_SAMPLE_ROWS", 20)
    profile = profile_table(table.parquet, table.table)
    assert bool(profile.sample_rows) == sampled
    assert [text for text, column in zip(texts, profile.columns, strict=True) if column.personal] == PERSONAL_TEXTS


def test_a_phone_is_found_among_the_codes_of_a_table_of_stock(dataset):
    columns = {
        "qty": range(4),
        "bin": ["512-33-1870", "204-71-9921", "330-12-4410", "118-90-2231"],
        "order_notes": ["leave at the door", "020 7946 0958", "fragile", "two boxes"],
        "depot": ["020 7946 0958", "0161 496 0123", "0113 496 0871", "020 7946 0112"],
    }
    assert masked(dataset(columns)) == {"order_notes", "depot"}


def test_notes_that_each_name_someone_are_personal_but_questions_about_one_person_are_not(dataset):
    people = ["Maria Gonzalez", "John Smith", "Anna Kowalska", "Peter Meyer", "Laura Rossi"]
    topics = ["trade", "taxes", "health", "schools", "roads"]
    columns = {
        "a": [f"keys are with {person} until the weekend" for person in people],
        "b": [f"how does John Adams fare on {topic}" for topic in topics],
    }
    assert masked(dataset(columns)) == {"a"}


@pytest.mark.parametrize(
    ("caption", "columns", "public"),
    [
        ("Rainfall by month. Source: Met Office", {"mm": [1, 2]}, True),
        ("Rainfall by month", {"email": ["jo@example.org"]}, False),
        ("Rainfall. Questions to 020 7946 0958", {"mm": [1, 2]}, False),
        ("Expenses: Maria Gonzalez", {"sum": [1, 2]}, False),
    ],
)
def test_a_caption_is_public_only_without_personal_data_in_it_or_under_it(dataset, caption, columns, public):
    found = dataset(columns)
    table = found.table.replace(caption=caption)
    found = found.replace(table=table, profile=profile_table(found.parquet, table))
    assert found.public_caption == (caption if public else "")
    assert not found.replace(profile=None).public_caption


def test_no_library_is_loaded_until_a_value_could_match(dataset):
    table = dataset({"n": [1, 2], "day": ["2024-01-31", "2024-02-01"], "bay": ["A-1", "B-2"]})
    code = """if True:
        import sys
        from dlorg.quality.profile import profile_table
        from dlorg.records.datasets import Dataset
        found = Dataset.model_validate_json(sys.stdin.read())
        assert profile_table(found.parquet, found.table) == found.profile
        assert not {"faker", "phonenumbers", "stdnum", "pandas"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", code], input=table.model_dump_json(), text=True, check=True)


def test_a_column_that_repeats_the_tables_names_is_masked(dataset):
    surnames = ["Kowalski", "Fuller", "Peacock", "Buchanan", "Callahan", "Suyama"]
    columns = {
        "surname": surnames,
        "photo": [f"pictures/{name.lower()}.bmp" for name in surnames],
        "room": [f"north wing {number}" for number in range(6)],
    }
    assert dataset(columns).personal_columns == ("surname", "photo")
