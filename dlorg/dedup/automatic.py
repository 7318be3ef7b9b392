"""Find duplicate rows with no fields, thresholds or labels given."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from dlorg.dedup.candidates import find_candidates
from dlorg.dedup.chance import agreeing_fields, has_second_witness, leading_field, outnumbers_look_alikes
from dlorg.dedup.compare import Grader
from dlorg.dedup.differences import MINOR, NONE, find_told_apart, grade_differences
from dlorg.dedup.fields import Field, number_rows
from dlorg.dedup.grouping import Grouping
from dlorg.dedup.groups import link_average
from dlorg.dedup.levels import CONFLICT, EQUAL, LOSS, MISSING, SLIP, Pairs
from dlorg.dedup.model import SUREST, Mixture, measure_chance, score_single
from dlorg.dedup.roles import (
    FEWEST_REWORDED,
    conflicts_of_variants,
    discount_repeats,
    find_corroborated,
    find_respelt,
    find_reworded,
    has_name_column,
    identifies_rows,
    naming_fields,
)

THRESHOLD = 0.5
BEYOND_DOUBT = np.log(0.9 / 0.1)  # log-odds
LEAST_SHARED = 15  # bytes; less is shared by chance even in a short list
ROWS_TO_LEARN_FROM, MATCHES_TO_LEARN_FROM = 300, 50
RANDOM_PAIRS = 30_000
LOOSE = 0.7  # a column in which respelt duplicates conflict this often says nothing about them


def match_automatically(
    all_rows: Sequence[Field], threshold: float | None, *, wary: bool, trusted: bool
) -> Grouping | None:
    """Group the rows whose probability of being duplicates passes the threshold.

    Rows that are merely alike are believed where many matches are respelt, as entries made by people are. Otherwise
    each pair must speak for itself; if `wary` and none does, the result is None. If not `wary`, it is also enough that
    the model had many matches to learn from. A `trusted` table is known to list entities, and needs no such sign.
    """
    first, distinct = number_rows(all_rows, by_content=True)
    fields = [field.take(first) for field in all_rows]
    grader = Grader(fields)
    pairs = _grade_candidates(grader, repeated=np.flatnonzero(np.bincount(distinct) > 1))
    respelt, reworded = find_respelt(fields, pairs), find_reworded(fields, pairs)
    compared, candidates = fields, pairs
    if wary and respelt.sum() < 2 and reworded.sum() < FEWEST_REWORDED and not _find_plain(fields, pairs).any():
        return None

    chance = measure_chance(fields, grader.grade(*_draw_pairs(len(first))))
    excused, used = np.zeros(len(fields), bool), np.ones(len(fields), bool)
    if (conflicts := conflicts_of_variants(fields, pairs, respelt | reworded, chance)) is not None:
        excused = ~naming_fields(fields)
        used = ~excused | (conflicts < LOOSE)
        fields, excused = [field for field, use in zip(fields, used, strict=True) if use], excused[used]
        pairs, chance = Pairs(pairs.left, pairs.right, pairs.levels[:, used]), chance[used]

    mixture = Mixture(fields, discount_repeats(fields), chance)
    if len(fields) > 1:
        mixture.fit(pairs)
        scores = mixture.score(pairs, excused)
    else:
        scores = score_single(fields[0], pairs)
    probability = min(threshold or THRESHOLD, 0.9999)
    cutoff = np.log(probability / (1 - probability))
    scores -= cutoff
    names = tuple(field.name for field in fields)
    note = f"Compared {', '.join(names)}."

    matched = np.flatnonzero(scores > 0)
    unequal = matched[pairs.left[matched] != pairs.right[matched]]
    agreeing = agreeing_fields(pairs[matched])
    witnessed = trusted or has_second_witness(fields, agreeing)
    many = not wary and len(first) >= ROWS_TO_LEARN_FROM and len(unequal) >= MATCHES_TO_LEARN_FROM
    untidy = trusted or (many and witnessed) or _entered_by_people(fields, respelt[unequal], reworded[unequal])
    if not witnessed and not outnumbers_look_alikes(fields, pairs, agreeing):
        return None
    if untidy:
        scores[unequal[find_told_apart(fields, pairs[unequal])]] = -SUREST
    else:
        evident = _find_evident(compared, candidates[matched], wary=wary)
        lengths = _measure_agreement(fields, pairs[matched], (EQUAL, SLIP) if witnessed else (EQUAL,))
        evident &= (lengths.sum(axis=1) if witnessed else lengths[:, leading_field(fields)]) >= LEAST_SHARED
        if not evident.any() or (wary and not (witnessed and identifies_rows(all_rows))):
            return None
        scores[matched[~evident]] = -SUREST
        note += " Few matches are respelt, so rows that are merely alike were not grouped."

    # Where only a name tells the rows apart, a typing error cannot be told from another name.
    probable = (scores > max(BEYOND_DOUBT - cutoff, 0)) & (witnessed or untidy & (LOSS[pairs.levels] == 0).all(axis=1))
    rows = np.zeros(len(first), bool)
    rows[pairs.left[probable]] = rows[pairs.right[probable]] = True

    def compare(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        levels = grader.grade(distinct[left], distinct[right])[:, used]
        return np.where(levels == MISSING, np.nan, 1 - LOSS[levels]).astype(np.float32)

    return Grouping(_label_rows(first, distinct, pairs, scores), note, names, mixture.shares, compare, rows[distinct])


def _entered_by_people(fields: Sequence[Field], respelt: np.ndarray, reworded: np.ndarray) -> bool:
    """Judge by the matches. A log of events also holds a few mistyped names, but it has no column of names."""
    named, matches = has_name_column(fields), len(respelt)
    if named and naming_fields(fields).sum() > 1 and reworded.sum() >= max(FEWEST_REWORDED, matches / 4):
        return True
    return bool(respelt.sum() >= min(5 + matches * (0.05 if named else 0.25), max(2, 0.6 * matches)))


def _find_plain(fields: Sequence[Field], pairs: Pairs) -> np.ndarray:
    """Mark the pairs with no conflict that are corroborated, or are plain repeats.

    A plain repeat shares a name, fills the most informative field, and differs only by gaps and slips.
    """
    named = (pairs.levels[:, naming_fields(fields)] == EQUAL).any(axis=1)
    leading = pairs.levels[:, np.argmax([field.bits for field in fields])]
    plain = named & (leading != MISSING) & np.isin(pairs.levels, (MISSING, SLIP, EQUAL)).all(axis=1)
    found = ~CONFLICT[pairs.levels].any(axis=1)
    found[found] = plain[found] | find_corroborated(fields, pairs[found])
    return found


def _find_evident(fields: Sequence[Field], matches: Pairs, *, wary: bool) -> np.ndarray:
    """Mark the matches that speak for themselves, in a table that is otherwise tidy."""
    grades = [grade_differences(f, matches.left, matches.right, matches.levels[:, at]) for at, f in enumerate(fields)]
    worst = np.max(grades, axis=0)
    plain = _find_plain(fields, matches) & (worst == NONE)
    if wary:
        return plain
    slipped = np.isin(matches.levels, (MISSING, SLIP, EQUAL)).all(axis=1) & (worst == NONE)
    return plain | slipped | find_corroborated(fields, matches) & (np.sum(grades, axis=0) <= MINOR)


def _measure_agreement(fields: Sequence[Field], pairs: Pairs, levels: tuple[int, ...]) -> np.ndarray:
    """Return for each pair and field the value's length in bytes, or 0 where it is at none of the levels."""
    lengths = [pc.binary_length(field.values).to_numpy()[field.codes[pairs.left]] for field in fields]
    return np.column_stack(lengths) * np.isin(pairs.levels, levels)


def _label_rows(first: np.ndarray, distinct: np.ndarray, pairs: Pairs, scores: np.ndarray) -> np.ndarray:
    """Group the distinct rows, and carry their labels over to all rows."""
    itself = pairs.left == pairs.right
    labels = link_average(len(first), pairs.left[~itself], pairs.right[~itself], scores[~itself])
    # Equal rows that say too little, such as a common first name and nothing else, stay apart.
    vague = np.zeros(len(first), bool)
    vague[pairs.left[itself & (scores <= 0)]] = True
    vague &= np.bincount(labels)[labels] == 1
    return np.where(vague[distinct], np.arange(len(distinct)), first[labels][distinct])


def _grade_candidates(grader: Grader, repeated: np.ndarray) -> Pairs:
    """Return the graded candidates, among them each repeated row with itself."""
    left, right = (np.concatenate([side, repeated], dtype=np.int32) for side in find_candidates(grader.fields))
    return Pairs(left, right, grader.grade(left, right))


def _draw_pairs(rows: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    one = rng.integers(rows, size=min(RANDOM_PAIRS, 30 * rows), dtype=np.int32)
    return one, (one + rng.integers(1, rows, size=len(one), dtype=np.int32)) % rows
