"""Find the best way to join several tables, through the tables that lie between them."""

import heapq
import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from dlorg.errors import DlorgError
from dlorg.records.discovery import Joinable, JoinPlan
from dlorg.sql import quote

MAX_STEPS, MAX_VISITS = 5, 60  # in the search for one path
MAX_DETOURS = 10  # tables that are still visited through undeclared joins once some path is known
STEP_COST, MULTIPLYING_COST = 0.15, 1.0  # beside the logarithm of a join's score
LOOKUP = 1.0001  # the greatest fan-out of a join that adds no rows
# Quoted names and strings are matched too, so that nothing inside them is taken for SQL.
_TOKEN = re.compile(r"""\"[^"]*"|'[^']*'|\bON |\b[ab]\.""")


class Step(NamedTuple):
    """A join from a new table to one that is nearer to those already joined."""

    table: str
    other: str
    join: Joinable
    other_is_unique: bool  # each of the table's rows finds at most one of the other's
    is_unique: bool  # and the reverse
    is_backward: bool = False  # `join` is one of the other's


class JoinPlanner:
    def __init__(
        self, joins_of: Callable[[str], Sequence[Joinable]], path_of: Callable[[str], str], stacked: Mapping[str, str]
    ) -> None:
        """The functions take dataset ids. `stacked` gives, for the members of a wanted collection, its id."""
        self._joins_of, self._path_of, self._stacked = joins_of, path_of, stacked

    def plan(self, ids: Sequence[str]) -> JoinPlan:
        """Join the datasets one after another, each by its cheapest path to those before it."""
        tables, steps = [ids[0]], list[Step]()
        for wanted in ids[1:]:
            for step in self._find_path(wanted, tables):
                tables.append(step.table)
                steps.append(step)
        paths = dict(zip(tables, map(self._path_of, tables), strict=True))
        grain = next((paths[table] for table in tables if _only_looks_up(table, steps)), None)
        aliases = {table: f"t{number}" for number, table in enumerate(tables, 1)}
        lines = [
            f"-- At most one row for each row of {json.dumps(grain, ensure_ascii=False)}."
            if grain
            else "-- This join multiplies rows: each table's rows may be repeated. Aggregate before you add up.",
            f"SELECT *\nFROM {quote(paths[ids[0]])} AS t1",
        ]
        for step in steps:
            ends = (step.other, step.table) if step.is_backward else (step.table, step.other)
            condition = _condition(step.join, *(aliases[end] for end in ends))
            lines.append(f"JOIN {quote(paths[step.table])} AS {aliases[step.table]}\n  ON {condition}")
        return JoinPlan(tables=tuple(paths.values()), sql="\n".join(lines), multiplies_rows=grain is None)

    def _find_path(self, start: str, joined: list[str]) -> tuple[Step, ...]:
        """Return the steps from a table to any of those joined, the last one first, by an A* search.

        Finding a table's joins is the cost, so those of the joined tables tell which others are worth a visit first.
        """
        last_steps = self._last_steps(joined)
        remaining = {table: _cost(step.join) for table, step in last_steps.items()}
        far = STEP_COST + min(remaining.values(), default=0.0)
        remaining |= dict.fromkeys(joined, 0.0)
        queue: list[tuple[float, int, float, str, tuple[Step, ...]]] = [(0.0, 0, 0.0, start, ())]
        visited: set[str] = set()
        pushed, detours, has_way = 0, 0, False
        while queue:
            _, _, cost, table, steps = heapq.heappop(queue)
            if table in joined:
                return tuple(self._with_reverse(step) for step in steps)
            if table in visited or len(steps) == MAX_STEPS or len(visited) == MAX_VISITS:
                continue
            if has_way and not steps[0].join.declared and (detours := detours + 1) > MAX_DETOURS:
                continue
            visited.add(table)
            for step in self._steps_from(table, last_steps.get(table)):
                if (other := step.other) not in visited:
                    may_multiply = other in joined and not (step.other_is_unique or self._with_reverse(step).is_unique)
                    total = cost + _cost(step.join) + MULTIPLYING_COST * may_multiply
                    has_way, pushed = has_way or other in joined, pushed + 1
                    heapq.heappush(queue, (total + remaining.get(other, far), pushed, total, other, (step, *steps)))
        others = ", ".join(map(self._path_of, joined))
        raise DlorgError(
            f"no way was found to join {self._path_of(start)} with {others}; `dlorg related` lists its joins"
        )

    def _steps_from(self, table: str, last: Step | None) -> list[Step]:
        """A table lists only its best joins, so one that a joined table lists for it may be missing among them."""
        steps = []
        for join in self._joins_of(table):
            other = self._stacked.get(join.id, join.id)
            steps.append(Step(table, other, join, _is_lookup(join) and other == join.id, is_unique=False))
        return [*steps, last] if last and all(step.other != last.other for step in steps) else steps

    def _last_steps(self, joined: Sequence[str]) -> dict[str, Step]:
        """Return the best step to a joined table from each table that those list among their joins."""
        steps = [
            Step(step.other, table, step.join, other_is_unique=False, is_unique=step.other_is_unique, is_backward=True)
            for table in joined
            for step in self._steps_from(table, None)
        ]
        return {step.table: step for step in sorted(steps, key=lambda step: step.join.score)}

    def _with_reverse(self, step: Step) -> Step:
        """Fill in whether the join is a lookup the other way round. Each member of a collection may repeat a key."""
        if step.is_backward:
            return step
        pairs = {(other, own) for own, other in step.join.on}
        back = (join for join in self._joins_of(step.other) if join.id == step.table and set(join.on) == pairs)
        return step._replace(is_unique=any(_is_lookup(join) for join in back))


def _cost(join: Joinable) -> float:
    return STEP_COST - math.log(join.score)


def _is_lookup(join: Joinable) -> bool:
    """Tell whether each row finds at most one. A value that a sample has once may be in its table many times."""
    return join.fan_out <= LOOKUP and not join.other_is_sampled


def _only_looks_up(table: str, steps: Sequence[Step]) -> bool:
    """Tell whether every join, followed away from this table, finds at most one row."""
    for step in steps:
        if table in (step.table, step.other):
            is_lookup, far = (step.other_is_unique, step.other) if table == step.table else (step.is_unique, step.table)
            if not is_lookup or not _only_looks_up(far, [other for other in steps if other is not step]):
                return False
    return True


def _condition(join: Joinable, alias: str, other_alias: str) -> str:
    start = next(token.end() for token in _TOKEN.finditer(join.sql) if token[0] == "ON ")
    aliases = {"a.": f"{alias}.", "b.": f"{other_alias}."}
    return _TOKEN.sub(lambda token: aliases.get(token[0], token[0]), join.sql[start:])
