import csv
import gzip
import io
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dlorg.ingest import delimited
from dlorg.ingest.delimited import Delimited

HEADER, BODY = "id,town,price\n", "1,Málaga,1.5\n2,York,20.25\n3,Hull,3\n"
CLEAN = HEADER + BODY
TABLE = {"id": [1, 2, 3], "town": ["Málaga", "York", "Hull"], "price": [1.5, 20.25, 3.0]}

SAVED = {
    **{encoding: CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "cp1252")},
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2).rstrip(),
    "end-of-file mark": CLEAN + "\x1a",
    "gzip": gzip.compress(CLEAN.encode()),
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    **{f"delimiter {mark!r}": CLEAN.replace(",", mark) for mark in ("^", "~", "\x01", ":", " ", "   ", "||", "::")},
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces": CLEAN.replace(",", " , "),
    "decomposed": CLEAN.replace("á", "a\u0301"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in rows": HEADER + BODY.replace("\n", ",\n"),
    "margin": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "blank rows": "\n,,\n" + CLEAN.replace("\n2", "\n\n ,,\n2") + ",,\n\n",
    "title": "Prices\n\n" + CLEAN,
    "padded title": "Prices,,\n2024,,\n" + CLEAN,
    "title with a comma": "Prices, 2024\n" + CLEAN.replace(",", ";").replace(".", ","),
    "comments": "# Exported: today, by us, again\n# FileSet: shop\n" + CLEAN,
    "metadata": "Exported,2024-01-01\nBy,shop\n\n" + CLEAN,
    "groups": "Place,,Money\n" + CLEAN,
    "units": HEADER + ",,(EUR)\n" + BODY,
    "footnotes": CLEAN + "\nSource: the shop, 2024\nAll prices include tax,,\n",
    "total": CLEAN + "Total,,24.75\n",
    "fence": f"```csv\n{CLEAN}```\n",
    "header again": CLEAN.replace("\n3", f"\n{HEADER}3"),
}


@pytest.mark.parametrize("way", SAVED)
def test_the_same_table_however_saved(read, way):
    assert read(SAVED[way]).columns == TABLE


def test_every_line_left_out_is_named_and_kept(read):
    result = read("Prices\n" + CLEAN.replace("York", "York,UK") + "4,Bath\n\nTotal,,24.75\nNote: ask jo@example.org\n")
    assert result.columns["town"] == ["Málaga", "Hull", "Bath"]
    kept = {entry["line"]: entry["cells"] for entry in map(json.loads, result.review.splitlines())}
    assert kept.keys() == {1, 4, 8, 9} and kept[4] == ["2", "York", "UK", "20.25"]
    assert sorted(note.split(":")[0] for note in result.table.notes) == [f"line {n}" for n in (1, 4, 6, 7, 8, 9)]
    assert result.table.caption == "Prices\nNote: ask …"
    assert result.table.set_aside == 1
    assert "York" not in result.notes


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("id,town\n1,Bath\n2,York,UK\n3,Hull\n", {"id": [1, 3], "town": ["Bath", "Hull"]}),
        ("a,a,,A,a_2\n1,2,3,4,5\n", {"a": [1], "a_3": [2], "column3": [3], "A_4": [4], "a_2": [5]}),
        ("1,x\n2,y\n", {"column1": [1, 2], "column2": ["x", "y"]}),
        ("Jo,j@x.org\nAl,a@x.org\n", {"column1": ["Jo", "Al"], "column2": ["j@x.org", "a@x.org"]}),
        ("land,2023,2024\nPeru,5,6\n", {"land": ["Peru"], "2023": [5], "2024": [6]}),
        ("Peru,2023\nChad,2024\n", {"column1": ["Peru", "Chad"], "column2": [2023, 2024]}),
        (",total\nPeru,5\nChad,6\n", {"column1": ["Peru", "Chad"], "total": [5, 6]}),
        ("a,,,b\n1,2,3,4\n5,6,7,8\n", {"a": [1, 5], "column2": [2, 6], "column3": [3, 7], "b": [4, 8]}),
        ("1,,\n2,3,\n4,5,6\n", {"column1": [1, 2, 4], "column2": [None, 3, 5], "column3": [None, None, 6]}),
        ("L,,R,\nx,y,x,y\n1,2,3,4\n", {"L x": [1], "L y": [2], "R x": [3], "R y": [4]}),
        ("#,town\n1,Bath\n", {"#": [1], "town": ["Bath"]}),
        (",a,b\n0,a,b\n1,a,b\n2,a,b\n", {"column1": [0, 1, 2], "a": ["a"] * 3, "b": ["b"] * 3}),
        ("Day:,today\nBy:,us\na,b\nx,1\ny,2\n", {"a": ["x", "y"], "b": [1, 2]}),
        ("app_version,section\n1.1,1\n1.10,2\n", {"app_version": ["1.1", "1.10"], "section": [1, 2]}),
        ("a,b\n", {"a": [], "b": []}),
        ("a,b,c\nx\ny\nz,1,2\n", {"a": ["x", "y", "z"], "b": [None, None, 1], "c": [None, None, 2]}),
        ("name,n\nJo,1\nAl,\n", {"name": ["Jo", "Al"], "n": [1, None]}),
        ("firm,n\nBP,70\nEni,50\nTotal,60\n", {"firm": ["BP", "Eni", "Total"], "n": [70, 50, 60]}),
        ("a,n\nx,about 5\ny,1\nz,2\nw,3\n", {"a": list("xyzw"), "n": ["about 5", "1", "2", "3"]}),
        ("region\nNA\n\nEU\n\n\n", {"region": ["NA", None, "EU"]}),
        ('region\nNA\nEU\n""\n', {"region": ["NA", "EU", None]}),
        ("price\n1,5\n2,25\n", {"price": [1.5, 2.25]}),
        ("name\nSmith, Jo\nDoe, Al\n", {"name": ["Smith, Jo", "Doe, Al"]}),
        ("id,tags\n1,a;b;c\n2,d;e;f\n", {"id": [1, 2], "tags": ["a;b;c", "d;e;f"]}),
        ("1,5;2,5\n3,5;4,5\n", {"column1": [1.5, 3.5], "column2": [2.5, 4.5]}),
        ('a,b\n"x\ny",1\n', {"a": ["x\ny"], "b": [1]}),
        ('a,b\n"open,1\nx,2\n"y",3\n', {"a": ['"open', "x", "y"], "b": [1, 2, 3]}),
        ('a,b\n"a \\"b\\", c",1\n"5" disk,2\n', {"a": ['a "b", c', '"5" disk'], "b": [1, 2]}),
        ('a,b\n"7\\", coarse",1\n"C:\\x\\",2\n', {"a": ['7", coarse', "C:\\x\\"], "b": [1, 2]}),
        ("street and number\nMill Lane 5\nOld Quay 7\n", {"street and number": ["Mill Lane 5", "Old Quay 7"]}),
        ('"a","b"\n"r1",1,2\n"r2",3,4\n', {"column1": ["r1", "r2"], "a": [1, 3], "b": [2, 4]}),
    ],
)
def test_layouts(read, content, expected):
    assert read(content).columns == expected


