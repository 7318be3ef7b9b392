"""Find the tables that meet a search filter, from the groupings and the coverage of a run."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping

from dlorg.errors import DlorgError
from dlorg.lake.groups import Groups
from dlorg.records.coverage import Coverage
from dlorg.records.filters import SearchFilter

NONE = frozenset[str]()


def matching_paths(
    where: SearchFilter,
    paths: Collection[str],
    groups: Groups,
    covered: Mapping[Coverage, Collection[str]],
    owners: Callable[[], Mapping[str, str]],
) -> frozenset[str]:
    """Return those of `paths` that meet a filter. `covered` has paths by coverage, and `owners` gives names by path."""

    def covering(test: Callable[[Coverage], bool]) -> set[str]:
        return {path for coverage, held in covered.items() if test(coverage) for path in held}

    found, status = frozenset(paths), groups["Status"]
    if where.period:
        start, end = where.period_ends
        found &= covering(lambda coverage: coverage.overlaps(start, end))
    if where.place:
        named = list(_places_named(where.place))
        found &= covering(
            lambda c: any(land in c.countries and (not part or part in c.regions) for land, part in named)
        )
    if folder := where.folder.removeprefix("./").strip("/"):
        spellings = (where.folder.rstrip("/"), folder, f"/{folder}")  # a named source's folders begin with a slash
        found &= next((groups["Folder"][name] for name in spellings if name in groups["Folder"]), NONE)
    if where.format:
        found &= groups["Format"].get(where.format.lower().lstrip("."), NONE)
    if where.owner:
        names = owners()
        fitting = {name for name in set(names.values()) if _words(where.owner) <= _words(name)}
        found &= {path for path, name in names.items() if name in fitting}
    warned, set_aside, personal = (status.get(n, NONE) for n in ("quality warnings", "set aside", "personal columns"))
    if where.quality == "passed":
        found -= warned | set_aside
    elif where.quality:
        found &= warned if where.quality == "warnings" else set_aside
    if where.personal is not None:
        found = found & personal if where.personal else found - personal
    return found


def stands_for(members: Collection[str], where: SearchFilter, meeting: frozenset[str]) -> bool:
    """Return whether a collection is the hit for those of its members that meet a filter, rather than the best of them.

    It is not where only one meets it, or where the others would bring in what the filter rules out.
    """
    count = len(meeting.intersection(members))
    return count == len(members) or (count > 1 and where.personal is not False and where.quality != "passed")


def _places_named(text: str) -> Iterator[tuple[str, str]]:
    """Yield the country and the region, if it is one, of each place so named. `CA` is Canada, not California."""
    from dlorg.discovery.places import COUNTRY, place_codes, place_key, places

    coded = place_codes().get(text.upper(), ())
    found = places().get(place_key(text)) or [place for place in coded if place.kind == COUNTRY] or coded
    if not found:
        raise DlorgError(f"{text!r} is no country or region that dlorg knows; to find a town, put it in the query")
    return ((place.country, "" if place.kind == COUNTRY else place.name) for place in found)


def _words(name: str) -> set[str]:
    return set(re.findall(r"\w+", name.casefold())) or {name}
