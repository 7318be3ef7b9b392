"""Compare the rows of two versions, exactly. DuckDB does it within its memory limit, and spills the rest to disk."""

from collections.abc import Iterator, Sequence
from typing import Any

import duckdb

from dlorg.quality.diff.columns import Pairs, comparable, numbered
from dlorg.records.datasets import Dataset
from dlorg.records.diffs import ChangedRow, RowChanges

EXAMPLES = 5
KEYS_TRIED = 3
EXAMPLE_CHARACTERS = 200


class RowComparison:
    """Both versions are seen as their row numbers `n` and the columns that they share, `v0`, `v1`..."""

    def __init__(self, cursor: duckdb.DuckDBPyConnection, old: Dataset, new: Dataset, pairs: Pairs) -> None:
        self._cursor, self._old, self._new, self._pairs = cursor, old, new, list(pairs.items())
        self._names = [new.columns[at].name for _, at in self._pairs]
        self._before = _shared(old, [comparable(a, old.columns[a], new.columns[b]) for a, b in self._pairs])
        self._after = _shared(new, [comparable(b, new.columns[b], old.columns[a]) for a, b in self._pairs])

    def compare(self, declared_keys: Sequence[Sequence[str]]) -> RowChanges:
        key = next((key for key in self._candidate_keys(declared_keys) if self._is_key(key)), None)
        return self._by_key(key) if key else self._as_multisets()

    def _candidate_keys(self, declared: Sequence[Sequence[str]]) -> list[tuple[int, ...]]:
        """The declared ones first. Of those that a profile found, ids and the leftmost are least likely by chance."""
        places = {name: at for at, name in enumerate(self._names)}
        old_places = {self._old.columns[old_at].name: at for at, (old_at, _) in enumerate(self._pairs)}
        ids = {places.get(c.name) for c in self._new.profile.columns if c.meaning == "id"} if self._new.profile else ()

        def located(keys: Sequence[Sequence[str]], where: dict[str, int]) -> Iterator[tuple[int, ...]]:
            return (tuple(where[name] for name in key) for key in keys if key and all(name in where for name in key))

        found = {
            key
            for dataset, where in ((self._old, old_places), (self._new, places))
            for key in located(dataset.profile.keys if dataset.profile else (), where)
        }
        ranked = sorted(found, key=lambda key: (not all(at in ids for at in key), max(key), key))
        keys = dict.fromkeys([*located(declared, places), *ranked[:KEYS_TRIED]])
        return [key for key in keys if len(key) < len(self._pairs)]

    def _is_key(self, key: tuple[int, ...]) -> bool:
        cells = ", ".join(f"v{at}" for at in key)
        faulty = " or ".join(["count(*) > 1", *(f"v{at} is null" for at in key)])
        sides = (
            f"select 1 from {side} group by {cells} having {faulty} limit 1" for side in (self._after, self._before)
        )
        return not any(self._cursor.execute(query).fetchall() for query in sides)

    def _by_key(self, key: tuple[int, ...]) -> RowChanges:
        others = [at for at in range(len(self._pairs)) if at not in key]
        differs = [
            f"a.n is not null and b.n is not null and a.v{at} is distinct from b.v{at} as d{at}" for at in others
        ]
        matching = " and ".join(f"a.v{at} = b.v{at}" for at in key)
        self._cursor.execute(
            f"""create or replace temp table differing as from (
                    select a.n as old, b.n as new, {", ".join(differs)}
                    from {self._before} a full join {self._after} b on {matching}
                ) where old is null or new is null or {_any_of([f"d{at}" for at in others])}"""
        )
        tests = ["old is null", "new is null", "old is not null and new is not null", *(f"d{at}" for at in others)]
        added, removed, changed, *counts = self._counts(f"count(*) filter ({test})" for test in tests)
        by_column = sorted(zip(counts, others, strict=True), key=lambda pair: -pair[0])
        return RowChanges(
            key=tuple(self._names[at] for at in key),
            added=added,
            removed=removed,
            changed=changed,
            unchanged=self._new.rows - added - changed,
            changed_by_column={self._names[at]: count for count, at in by_column if count},
            added_examples=self._examples(self._new, "new", "old is null"),
            removed_examples=self._examples(self._old, "old", "new is null"),
            changed_examples=tuple(self._changed_examples(key, others)),
        )

    def _as_multisets(self) -> RowChanges:
        cells = ", ".join(f"v{at}" for at in range(len(self._pairs)))
        self._cursor.execute(
            f"""create or replace temp table differing as
                select max(n) filter (sign < 0) as old, max(n) filter (sign > 0) as new, sum(sign)::bigint as surplus
                from (select *, -1 as sign from {self._before} union all select *, 1 from {self._after})
                group by {cells} having surplus <> 0"""
        )
        tests = ("surplus > 0", "surplus < 0", "surplus > 0 and old is not null")
        added, removed, repeated = self._counts(f"coalesce(abs(sum(surplus) filter ({test})), 0)" for test in tests)
        return RowChanges(
            added=added,
            removed=removed,
            unchanged=self._new.rows - added,
            repeated=repeated,
            added_examples=self._examples(self._new, "new", "surplus > 0"),
            removed_examples=self._examples(self._old, "old", "surplus < 0"),
        )

    def _counts(self, aggregates: Iterator[str]) -> tuple[int, ...]:
        return self._cursor.execute(f"select {', '.join(aggregates)} from differing").fetchall()[0]

    def _examples(self, dataset: Dataset, side: str, test: str) -> tuple[dict[str, Any], ...]:
        query = f"select {side} from differing where {test} order by 1 limit {EXAMPLES}"
        return tuple(self._fetch(dataset, [n for (n,) in self._cursor.execute(query).fetchall()]).values())

    def _changed_examples(self, key: tuple[int, ...], others: list[int]) -> Iterator[ChangedRow]:
        query = f"from differing where old is not null and new is not null order by new limit {EXAMPLES}"
        found = self._cursor.execute(query).fetchall()
        before, after = (
            self._fetch(self._old, [row[0] for row in found]),
            self._fetch(self._new, [row[1] for row in found]),
        )
        for old, new, *flags in found:
            differing = [at for at, differs in zip(others, flags, strict=True) if differs]
            yield ChangedRow(
                key={self._names[at]: after[new][self._names[at]] for at in key},
                before={self._names[at]: before[old][self._old.columns[self._pairs[at][0]].name] for at in differing},
                after={self._names[at]: after[new][self._names[at]] for at in differing},
            )

    def _fetch(self, dataset: Dataset, numbers: list[int]) -> dict[int, dict[str, Any]]:
        """Return some rows by their numbers, with values that JSON can hold."""
        if not numbers:
            return {}
        forms = {"integer": "{0}", "boolean": "{0}", "decimal": "if(isfinite({0}), {0}, null)"}
        text = f"left({{0}}::varchar, {EXAMPLE_CHARACTERS})"
        cells = [forms.get(column.type, text).format(f"c{at}") for at, column in enumerate(dataset.columns)]
        query = f"""select file_row_number, {", ".join(cells)} from {numbered(dataset, "t")}
                    where file_row_number in ({", ".join(map(str, numbers))}) order by 1"""
        names = [column.name for column in dataset.columns]
        return {n: dict(zip(names, row, strict=True)) for n, *row in self._cursor.execute(query).fetchall()}


def _shared(dataset: Dataset, cells: Sequence[str]) -> str:
    named = ", ".join(f"{cell} as v{at}" for at, cell in enumerate(cells))
    return f"(select file_row_number as n, {named} from {numbered(dataset, 't')})"


def _any_of(tests: Sequence[str]) -> str:
    """A chain of ORs over thousands of columns would be nested too deeply."""
    return f"greatest({', '.join(tests)})"
