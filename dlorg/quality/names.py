"""Recognize the names of people, by the given names and surnames that Faker lists for some 80 locales."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from dlorg.known_names import fold, known_names, known_places
from dlorg.quality.words import UNSPACED, word_set, words_of

FORMS_OF_ADDRESS = "Mr|Mrs|Ms|Herrn?|Frau|Mme|Mlle|Monsieur|Sra|Señora?|Signora?|Dhr|Mevr|Pani"
TITLES = f"{FORMS_OF_ADDRESS}|Miss|Dr|Prof|Sir|Madame|Sr"  # these are also in the names of drinks, films and streets
ADDRESSED = rf"(?:{FORMS_OF_ADDRESS})\.? |(?:Dr|Prof)\. "
FIRST_TRIED = 12  # values that are tried before a test is given up
MIN_SHARE_NAMING = 0.25
MAX_CHARACTERS = 50
MAX_WORDS = 6

# Python and DuckDB both read these patterns, and share no class for capital letters.
_CAPITAL, _SMALL = "[A-ZÀ-ÖØ-ÞĆČĐĽŁİŚŞŠŹŻŽΆ-ΫЀ-Я]", "[a-zß-öø-ÿā-žά-ώа-џ]"
_CAPITALIZED = f"(?:O'|Ma?c)?{_CAPITAL}{_SMALL}+(?:-{_CAPITAL}{_SMALL}+)?"
CAPITALIZED_RUN = rf"(?:(?:{TITLES})\.|{_CAPITALIZED})(?: (?:{_CAPITAL}\.? )?{_CAPITALIZED})+"
CONTEXT_WORDS = 4  # on either side of a name

_RUN = re.compile(CAPITALIZED_RUN)
_RUN_START = re.compile(rf"{_CAPITAL}{_SMALL}+\.? {_CAPITAL}")
_SMALL_WORD = re.compile(rf"(?<![^\W\d_]){_SMALL}{{2}}")
_TITLE = re.compile(rf"\b({TITLES})\.? ", re.IGNORECASE)
_FORM_OF_ADDRESS = re.compile(rf"\b({FORMS_OF_ADDRESS})\.? ")
_ADDRESSED = re.compile(ADDRESSED)
_FIRST_OF_LIST = re.compile(r"([^\s,;]+(?: [^\s,;]+){1,3})[,;] [^\s,;]+ [^\s,;]")
_NOT_IN_A_NAME = re.compile(r"[\d_!-&(-+/:-@\[-`{-~]")


def are_places(values: Sequence[str]) -> bool:
    """Whether most of these values are countries, states or cities, many of which bear people's names."""
    return sum(fold(value) in known_places() for value in values) > 0.6 * len(values)


@dataclass(slots=True)
class NameShares:
    """The shares of a column's values that are like names, in each of several ways."""

    shaped: float = 0  # a few words, none of which is that of a firm or a place
    one_word: float = 0
    several_words: float = 0
    given: float = 0  # one word, a given name
    surname: float = 0  # one word, a surname
    given_and_other: float = 0  # several words, a given name and one that is not known
    full: float = 0  # several words, a given name and a surname

    @property
    def known(self) -> float:
        """The share of known names, in which the weaker kinds of match count for less."""
        return self.full + 0.85 * self.given + 0.65 * self.given_and_other


def measure_names(values: Sequence[str]) -> NameShares:
    """Say how far these values are like the names of people."""
    shares, each = NameShares(), 1 / max(1, len(values))
    everyday, impersonal = word_set("everyday name"), word_set("not a person")
    for value in values:
        if first_of_list := _FIRST_OF_LIST.match(value):
            value = first_of_list[1]
        if len(value) > MAX_CHARACTERS or _NOT_IN_A_NAME.search(value):
            continue
        title = _TITLE.match(value)
        words = words_of(value[title.end() :] if title else value)
        if not 0 < len(words) <= MAX_WORDS or not impersonal.isdisjoint(words):
            continue
        if len(words) > 2 and words[-1] in word_set("premises"):
            continue  # it is named after someone
        known = known_names()
        shares.shaped += each
        if len(words) == 1 and not value.isascii() and UNSPACED.match(value):
            words = _split_surname(words[0])
        if len(words) == 1:
            if len(words[0]) > 2 or not value.isascii():  # shorter ones are codes
                shares.one_word += each
                shares.given += each * (words[0] in known.given and words[0] not in everyday)
                shares.surname += each * (words[0] in known.surnames and words[0] not in everyday)
            continue
        shares.several_words += each
        if value[0].isupper() and value.rpartition(" ")[2].islower():
            continue  # a phrase, such as "Latin victory"
        first, last = words[0], words[-1]
        orders = [(first, last), (words[1], first), (last, first)]  # the surname may come first
        given = [(name, other) for name, other in orders if name in known.given and len(name + other) > 2]
        leading = words[1] if "," in value else first
        if any(other in known.surnames and not {name, other} <= everyday for name, other in given):
            shares.full += each
        elif (leading in known.given and leading not in everyday) or title or _is_east_asian(words):
            shares.given_and_other += each
        elif "." in value and (named := [word for word in words if len(word) > 1]) and len(named) == 1:
            shares.given_and_other += each * (named[0] in known.surnames)  # initials and a surname
    return shares


