import math

import pytest

from dlorg.errors import DlorgError
from dlorg.pipeline.context import make_request
from tests.pipeline.running import run_plainly

LAKES = {
    "one column": {"a.csv": "fruit\napple\npear\n"},
    "only numbers": {f"{n}.csv": f"x,y\n{n},2\n3,{n}.5\n" for n in range(3)},
    "identical columns": {f"{n}.csv": "state,county\nny,kings\nny,queens\n" for n in range(12)},
    "unknown words": {"a.csv": "zxqv,ᚠᚢᚦ\nqqzx,ᚨᚱᚲ\n", "b.csv": "𐌰𐌱\n𐌲𐌳\n"},
    "no table": {"notes.pdf": "%PDF-1.4\n"},
    "odd names": {"<b>a [1] \"x'*.csv": "<script>alert(1)</script>,b\nleft,right\n", "b.csv": "town\nBath\n"},
}


@pytest.mark.parametrize("embedder", ["minilm", "fasttext"])
@pytest.mark.parametrize("files", LAKES.values(), ids=LAKES)
def test_an_odd_lake_is_published_whole(empty_site, files, embedder):
    for path, text in files.items():
        empty_site.write(path, text)
    run = empty_site.run(embedder=embedder).run
    lake = empty_site.open()
    assert 0 < run.effectiveness <= 1
    assert {(table.path, table.status) for table in lake.tables()} == {(path, "ok") for path in files}
    assert empty_site.listed() == set(files)
    assert all(math.isfinite(hit.score) for hit in lake.search("apple"))
    report = (empty_site.workspace / "report.html").read_text()
    assert "<script" not in report
    assert "<b>" not in report


def test_an_empty_or_missing_folder_is_named(empty_site):
    with pytest.raises(DlorgError, match="lake holds no files"):
        empty_site.run()
    with pytest.raises(DlorgError, match="nowhere"):
        run_plainly(empty_site.lake / "nowhere", empty_site.workspace)


def test_a_lake_with_nothing_readable_says_why(empty_site):
    empty_site.write("a.csv", "")
    with pytest.raises(DlorgError, match=r"no file .* can be read \(a\.csv: .*empty"):
        empty_site.run()


def test_the_workspace_may_not_lie_in_the_lake(tmp_path):
    with pytest.raises(DlorgError, match="inside the lake"):
        make_request(str(tmp_path), tmp_path / ".dlorg")


def test_a_url_may_not_carry_credentials(tmp_path):
    with pytest.raises(DlorgError, match="environment") as refusal:
        make_request("s3://key:hunter2@bucket/lake", tmp_path)
    assert "hunter2" not in str(refusal.value)
