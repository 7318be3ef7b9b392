"""Generated tables come back from each format as they were written."""

import base64
import csv
import html
import itertools
import json
import random
import sqlite3
import zipfile
from contextlib import closing
from datetime import date, datetime, timedelta

import duckdb
import fastavro
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from pyarrow import feather, orc

from dlorg.ingest import staging

KINDS = {
    "count": lambda pick: pick.randint(-(10**14), 10**14),
    "measure": lambda pick: round(pick.uniform(-1, 1) * 10 ** pick.randint(0, 5), 4),
    "ratio": lambda pick: float(f"{pick.random() * 10 ** pick.randint(-20, 9):.15g}"),
    "flag": lambda pick: pick.random() < 0.5,
    "day": lambda pick: date(1950, 1, 1) + timedelta(pick.randrange(40_000)),
    "moment": lambda pick: (
        datetime(2000, 1, 1, 1, 1, 1) + timedelta(days=pick.randrange(9000), seconds=pick.randrange(9000))
    ),
    "zip": lambda pick: f"0{pick.randrange(10_000):04}",
    "well": lambda pick: f"{pick.randint(1, 9)}E{pick.randint(1, 12):02}",
    "card": lambda pick: str(pick.randrange(10**19, 10**20)),
    "words": lambda pick: "w" + "".join(pick.choices("ab ,;\"'\n\\é漢|😀<&", k=pick.randrange(9))) + "w",
}
# These come back only from formats that tell text from numbers, and that hold 64-bit numbers.
DECLARED_KINDS = {
    "long": lambda pick: pick.randint(-(2**63) + 1, 2**63 - 1) // 10,
    "double": lambda pick: pick.random() * 10 ** pick.randint(-200, 200),
    "sku": lambda pick: pick.choice(["1.10", "1.1", "12", "5e2", "true"]),
    "padded": lambda pick: pick.choice([" a", "a ", "é", "a\xa0b", "a\r\nb"]),
}


def generate(seed, kinds):
    pick = random.Random(seed)
    rows = pick.choice([4, 30, 120])
    columns = {"key": [f"row{n}" for n in range(rows)]}
    for name in pick.sample(list(kinds), len(kinds)):
        columns[name] = [None if n > 2 and pick.random() < 0.2 else kinds[name](pick) for n in range(rows)]
    return columns


def rows_of(columns):
    return list(zip(*columns.values(), strict=True))


def records_of(columns):
    return [dict(zip(columns, row, strict=True)) for row in rows_of(columns)]


def write_csv(columns, path):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter="\t" if path.suffix == ".tsv" else ",").writerows([columns, *rows_of(columns)])


def write_workbook(columns, path):
    book = openpyxl.Workbook()
    for row in [list(columns), *rows_of(columns)]:
        book.active.append(row)
    book.save(path)


def write_sqlite(columns, path):
    rows = [[str(value) if isinstance(value, date) else value for value in row] for row in rows_of(columns)]
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"create table t ({', '.join(columns)})")
        database.executemany(f"insert into t values ({', '.join('?' * len(columns))})", rows)


def write_duckdb(columns, path):
    with duckdb.connect(path) as database:
        database.from_arrow(pa.table(columns)).create("t")


def write_partitions(write, name):
    def run(columns, path):
        for number, rows in enumerate([slice(2), slice(2, None)]):
            path.mkdir(exist_ok=True)
            write({key: values[rows] for key, values in columns.items()}, path / f"part-0000{number}.{name}")

    return run


def write_parquet(columns, path):
    pq.write_table(pa.table(columns), path)


def write_lines(columns, path):
    path.write_text("".join(json.dumps(record, default=str) + "\n" for record in records_of(columns)))


def write_html(columns, path):
    cells = (
        "".join(f"<td>{html.escape(str('' if v is None else v))}" for v in row) for row in [columns, *rows_of(columns)]
    )
    path.write_text(f"<meta charset=utf-8><table><tr>{'<tr>'.join(cells)}</table>", encoding="utf-8")


def write_mhtml(columns, path):
    write_html(columns, path)
    start = b"MIME-Version: 1.0\nContent-Type: text/html\nContent-Transfer-Encoding: base64\n\n"
    path.write_bytes(start + base64.encodebytes(path.read_bytes()))


def write_zip(columns, path):
    write_csv(columns, member := path.with_suffix(".csv"))
    with zipfile.ZipFile(path, "w") as archive:
        archive.write(member, "export/t.csv")


def write_avro(columns, path):
    kinds = {int: "long", float: "double", bool: "boolean", str: "string"}
    kinds |= {
        date: {"type": "int", "logicalType": "date"},
        datetime: {"type": "long", "logicalType": "local-timestamp-micros"},
    }
    fields = [{"name": name, "type": ["null", kinds[type(values[0])]]} for name, values in columns.items()]
    with path.open("wb") as file:
        fastavro.writer(file, {"type": "record", "name": "t", "fields": fields}, records_of(columns))


def write_stream(columns, path):
    table = pa.table(columns)
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table)


