"""Write the name of a file, a sheet, a folder or a column as a person would."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby, pairwise

from dlorg.discovery.places import COUNTRY, places
from dlorg.embed.abbreviations import ABBREVIATIONS
from dlorg.embed.generic import CALENDAR, GENERIC_STEMS
from dlorg.embed.words import ACRONYMS, FUNCTION_WORDS, is_readable, is_word, stem, tokens, word_set, words

Words = tuple[str, ...]

_CAPITALS = ACRONYMS | word_set("id us un hr erp kpi")
# In a title, a wrong guess at these would mislead: `dist` may be a distance, and `exp` an export.
_AMBIGUOUS = word_set("admin auth cd corp dep dist div est exp hr inv min pop pos pres prod ref rev stats temp val vol")
_FOREIGN_LINKS = word_set("da das de del della der des di dos du el en et la le les nach par por und van von")
_MONTHS = word_set("january february april june july august september october november december")
_VERSION = re.compile(
    r"^copy of | ?\(\d{1,2}\)$|\b(?:v|ver|version|rev) ?\d{1,2}(?:\.\d+)*\b|"
    r"(?: (?:- )?(?:final|copy|draft|latest|new|old|backup|bak|updated|clean|cleaned|export)(?: ?\d)?)+$",
    re.IGNORECASE,
)
_RANDOM = re.compile(
    r"\b[a-f\d]{8}(?:[- ][a-f\d]{4}){3}[- ][a-f\d]{12}\b|\b[a-z]?(?=[a-f\d]*\d[a-f]+\d)[a-f\d]{6,}\b|"
    r"\b(?=(?:[a-z]*\d+[a-z]+){2})[a-z\d]{6,}\b|\b(?=\w*\d[a-z]|\w*-\w*\d[a-z])[a-z\d]{4}-[a-z\d]{4}$",
    re.IGNORECASE,
)
_MOMENT = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_.]?(0[1-9]|1[0-2])[-_.]?(0[1-9]|[12]\d|3[01])"
    r"(?:[-_T ]?([01]\d|2[0-3])[-:]?([0-5]\d)(?:[-:]?[0-5]\d)?)?(?!\d)"
)
_ORDINARY = re.compile(r"(north|south|east|west|centr)\w*|acre|delta|lakes|para|plateau|rivers|turkey|unity|usa|uk")
_SUFFIXES = word_set("id identifier key code number no name description desc flag text")
_BRITISH = (("our", "or"), ("is(?=e|ation|ing)", "iz"), ("re(?=s?$)", "er"), ("ence", "ense"), ("mme", "m"))
_NO_HEADER = re.compile(r"(column|field|col|var) ?\d|unnamed", re.IGNORECASE)
_INITIALS = re.compile(r"(?<!\S)([a-z]) and ([a-z])(?!\S)", re.IGNORECASE)  # as in `r-and-d`
_BREAKS = re.compile(r"[\s|]+|(?<!\d)[-./:]|[-./:](?!\d)")


@lru_cache(maxsize=50_000)
def name_words(name: str) -> Words:
    """Return the words of a file's or folder's name, without marks of versions and random identifiers."""
    text = _MOMENT.sub(lambda at: f" {'-'.join(at.groups()[:3])} " + (f"{at[4]}:{at[5]} " if at[4] else ""), name)
    text = _RANDOM.sub(" ", re.sub(r"(?<=(?:19|20)\d\d)_(?=[01]\d(?!\d))", "-", text).replace("_", " "))
    text = " ".join(filter(None, _BREAKS.split(text)))
    while (shorter := _VERSION.sub("", text).strip()) != text:
        text = shorter
    return spelt_out(_INITIALS.sub(lambda pair: f"{pair[1]}&{pair[2]}".upper(), text))


@lru_cache(maxsize=100_000)
def spelt_out(text: str, *, unglue: bool = False) -> Words:
    """Split a name into words, write out abbreviations, and keep the capitals that mean something.

    The words of a name that is not English stay as they were written. To `unglue` suits a header such as
    `schoolname`, and not a file, whose `northwind` is more often a proper name.
    """
    pieces = [piece for piece in _BREAKS.split(text.replace("_", " ")) if piece]
    lowered = [word for word in (words if unglue else tokens)(text) if word.isalpha()]
    unknown = [word for word in lowered if len(word) > 4 and not all(map(is_readable, words(word)))]
    is_foreign = len(pieces) > 2 and not _FOREIGN_LINKS.isdisjoint(pieces[1:-1])
    if is_foreign or (2 if text.islower() else 3) * len(unknown) >= len(lowered) > 0:
        return tuple(_as_written(piece) for piece in pieces)
    keeps_capitals = not text.isupper() or (len(pieces) == 1 and not unglue)
    written = ([p] if keeps_capitals and p.isupper() and len(p) < 5 else _written(p, unglue) for p in pieces)
    return tuple(word for part in written for word in part)


def _as_written(piece: str) -> str:
    if piece.lower() in ACRONYMS:
        return piece.upper()
    return piece.lower() if piece.isupper() and len(piece) > 6 else piece


def _written(piece: str, unglue: bool) -> list[str]:
    parts = tokens(piece)
    if not piece.isalnum() or (not piece.isalpha() and max(map(len, filter(str.isalpha, parts)), default=0) < 4):
        is_code = piece.isalnum() and piece.isascii()  # such as q1, fy2019 or co2
        return [piece.upper() if is_code and not piece[0].isdigit() else piece.lower() if piece.istitle() else piece]
    written = []
    for part in parts:
        if part in _CAPITALS:
            written.append(part.upper())
        elif part in _AMBIGUOUS:
            written.append(part)
        elif part in ABBREVIATIONS:
            written += ABBREVIATIONS[part]
        elif part in _MONTHS:
            written.append(part.title())
        elif part.isdigit() or is_readable(part) or not part.isascii():
            written.append(part)
        elif len(part) <= 4:
            is_code = not is_word(part) and (len(part) < 4 or piece.isupper() or not re.search("[aeiouy]", part))
            written.append(part.upper() if is_code or (piece.isupper() and len(part) < 4) else part)
        elif unglue and len(glued := words(part)) > 1:
            written += [word.upper() if word in _CAPITALS else word for word in glued]
        else:
            written.append(part.title() if piece.istitle() else part)
    return written


def is_meaningful(word: str) -> bool:
    """Return whether a word may name a subject, and so is no number, code or function word."""
    lower = word.lower()
    if lower in FUNCTION_WORDS or not word.isascii():
        return lower not in FUNCTION_WORDS
    letters = max(re.findall("[a-z]+", lower), key=len, default="")
    return (
        lower in ACRONYMS
        or len(letters) > 4
        or (len(letters) > 2 and is_word(letters[:3] if letters[3:] == "s" else letters))
    )


@lru_cache(maxsize=100_000)
def clear_words(header: str, is_english: bool, *, unglue: bool = True) -> Words:
    """Return a header's words without units, years and codes. Of words that codes divide, the longest run stays.

    In a table that is not English, any long word counts as a word.
    """
    if _NO_HEADER.match(header):
        return ()
    text = re.sub(r"\(.*?\)|\[.*?\]|[#%?*$]|(?<!\d)(19|20)\d\d(?!\d)", " ", header[:200])
    found = spelt_out(re.sub(r"(?<=[a-z]{3})\d$", "", text), unglue=unglue)

    def is_clear(word: str) -> bool:
        lower = word.lower().strip(",;")
        if not is_english and (is_meaningful(word) or lower in _FOREIGN_LINKS):
            return True
        is_acronym = word.isupper() and len(word) > 2 and word in header and not header.isupper()
        return is_acronym or (len(lower) > 1 and lower not in _AMBIGUOUS and _is_english(lower))

    while found and (not is_clear(found[-1]) or (len(found) > 1 and found[-1].lower() in _SUFFIXES)):
        found = found[:-1]
    while found and not is_clear(found[0]):
        found = found[1:]
    runs = [tuple(run) for is_kept, run in groupby(found, lambda w: is_clear(w) or w.isdigit() or w == "a") if is_kept]
    longest = without_loose_ends(max(runs, key=len, default=()))
    return longest if sum(map(is_meaningful, longest)) >= min(len(runs), 2) else ()


def _is_english(word: str) -> bool:
    """The dictionary is American, so a British spelling is looked up as its American one."""
    return is_readable(word) or (len(word) > 5 and any(is_word(re.sub(*pair, word)) for pair in _BRITISH))


def without_loose_ends(phrase: Words) -> Words:
    """Drop the `to` of `population status to`, and the `of` of `of households`."""
    while phrase and (phrase[-1].lower() in FUNCTION_WORDS or not any(map(str.isalnum, phrase[-1]))):
        phrase = phrase[:-1]
    while phrase and phrase[0].lower() in ("and", "by", "for", "in", "of", "or", "to"):
        phrase = phrase[1:]
    return phrase


@lru_cache(maxsize=100_000)
def subject_stems(phrase: Words) -> frozenset[str]:
    """Return the stems of those words that not every table might have."""
    lowered = (word.lower().strip(",;:") for word in phrase if is_meaningful(word))
    return frozenset(stem(word) for word in lowered if word not in CALENDAR) - GENERIC_STEMS


def joined(phrase: Sequence[str]) -> str:
    proper = {at for at, word in enumerate(phrase) if is_proper(word)}
    for at, pair in enumerate(pairwise(phrase)):
        proper |= {at, at + 1} if is_proper(" ".join(pair)) else set()
    return " ".join(word.title() if at in proper else word for at, word in enumerate(phrase))


def is_proper(word: str) -> bool:
    """Countries and states get their capital. Lesser places too often bear the name of an ordinary thing."""
    is_place = any(place.kind in (COUNTRY, "state") for place in places().get(word, ()))
    return is_place and not _ORDINARY.fullmatch(word)
