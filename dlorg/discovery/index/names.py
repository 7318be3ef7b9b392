"""What a column's name says about the thing that it identifies."""

import re
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Literal, NamedTuple, get_args

from dlorg.discovery.index.terms import STOP_WORDS
from dlorg.embed.words import is_word, stem, word_set, words
from dlorg.records.datasets import Dataset

Role = Literal["key", "measure", ""]
ROLES: tuple[Role, ...] = get_args(Role)

KEY_WORDS = word_set("""
    id ids key code pk fk sk identifier uid uuid guid kennung schlüssel schluessel cod codigo código clave codice kod
    identifiant
""")
NUMBER_WORDS = word_set("number no nr reference nummer numero número numéro numer")
# Public schemes of numbers, which mean the same in every system.
SCHEME_WORDS = word_set("""
    fips geoid zip zipcode zcta postcode postal plz cep iso numeric ags ibge insee istat ine nuts naics sic nace isic
    isbn issn ean gtin upc cik npi duns siren siret imo mmsi wmo
""")
PARENT_WORDS = word_set("""
    parent manager boss supervisor reports superior predecessor successor previous next father mother chef vorgesetzter
""")
FILLER_WORDS = word_set("dim fact tbl raw stg staging export master list lookup information final clean unique primary")
# By themselves, these number the rows of any table.
COUNTER_WORDS = word_set("row index sequence line record entry serial unnamed column col field meta object oid fid gid")
MEASURE_WORDS = word_set("""
    count total sum amount quantity price cost value score rank ranking position percent rate ratio age size weight
    height length duration average mean median minimum maximum points votes population flag level rating status type
    category class priority version step result anzahl summe menge preis betrag wert alter rang punkte valor
    cantidad quantidade precio preço prix montant
""")
_GLUED_KEY = re.compile(r"(\w{3,}?)(key|id|code|num|no|nr|nummer|kennung|schlüssel|schluessel)")


class Name(NamedTuple):
    subject: str  # stems; the last says what the thing is, and the others qualify it
    role: Role
    is_public: bool = False  # it names a public scheme of numbers
    is_parent: bool = False  # it may refer to another row of its own table


def read_name(column: str, table: str) -> Name:
    """Read a column's name. `o_custkey` is the key of a customer, and so is a bare `id` in a table of customers."""
    name = _read_name(column)
    return name._replace(subject=table) if name == Name("", "key") else name


def table_subject(dataset: Dataset) -> str:
    return _read_name(dataset.table.part or PurePosixPath(dataset.source).name.partition(".")[0]).subject


@lru_cache(maxsize=100_000)
def compare_subjects(subject: str, other: str) -> float:
    """Return 1 for the same words, and most of that where one qualifies the other, as `billing customer` does."""
    few, many = sorted((subject.split(), other.split()), key=len)
    if not few or few[-1] != many[-1]:
        return float(bool(few) and set(few) == set(many)) or _compare_compounds(few, many)
    shared = sum(word in many for word in few)
    return (shared / len(few)) ** 2 * (0.6 + 0.4 * shared / len(many))


def _compare_compounds(few: list[str], many: list[str]) -> float:
    """Compare subjects of which one may be written as one word, as `lieferadresse` qualifies `adresse`."""
    if len(few) != 1:
        return 0.0
    short, long = sorted((few[0], many[-1]), key=len)
    return 0.6 * (len(short) >= 4 and len(long) >= len(short) + 4 and long.endswith(short))


@lru_cache(maxsize=100_000)
def _read_name(name: str) -> Name:
    parts = [part for word in words(name) for part in _split_key(word) if not part.isdigit()]
    subject = [part for part in parts if part not in KEY_WORDS | NUMBER_WORDS | FILLER_WORDS and len(part) > 1]
    if subject and COUNTER_WORDS.issuperset(subject):
        return Name("", "measure")
    subject = [part for part in subject if len(part) > 2] or subject  # two letters may be a table's prefix
    is_public = not SCHEME_WORDS.isdisjoint(parts)
    counts_things = parts[:1] == ["number"] and bool(subject)
    is_measure = counts_things or not MEASURE_WORDS.isdisjoint(subject)
    is_key = not KEY_WORDS.isdisjoint(parts) or (is_public and not is_measure)
    stems = " ".join(_stem(word) for word in subject if word not in STOP_WORDS)
    return Name(stems, "key" if is_key else "measure" if is_measure else "", is_public, bool(PARENT_WORDS & set(parts)))


def _stem(word: str) -> str:
    """Stem a word. German's endings are also most of the plurals of its neighbours, so they serve for other words."""
    return stem(word if is_word(word) else stem(word, "german"))


def _split_key(word: str) -> list[str]:
    glued = _GLUED_KEY.fullmatch(word)
    return [*words(glued[1]), *words(glued[2])] if glued and not is_word(word) else [word]
