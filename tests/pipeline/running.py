"""The run's real steps outside a flow, for tests that are not about Prefect."""

from dlorg.pipeline.context import make_request
from dlorg.pipeline.turns import take_turn
from dlorg.records.runs import Effort
from dlorg_flows.pipeline import run_pipeline


def run_plainly(lake, workspace, *, mode="update", moves=2_000, method=None, **options):
    """Return the published run's report, or None if nothing had changed."""
    request = make_request(str(lake), workspace, effort=Effort(moves=moves, method=method), **options)
    with take_turn(request.replace(mode=mode), may_yield=False, say=print) as context:
        return run_pipeline(context)
