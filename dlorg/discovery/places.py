"""The names and codes of countries and of their states, provinces and districts, from ISO 3166."""

import json
import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

COUNTRY = "country"
_ABBREVIATING = ("AU", "BR", "CA", "CH", "DE", "IN", "IT", "MX", "US")  # where people write a part's code alone
# Names in everyday use that the standard lacks.
_OTHER_NAMES = {
    "BN": ("Brunei",),
    "CD": ("Democratic Republic of the Congo", "DR Congo"),
    "CI": ("Ivory Coast",),
    "CV": ("Cape Verde",),
    "GB": ("UK", "Great Britain"),
    "KR": ("Republic of Korea",),
    "RU": ("Russia",),
    "TR": ("Turkey",),
    "US": ("USA",),
}


class Place(NamedTuple):
    name: str
    country: str  # the name of the country that it lies in, or its own
    kind: str = COUNTRY  # or ISO's word for a part, in lower case, such as "state"


def place_key(text: str) -> str:
    """Return a name in lower case, with single spaces and without accents or punctuation."""
    if text.isascii():
        return " ".join(re.findall("[a-z0-9]+", text.lower()))
    letters = "".join(
        char for char in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(char)
    )
    return " ".join(re.findall(r"[^\W_]+", letters))


def places() -> dict[str, tuple[Place, ...]]:
    """Return the places that go by each `place_key`, countries first."""
    return _by_name_and_code()[0]


def place_codes() -> dict[str, tuple[Place, ...]]:
    """Return the places that go by each code, such as `DE`, `DEU`, `US-OH` and `OH`, countries first."""
    return _by_name_and_code()[1]


@cache
def _by_name_and_code() -> tuple[dict[str, tuple[Place, ...]], dict[str, tuple[Place, ...]]]:
    named: dict[str, tuple[Place, ...]] = {}
    coded: dict[str, tuple[Place, ...]] = {}

    def add(place: Place, names: Iterable[str], codes: Iterable[str]) -> None:
        for index, keys in ((named, set(map(place_key, names))), (coded, codes)):
            for key in keys:
                index[key] = (*index.get(key, ()), place)

    countries = {}
    for country in _database("3166-1"):
        code, others = country["alpha_2"], _OTHER_NAMES.get(country["alpha_2"], ())
        name = country.get("common_name") or country["name"].partition(",")[0]
        countries[code] = name = others[0] if code == "CD" else name  # there are two Congos
        names = (name, country["name"], country.get("official_name", name), *others)
        add(Place(name, name), names, (code, country["alpha_3"]))
    for part in _database("3166-2"):
        name, (code, _, own) = re.split(r" [\[(]|,", part["name"])[0], part["code"].partition("-")
        codes = (part["code"], own) if code in _ABBREVIATING and own.isalpha() else (part["code"],)
        add(Place(name, countries[code], part["type"].lower()), (name,), codes)
    return named, coded


def _database(standard: str) -> list[dict[str, Any]]:
    """Read pycountry's file itself, since its objects take several times as long to make."""
    spec = find_spec("pycountry")
    assert spec and spec.origin
    return json.loads(Path(spec.origin).with_name("databases").joinpath(f"iso{standard}.json").read_bytes())[standard]