@pytest.mark.parametrize(
    "details",
    [
        ("123-45-6789", "987-65-4321", "555-12-3456"),
        ("QQ123456C", "AB654321D", "ZX111222A"),
        ("X1234567L", "12345678", "87654321"),
        ("RSSMRA85T10A562S", "BNCLGU70A01H501Z", "VRDGPP80M15F205X"),
        ("12 High Street", "7 Mill Lane", "Flat 2 Rose Court"),
        ("Hauptstraße 5", "Am Markt 12a", "Ringweg 7"),
        ('"1600 Elm Ave, Reno, NV 89501"', '"2 Oak St, Boise, ID 83702"', '"77 Bay Rd, Salem, OR 97301"'),
        ("LS1 4AB", "YO10 5DD", "HU1 2AA"),
        ("東京都新宿区西新宿2-8-1", "大阪市北区中之島1-3-20", "名古屋市中区三の丸3-1-2"),
        ("E-1042", "E-2210", "E-0007"),
    ],
)
def test_the_first_person_of_a_list_is_no_header(read, details):
    people = ["Ottoline Vask", "Bram Quill", "Ysolde Marr"]
    lines = "".join(f"{name},{detail}\n" for name, detail in zip(people, details, strict=True))
    result = read(lines)
    assert result.columns["column1"] == people and "Vask" not in result.table.model_dump_json()
    for header in "Kunde,Angabe", "Name,Address 1", "Who,2019-20":
        assert list(read(f"{header}\n{lines}").columns) == header.split(",")


@pytest.mark.parametrize(
    "lines",
    [
        "Maria Vask,Rose Cottage\nJohn Quill,The Old Mill\nAnna Marr,Hill Farm\n",
        "Müller,Petra,Köln\nSchmidt,Hans,Bonn\nWeber,Julia,Ulm\n",
        '"Vask, Maria"\n"Quill, John"\n"Marr, Anna"\n',
    ],
)
def test_nor_is_a_known_name_above_others(read, lines):
    result = read(lines)
    assert result.table.rows == 3
    header = ["Lead Actor", "Home", "Where"][: len(result.columns)]
    assert list(read(",".join(header) + "\n" + lines).columns) == header


def test_windows_1252_far_into_a_file(read):
    columns = read(("town,price\n" + "Bath,1\n" * 50_000 + "Málaga,9 €\n").encode("cp1252")).columns
    assert (len(columns["town"]), columns["town"][-1], columns["price"][-1]) == (50_001, "Málaga", "9 €")


