"""The fast parts against plain versions."""

import itertools
import math
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dlorg.dedup import cells, compare, hashing, levels
from dlorg.dedup.fields import make_field
from dlorg.dedup.groups import link_average


def link_plainly(rows, scores):
    groups = [{row} for row in range(rows)]
    while True:
        means = [
            (np.mean(between), one, other)
            for one, other in itertools.combinations(groups, 2)
            if (between := [score for pair, score in scores.items() if {*pair} & one and {*pair} & other])
        ]
        mean, one, other = max(means, key=lambda found: found[0], default=(0, None, None))
        if mean <= 0:
            return groups
        one |= other
        groups.remove(other)


@given(st.integers(0, 10_000))
def test_linkage_in_rounds_equals_merging_one_by_one(seed):
    rng = np.random.default_rng(seed)
    scores = {pair: rng.normal(-0.2) for pair in itertools.combinations(range(12), 2) if rng.random() < 0.5}
    labels = link_average(12, *np.array(list(scores)).T, np.array(list(scores.values())))
    found = [set(np.flatnonzero(labels == label)) for label in set(labels)]
    assert sorted(map(sorted, found)) == sorted(map(sorted, link_plainly(12, scores)))


@given(st.lists(st.text(max_size=40)))
def test_hashing_without_numba_equals_the_kernel(texts):
    offsets, data = cells.text_buffers(cells.text_array(["skipped", *texts])[1:])
    assert (cells._hash_by_position(offsets[:-1], np.diff(offsets), data) == hashing.hash_bytes(offsets, data)).all()


def test_one_link_does_not_chain_unlike_rows():
    labels = link_average(3, np.array([0, 1, 0]), np.array([1, 2, 2]), np.array([3.0, 2.0, -9.0]))
    assert labels[0] == labels[1] != labels[2]


@given(st.lists(st.from_regex(r"[abc]{1,4}( [abc]{1,4}){0,2}", fullmatch=True), min_size=2, max_size=8, unique=True))
def test_trigram_kernels_equal_sets(values):
    speller = compare.Speller(make_field("", pa.array(values)))
    grams = [{f" {value} "[at : at + 3] for at in range(len(value)) if value[at] != " "} for value in values]
    holders = Counter(itertools.chain(*grams))

    def weigh(found):
        return sum(math.log(1 + (len(values) + 1) / holders[gram]) for gram in found)

    shared = weigh(grams[0] & grams[1])
    codes = np.array([1], np.int32)
    found = compare._share_grams(speller.offsets, speller.data, speller.weights, speller.norms, codes, codes + 1)
    assert found[0] == pytest.approx(shared / 2 * (1 / weigh(grams[0]) + 1 / weigh(grams[1])), abs=1e-5)


@pytest.mark.parametrize(
    ("one", "other", "level"),
    [
        ("Mc Donald's", "MCDONALDS", levels.EQUAL),
        ("Katherine", "Kahterine", levels.SLIP),
        ("Lee, Katherine", "Katherine Lee", levels.NEAR),
        ("Northern Ward 1", "Northern Ward 2", levels.VARIANT),
        ("Katherine", "Bob", levels.DIFFERENT),
        ("Katherine", None, levels.MISSING),
    ],
)
def test_levels(one, other, level):
    field = make_field("", pa.array([one, other, "something else entirely"]))
    assert compare.Grader([field]).grade(np.array([0]), np.array([1])).item() == level


@pytest.mark.parametrize(
    ("one", "other", "abbreviated"),
    [
        ("Alder Paving Ltd", "Alder Paving Limited", True),
        ("12 Quay Rd", "12 Quay Road", True),
        ("12 Quay Rd", "13 Quay Road", False),
        ("Oak Road", "Oakland Road", False),
        ("Phase I", "Phase III", False),
        ("Alder Paving Ltd", "Alder Paving Lettings", False),
        ("with transport", "without transport", False),
    ],
)
def test_abbreviations(one, other, abbreviated):
    others = ["Heron Ltd", "Dune Ltd", "Sable Ltd", *["with transport", "without transport"] * 3]
    level = compare.Grader([make_field("", pa.array([one, other, *others]))]).grade(np.array([0]), np.array([1])).item()
    assert (level == levels.SLIP) == abbreviated


def test_swapped_names_are_seen():
    fields = [make_field("", pa.array(names)) for names in (["Olivia", "Burke"], ["Burke", "Olivia"])]
    assert (compare.Grader(fields).grade(np.array([0]), np.array([1])) == levels.MOVED).all()
