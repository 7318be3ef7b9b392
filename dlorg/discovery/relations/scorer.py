"""What is known about a possible join or union, and the score that it gets. Users can plug in their own scorer."""

from dataclasses import dataclass
from typing import Literal, Protocol, runtime_checkable

from dlorg.discovery.index.names import Role
from dlorg.discovery.index.sketch import FIRST_YEAR, LAST_YEAR
from dlorg.errors import DlorgError
from dlorg.plugins import load_plugin

UNIQUE = 0.9  # a real key has some repeats
OTHER_SYSTEM = 0.6  # the belief that is left for an id whose own system has no table for it
SMALL_SYSTEM = 20  # tables; in a larger one, too many keys would fit by chance
LARGEST_SCALE = 101  # percentages, minutes and weeks fill a range of numbers without referring to anything


@dataclass(frozen=True, slots=True)
class JoinSide:
    path: str
    column: str
    kind: Literal["text", "number", "time"]  # a number is a whole number, even if it is stored as text
    role: Role  # what its name makes it: a key (`id`, `code`), a measure (`count`, `rank`, `status`) or neither
    keys: float  # distinct values, once differences of writing are gone
    uniqueness: float  # distinct values for each filled row
    contained: float  # the share of its values that the other side has too
    length: float  # of the mean value, in letters and digits
    median: float  # of numbers
    span: float  # of numbers: from the least to the greatest
    density: float  # of numbers: the share whose successor is there too
    names_table: bool  # its name refers to what its own table holds
    names_key: bool  # its name refers to the key of some table in its own system
    is_own_key: bool  # it identifies its table's rows: by declaration, or as a unique column that is first or names it
    is_surrogate: bool  # it holds whole numbers that a counter gave out, and that no public scheme defines


@dataclass(frozen=True, slots=True)
class JoinEvidence:
    left: JoinSide
    right: JoinSide
    names: float  # how far the two names refer to the same thing, from 0 to 1
    same_system: bool  # both tables are in one database, or else in one folder
    same_table: bool
    system_tables: int  # how many tables the left side's system has


@dataclass(frozen=True, slots=True)
class UnionEvidence:
    path: str
    other_path: str
    width: int
    other_width: int
    topic: float  # the cosine of the tables' vectors
    closeness: float  # how often a walk from the table among mutual neighbours visits the other, from 0 to 1
    alignment: tuple[tuple[str, str, float], ...]  # columns and their similarity


@runtime_checkable
class RelationScorer(Protocol):
    """Scores run from 0, which drops the relation, to 1."""

    def score_join(self, evidence: JoinEvidence) -> float: ...

    def score_union(self, evidence: UnionEvidence) -> float: ...


class DefaultScorer:
    MIN_JOIN, MIN_UNION = 0.2, 0.5

    def score_join(self, evidence: JoinEvidence) -> float:
        left, right = evidence.left, evidence.right
        score = max(_score_reference(left, right, evidence), _score_reference(right, left, evidence))
        return score if score >= self.MIN_JOIN else 0.0

    def score_union(self, evidence: UnionEvidence) -> float:
        coverage = (
            2 * sum(similarity for *_, similarity in evidence.alignment) / (evidence.width + evidence.other_width)
        )
        if evidence.topic + coverage < self.MIN_UNION:
            return 0.0
        # Squared, because partial alignments are common among tables that only share a subject.
        return 0.7 * evidence.closeness + 0.3 * coverage**2


def load_scorer(name: str) -> RelationScorer:
    scorer = DefaultScorer() if name == "default" else load_plugin(name)
    if not isinstance(scorer, RelationScorer):
        raise DlorgError(f"the relation scorer {name!r} needs the methods score_join and score_union")
    return scorer


