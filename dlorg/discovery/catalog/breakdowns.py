"""What can truly be said of a table that tells no subject: what its rows are broken down by."""

from collections.abc import Iterable

from dlorg.embed.generic import GENERIC_STEMS, is_when_or_where
from dlorg.embed.words import stems

_PEOPLE = "race ethnicity gender sex age"
_AREAS = "jurisdiction municipality neighborhood neighbourhood province suburb township tract ward"
_KINDS = ("category", "class", "description", "text", "type")  # `location type` holds kinds of thing, and not places

# The first that a column's name bears out is taken, so the rarer and more telling come first.
BREAKDOWNS = {
    "by race, age or sex": _PEOPLE,
    "with addresses or coordinates": "address street latitude longitude coordinates",
    "by county, city or other area": f"{_AREAS} borough city country county district geography postcode region "
    "state town zip",
    "by year, month or day": "date day month quarter week year",
}


def is_breakdown(header: str) -> bool:
    """Return whether a column only says when, where or of which people. Tables on any subject have such columns."""
    rest = stems(header) - GENERIC_STEMS
    if rest:
        return rest <= stems(f"{_PEOPLE} {_AREAS}")
    return is_when_or_where(header) and not header.endswith(_KINDS)


def breakdown_of(headers: Iterable[str]) -> str:
    """Return the term for a table with these column names, or an empty text if none fits."""
    found = {word for header in headers for word in stems(header)}
    return next((f"#{name}" for name, words in BREAKDOWNS.items() if found & stems(words)), "")
