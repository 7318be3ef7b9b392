"""Choose the headings of one page by simulated annealing.

A state gives each candidate term to one entry of the page, or to none. Each item goes under the heading that is truest
of it, so headings are true by construction. A step tries a batch of moves at once and takes one of them, or stays, with
Boltzmann odds.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dlorg.discovery.catalog import navigation
from dlorg.discovery.catalog.classification import KINDRED_FIELDS
from dlorg.discovery.catalog.items import Numbers
from dlorg.discovery.catalog.terms import broader, depth_of
from dlorg.embed.base import Vectors, unit

UNUSED = -1
BATCH = 24  # moves that a step tries
HOT, COLD = 0.012, 0.0005  # in the mean value of an item
MOST_TERMS = 3  # in one heading
# The share of its value that a heading keeps, by the depth of its term: a table's own phrase, field, subject, topic.
MERITS = (0.8, 0.985, 1.0, 0.98)
TERM_COST = 0.001  # keeps out terms that add nothing
# The share of its value that a heading loses by joining two terms: of one subject, of one field, or of neither.
SAME_SUBJECT, SAME_FIELD, AKIN, UNRELATED = 0.03, 0.06, 0.07, 0.5
NARROW = 0.05  # what is lost besides for each of the two that is not a field, as such pairs read oddly
LEFT_OUT = 0.4  # the truth of a field from which an item under "Other" would be looked for in that field

Trace = tuple[tuple[float, float], ...]  # (seconds, value)


@dataclass(frozen=True, eq=False)
class Choice:
    """The items of one page, or a sample of them, and the terms that its headings may use."""

    terms: Sequence[str]
    truths: Vectors  # [items, terms]
    weights: Vectors  # [items], which sum to one
    directions: Vectors  # [items, dim]
    scale: float  # the page's items for each one here
    page_size: int

    @cached_property
    def overlaps(self) -> np.ndarray:
        """bool [terms, terms]: whether one term is above the other, or true of much the same items."""
        shared = self.truths.T @ self.truths
        lengths = np.sqrt(np.diag(shared)) + 1e-9
        return (self._is_above | self._is_above.T) | (shared / np.outer(lengths, lengths) > 0.75)

    @cached_property
    def _is_above(self) -> np.ndarray:
        above = np.zeros((len(self.terms),) * 2, bool)
        number_of = {term: number for number, term in enumerate(self.terms)}
        for number, term in enumerate(self.terms):
            above[[number_of[other] for other in broader(term) if other in number_of], number] = True
        return above

    @cached_property
    def is_parent(self) -> np.ndarray:
        """bool [terms, terms]: whether the first term is directly above the second."""
        return self._is_above & (self._depths[:, None] + 1 == self._depths)

    @cached_property
    def _depths(self) -> Numbers:
        return np.array([depth_of(term) for term in self.terms], np.intp)

    @cached_property
    def _pair_costs(self) -> Vectors:
        centres = unit((self.truths**2).T @ self.directions)
        costs = np.interp(centres @ centres.T, (0.0, 0.45), (UNRELATED, AKIN))
        fields = [term.split("/")[1] if depth_of(term) else "" for term in self.terms]
        kin = np.array([[field in group for field in fields] for group in KINDRED_FIELDS], np.float32)
        is_general = kin.any(axis=0)
        costs = np.where(np.outer(is_general, is_general), np.where(kin.T @ kin, AKIN, UNRELATED), costs)
        is_own = self._depths == 0
        costs[is_own[:, None] != is_own] = UNRELATED
        costs += NARROW * np.add.outer(self._depths != 1, self._depths != 1, dtype=float) + 2 * NARROW * is_own
        for depth, cost in ((0, SAME_FIELD), (1, SAME_SUBJECT)):
            above = np.array([(broader(term)[depth:] or [f"{number}"])[0] for number, term in enumerate(self.terms)])
            costs[above[:, None] == above] = cost
        costs[self.overlaps] = 1
        np.fill_diagonal(costs, 0)
        return costs.astype(np.float32)

    @cached_property
    def _clarity(self) -> Vectors:
        return self.truths.max(axis=1)

    def uses(self, states: Numbers) -> Vectors:
        """Return [states, entries, terms]: 1 where an entry's heading has a term."""
        return (states[:, None, :] == np.arange(self.page_size)[:, None]).astype(np.float32)

    def values(self, states: Numbers) -> np.ndarray:
        """Return the mean value of an item in each state: its chance of being found, less what it costs."""
        uses = self.uses(states)
        truths = navigation.heading_truths(self.truths, uses)
        own, total = truths.max(axis=1), truths.sum(axis=1)
        placed = own >= navigation.BELONGS
        under = (truths >= np.maximum(own, navigation.BELONGS)[:, None, :]).astype(np.float32)
        under /= np.maximum(1, under.sum(axis=1, keepdims=True))
        counts, others = under.sum(axis=2) * self.scale, (~placed).sum(axis=1) * self.scale

        lengths = uses.sum(axis=2)
        merits = uses @ np.take(MERITS, self._depths).astype(np.float32) / np.maximum(1, lengths)
        merits -= ((uses @ self._pair_costs) * uses).sum(axis=2) / np.maximum(2, lengths) * (1 + 0.3 * (lengths - 2))
        found = (under @ (navigation.chance_of_heading(own, total) * self.weights)[:, :, None])[:, :, 0]
        value = (found * (merits - navigation.cost_below(counts, self.page_size))).sum(axis=1)
        value -= navigation.STRAY_COST * (placed * (1 - own) * self._clarity) @ self.weights
        by_elimination = (~placed * navigation.chance_of_other(total) * self._clarity) @ self.weights
        value += by_elimination * (1 - navigation.cost_below(others, self.page_size))

        entries = (counts > 0).sum(axis=1) + (others > 0)
        value -= navigation.READING * entries + TERM_COST * lengths.sum(axis=1)
        # A heading for nearly everything tells nothing, and would be followed by the same choice again.
        too_broad = np.maximum(0, counts.max(axis=1) / (len(self.weights) * self.scale) - 0.75)
        too_long = np.maximum(0, lengths - MOST_TERMS).sum(axis=1)
        return value - 3 * too_broad - too_long - np.maximum(0, entries - self.page_size)


