"""Split text of any script into words, stem them, and expand headers such as `schoolOrgId`."""

import math
import re
import unicodedata
from functools import cache, lru_cache
from itertools import groupby

import regex
import Stemmer

from dlorg.embed.abbreviations import ABBREVIATIONS


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


ENGLISH = "english"  # languages are named as Snowball names them
PHRASE_WORDS = 3
FUNCTION_WORDS = word_set("""
    a about after all also an and any are as at be been before being between both but by can could did do does
    during each for from had has have he her his how if in including into is it its less may me more most much my
    no non not of on only or other our over per please she should so some than that the their them there these they
    this those through to under up very via vs was we were what when where whether which while who why will with
    within without would yes you your
""")
ACRONYMS = word_set("""
    api atm cdc ceo covid cpi cpu crm dna ems epa eu faa fbi fda fifa gdp gpa gps hiv irs lgbt mlb nasa nato nba ncaa
    nfl nhl nyc sku sql tv ufc uk usa vat wnba
""")

STROKED, UNSTROKED = "øłđı", "oldi"  # Unicode does not count these as accented

# These scripts put no space between words or, in Korean, between a word and its particles.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = r"[\p{L}\p{M}]"
_RUNS = regex.compile(rf"\d+|[\p{{L}}--{_UNSPACED}][{_LETTER}--{_UNSPACED}]*|[{_LETTER}&&{_UNSPACED}]+", regex.V1)
_STARTS_UNSPACED = regex.compile(_UNSPACED)
_CAMEL_JOINTS = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")
# Writers often leave these out: accents, and the vowel signs of Hebrew and Arabic. Other marks are parts of letters.
_OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
_UNSTROKE = str.maketrans(STROKED, UNSTROKED)
_SCRIPT_LANGUAGES = {"CYRILLIC": "russian", "GREEK": "greek", "ARABIC": "arabic", "DEVANAGARI": "hindi"}
_SHORT_PARTS = frozenset({"id", "of", "to", "by", "in", "no"})
# Snowball gives these plurals other stems than their singulars.
_SINGULAR_ENDINGS = {
    "portuguese": {"oes": "ao", "aes": "ao", "ais": "al", "eis": "el", "ens": "em"},
    "spanish": {"ades": "ad", "ares": "ar", "eres": "er"},
}
# Short words that are so common in column names that they mark a glued name as English.
_NAME_PARTS = word_set("""
    area city code cost data date day desc file flag id item key last line link list name note num qty rank rate site
    size tax text time type unit url user week year zip
""")
# These are English words too, but at the end of an unknown word they are nearly always another language's inflection.
_FOREIGN_ENDINGS = word_set("""
    aft ale and ant ante antes anti ants are ares aria arias ate bar by car chen dad den dos end era eras ere est gen
    halt hen in inn ion ions ken lung male males men no ones pen ten tie ties to tore
""")
_GLUED_LENGTHS = range(6, 41)
_COMMON = 200  # occurrences in the dictionary's corpus
_PLAIN = 1_000  # likewise, for a word that vouches for a split
_LEAST_COUNT = {1: math.inf, 2: math.inf, 3: 10 * _COMMON, 4: _COMMON}  # by length


def tokens(text: str) -> list[str]:
    """Split at punctuation, digits, camel case and the ends of unspaced text, into lower case."""
    if text.isascii() and text.isalpha() and (text.islower() or text.istitle()):
        return [text.lower()]
    return _RUNS.findall(_CAMEL_JOINTS.sub(" ", unicodedata.normalize("NFKC", text)).lower())


def words(name: str, language: str = ENGLISH) -> list[str]:
    """Split as `tokens` does. Unless the name is not English, also part glued words and write out abbreviations."""
    if language != ENGLISH:
        return tokens(name)
    parts = [part for token in tokens(name) for part in _parts_of(token)]
    if any(map(_is_foreign, parts)):  # the `est` of `est_ouvert` is no estimate
        return parts
    return [word for part in parts for word in ABBREVIATIONS.get(part, (part,))]


def is_unspaced(token: str) -> bool:
    """Tell whether a token is of a script such as Chinese or Thai, and so may be a whole sentence."""
    return not token.isascii() and bool(_STARTS_UNSPACED.match(token))


def phrase(name: str, language: str = ENGLISH) -> str:
    """Write a name out in words: `schoolOrgId` gives `school organization id`."""
    return " ".join(words(name, language))


@lru_cache(maxsize=1 << 18)  # a table's values are asked for several times, and headers recur
def plain(text: str, language: str = ENGLISH) -> str:
    """Return the `phrase` without its numbers and stray letters, which say little about a subject."""
    found = words(text, language)
    return " ".join(word for word in found if not word.isdigit() and (len(word) > 1 or not word.isascii()))


