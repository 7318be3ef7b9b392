"""Learn, without labels, what each kind of agreement is worth in one table.

Fellegi and Sunter explain a pair of rows as a match or as chance. That takes two members of a household, or two books
by one author, for a match, since they agree far beyond chance. So the mixture here also has classes of *relatives*,
one for each field: pairs that are unrelated in that field, and agree in the others as much as the data shows. What
tells the classes apart is the share of a row's information on which their pairs disagree.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from dlorg.dedup.fields import Field
from dlorg.dedup.levels import CONFLICT, EQUAL, LEVELS, LOSS, MISSING, PAIRS_PER_BATCH, Pairs
from dlorg.dedup.threads import map_threads

DUPLICATES_LOSE_AT_MOST = 0.15
RELATIVES_LOSE_AT_LEAST = 0.4
CONFLICT_ODDS = 0.3  # the most that duplicates may conflict in the most informative field
UNEQUAL_ODDS = 6  # a number that is hardly ever equal is a measurement, however close it comes

# By level: how duplicates, clean duplicates and unrelated rows agree before anything is learnt, and how much the
# rarity of a value counts.
EXPECTED = np.array([0, 0.05, 0.02, 0.03, 0.05, 0.07, 0.08, 0.01, 0.01, 0.68])
CLEAN = np.array([0, 0, 0, 0, 0, 0.1, 0.1, 0, 0, 0.8])
USUAL = np.array([0, 0.85, 0.08, 0.02, 0.004, 0.002, 0.002, 0.02, 0.002, 0.02])
RARITY_COUNTS = np.array([0, 0, 0, 0, 0.5, 0.75, 0.75, 0, 0.75, 1], np.float32)

# How many pairs the starting beliefs are worth. A small class of relatives must not be free to imitate the duplicates.
DUPLICATES_PRIOR = 8
RELATIVES_PRIOR = 100
CHANCE_PRIOR = 200
TRAINING_PAIRS = 12_000
ROUNDS = 25
MOST_RELATIVES = 12
SUREST = 12.0  # log-odds; no single pair may outvote many others


def measure_chance(fields: Sequence[Field], random_levels: np.ndarray) -> np.ndarray:
    """Return how often two unrelated rows reach each level ([fields, levels]), where both have a value."""
    chance = np.array([np.bincount(levels, minlength=LEVELS) + 0.5 for levels in random_levels.T])
    chance[:, MISSING] = 0
    chance /= chance.sum(axis=1, keepdims=True)
    for shares, field in zip(chance, fields, strict=True):  # exactly, since a sample misses rare collisions
        filled = int(field.counts.sum())
        shares[EQUAL] = (field.counts @ (field.counts - 1) + 1) / (filled * (filled - 1) + 1)
    # In a table of a few rows the duplicates themselves are much of the sample.
    rows = len(fields[0].codes)
    return chance + (USUAL - chance) * CHANCE_PRIOR / (CHANCE_PRIOR + rows**2 * max(1, rows / 10))


def score_single(field: Field, pairs: Pairs) -> np.ndarray:
    """Return log-odds for a table of one field, where no second field can show what agreement is worth."""
    levels = pairs.levels[:, 0]
    tolerated = 0.4 if field.long else 0.15
    return np.where(levels == MISSING, -SUREST, 10 * (tolerated - LOSS[levels]))


class Mixture:
    """Class 0 is the duplicates, the others are relatives, and what no class claims is chance."""

    def __init__(self, fields: Sequence[Field], weights: np.ndarray, chance: np.ndarray) -> None:
        """`weights` discounts fields that repeat each other."""
        self.fields, self.weights, self.chance = fields, weights, chance
        information = weights * [field.bits for field in fields]
        self.shares = information / information.sum()
        leading = np.argsort(-information)[:MOST_RELATIVES]
        self.unrelated = np.zeros((1 + len(leading), len(fields)), bool)
        self.unrelated[np.arange(len(leading)) + 1, leading] = True
        self.agreement = np.where(self.unrelated[..., None], chance, (EXPECTED + chance) / 2)  # class, field, level
        self.agreement[0] = EXPECTED
        self.prior = self.agreement * RELATIVES_PRIOR
        self.prior[0] = EXPECTED * DUPLICATES_PRIOR
        self.rows = len(fields[0].codes)
        self.sizes = np.full(len(self.prior), self.rows / 5)  # in pairs
        self.seen = np.zeros_like(chance)  # how many duplicates reach each level in each field

    def fit(self, candidates: Pairs) -> None:
        """Run expectation-maximization. Pairs that are no candidates count as chance."""
        sample = candidates[:: max(1, len(candidates) // TRAINING_PAIRS)]
        scale = len(candidates) / max(len(sample), 1)
        indicators, rarity = self._encode(sample)
        transposed = indicators.T
        for _ in range(ROUNDS):
            members = self._classify(indicators, rarity)
            self.sizes = members.sum(axis=0) * scale + 1
            counts = (transposed @ members).T.reshape(self.prior.shape) * scale
            counts[..., MISSING] = 0
            smoothed = counts + self.prior
            self.agreement = self._constrain(smoothed / smoothed.sum(axis=2, keepdims=True))
        self.seen = counts[0]

    def score(self, pairs: Pairs, excused: np.ndarray) -> np.ndarray:
        """Return the log-odds that each pair is a duplicate. `excused` marks the fields where any conflict may pass."""
        doubts = (self._doubt_conflicts() * ~excused[:, None]).ravel()
        scores = np.empty(len(pairs), np.float32)

        def score_batch(start: int) -> None:
            batch = pairs[start : start + PAIRS_PER_BATCH]
            indicators, rarity = self._encode(batch)
            belief = self._classify(indicators, rarity)[:, 0] * np.exp(-(indicators @ doubts))
            belief = np.clip(belief, 1e-9, 1 - 1e-9)
            scores[start : start + len(batch)] = np.clip(np.log(belief / (1 - belief)), -SUREST, SUREST)

        map_threads(score_batch, range(0, len(pairs), PAIRS_PER_BATCH), self.rows)
        return scores

    def _doubt_conflicts(self) -> np.ndarray:
        """Return by how much each level of each field lowers the logarithm of a pair's probability.

        A conflict that the duplicates show too often is a system, not an accident: one county in two years, or siblings
        whose rows differ in nothing but a first name. Only as many such pairs are believed as accidents would give.
        """

        def doubt(levels: np.ndarray, allowed: np.ndarray | float) -> np.ndarray:
            odds = self.seen @ levels / (self.seen @ ~levels + 1)
            return np.maximum(odds / allowed, 1)[:, None]

        bits = np.maximum([field.bits for field in self.fields], 1)
        excess = doubt(CONFLICT, CONFLICT_ODDS * bits.max() / bits)
        # Those siblings also have half-alike names, as often as strangers do.
        strangers = (1 - 1 / excess) * (self.seen @ CONFLICT / (self.chance @ CONFLICT))[:, None] * self.chance
        believed = np.where(CONFLICT, 1 / excess, np.maximum(1 - strangers / (self.seen + 1), 1 / excess))
        numbers = np.array([[not field.textual] for field in self.fields])
        believed = np.where(numbers, np.minimum(believed, 1 / doubt(LOSS > 0, UNEQUAL_ODDS)), believed)
        return -np.log(believed) * (LOSS > 0)

    def _encode(self, pairs: Pairs) -> tuple[csr_array, np.ndarray]:
        """Return the levels one-hot, and for each class the evidence that lies in the rarity of the shared values."""
        count, width = pairs.levels.shape
        columns = (pairs.levels + np.arange(width, dtype=np.int32) * LEVELS).ravel()
        starts = np.arange(count + 1, dtype=np.int32) * width
        indicators = csr_array((np.ones(len(columns), np.float32), columns, starts), shape=(count, width * LEVELS))
        rarity = np.column_stack([np.minimum(f.rarity[pairs.left], f.rarity[pairs.right]) for f in self.fields])
        return indicators, rarity * RARITY_COUNTS[pairs.levels] @ (~self.unrelated * self.weights).T.astype(np.float32)

    def _classify(self, indicators: csr_array, rarity: np.ndarray) -> np.ndarray:
        """Return the probability of each class ([pairs, classes])."""
        evidence = np.zeros(self.prior.shape, np.float32)
        evidence[..., 1:] = np.log(self.agreement[..., 1:] / self.chance[:, 1:]) * self.weights[:, None]
        base_rates = np.log(self.sizes / (self.rows * (self.rows - 1) / 2)).astype(np.float32)
        odds = indicators @ evidence.reshape(len(evidence), -1).T + rarity + base_rates
        highest = odds.max(axis=1, keepdims=True, initial=0)
        odds = np.exp(odds - highest)
        return odds / (odds.sum(axis=1, keepdims=True) + np.exp(-highest))

    def _constrain(self, agreement: np.ndarray) -> np.ndarray:
        """Pull the duplicates towards full agreement, and the relatives towards chance, as far as their limits ask."""
        agreement = np.where(self.unrelated[..., None], self.chance, agreement)
        lost = agreement @ LOSS @ self.shares
        agreement[0] += (CLEAN - agreement[0]) * (1 - DUPLICATES_LOSE_AT_MOST / max(lost[0], DUPLICATES_LOSE_AT_MOST))
        room = np.maximum(self.chance @ LOSS @ self.shares - lost[1:], 1e-3)
        pull = np.clip((RELATIVES_LOSE_AT_LEAST - lost[1:]) / room, 0, 1)
        agreement[1:] += (self.chance - agreement[1:]) * pull[:, None, None]
        return agreement
