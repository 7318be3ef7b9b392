"""Rows that are alike without being duplicates, and what a cleaned copy may remove."""

import random

import numpy as np
import pyarrow as pa
import pytest

from benchmarks.entities import place, word
from dlorg import DedupRule, find_duplicates
from dlorg.dedup.certainty import respells

CYRILLIC = str.maketrans("abcdefghijklmnoprstuvw", "абцдефгхийклмнопрстувш")
RELATIVES = {
    "twins": lambda row, rng: {"given": rng.choice([name for name in GIVEN if name != row["given"]])},
    "juniors": lambda row, rng: {
        "born": f"{int(row['born'][:4]) + 27}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
    },
    "juniors born on the day": lambda row, _: {"born": f"{int(row['born'][:4]) + 30}{row['born'][4:]}"},
    "namesakes in another town": lambda _, rng: {"town": word(rng, "elsewhere", 400)},
}
GIVEN = ["Maria", "Mario", "Daniel", "Daniela", "Emma", "Anna", "Oskar", "Lucia", "Pieter", "Yusuf", "Ingrid", "Noor"]
LAYOUTS = {
    "columns": lambda row: row,
    "one name": lambda row: {"name": f"{row.pop('given')} {row.pop('family')}", **row},
    "cyrillic": lambda row: {name: value.lower().translate(CYRILLIC) for name, value in row.items()},
}


def people_with_relatives(kinds, size, *, mistyped=True):
    """Return rows and each one's entity: a list of people, of whom some are entered twice and some have a relative."""
    rng = random.Random(size)
    rows = [
        {
            "given": rng.choice(GIVEN),
            "family": word(rng, "family", 50_000) + "sen",
            "born": f"{rng.randint(1940, 1969)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
            **place(rng),
        }
        for _ in range(size)
    ]
    twice = size // 15
    rows += [{**row, "family": row["family"][:3] + row["family"][3 + mistyped :]} for row in rows[:twice]]
    entities = [*range(size), *range(twice)]
    for at in range(twice, 2 * twice):
        entities.append(len(rows))
        rows.append({**rows[at], **RELATIVES[kinds[at % len(kinds)]](rows[at], rng)})
    return rows, entities


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("kinds", [*([kind] for kind in RELATIVES), list(RELATIVES)], ids=str)
@pytest.mark.parametrize(("size", "mistyped", "wary"), [(150, True, False), (450, True, True), (300, False, False)])
def test_only_the_true_pairs_are_grouped(kinds, layout, size, mistyped, wary):
    rows, entities = people_with_relatives(kinds, size, mistyped=mistyped)
    found = find_duplicates(pa.Table.from_pylist([LAYOUTS[layout](row) for row in rows]), wary=wary)
    assert all(entities[row] == entities[kept] for row, kept in enumerate(found.group))
    assert (~found.kept).sum() >= 0.9 * (size // 15)


def list_of_towns(size):
    """Short names from a few syllables, so that equal and nearly equal ones abound, with codes that rise by region."""
    rng = random.Random(0)
    syllables = [
        "ba",
        "ber",
        "bo",
        "burg",
        "dorf",
        "ha",
        "ham",
        "ho",
        "la",
        "lin",
        "ma",
        "mar",
        "na",
        "ra",
        "san",
        "ta",
    ]
    regions = sorted(word(rng, "region", 40) for _ in range(size))
    names = ["".join(rng.choices(syllables, k=rng.choice((3, 3, 4)))).title() for _ in regions]
    return pa.table(
        {"code": 2_000_000 + np.cumsum(rng.choices(range(1, 90), k=size)), "name": names, "region": regions}
    )


@pytest.mark.parametrize("ignore", [[], ["code"]])
@pytest.mark.parametrize("size", [60, 500, 4000])
def test_a_reference_list_has_no_duplicates(size, ignore):
    assert not find_duplicates(list_of_towns(size), DedupRule(ignore=ignore)).repeated.any()


def test_typing_errors_in_a_list_of_names_are_listed_but_not_removed():
    rng = random.Random(0)
    names = [f"{word(rng, 'family', 50_000)} {word(rng, 'line', 20_000)} Limited" for _ in range(400)]
    names += [name[:3] + name[4:] for name in names[:30]]
    found = find_duplicates(pa.table({"name": names}))
    assert found.group[400:].tolist() == list(range(30))
    assert found.kept.all()


def test_equal_answers_to_a_survey_are_kept_unless_asked():
    answers = pa.table({"age": [30, 40, 50] * 20, "answer": ["yes", "no"] * 30})
    assert find_duplicates(answers).kept.all()
    assert find_duplicates(answers, DedupRule(method="identical")).kept.sum() == 6


@pytest.mark.parametrize(
    "rule",
    [
        DedupRule(),
        DedupRule(method="entities"),
        DedupRule(method="domain-independent"),
        DedupRule(method="configured", fields=[{"column": "name"}, {"column": "letter"}]),
    ],
    ids=lambda rule: rule.method,
)
def test_long_texts_that_differ_only_at_the_end_are_kept(rule):
    rng = random.Random(0)
    rows = [
        {
            "name": f"{word(rng, 'given', 2000)} {word(rng, 'family', 50_000)}",
            "letter": " ".join(word(rng, "line", 20_000) for _ in range(120)),
        }
        for _ in range(30)
    ]
    rows += [{**rows[0], "letter": rows[0]["letter"] + " but I withdraw"}, rows[1]]
    assert np.flatnonzero(~find_duplicates(pa.Table.from_pylist(rows), rule).kept).tolist() == [31]


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("ZOE JONES", "Zoë Jones", True),
        ("Jon Smith", "John Smith", True),
        ("12 High St.", "12, High Street", True),
        ("(213) 628-3781", "2136283781", True),
        ("Daniel Roth", "Daniela Roth", False),
        ("Dan Roth", "Daniela Roth", False),
        ("Jason", "Mason", False),
        ("John Smith", "John Smith Jr", False),
        ("Henry VII", "Henry VIII", False),
        ("1.5 mg", "15 mg", False),
        ("-5 points", "5 points", False),
        ("grade A-", "grade A", False),
        ("$5", "€5", False),
        ("王小明明", "王小红明", False),
    ],
)
def test_what_only_respells_a_value(one, other, same):
    assert respells(one, other) == respells(other, one) == same