@lru_cache(maxsize=1 << 18)
def key_phrases(text: str, *, cut: bool = True) -> tuple[str, ...]:
    """Cut text into runs of a few words that carry meaning, without function words at their ends.

    A longer run is cut short, or else left out.
    """
    found = []
    for clause in re.split(r"[.,;:()]", text):
        parts = plain(clause).split()
        telling = [place for place, word in enumerate(parts) if word not in FUNCTION_WORDS]
        if telling and telling[-1] - telling[0] < PHRASE_WORDS:
            found.append(" ".join(parts[telling[0] : telling[-1] + 1]))
        else:
            runs = (list(run) for skip, run in groupby(parts, FUNCTION_WORDS.__contains__) if not skip)
            found += [" ".join(run[:PHRASE_WORDS]) for run in runs if cut or len(run) <= PHRASE_WORDS]
    return tuple(found)


def without_accents(word: str) -> str:
    letters = unicodedata.normalize("NFD", word.casefold().translate(_UNSTROKE))
    return unicodedata.normalize("NFC", _OPTIONAL_MARKS.sub("", letters))


@lru_cache(maxsize=100_000)
def stem(word: str, language: str = ENGLISH) -> str:
    """Give the forms of a word one spelling, without accents, by the Snowball stemmer. It is for comparing only.

    A word of a script that mostly serves one language is stemmed as that language.
    """
    if not word.isascii():
        language = _SCRIPT_LANGUAGES.get(unicodedata.name(word[0], "").partition(" ")[0], language)
        word = without_accents(word)
    for plural, singular in _SINGULAR_ENDINGS.get(language, {}).items():
        if word.endswith(plural) and len(word) > len(plural) + 1:
            word = word.removesuffix(plural) + singular
    return Stemmer.Stemmer(language, 0).stemWord(word)  # a stemmer may not be shared between threads


@lru_cache(maxsize=100_000)
def stems(text: str) -> frozenset[str]:
    return frozenset(stem(word) for word in tokens(text) if word not in FUNCTION_WORDS)


def is_word(word: str) -> bool:
    """Tell whether an English dictionary has this lower-case word."""
    return word in _dictionary()


def is_readable(word: str) -> bool:
    """Tell whether this is a word, and no short rare one, which in a column name is nearly always a code."""
    return word in FUNCTION_WORDS or word in ACRONYMS or _dictionary().get(word, 0) >= _LEAST_COUNT.get(len(word), 1)


@cache
def _dictionary() -> dict[str, int]:
    from spellchecker import SpellChecker

    return SpellChecker().word_frequency.dictionary


@lru_cache(maxsize=100_000)
def _parts_of(token: str) -> tuple[str, ...]:
    glued = token not in ABBREVIATIONS and len(token) in _GLUED_LENGTHS and token.isalpha() and not is_word(token)
    return _unglue(token) if glued else (token,)


def _is_foreign(part: str) -> bool:
    """Tell whether a word is unknown, and too long to be a code."""
    return len(part) > 4 and not (part.isdigit() or part in ABBREVIATIONS or part in ACRONYMS or is_word(part))


def _unglue(token: str) -> tuple[str, ...]:
    """Return the likeliest split into known words, or the token itself."""
    best: dict[int, tuple[float, tuple[str, ...]]] = {0: (0.0, ())}
    for end in range(2, len(token) + 1):
        splits = [(cost + _cost(token[start:end]), (*parts, token[start:end])) for start, (cost, parts) in best.items()]
        if min(splits)[0] < math.inf:
            best[end] = min(splits)
    _, parts = best.get(len(token), (0.0, (token,)))
    return parts if _looks_english(parts) else (token,)


def _looks_english(parts: tuple[str, ...]) -> bool:
    """Tell a glued English name from a foreign word, which falls apart by chance into short or rare words."""
    if sum(map(len, parts)) < 3 * len(parts) + (len(parts) > 2) * 3:
        return False
    if parts[-1] in _NAME_PARTS or (parts[-1] == "no" and len(parts[0]) > 3 and parts[0][-1] not in "aeiour"):
        return True
    if parts[-1] in _FOREIGN_ENDINGS:
        return False
    common = [
        part for part in parts if len(part) > 3 and (part in ABBREVIATIONS or _dictionary().get(part, 0) >= _PLAIN)
    ]
    return (
        parts[0] in _NAME_PARTS - {"id"} or len(common) > 1 or any(len(part) > 4 and is_word(part) for part in common)
    )


def _cost(part: str) -> float:
    count = _dictionary().get(part, 0)
    if part == "id":  # far commoner in column names than in prose
        count = 2_000_000
    elif part in _SHORT_PARTS or (part in ABBREVIATIONS and len(part) > 2):
        count = max(count, _COMMON)
    elif count < _LEAST_COUNT.get(len(part), 1):
        return math.inf
    return 25 - math.log(count)