@pytest.mark.parametrize(
    ("encoding", "towns"),
    [
        ("cp1251", "город Москва Новосибирск Екатеринбург Казань Самара"),
        ("cp1253", "πόλη Αθήνα Θεσσαλονίκη Πάτρα Ηράκλειο Λάρισα"),
        ("cp1255", "יישוב ירושלים חיפה אשדוד נתניה רחובות"),
        ("cp1256", "المدينة القاهرة الرياض بغداد الإسكندرية دمشق"),
        ("big5", "城市名稱 臺北市 高雄市 臺中市 新北市 桃園市"),
        ("shift_jis", "都市の名前 東京都 さいたま市 横浜市 名古屋市 北海道札幌市"),
        ("gbk", "城市名称 北京市 上海市 广州市 深圳市 中华人民共和国"),
        ("euc_kr", "도시이름 서울특별시 부산광역시 인천광역시 대구광역시"),
        ("cp1252", "town Málaga Besançon Århus São-Paulo Zürich"),
        ("cp1250", "město Říčany Plzeň Třebíč Děčín Přerov"),
        ("cp1254", "şehir İstanbul Muğla Şanlıurfa Eskişehir"),
    ],
)
def test_code_pages_of_other_scripts(read, encoding, towns):
    header, *names = towns.split()
    content = f"id,{header}\n" + "".join(f"{number},{name}\n" for number, name in enumerate(names))
    assert read(content.encode(encoding)).columns[header] == names


@pytest.mark.parametrize("apostrophe", ["''", "\\'"])
def test_single_quotes_enclose_fields_where_most_lines_have_them(read, apostrophe):
    content = f"'id','town'\n1,'Bath, UK'\n2,'King{apostrophe}s Lynn'\n3,'Hull'\n"
    assert read(content).columns == {"id": [1, 2, 3], "town": ["Bath, UK", "King's Lynn", "Hull"]}


def test_apostrophes_are_no_quotes(read):
    towns = ["'s-Hertogenbosch", "'t Zand", "'Bath'", "St James'"]
    assert read("id,town\n" + "".join(f"1,{town}\n" for town in towns)).columns["town"] == towns


def test_corrections_to_the_layout(read):
    content = "one two\n1 2\n3 Łódź\nend 9\n".encode("cp1250")
    correction = {"delimiter": " ", "skip_rows": 1, "header_rows": 0, "footer_rows": 1, "names": ["n", "town"]}
    assert read(content, "t.txt", format="csv", encoding="cp1250", **correction).columns == {
        "n": [1, 3],
        "town": ["2", "Łódź"],
    }


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n", "Git LFS pointer"),
        ("\n<!DOCTYPE html>\n<html><body>Not found</body></html>", "HTML page"),
        ("404: Not Found", "error message"),
        (b"PK\x03\x04\x14\0", "damaged"),
        ("", "empty"),
        (",,\n,,\n", "empty"),
        (bytes(range(256)) * 20, "text throughout"),
        (bytes(5000), "empty"),
        (gzip.compress(CLEAN.encode())[:-12], "unfinished gzip"),
    ],
    ids=range(9),
)
def test_what_is_no_table_says_what_it_is(read, content, reason):
    assert reason in read(content).reason


@pytest.mark.parametrize(
    "odd",
    [
        "",
        ",,\n",
        " , ,\n",
        "\n",
        HEADER,
        "7,Bath\n",
        "7,Bath,1,2\n",
        "7,Bath,1,\n",
        '7,"Bath,1\n',
        '7, "a",1\n',
        '7,"a\nb", 1\r\n',
        '7,5" a,1\n',
    ],
)
@pytest.mark.parametrize("end", ["", "Total,,9999999\n", "FileSet: us,,\n"])
def test_duckdbs_reader_and_ours_agree(read, monkeypatch, odd, end):
    content = "\ufeffTitle\n\n" + HEADER + BODY * 70 + odd + BODY * 30 + end
    careful = read(content)
    monkeypatch.setattr(delimited, "DIRECT_BYTES", 0)
    monkeypatch.setattr(delimited, "SAMPLE_ROWS", 10)
    direct = read(content)
    assert direct.columns == careful.columns
    assert direct.table.notes == careful.table.notes or odd == "\n"


def test_a_clean_large_file_is_left_to_duckdb(read, monkeypatch):
    monkeypatch.setattr(delimited, "DIRECT_BYTES", 0)
    monkeypatch.delattr(Delimited, "tables")
    assert read(CLEAN + BODY * 2000 + "2.6,Bath,NA\n").columns["id"][-2:] == [3.0, 2.6]
    assert read("a,b\n1,2\n").table.notes == ()


WORDS = st.text(st.sampled_from("ab ,;\"'\n\t\\é漢|"), max_size=6).map(lambda text: f"w{text}w")


@given(
    st.lists(st.tuples(st.integers(-(10**17), 10**17), WORDS, WORDS), min_size=1, max_size=8), st.sampled_from(",;\t|")
)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
def test_whatever_a_csv_writer_wrote_comes_back(read, rows, delimiter):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([("n", "a", "b"), *rows])
    assert list(zip(*read(file.getvalue()).columns.values(), strict=True)) == rows


@given(st.text(st.sampled_from('a1 ,;"\n\r\0#.-é'), max_size=40))
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
def test_any_text_is_read_or_has_a_real_reason(read, content):
    result = read(content)
    assert result.columns if result.table.status == "ok" else "damaged" not in result.reason
