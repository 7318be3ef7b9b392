"""Divide the items of one page among its entries: by annealed headings, or as a hierarchy has them."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from dlorg.discovery.catalog import navigation
from dlorg.discovery.catalog.annealing import BATCH, UNUSED, Choice, Trace, anneal, with_kindred_fields
from dlorg.discovery.catalog.hierarchy import Hierarchy
from dlorg.discovery.catalog.items import Items, Numbers
from dlorg.discovery.catalog.terms import depth_of, is_within
from dlorg.embed.base import Vectors
from dlorg.records.catalog import PageKind

SAMPLE, CANDIDATES = 400, 70  # items and terms that choose a page's headings
STEPS, FIRST_PAGE = 9, 2.5  # for the square root of the number of items, and times that for the first page
COMMON = 0.9  # the share of a page's items from which a term cannot tell them apart
# The power of a truth by the depth of its term. A doubtful item so goes under the broader heading, which is still true.
CAUTION = (1.0, 1.0, 1.25, 1.5)
ALIKE = 0.93  # the mean cosine to their centre from which only their names tell tables apart


class Entry(NamedTuple):
    kind: PageKind
    heading: tuple[str, ...]  # empty where the labeller is to find one
    members: list[int]


class Divider(Protocol):
    def divide(self, members: list[int], within: tuple[str, ...]) -> list[Entry]:
        """Return two or more entries, and at most a page of them. `within` is the nearest heading of concepts above."""


def runs_by_name(items: Items, members: list[int], page_size: int) -> list[Entry]:
    """Cut the items, in order of their paths, into runs of equal length."""
    in_order = sorted(members, key=lambda item: items.paths[items.typical(item)])
    runs = np.array_split(in_order, min(page_size, math.ceil(len(members) / page_size)))
    return [Entry("run", (), run.tolist()) for run in runs]


@dataclass
class Cutter:
    """Shows a hierarchy as it is."""

    items: Items
    page_size: int
    hierarchy: Hierarchy | None

    def divide(self, members: list[int], within: tuple[str, ...]) -> list[Entry]:
        total = self.items.directions(members[:SAMPLE]).mean(axis=0)
        if self.hierarchy is None or np.linalg.norm(total) >= ALIKE:
            return runs_by_name(self.items, members, self.page_size)
        branches, left = self.hierarchy.cut([self.items.typical(item) for item in members], self.page_size)
        entries = [Entry("subject", (), [members[place] for place in branch]) for branch in branches]
        return entries + [Entry("other", (), [members[place] for place in left])] * bool(len(left))


@dataclass
class Annealer:
    """Starts from the hierarchy's branches, if there is one, and anneals their headings.

    `moves` and `time_limit_s` are for all pages together, and are shared out by the pages' sizes.
    """

    items: Items
    page_size: int
    hierarchy: Hierarchy | None = None
    seed: int = 0
    effort: float = 1.0  # times the usual number of moves
    moves: int | None = None
    time_limit_s: float | None = None
    moves_made: int = field(default=0, init=False)
    trace: Trace = field(default=(), init=False)  # of the first page

    def __post_init__(self) -> None:
        self._rng = np.random.default_rng(self.seed)
        self._cutter = Cutter(self.items, self.page_size, self.hierarchy)

    def divide(self, members: list[int], within: tuple[str, ...]) -> list[Entry]:
        sample = members if len(members) <= SAMPLE else self._rng.choice(members, SAMPLE, replace=False).tolist()
        weights = self.items.weights(sample)
        terms = self._candidates(sample, weights, within)
        if terms:
            truths = self._truths(sample, terms, within)
            directions, scale = self.items.directions(sample), len(members) / len(sample)
            choice = Choice(terms, truths, weights / weights.sum(), directions, scale, self.page_size)
            steps, deadline = self._allowance(len(members))
            state, trace = anneal(choice, self._start(choice, sample), steps, self._rng, deadline)
            is_first_page = not self.moves_made
            state = state if within else with_kindred_fields(choice, state)
            entries = self._place(members, choice, state, within)
            self.moves_made, self.trace = self.moves_made + steps * BATCH, self.trace or trace
            if max(len(entry.members) for entry in entries) <= COMMON * len(members):
                return entries if is_first_page else self._with_branches(entries, within)
        return self._cutter.divide(members, within)

    def _with_branches(self, entries: list[Entry], within: tuple[str, ...]) -> list[Entry]:
        """Where headings speak for few of many items, give half the page to branches of the rest.

        Otherwise each level would shed a few items, and most would lie behind a long chain of "Other".
        """
        sizes = {entry.kind: len(entry.members) for entry in entries}
        count = sum(len(entry.members) for entry in entries)
        if self.page_size < 4 or sizes.get("other", 0) <= max(count / 2, self.page_size**2):
            return entries
        headed = sorted((entry for entry in entries if entry.heading), key=lambda entry: -len(entry.members))
        kept = [entry for entry in headed[: self.page_size // 2] if len(entry.members) * 3 * self.page_size >= count]
        rest = sorted(item for entry in entries if entry not in kept for item in entry.members)
        return kept + Cutter(self.items, self.page_size - len(kept), self.hierarchy).divide(rest, within)

    def _allowance(self, count: int) -> tuple[int, float]:
        """Return the steps for a page of so many items, and the time by which they must end."""
        tables = len(self.items.ids)
        share = count / tables / max(1.0, math.log(tables, navigation.TYPICAL_ENTRIES) - 0.5)
        # Everybody reads the first page, and few read any one of a large lake's others.
        care = np.clip(math.sqrt(SAMPLE / tables), 0.45, 1.5) if self.moves_made else FIRST_PAGE
        usual = self.effort * care * STEPS * math.sqrt(min(count, 2 * SAMPLE))
        steps = usual if self.moves is None else self.moves * share / BATCH
        return math.ceil(steps), time.monotonic() + (self.time_limit_s or math.inf) * share

    def _candidates(self, sample: list[int], weights: Vectors, within: tuple[str, ...]) -> list[str]:
        """Return the commonest terms that can tell the items apart. Below a heading, concepts must be part of it."""
        terms = [
            term
            for term in self.items.commonest(sample, weights, 4 * CANDIDATES)
            if not (depth_of(term) and within) or any(is_within(term, above) for above in within)
        ]
        truths = self._truths(sample, terms, within)
        is_concept = np.array([depth_of(term) > 0 for term in terms], bool)
        holders = (truths >= navigation.BELONGS).sum(axis=0)
        # A phrase of one item says no more than the item's own entry.
        is_name = np.array([term.startswith("=") for term in terms], bool)
        useful = (holders >= 2 - (is_concept | is_name)) & ((truths >= 0.5).mean(axis=0) < COMMON)
        worth = weights @ truths**2 * np.where(is_concept, 1, 0.6)
        return [terms[place] for place in np.argsort(-worth, kind="stable") if useful[place]][:CANDIDATES]

    def _truths(self, members: Sequence[int], terms: Sequence[str], within: tuple[str, ...]) -> Vectors:
        """Return [members, terms]. Someone who has come this far has a need within the heading above."""
        truths = self.items.truths(members, terms)
        if within:
            reached = self.items.truths(members, within).sum(axis=1, keepdims=True)
            truths[:, [depth_of(term) > 0 for term in terms]] /= np.sqrt(reached.clip(0.2, 1))
        return truths.clip(max=1) ** np.take(CAUTION, [depth_of(term) for term in terms]).astype(np.float32)

    def _start(self, choice: Choice, sample: list[int]) -> Numbers:
        """Give each branch of the hierarchy the term that best sets it apart."""
        state = np.full(len(choice.terms), UNUSED)
        if self.hierarchy is not None:
            branches, _ = self.hierarchy.cut([self.items.typical(item) for item in sample], self.page_size)
            everywhere = choice.weights @ choice.truths
            for entry, branch in enumerate(branches[: self.page_size - 1]):
                here = choice.weights[branch] @ choice.truths[branch]
                fit = here**2 / (everywhere + 1e-9) * ~choice.overlaps[state != UNUSED].any(axis=0)
                if fit.max() > 0:
                    state[fit.argmax()] = entry
        return state

    def _place(self, members: list[int], choice: Choice, state: Numbers, within: tuple[str, ...]) -> list[Entry]:
        """Put every item under the heading that is truest of it."""
        used = np.flatnonzero(state != UNUSED)
        terms = [choice.terms[number] for number in used.tolist()]
        truths = navigation.heading_truths(self._truths(members, terms, within), choice.uses(state[None])[0][:, used])
        chosen = np.where(truths.max(axis=0) >= navigation.BELONGS, truths.argmax(axis=0), UNUSED)
        kept = [entry for entry in range(self.page_size) if (chosen == entry).any()]
        if len(kept) == self.page_size and (chosen == UNUSED).any():  # the sample had no item for "Other"
            smallest = min(kept, key=lambda entry: np.count_nonzero(chosen == entry))
            chosen[chosen == smallest] = UNUSED
        return [
            Entry(
                "other" if entry == UNUSED else "subject",
                tuple(term for term, number in zip(terms, used, strict=True) if state[number] == entry),
                [members[place] for place in np.flatnonzero(chosen == entry)],
            )
            for entry in np.unique(chosen).tolist()
        ]