def anneal(
    choice: Choice, start: Numbers, steps: int, rng: np.random.Generator, deadline: float
) -> tuple[Numbers, Trace]:
    """Return the best state met, and each new best value with its time.

    It cools faster if the steps would last past `deadline`, by `time.monotonic`.
    """
    state = best = start
    value = best_value = choice.values(start[None])[0]
    odds = np.sqrt(choice.weights @ choice.truths**2) + 1e-9
    cumulative, begun = np.cumsum(odds / odds.sum()), time.monotonic()
    trace = [(0.0, float(value))]
    for step in range(steps):
        progress = max(step / steps, (time.monotonic() - begun) / max(deadline - begun, 1e-9))
        if progress > 1 and step:
            break
        terms = np.searchsorted(cumulative, rng.random(BATCH)).clip(max=len(odds) - 1)
        trials = _moves(choice, state, terms, rng)
        values = choice.values(trials)
        noise = HOT * (COLD / HOT) ** min(progress, 1) * rng.gumbel(size=BATCH + 1)
        taken = int((np.append(values, value) + noise).argmax())
        if taken < BATCH:
            state, value = trials[taken], values[taken]
        if values.max() > best_value:
            best, best_value = trials[values.argmax()], values.max()
            trace.append((time.monotonic() - begun, float(best_value)))
    return best, tuple(trace)


def with_kindred_fields(choice: Choice, state: Numbers) -> Numbers:
    """Return the state with headings widened to the fields that "Other" would hide, where people would expect them.

    Whoever wants elections opens "Government" before "Other", however few such tables there are.
    """
    state, terms = state.copy(), choice.terms
    field_of = [(broader(term) or [term])[0] for term in terms]
    for number in (number for number, term in enumerate(terms) if depth_of(term) == 1):
        truths = navigation.heading_truths(choice.truths, choice.uses(state[None])[0])
        if not (choice.truths[truths.max(axis=0) < navigation.BELONGS, number] >= LEFT_OUT).any():
            continue
        parts = [part for part in np.flatnonzero(state != UNUSED).tolist() if field_of[part] == terms[number]]
        hosts = set(state[parts].tolist())
        if not parts:
            kin = {field for group in KINDRED_FIELDS if terms[number][1:] in group for field in group}
            for entry in set(state.tolist()) - {UNUSED}:
                heading = np.flatnonzero(state == entry).tolist()
                if len(heading) < MOST_TERMS and any(field_of[part][1:] in kin for part in heading):
                    hosts = {min((entry, *hosts), key=lambda host: truths[host].sum())}
        if len(hosts) == 1:
            state[parts] = UNUSED
            state[number] = hosts.pop()
    return state


def _moves(choice: Choice, state: Numbers, terms: Numbers, rng: np.random.Generator) -> Numbers:
    """Return [BATCH, terms]: for each of the terms, the state after one move that concerns it.

    A move gives the term to an entry or takes it away. It may first clear that entry or merge it into another, and
    mostly drops the terms that overlap with the moved one. A concept that is taken away leaves its parts behind.
    """
    rows, chance = np.arange(BATCH), rng.random((4, BATCH))
    used = np.flatnonzero(state != UNUSED)
    if len(used):
        terms = np.where(chance[0] < 0.3, used[rng.integers(len(used), size=BATCH)], terms)
    entries = rng.integers(choice.page_size, size=BATCH)
    loads = np.bincount(state[used], minlength=choice.page_size)
    entries[chance[1] < 0.25] = loads.argmin()
    trials = np.tile(state, (BATCH, 1))
    refuges = np.where(chance[2] < 0.15, UNUSED, rng.integers(choice.page_size, size=BATCH))
    trials = np.where((trials == entries[:, None]) & (chance[2] < 0.5)[:, None], refuges[:, None], trials)
    trials[choice.overlaps[terms] & (chance[3] < 0.85)[:, None]] = UNUSED
    trials[rows, terms] = np.where(chance[0] < 0.1, UNUSED, entries)
    # Splitting a concept pays only if several of its parts get headings in the same move.
    for row in np.flatnonzero((chance[0] < 0.1) & choice.is_parent[terms].any(axis=1)).tolist():
        parts = np.flatnonzero(choice.is_parent[terms[row]])[: 2 * MOST_TERMS]
        free = np.append(np.flatnonzero(loads == 0), state[terms[row]])
        trials[row, parts] = free[np.arange(len(parts)) % len(free)]
    return trials
