"""A partitioned folder that grows file by file reads as it would all at once."""

import pyarrow.parquet as pq

from dlorg.ingest.read import read_source

DELIVERIES = {
    "day=1": "id,when,code\n1,01/02/2024,007\n2,03/04/2024,12\n",
    "day=2": "id,when,code\n1,01/02/2024,007\n2,03/04/2024,12\n",  # the same bytes
    "day=3": "id,when,code\n3,05/06/2024,1.50\n9,9,9,9,9\n4,07/08/2024,2\n",  # with a line to set aside
    "day=4": "id,when,code\n5,25/06/2024,x1\n",  # which settles the dates of the others
    "day=5": "",
}


def test_each_version_equals_a_fresh_reading(copied, tmp_path):
    for name, text in [*DELIVERIES.items(), ("day=1", "id,when,code\n7,01/02/2024,8\n")]:
        (file := copied.lake / "t" / name / "part.csv").parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        table, out = copied.table("t"), tmp_path / f"fresh-{name}-{len(text)}"
        assert [table] == read_source(copied.lake / "t", "t", out, copied.settings)
        assert pq.read_table(copied.stored("t")).to_pylist() == pq.ParquetFile(out / table.parquet).read().to_pylist()
    assert (table.rows, table.set_aside, table.columns[1].type) == (6, 1, "date")
    assert (copied.stored("t").parent / table.review).read_text() == (out / table.review).read_text()