def _score_reference(source: JoinSide, target: JoinSide, evidence: JoinEvidence) -> float:
    """Return how much `source` looks like a foreign key to `target`."""
    names = evidence.names
    is_evident = evidence.same_system and names > 0.5 and target.is_own_key  # then even a tiny table will do
    if not source.keys:  # an empty table has only its names to go by
        return (
            0.3 * (is_evident and source.column == target.column and not evidence.same_table) * (1 + target.names_table)
        )
    if source.contained * source.keys < (0.5 if is_evident else 1.5) or target.keys < (1.5 if is_evident else 2.5):
        return 0.0
    kinds = (source.kind, target.kind)
    believe = _believe_times if "time" in kinds else _believe_numbers if "number" in kinds else _believe_text
    belief = believe(source, target, names)
    if evidence.same_table:
        # Any small id lies within its table's own counter, and a unique column with the key's values is its copy.
        refers = names > 0.5 or (not source.is_surrogate and source.uniqueness < UNIQUE)
        belief *= refers and target.is_own_key and source.contained > 0.9
    elif source.is_surrogate and target.is_surrogate and not evidence.same_system:
        belief *= OTHER_SYSTEM * (names > 0.5 and target.is_own_key)
    elif _is_period(source) and not evidence.same_system:
        # A series can be laid beside one that covers it, and a calendar serves any table.
        is_series = source.is_own_key and source.contained > 0.9
        belief *= OTHER_SYSTEM * (target.is_own_key and (is_series or target.names_table))
    elif evidence.same_system and evidence.system_tables <= SMALL_SYSTEM:
        belief = max(belief, _believe_unexplained(source, target))
    is_key = 0.35 + 0.3 * target.uniqueness + 0.35 * (target.uniqueness > 0.98)
    fit = 0.75 + 0.1 * target.contained + 0.1 * target.names_table + 0.05 * evidence.same_system
    return source.contained**0.7 * belief * is_key * fit


def _no_chance(source: JoinSide) -> float:
    """Return the belief that shared values are no coincidence, which grows with each."""
    return 1 - 0.7 ** (source.contained * source.keys)


def _believe_text(source: JoinSide, target: JoinSide, names: float) -> float:
    """Single letters and small sets of categories agree by chance, and so do some of any set of short codes."""
    if target.uniqueness < UNIQUE and (source.length < 2 or source.contained * source.keys < 5.5):
        return 0.6 * (names == 1 and source.length >= 2 and source.role != "measure")
    by_values = 0.85 * _no_chance(source) * (0 if source.length < 2 else source.contained if source.length < 4 else 1)
    return by_values + (1 - by_values) * names


def _believe_numbers(source: JoinSide, target: JoinSide, names: float) -> float:
    """Any two counters overlap, so numbers need names that agree, or values that would not agree by chance."""
    roles, unique = (source.role, target.role), target.uniqueness > UNIQUE
    if "measure" in roles:
        return 0.0
    if _numbers_rows(source) and _numbers_rows(target):
        return 0.0
    scattered = source.median > LAST_YEAR and target.density < 0.5 * source.contained
    by_values = _no_chance(source) * (
        0.8 if scattered and (names > 0 or (unique and source.contained > 0.7)) else 0.45 * _fills(source, target)
    )
    refers = unique and (target.names_table or source.uniqueness < UNIQUE or source.median > 1000)
    by_names = names if "key" in roles else 0.8 * names * (names > 0.5 and refers)
    return by_values + (1 - by_values) * by_names


def _numbers_rows(side: JoinSide) -> bool:
    """Tell whether a column counts its table's rows from 1, under a name that says nothing of them."""
    counts = side.uniqueness == 1 and side.density > 0.95 and side.median - side.span / 2 < 2
    return counts and side.is_own_key and not side.names_table


def _is_period(side: JoinSide) -> bool:
    """Tell whether a column holds dates or years, which any two tables of one period share."""
    return side.kind == "time" or (FIRST_YEAR <= side.median <= LAST_YEAR and not side.is_surrogate)


def _believe_unexplained(source: JoinSide, target: JoinSide) -> float:
    """Return a weak belief that an id which no nearby key is named for refers to one that has all its values."""
    is_unexplained = source.role == "key" and source.is_surrogate and not (source.names_key or source.is_own_key)
    fits = target.is_own_key and target.role == "key" and source.contained == 1
    return 0.4 * ((source.span + 1) / (target.span + 1)) ** 0.25 if is_unexplained and fits else 0.0


def _fills(source: JoinSide, target: JoinSide) -> bool:
    """Tell whether a column repeats a key's values from its first to its last, and is not named after another key."""
    if source.names_key or source.uniqueness > UNIQUE or target.uniqueness < 0.98:
        return False
    if source.contained < (0.98 if source.role == "key" else 1):  # a count may happen to have nearly the same range
        return False
    # Values drawn at random leave about two of their gaps open at the ends, and fewer as they exhaust the key.
    open_share = min(0.1, 8 * (1 - target.contained) / source.keys)
    return (
        source.keys > (15 if source.role == "key" else LARGEST_SCALE) and source.span >= (1 - open_share) * target.span
    )


def _believe_times(source: JoinSide, target: JoinSide, names: float) -> float:
    """Dates overlap whenever two tables cover the same period: a join only to one row a date, or under one name."""
    return (0.3 + 0.3 * names) if target.uniqueness > UNIQUE else 0.6 * (names == 1)