def _split_surname(word: str) -> list[str]:
    """Split a Chinese, Japanese or Korean name, which is written without a space, after its surname."""
    known = known_names()
    if word not in known.given and word not in known.surnames:
        for size in (3, 2, 1):
            if 0 < len(word) - size <= (2 if size == 1 else 3) and word[:size] in known.surnames:
                return [word[:size], word[size:]]
    return [word]


def _is_east_asian(words: Sequence[str]) -> bool:
    """Given names are freely made up there, so the surname has to tell."""
    return not words[0].isascii() and bool(UNSPACED.match(words[0])) and words[0] in known_names().surnames


class Mention(NamedTuple):
    """A person's name in a text."""

    name: str
    in_sentence: bool
    in_dealings: bool  # it has a title, or words such as "called" or "patient" are near


def find_mentions(line: str) -> Iterator[Mention]:
    """Yield each title with a surname, and each given name with a surname, that is no part of a longer name.

    So "ask Maria Silva" mentions someone, and "the George Washington Bridge" does not.
    """
    if not _RUN_START.search(line):
        return
    for run in _RUN.finditer(line):
        before = line[max(0, run.start() - 80) : run.start()].split()[-CONTEXT_WORDS:]
        after = line[run.end() : run.end() + 80].split()[:CONTEXT_WORDS]
        if (before and before[-1] in ("the", "a", "an", "at", "in", "near")) or not _is_full_name(run[0]):
            continue
        around = [*before, *after]
        small = [word for word in around if _SMALL_WORD.match(word) and word not in word_set("not a person")]
        # In the title of a song or a film, any word may have a capital. In a sentence, few others than these do.
        cues = [*small, *before[:1], *before[-1:], run[0].partition(" ")[0]]
        addressed = bool(small and _ADDRESSED.search(run[0]))
        yield Mention(
            run[0], len(small) > 1, addressed or not word_set("dealings").isdisjoint(words_of(" ".join(cues)))
        )


def names_someone_dealt_with(text: str) -> bool:
    """Whether a line records dealings with a named person. Headlines name people too, and do not count."""
    if not _RUN_START.search(text):
        return False
    if word_set("dealings").isdisjoint(words_of(text)) and not _ADDRESSED.search(text):
        return False
    return any(found.in_dealings for line in text.split("\n") for found in find_mentions(line))


def mostly_name_people(texts: Sequence[str]) -> bool:
    """Whether many of these texts are sentences that each name another person, as notes on people do."""
    if not any(_SMALL_WORD.search(text) and _RUN_START.search(text) for text in texts[:FIRST_TRIED]):
        return False
    named = {next((found.name for found in find_mentions(text) if found.in_sentence), "") for text in texts} - {""}
    return len(named) >= MIN_SHARE_NAMING * len(texts) and bool(named)


@lru_cache(maxsize=10_000)
def _is_full_name(run: str) -> bool:
    title = _TITLE.search(run)
    words = [word for word in fold(run[title.end() :] if title else run).split() if len(word.rstrip(".")) > 1]
    everyday = word_set("everyday name")
    if not 0 < len(words) <= 3 or not word_set("not a person").isdisjoint(words):
        return False
    known, surname = known_names(), words[-1].rpartition("-")[2].replace("'", "")
    if title and (surname in known.surnames or _FORM_OF_ADDRESS.search(run)):
        return True
    # The first word of a sentence has a capital anyway, as in "Called Maria Silva".
    given = words[:-1]
    return surname in known.surnames and any(name in known.given and name not in everyday for name in given)


def name_words(names: Iterable[str]) -> frozenset[str]:
    """Return the words of some people's names that are long enough to be recognized elsewhere."""
    return frozenset(word for name in names for word in re.findall(r"[^\W\d_]{4,}", name.casefold()))


def repeat_names(values: Sequence[str], known: frozenset[str]) -> bool:
    """Return whether many values, such as notes or the paths of photos, have words of the table's own names."""
    found = [shared for value in values if (shared := name_words([value]) & known)]
    return 3 * len(found) >= len(values) and len(set(found)) >= 3
