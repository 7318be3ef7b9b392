"""The names of countries and of their states, provinces and districts, from ISO 3166."""

import json
import re
import unicodedata
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple


class Place(NamedTuple):
    name: str
    country: str  # the name of the country that it lies in, or its own


def place_key(text: str) -> str:
    """Return a name in lower case, with single spaces and without accents or punctuation."""
    letters = "".join(
        char for char in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(char)
    )
    return " ".join(re.findall(r"[^\W_]+", letters))


@cache
def places() -> dict[str, tuple[Place, ...]]:
    """Return the places that go by each `place_key`, countries first."""
    found: dict[str, tuple[Place, ...]] = {}
    countries = {}
    for country in _database("3166-1"):
        countries[country["alpha_2"]] = name = country.get("common_name") or country["name"].partition(",")[0]
        for key in {place_key(text) for text in (name, country["name"], country.get("official_name", name))}:
            found[key] = (*found.get(key, ()), Place(name, name))
    for part in _database("3166-2"):
        name = re.split(r" [\[(]|,", part["name"])[0]
        key = place_key(name)
        found[key] = (*found.get(key, ()), Place(name, countries[part["code"][:2]]))
    return found


def _database(standard: str) -> list[dict[str, Any]]:
    """Read pycountry's file itself, since its objects take several times as long to make."""
    spec = find_spec("pycountry")
    assert spec and spec.origin
    return json.loads(Path(spec.origin).with_name("databases").joinpath(f"iso{standard}.json").read_bytes())[standard]
