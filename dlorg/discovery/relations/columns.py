"""What is known of each column as a side of a join, and how far two columns' values overlap."""

from typing import NamedTuple

import numpy as np

from dlorg.discovery.index.arrays import Array, Ids, Mask, Scores
from dlorg.discovery.index.names import ROLES, compare_subjects
from dlorg.discovery.index.scope import Scope
from dlorg.discovery.index.sketch import FIRST_YEAR, LAST_YEAR
from dlorg.discovery.index.terms import hash_term
from dlorg.discovery.relations.scorer import UNIQUE, JoinEvidence, JoinSide
from dlorg.discovery.relations.sql import TIMES, comparable

QUICK_PROBES = 32
DENSE = 0.5  # the least density of a counter's numbers
PARENT_NAMES = 0.8  # how far a name such as `manager_id` refers to its own table's key
TABLE_NAMES = 0.9  # and a name such as `team` to the key of the table `teams`, whatever that key is called


class Overlap(NamedTuple):
    """How two columns' values agree, measured on all their probes."""

    forward: float  # the share of the first's distinct values that the second has
    backward: float
    match_rate: float  # the share of the first's filled rows that find a partner
    fan_out: float
    by_key: bool  # a plain `=` would miss rows that their keys match


class JoinColumns:
    """The arrays here have a row for each column of the index, and are worked out once for a reader."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.contents = contents = scope.contents
        stats, every = contents.columns, np.arange(len(scope.columns))
        self.is_number: Mask = ~np.isnan(stats["median"]) & ~contents.has_type(every, *TIMES)
        is_flag = stats["flag"] | contents.has_type(every, "boolean")
        is_fraction = contents.has_type(every, "decimal") & ~self.is_number
        self.is_empty: Mask = np.repeat(contents.tables["rows"] == 0, contents.widths)
        self.may_join: Mask = ((stats["keys"] >= 1) | self.is_empty) & ~is_flag & ~is_fraction & scope.readable
        self.is_measure: Mask = self.is_number & (stats["role"] == ROLES.index("measure"))
        self.uniqueness: Scores = stats["distinct"] / np.maximum(stats["filled"], 1)
        self.is_unique: Mask = self.may_join & ((self.uniqueness > UNIQUE) | self.is_empty) & ~self.is_measure
        is_key, is_first = stats["role"] == ROLES.index("key"), every == contents.first_column[contents.table_of]
        self.is_own_key: Mask = self.is_unique & (stats["is_primary"] | stats["names_table"] | is_first)
        are_years = (stats["median"] >= FIRST_YEAR) & (stats["median"] <= LAST_YEAR) & (stats["span"] < 300) & ~is_key
        is_counted = (stats["density"] >= DENSE) | (stats["median"] <= LAST_YEAR)
        self.is_surrogate: Mask = self.is_number & is_counted & ~are_years & ~stats["is_public"]
        keys = np.flatnonzero(self.is_own_key & self.is_number & (stats["noun"] != np.uint64(hash_term(""))))
        self._keyed_nouns = np.sort(self._noun_in_system(keys))
        self._systems = np.sort(contents.tables["system"][scope.tables])

    def is_local(self, columns: Ids) -> Mask:
        """Tell which columns hold ids that no other system can explain: their own has the key, or is a database."""
        in_database = self.contents.tables["in_database"][self.contents.table_of[columns]]
        return self.is_surrogate[columns] & (in_database | self._names_key(columns))

    def same_system(self, columns: Ids, others: Ids) -> Mask:
        systems, table_of = self.contents.tables["system"], self.contents.table_of
        return systems[table_of[columns]] == systems[table_of[others]]

    def evidence(self, columns: Ids, others: Ids, forward: Scores, backward: Scores) -> list[JoinEvidence]:
        """Return the evidence for each pair of columns, given the share of each side's values that the other has."""
        table_of = self.contents.table_of
        same_table = (table_of[columns] == table_of[others]).tolist()
        names = map(self.compare_names, columns.tolist(), others.tolist())
        sides = self._sides(columns, forward), self._sides(others, backward)
        sizes = _count_in(self._systems, self.contents.tables["system"][table_of[columns]]).tolist()
        return list(map(JoinEvidence, *sides, names, self.same_system(columns, others).tolist(), same_table, sizes))

    def compare_names(self, column: int, other: int) -> float:
        """Return how far two columns' names refer to the same thing."""
        contents = self.contents
        subjects, tables = (contents.subject(column), contents.subject(other)), contents.table_of[[column, other]]
        alike = compare_subjects(*subjects)
        for source, subject, target, table in zip(
            (column, other), subjects, (other, column), tables[::-1], strict=True
        ):
            if alike < 1 and self.is_own_key[target] and not self.is_own_key[source]:
                alike = max(alike, TABLE_NAMES * compare_subjects(subject, contents.text("table", "subject", table)))
                if tables[0] == tables[1] and contents.columns["is_parent"][source]:
                    alike = max(alike, PARENT_NAMES)
        return alike

    def contained(self, sources: Ids, targets: Ids) -> Scores:
        """Estimate, from a few probes, the share of each source's values that its target has."""
        contents = self.contents
        share = contents.columns["share"][targets]
        sizes = np.minimum(contents.columns["probes"][sources], (QUICK_PROBES / share).astype(np.int64))
        pairs = np.repeat(np.arange(len(sources)), sizes)
        held = contents.holds(contents.first_probes(sources, sizes), targets[pairs])
        return np.minimum(np.bincount(pairs, held, len(sources)) / np.maximum(sizes, 1) / share, 1)

    def overlap(self, column: int, other: int) -> Overlap:
        contents, stats = self.contents, self.contents.columns
        own, found = contents.probes_of(column), contents.probes_of(other)
        if not len(own) or not len(found):
            return Overlap(0.0, 0.0, 0.0, 0.0, by_key=False)
        forward, backward = contents.holds(own["entry"], other), contents.holds(found["entry"], column)
        by_key = self._may_be_respelled(column, other) and not (
            contents.holds(own["entry"][forward], other, as_written=True).all()
            and contents.holds(found["entry"][backward], column, as_written=True).all()
        )
        fan_out = found["rows"][backward].sum() / max(backward.sum(), 1)
        if len(found) < stats["distinct"][other] or not backward.any():
            fan_out = stats["filled"][other] / stats["distinct"][other]
        return Overlap(
            forward=min(forward.mean() / stats["share"][other], 1),
            backward=min(backward.mean() / stats["share"][column], 1),
            match_rate=min(own["rows"][forward].sum() / stats["share"][other] / stats["filled"][column], 1),
            fan_out=fan_out * (stats["distinct"][other] / stats["keys"][other] if by_key else 1),
            by_key=by_key,
        )

    def _may_be_respelled(self, column: int, other: int) -> bool:
        kind = self.contents.type(column)
        return kind == "text" or not comparable(kind, self.contents.type(other))

    def _sides(self, columns: Ids, contained: Scores) -> list[JoinSide]:
        contents, stats = self.contents, self.contents.columns
        kinds = np.where(
            self.is_number[columns], "number", np.where(contents.has_type(columns, *TIMES), "time", "text")
        )
        arrays = {
            "kind": kinds,
            "role": np.array(ROLES)[stats["role"][columns]],
            "uniqueness": self.uniqueness[columns],
            "contained": contained,
            "names_key": self._names_key(columns),
            "is_own_key": self.is_own_key[columns],
            "is_surrogate": self.is_surrogate[columns],
            **{
                field: stats[field][columns] for field in ("keys", "length", "median", "span", "density", "names_table")
            },
        }
        names = {at: (contents.path(contents.table_of[at]), contents.name(at)) for at in set(columns.tolist())}
        rows = zip(columns.tolist(), *(array.tolist() for array in arrays.values()), strict=True)
        return [JoinSide(*names[column], **dict(zip(arrays, row, strict=True))) for column, *row in rows]

    def _names_key(self, columns: Ids) -> Mask:
        return _count_in(self._keyed_nouns, self._noun_in_system(columns)) > 0

    def _noun_in_system(self, columns: Ids) -> Array:
        return self.contents.columns["noun"][columns] ^ self.contents.tables["system"][self.contents.table_of[columns]]


def _count_in(ordered: Array, values: Array) -> Ids:
    return ordered.searchsorted(values, "right") - ordered.searchsorted(values)
