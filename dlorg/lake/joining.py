"""Plan a join of several datasets from the joins that a reader may see and nobody has rejected."""

from collections.abc import Sequence
from functools import cache

from dlorg.discovery.relations.paths import JoinPlanner
from dlorg.errors import DlorgError
from dlorg.lake.view import JOINS_OFFERED, View
from dlorg.records.discovery import JoinPlan

MAX_TABLES = 10


def plan_join(view: View, paths: Sequence[str]) -> JoinPlan:
    ids = [view.readable(view.id_of(path)).id for path in dict.fromkeys(paths)]
    if not 2 <= len(ids) <= MAX_TABLES:
        raise DlorgError(f"a join takes from 2 to {MAX_TABLES} different tables, not {len(ids)}")
    stacked = {member: key for key in ids for member in view.table_ids(key) if member not in ids}
    return JoinPlanner(cache(lambda key: view.joins(key, JOINS_OFFERED)), view.path_of, stacked).plan(ids)
