"""The manual's example of a flow of one's own, as it is printed."""

import subprocess
import sys

from tests.flows.tiny import environment, make_lake, recorded
from tests.manual.pages import blocks

CALLS = """
import duckdb
from dlorg_flows.server.connect import prefect_api

@flow
def again():
    return reorganize("lake")

with prefect_api():
    assert nightly() == ["boats.csv", "fruit.csv"]
    result = again()
assert not result.is_new and result.run.datasets == 2 and not result.changes.added
assert duckdb.connect("lake.duckdb").sql('SELECT count(*) FROM "fruit.csv"').fetchall() == [(2,)]
"""


def test_reorganize_is_a_subflow_with_a_typed_result(tmp_path):
    make_lake(tmp_path)
    ((_, example),) = blocks("docs/exports.md", "python")
    (tmp_path / "nightly.py").write_text(example + CALLS)
    variables = environment(PREFECT_HOME=tmp_path / "prefect")
    done = subprocess.run([sys.executable, "nightly.py"], cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    subflows = (
        "SELECT flow.name, state_type FROM flow_run JOIN flow ON flow.id = flow_id WHERE parent_task_run_id NOT NULL"
    )
    assert recorded(subflows, tmp_path / "prefect") == [("dlorg-reorganize", "COMPLETED")] * 2
