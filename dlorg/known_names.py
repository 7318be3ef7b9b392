"""The given names, surnames and places that Faker lists for some 80 locales, for reading and for profiling."""

import importlib
import pkgutil
import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from types import ModuleType

_ACCENTS = dict.fromkeys(range(0x300, 0x370)) | str.maketrans("łøıđ", "loid")


def fold(text: str) -> str:
    """Return text in lower case and without accents."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text.casefold()).translate(_ACCENTS))


@dataclass(frozen=True, slots=True)
class KnownNames:
    given: frozenset[str]
    surnames: frozenset[str]


@cache
def known_names() -> KnownNames:
    """Load the names, folded. That takes a tenth of a second, so it waits for a value that could be a name."""
    from faker.providers import person

    return KnownNames(_listed(person, re.compile("first_")), _listed(person, re.compile("last_")))


@cache
def known_places() -> frozenset[str]:
    from faker.providers import address

    return _listed(address, re.compile("^(countries|states|provinces|regions|cities|city_names|counties)$"))


def _listed(providers: ModuleType, attributes: re.Pattern[str]) -> frozenset[str]:
    """Return what some lists of one kind of Faker's providers hold, in all locales."""
    entries: set[str] = set()
    for locale in pkgutil.iter_modules(providers.__path__):
        provider = importlib.import_module(f"{providers.__name__}.{locale.name}").Provider
        for attribute, listed in vars(provider).items():
            if isinstance(listed, tuple | list | dict) and attributes.search(attribute):
                entries.update(entry for entry in listed if isinstance(entry, str))
    return frozenset(map(fold, entries))
