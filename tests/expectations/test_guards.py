"""An edited suite is users' input, and a suite that is shown must give nothing away."""

import io
import json

import pyarrow.parquet as pq
import pytest

from dlorg.errors import DlorgError
from dlorg.lake.owner import OwnerAccess
from dlorg.quality.expectations.expect import where
from dlorg.quality.expectations.vetting import vet
from dlorg.records.expectations import Expectation
from tests.lake.town import DONORS, HOSTILE, MEMBERS, PERSONAL, SECRET
from tests.pipeline.running import run_plainly
from tests.web.visiting import ok

TYPES = {"n": "integer", "town": "text", "email": "text"}
IS_FILLED = "expect_column_values_to_not_be_null"
AS_CODE = {"type": "pass_through", "pass_through_filter": "n.abs() > 1"}


@pytest.mark.parametrize(
    ("type_", "kwargs", "reason"),
    [
        ("unexpected_rows_expectation", {"unexpected_rows_query": "select 1"}, "no such type"),
        ("expect_query_results_to_match_comparison", {}, "no such type"),
        (IS_FILLED, {"column": "n", "row_condition": "n > 1", "condition_parser": "pandas"}, "row condition"),
        (IS_FILLED, {"column": "n", "row_condition": AS_CODE}, "row condition"),
        (IS_FILLED, {"column": "n", "row_condition": {"type": "or", "conditions": [AS_CODE] * 2}}, "row condition"),
        (IS_FILLED, {"column": "n", "row_condition": where("n", "> 0 or n >", 1)}, "row condition"),
        (IS_FILLED, {"column": "n", "row_condition": where("n` > `n", "<", 1)}, "no column"),
        (IS_FILLED, {"column": "n", "mostly": {"$PARAMETER": "9 ** 9 ** 9"}}, "suite parameter"),
        (IS_FILLED, {"column": "n", "mostly": 7}, "faulty.*mostly"),
        (IS_FILLED, {"column": "n", "mostly": json.loads("[" * 50 + "]" * 50)}, "nested"),
        (IS_FILLED, {"column": "n", "row_condition": where("email", "==", "a@example.org")}, "personal"),
        ("expect_column_values_to_be_in_set", {"column": "email", "value_set": ["a@example.org"]}, "personal"),
        ("expect_column_values_to_match_regex", {"column": "town", "regex": r"(?=(a+)+$)\1"}, "pattern"),
        ("expect_column_values_to_match_regex_list", {"column": "town", "regex_list": ["a", "("]}, "pattern"),
        ("expect_column_values_to_match_json_schema", {"column": "town", "json_schema": {"$ref": "x"}}, "reference"),
    ],
)
def test_what_could_do_harm_is_refused(type_, kwargs, reason):
    with pytest.raises(DlorgError, match=reason):
        vet(Expectation(type=type_, kwargs=kwargs, origin="edited"), TYPES, {"email"})


def test_only_an_editor_hands_a_suite_back_and_it_is_logged(web):
    url = f"{web.api(MEMBERS)}/suite"
    document = json.loads(web.editor.get(f"{url}.json").content)
    odd = {"column": "club", "value_set": ["choir", "'); drop table t; --"], "row_condition": where("club", "!=", "'")}
    document["expectations"] += [
        {"type": "expect_column_values_to_be_in_set", "kwargs": odd},
        {"type": "expect_column_values_to_match_regex", "kwargs": {"column": "email", "regex": "^(pelican1+)+@"}},
    ]
    assert web.viewer.put(url, json=document).status_code == web.viewer.delete(url).status_code == 403
    for faulty in (b"", b"[]", b'{"expectations": [7]}', b"[" * 100_000, b'{"expectations": [NaN]}', b"\xff\xfe{"):
        assert web.editor.put(url, content=faulty).status_code == 400
    ok(web.editor.put(url, content=json.dumps(document).encode("utf-16")))
    event = ok(web.administrator.get("/api/audit"))[0]
    assert (event["user"], event["action"]) == ("editor", "edit suite")
    web.run()
    club, email = ok(web.editor.get(url))["entries"][-2:]
    assert club["finding"] == 'not so in 20 of 31 rows, such as "chess", "rowing"'
    assert email["finding"] == "not so in 29 of 31 rows"
    for end in ("", ".json"):
        assert "choir" in (text := web.viewer.get(url + end).text) and PERSONAL not in text
    assert PERSONAL not in str(pq.read_table(io.BytesIO(web.viewer.get(f"{url}.parquet").content)).to_pydict())


def test_no_suite_holds_a_personal_value_or_one_of_a_restricted_sibling(web, tmp_path):
    def visits(month, kinds):
        rows = (f"{n},{kinds[n % len(kinds)]},pelican{n % 3}@example.org,{n % 9}" for n in range(60))
        web.town.write(f"visits/2024-{month:02}.csv", "id,kind,email,fee", *rows)

    for month in (1, 2, 3):
        visits(month, ["walk", "walrus"])
    web.run()
    visits(4, ["walk", "swim"])
    (web.town.folder / "dlorg.toml").write_text(
        '[[quality.suites]]\npath = "visits/*"\nexpectations = [{ type = "expect_column_values_to_be_in_set", '
        'column = "email", value_set = ["pelican0@example.org"] }, { type = "expect_column_values_to_be_unique", '
        'column = "email" }]'
    )
    run_plainly(web.town.files, web.town.workspace, moves=200, config=web.town.folder / "dlorg.toml")
    web.site.warm_up()
    url = f"{web.api('visits/2024-04.csv')}/suite"
    assert SECRET in web.viewer.get(url).text
    for month in (1, 2, 3):
        web.town.open().edit.restrict(f"visits/2024-{month:02}.csv", ["treasury"])
    for client in (web.viewer, web.editor, web.treasurer):
        text = client.get(url).text + client.get(f"{url}.json").text
        assert "could hold personal values" in text and SECRET not in text and PERSONAL not in text

    OwnerAccess.of(web.town.workspace).write_data_docs(tmp_path / "docs")
    pages = "".join(page.read_text() for page in (tmp_path / "docs").rglob("*.html"))
    assert "must be unique" in pages and "rows fell from 30 to 3" in pages and DONORS in pages
    assert SECRET not in pages.lower() and PERSONAL not in pages
    assert "<b>name</b>" not in pages and "<img src=x" in HOSTILE and "<img src=x" not in pages