def write_orc(columns, path):
    orc.write_table(pa.table(columns), path)


def write_xml(columns, path):
    def cell(value):
        kind = "DateTime" if isinstance(value, date) else "String"
        text = f"{value:%Y-%m-%dT%H:%M:%S}.000" if kind == "DateTime" else html.escape(str(value))
        return "<Cell/>" if value is None else f'<Cell><Data ss:Type="{kind}">{text}</Data></Cell>'

    rows = "".join(f"<Row>{''.join(map(cell, row))}</Row>" for row in [columns, *rows_of(columns)])
    office = '"urn:schemas-microsoft-com:office:spreadsheet"'
    sheet = f'<Worksheet ss:Name="S"><Table>{rows}</Table></Worksheet>'
    path.write_text(f"<Workbook xmlns={office} xmlns:ss={office}>{sheet}</Workbook>", encoding="utf-8")


def write_pages(columns, path):
    records = records_of(columns)
    pages = [{"page": at, "results": records[at : at + 3]} for at in range(0, len(records), 3)]
    path.write_text(json.dumps(pages, default=str))


UNTYPED = {
    "t.xml": write_xml,
    "xml.xls": write_xml,
    "html.xls": write_html,
    "mhtml.xls": write_mhtml,
    "csv.xls": write_csv,
    "t.txt": write_csv,
    "t.html": write_html,
    "t.zip": write_zip,
    "t.csv": write_csv,
    "t.tsv": write_csv,
    "t.xlsx": write_workbook,
    "csvs": write_partitions(write_csv, "csv"),
}
TYPED = {
    "records.json": lambda columns, path: path.write_text(json.dumps(records_of(columns), default=str)),
    "columns.json": lambda columns, path: path.write_text(json.dumps(columns, default=str)),
    "pages.json": write_pages,
    "t.jsonl": write_lines,
    "t.parquet": write_parquet,
    "t.feather": lambda columns, path: feather.write_feather(pa.table(columns), path),
    "t.arrows": write_stream,
    "t.orc": write_orc,
    "t.avro": write_avro,
    "t.sqlite": write_sqlite,
    "t.duckdb": write_duckdb,
    "parquets": write_partitions(write_parquet, "parquet"),
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", [*UNTYPED, *TYPED])
def test_a_generated_table_comes_back(read, tmp_path, monkeypatch, name, seed):
    if seed % 2:  # so that DuckDB verifies most rows
        monkeypatch.setattr(staging, "SAMPLE_ROWS", 2)
    columns = generate(seed, KINDS | DECLARED_KINDS if name in TYPED else KINDS)
    if "html" in name:  # which keeps no line breaks, and no runs of spaces
        columns["words"] = [text and " ".join(text.split()) for text in columns["words"]]
    (UNTYPED | TYPED)[name](columns, tmp_path / name)
    found = read(tmp_path / name).columns
    assert list(found) == list(columns)
    for column, values in columns.items():
        assert found[column] == values, column


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("name", "write"),
    [("t.dta", pyreadstat.write_dta), ("t.sav", pyreadstat.write_sav), ("t.xpt", pyreadstat.write_xport)],
)
def test_a_generated_table_comes_back_from_a_statistics_program(read, tmp_path, name, write, seed):
    columns = generate(seed, {kind: make for kind, make in KINDS.items() if kind != "flag"})  # they have no booleans
    write(pd.DataFrame(columns), tmp_path / name)
    assert read(tmp_path / name).columns == columns


def as_json_stat(codes, figures):
    dimensions = {name: {"category": {"index": listed}} for name, listed in codes.items()}
    return {"id": list(codes), "dimension": dimensions, "value": figures}


def as_sdmx(codes, figures):
    dimensions = [{"id": name, "values": [{"id": code} for code in listed]} for name, listed in codes.items()]
    places = itertools.product(*(map(str, range(len(listed))) for listed in codes.values()))
    observations = {":".join(place): [figure] for place, figure in zip(places, figures, strict=True)}
    return {"dataSets": [{"observations": observations}], "structure": {"dimensions": {"observation": dimensions}}}


def as_pxweb(codes, figures):
    cells = zip(itertools.product(*codes.values()), figures, strict=True)
    return {
        "columns": [*({"code": name} for name in codes), {"code": "P", "text": "figure", "type": "c"}],
        "data": [{"key": key, "values": [".." if figure is None else str(figure)]} for key, figure in cells],
    }


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("write", [as_json_stat, as_sdmx, as_pxweb])
def test_a_generated_cube_comes_back(read, write, seed):
    pick = random.Random(seed)
    codes = {kind: list(dict.fromkeys(KINDS[kind](pick) for _ in range(5))) for kind in ("zip", "words", "well")}
    keys = list(itertools.product(*codes.values()))
    figures = [None if pick.random() < 0.2 else KINDS["measure"](pick) for _ in keys]
    found = read(json.dumps(write(codes, figures)), "t.json").columns
    assert rows_of(found) == [(*key, figure) for key, figure in zip(keys, figures, strict=True)]
