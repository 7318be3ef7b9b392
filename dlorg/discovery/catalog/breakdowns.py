"""What can truly be said of a table that tells no subject: what its rows are broken down by."""

from collections.abc import Iterable

from dlorg.embed.generic import GENERIC_STEMS, is_when_or_where
from dlorg.embed.words import stems

_PEOPLE = "race ethnicity gender sex age"

# The first that a column's name bears out is taken, so the rarer and more telling come first.
BREAKDOWNS = {
    "by race, age or sex": _PEOPLE,
    "with addresses or coordinates": "address street latitude longitude coordinates",
    "by county, city or other area": "borough city country county district geography jurisdiction municipality "
    "neighborhood neighbourhood postcode province region state suburb town township tract ward zip",
    "by year, month or day": "date day month quarter week year",
}


def is_breakdown(header: str) -> bool:
    """Return whether a column only says when, where or of which people. Tables on any subject have such columns."""
    rest = stems(header) - GENERIC_STEMS
    return rest <= stems(_PEOPLE) if rest else is_when_or_where(header)


def breakdown_of(headers: Iterable[str]) -> str:
    """Return the term for a table with these column names, or an empty text if none fits."""
    found = {word for header in headers for word in stems(header)}
    return next((f"#{name}" for name, words in BREAKDOWNS.items() if found & stems(words)), "")
