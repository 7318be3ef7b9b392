"""A language model's titles, from a scripted endpoint through real runs."""

import json

from dlorg.llm import PROMPTS
from dlorg.pipeline.model_titles import CALL_LOG
from tests.store.office import Office, table

ANSWER = "Title: **Zebra crossings** | Where zebras cross."


def reply(text):
    return 200, json.dumps({"choices": [{"message": {"content": text}}]})


def title_requests(endpoint):
    return [body for _, body in endpoint.requests if "You describe tables" in body]


def test_titles_are_written_within_the_limit_and_finished_later(tmp_path, endpoint):
    office = Office(tmp_path)
    office.write("club.csv", [["email", "sport"], ["ann@example.org", "curling"], ["bo@example.org", "polo"]])
    for year in (2001, 2002, 2003):
        office.write(f"tolls_{year}.csv", table(f"toll{year}", header=("ticket", "plaza", "paid", "cents")))
    plain = office.config.read_text()
    office.config.write_text(
        f'{plain}[llm]\nurl = "http://127.0.0.1:{endpoint.server_port}/v1"\nmodel = "m"\ncalls_per_hour = 2\n'
    )
    endpoint.script += [reply(ANSWER)] * 50

    def titled():
        return {dataset.path for dataset in office.lake.tables() if dataset.title == "Zebra crossings"}

    office.run()
    office.run()
    assert len(titled()) == len(title_requests(endpoint)) == 2 and len(office.workspace.run_ids()) == 1

    (office.workspace.models / CALL_LOG).write_text("0\n0\n")  # as it is when the hour has passed
    office.edit.describe("parks.csv", title="Parks of the town")
    office.run()
    assert titled() == {"club.csv", "tolls_*.csv"} and len(title_requests(endpoint)) == 3
    parks = office.lake.table("parks.csv")
    assert (parks.title, parks.description) == ("Parks of the town", "Where zebras cross.")
    assert parks.notes.is_by_model("description") and not parks.notes.is_by_model("title")
    assert {hit.path for hit in office.lake.search("zebras")} >= {"club.csv", "parks.csv"}
    sent = "".join(body for _, body in endpoint.requests)
    assert "curling" in "".join(title_requests(endpoint)) and "example.org" not in sent

    office.edit.restrict("tolls_2001.csv", ["roads"])
    assert office.person().view.table("tolls_*.csv").title == "Tolls by year"

    office.config.write_text(plain)
    office.run()
    assert not titled() and office.lake.table("parks.csv").description == ""


def test_a_later_run_asks_again_after_a_failure_though_nothing_changed(tmp_path, endpoint):
    office = Office(tmp_path)
    url = f"http://127.0.0.1:{endpoint.server_port}/v1"
    office.config.write_text(f'{office.config.read_text()}[llm]\nurl = "{url}"\nmodel = "m"\nretries = 0\n')
    endpoint.script += [(500, "{}")]
    office.run()
    assert office.lake.table("parks.csv").title == "Parks"
    endpoint.script += [reply(ANSWER)]
    office.run()
    assert office.lake.table("parks.csv").title == "Zebra crossings"


def test_a_useless_answer_is_dropped(endpoint):
    answers = ["No bar here", "x" * 200 + " | Too long.", "Only a title |", PROMPTS["title"][2]]
    endpoint.script += map(reply, answers)
    llm = endpoint.connect()
    assert [llm.write_title(f"Path: {number}.csv") for number in range(4)] == [("", "")] * 4
