"""The terms that labels are made of.

A term is a concept of the classification (`/Health/Diseases`), a piece of a path (`=bob-ross`), a phrase of a
table's own (`bus route`), or a breakdown (`#by year, month or day`).
"""

import re
from collections.abc import Iterable, Mapping

from dlorg.embed.words import ACRONYMS, is_readable, is_word, plain
from dlorg.records.catalog import Description

# How truly a term describes its table, by where it came from. That of a concept is its chance.
NAME, NAME_WORD, TYPICAL_PHRASE, HEADER, LAST_RESORT = 0.9, 0.6, 0.45, 0.3, 0.2


def concept(*lineage: str) -> str:
    """Return the term for a field, a subject or a topic."""
    return "".join(f"/{name.replace('/', ' ')}" for name in lineage)


def literal(piece: str) -> str:
    """Return the term for the name of a folder or a file."""
    return f"={piece}"


def is_code(name: str) -> bool:
    """Return whether the name of a folder or file is a number or a code, such as `db035`, which tells nothing."""
    return any(map(str.isdigit, name)) and not any(len(word) > 2 and is_readable(word) for word in plain(name).split())


def depth_of(term: str) -> int:
    """Return 1 for a field, 2 for a subject, 3 for a topic, and 0 for any other term."""
    return term.count("/") if term.startswith("/") else 0


def broader(term: str) -> list[str]:
    """Return the concepts above a term, the field first."""
    return ["/".join(term.split("/")[: depth + 1]) for depth in range(1, depth_of(term))]


def is_within(term: str, other: str) -> bool:
    """Return whether a term is the other one, or a concept below it."""
    return term == other or term.startswith(f"{other}/")


def display(term: str) -> str:
    """Return the term as it stands in the middle of a label."""
    if term.startswith("="):
        words = re.sub(r"(?<!\d)-|-(?!\d)|[_:]", " ", term[1:]).split()
        text = " ".join(
            word.upper() if 1 < len(word) <= 4 and term.islower() and word.isalpha() and not is_word(word) else word
            for word in words
        )
    elif term.startswith("#"):
        text = f"tables {term[1:]}"
    elif depth_of(term):
        text = term.rpartition("/")[2]
        text = text if text[1:2].isupper() or text.startswith("American") else text[:1].lower() + text[1:]
    else:
        text = term
    return " ".join(word.upper() if word in ACRONYMS else word for word in text.split())


def truth_in(description: Description, term: str) -> float:
    """Return how well the table bears the term out, by what it holds or by its path."""
    if term in description.terms or depth_of(term):
        return description.terms.get(term, 0.0)
    if term.startswith("#"):
        return NAME * (term == description.breakdown)
    if term.startswith("="):
        return NAME * (term[1:] in description.path)
    return NAME_WORD * (f" {term} " in f" {plain(description.path)} ")


def with_breakdown(terms: Mapping[str, float], breakdown: str) -> Mapping[str, float]:
    """Return a table's terms with its breakdown, which only the pages for tables that tell no subject are headed by."""
    return {**terms, breakdown: NAME} if breakdown else terms


def truth_of_heading(terms: Mapping[str, float], heading: Iterable[str]) -> float:
    """Return the chance that one of a heading's terms is true of a table with these terms."""
    untrue = 1.0
    for term in heading:
        untrue *= 1 - terms.get(term, 0.0)
    return 1 - untrue
