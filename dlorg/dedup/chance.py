"""Judge a likeness against how alike the table's unrelated rows are.

In a list of towns and their regions only the name says which town a row is. Such a list has names that are one letter
apart, and names that are equal, with no duplicate in it. It then also has many more names that are two letters apart,
and equal names in other regions, which a list with typing errors has not.
"""

from collections.abc import Sequence

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from dlorg.dedup.cells import mix
from dlorg.dedup.fields import Field, number_rows
from dlorg.dedup.levels import CONFLICT, EQUAL, MISSING, PARTLY, SIMILAR, SLIP, Pairs
from dlorg.dedup.roles import discount_repeats

PAIRS_SAMPLED = 200_000
TOLD_APART = 0.6  # the share of the rows that a witness must tell apart
REPEATS = 0.6  # a field with no greater share of words of its own repeats others
CHANCE_SHARE = 0.02  # of the repeats; columns depend on each other, so chance gives many more than is estimated


def leading_field(fields: Sequence[Field]) -> int:
    """Return the position of the text field that says the most about which entity a row is."""
    return int(np.argmax([field.bits * (1 if field.textual else 1e-6) for field in fields]))


def has_second_witness(fields: Sequence[Field], agreeing: np.ndarray | None = None) -> bool:
    """Whether most rows can be told apart without the leading field, by the fields that `agreeing` marks.

    A field that only joins or repeats others, such as a full name or the name without accents, is no witness.
    """
    fields = [
        field for at, field in enumerate(fields) if agreeing is None or agreeing[at] or at == leading_field(fields)
    ]
    while len(repeating := np.flatnonzero(discount_repeats(fields) <= REPEATS)) > 1:
        del fields[max(repeating, key=lambda at: fields[at].values.nbytes)]
    lead = leading_field(fields)
    rest = fields[:lead] + fields[lead + 1 :]
    if not rest:
        return False
    return bool(len(number_rows(rest)[0]) >= TOLD_APART * len(number_rows([fields[lead], *rest])[0]))


def rests_on_name(fields: Sequence[Field]) -> bool:
    """Whether only one text field tells the rows apart."""
    return fields[leading_field(fields)].textual and not has_second_witness(fields)


def rests_on_one_field(fields: Sequence[Field]) -> bool:
    """Whether only one field tells the rows apart, be it a name, a day or an amount."""
    rest = sorted(fields, key=lambda field: field.bits)[:-1]
    return not rest or len(number_rows(rest)[0]) < TOLD_APART * len(number_rows(fields)[0]) or rests_on_name(fields)


def agreeing_fields(matches: Pairs) -> np.ndarray:
    """Mark the fields in which matches tend to be equal. Codes that are merely close show nothing."""
    equal = np.isin(matches.levels, (EQUAL, SLIP)).sum(axis=0)
    return equal >= np.maximum(0.25 * (matches.levels != MISSING).sum(axis=0), 1)


def outnumbers_look_alikes(fields: Sequence[Field], pairs: Pairs, agreeing: np.ndarray) -> bool:
    """Whether the pairs with nearly equal names, and no conflict, are far more than chance would give."""
    lead = leading_field(fields)
    field, pairs = fields[lead], pairs[:: 1 + len(pairs) // (PAIRS_SAMPLED)]
    names = pairs.levels[:, lead]
    conflicting = CONFLICT[pairs.levels[:, agreeing & (np.arange(len(fields)) != lead)]].any(axis=1)
    close = np.isin(names, (EQUAL, SLIP))
    looser = pairs[np.isin(names, (PARTLY, SIMILAR)) & ~conflicting]
    texts = (field.values.take(field.codes[side]).to_pylist() for side in (looser.left, looser.right))
    look_alikes = (process.cpdist(*texts, scorer=OSA.distance, score_cutoff=3) <= 3).sum() if len(looser) else 0
    return bool((close & ~conflicting).sum() > 2 * (look_alikes + (close & conflicting).sum()))


def has_namesakes(fields: Sequence[Field]) -> bool:
    """Whether only a name tells the rows apart, and rows that differ share names about as often as equal rows do."""
    first, index = number_rows(fields)
    lead = fields[leading_field(fields)].take(first)
    namesakes = (lead.counts - 1).clip(min=0).sum()
    return bool(2 * namesakes >= len(index) - len(first) and rests_on_name(fields))


def repeats_by_chance(fields: Sequence[Field], *, keyed: bool) -> bool:
    """Whether rows that are equal in these fields may well be separate events. `keyed` says that one field is a key.

    Accidents seldom strike one row twice, whereas events come in bursts. And rows that are equal in all fields but one
    show how often chance comes that close; the spread of that field gives how often it would go all the way.
    """
    first, index = number_rows(fields)
    repeats, copies = len(index) - len(first), np.bincount(index)
    repeated, bursts = (copies > 1).sum(), (copies > 2).sum()
    if bursts >= 3 and bursts > repeated * (0.05 + 2 * repeated / len(first)):
        return True
    if not keyed and repeats > max(2, len(index) / 4) and (bursts or len(fields) < 3):
        return True
    if len(fields) == 1:
        return not fields[0].textual
    cells = [mix(field.codes[first].astype(np.uint64) + np.uint64(at << 32)) for at, field in enumerate(fields)]
    whole = np.sum(cells, axis=0)
    pairs = len(first) * (len(first) - 1) / 2
    for cell in cells:
        equal = _count_equal_pairs(cell)
        if (
            _count_equal_pairs(whole - cell) * equal / max(pairs - equal, 1)
            > CHANCE_SHARE * (10 if keyed else 1) * repeats
        ):
            return True
    return False


def _count_equal_pairs(hashes: np.ndarray) -> float:
    counts = np.unique(hashes, return_counts=True)[1]
    return float(counts @ (counts - 1) / 2)
