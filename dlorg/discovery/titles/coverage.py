"""Work out a table's coverage: its period, and the countries and regions that its columns name."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from dlorg.discovery.places import COUNTRY, Place, place_codes, place_key, places
from dlorg.discovery.titles.periods import header_words, period_of
from dlorg.embed.words import word_set
from dlorg.records.coverage import Coverage
from dlorg.records.datasets import Dataset
from dlorg.records.profiles import ColumnProfile

COUNTRY_WORDS = word_set("country countries cntry ctry nation iso economy staat pays país pais paese")
REGION_WORDS = word_set("""
    state states province region canton territory prefecture bundesland land région estado provincia regione
""")
# A town, a person or a team may bear the name of a region, and a language or a currency the code of a country.
_OTHER_WORDS = word_set("city town village street first last surname birth born language lang currency unit")
_COMPASS = re.compile(r"(north|south)?[- ]?(east|west)?(ern)?|cent(ral|re|er)|capital|coast", re.IGNORECASE)
NAMED_SHARE, UNNAMED_SHARE = 0.5, 0.8  # of the values that must be places, where the header says so and where not
FEWEST_NAMES, FEWEST_CODES = 4, 10  # where the header does not say so
MOST_VALUES = 500  # of a column of places that is read in full


def coverage_of(dataset: Dataset) -> Coverage:
    """Return what the profile shows of a table's period and places. Personal columns count for nothing."""
    if not dataset.profile:
        return Coverage()
    columns = zip(dataset.columns, dataset.profile.columns, strict=False)
    found = {place for column, profile in columns if column.type == "text" for place in _places_in(dataset, profile)}
    if named := {place.name for place in found if place.kind == COUNTRY}:  # a region elsewhere is a namesake
        found = {place for place in found if place.country in named}
    start, end = period_of(dataset)
    return Coverage(
        start=start,
        end=end,
        countries=tuple(sorted({place.country for place in found})),
        regions=tuple(sorted({place.name for place in found if place.kind != COUNTRY})),
    )


def _places_in(dataset: Dataset, column: ColumnProfile) -> list[Place]:
    words = header_words(column.name)
    if column.personal or not words.isdisjoint(_OTHER_WORDS):
        return []
    values = [value for value, _ in column.top_values]
    is_named = not (words.isdisjoint(COUNTRY_WORDS) and words.isdisjoint(REGION_WORDS))
    if not is_named and (len(values) < FEWEST_NAMES or not any(map(_candidates, values[:4]))):
        return []
    scope = _scope(values, words, is_named)
    if scope and len(values) < column.distinct <= MOST_VALUES:
        values = _all_values(dataset, column.name) or values
    return [place for value in values if (place := _place_in(scope, value))] if scope else []


def _scope(values: Sequence[str], header: frozenset[str], is_named: bool) -> str:
    """Return `COUNTRY` if the values are countries, the country whose regions they are, or else an empty text.

    `WA` alone may be in the United States or in Australia, so a tie gives nothing.
    """
    votes, of_named_kind = Counter[str](), Counter[str]()
    # Many countries have regions called North, Central and so on, and those of a company are none of them.
    for candidates in (_candidates(value) for value in values if not _COMPASS.fullmatch(value)):
        votes.update({_scope_of(place) for place in candidates})
        of_named_kind.update({_scope_of(place) for place in candidates if place.kind in header})
    if not header.isdisjoint(COUNTRY_WORDS) and header.isdisjoint(REGION_WORDS):
        votes = Counter({COUNTRY: votes[COUNTRY]})
    ranked = sorted(((count, of_named_kind[scope], scope) for scope, count in votes.items()), reverse=True)
    if not ranked or (len(ranked) > 1 and ranked[0][:2] == ranked[1][:2]):
        return ""
    count, of_kind, scope = ranked[0]
    are_codes = 2 * sum(len(value) <= 3 for value in values) > len(values)
    if is_named and (of_kind or (scope == COUNTRY and not header.isdisjoint(COUNTRY_WORDS))):
        return scope if count >= max(1, NAMED_SHARE * len(values)) else ""
    fewest = FEWEST_CODES if are_codes else FEWEST_NAMES
    return scope if count >= max(fewest, UNNAMED_SHARE * len(values)) else ""


@lru_cache(maxsize=100_000)
def _candidates(value: str) -> tuple[Place, ...]:
    return place_codes().get(value.strip()) or places().get(place_key(value), ())


def _scope_of(place: Place) -> str:
    return COUNTRY if place.kind == COUNTRY else place.country


def _place_in(scope: str, value: str) -> Place | None:
    return next((place for place in _candidates(value) if _scope_of(place) == scope), None)


def _all_values(dataset: Dataset, column: str) -> list[str]:
    """Read a column's distinct values, of which a profile keeps only the most frequent."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    values: dict[str, None] = {}
    try:
        with pq.ParquetFile(dataset.parquet) as file:
            for batch in file.iter_batches(columns=[column], use_threads=False):
                values |= dict.fromkeys(batch.column(0).unique().to_pylist())
    except (OSError, pa.ArrowException):  # the cache is damaged, which the next look at the lake finds and repairs
        return []
    return list(filter(None, values))
