"""Pick the values that tell what a table is about, and whose it is. None comes from a personal column."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from dlorg.discovery.titles.periods import header_words
from dlorg.discovery.titles.wording import Words, clear_words, is_proper, joined, subject_stems, without_loose_ends
from dlorg.embed.generic import CALENDAR
from dlorg.embed.words import FUNCTION_WORDS, is_word, word_set
from dlorg.records.datasets import Dataset
from dlorg.records.profiles import ColumnProfile

EXAMPLE_CHARACTERS, OWNER_CHARACTERS, NAME_CHARACTERS = 48, 45, 80
VALUES_READ, MOST_EXAMPLES = 10, 3
AREAS = word_set("area borough city country county district municipality neighborhood province region state ward")
_PLACES = AREAS | word_set("town township geography geo jurisdiction location neighbourhood")
_OWNERS = word_set("""
    agency authority bureau college company department division entity facility hospital institution ministry office
    organisation organization program programme school station university utility
""")
_NAMING = word_set("""
    commodity condition dataset disease indicator indikator indicador indicateur kpi measure metric program programme
    project question report series statistic subject survey title topic variable
""")
_KINDS = word_set("category data description name table type")
_USUAL_ENDINGS = ("code", "county", "desc", "group", "id", "name", "number", "type", "zone")
# These hold remarks on the rows, or their standing, and not what they are about.
_REMARKS = word_set("""
    address comment comments contact disclaimer flag footnote footnotes licence license link method note notes remark
    remarks source sources status street suppress suppression unit units uom url website
""")
_NO_SUBJECT = CALENDAR | word_set("""
    active actual all applicable available blank closed complete completed false female inactive male missing multiple
    na nan no non none not null open other others overall pending statewide target total true unknown unspecified
    various yes
""")
_LONG_WORD = re.compile(r"[^\W\d_]{4,}|[^\W\x00-\u052f]+")  # or any word of a script such as Chinese
_LINK = re.compile(r"https?|www|[@=<>{}\\|]")


def public_text_columns(dataset: Dataset) -> list[ColumnProfile]:
    """Return the columns whose values a title may quote: text that is not personal, and no name, address or id."""
    pairs = zip(dataset.columns, dataset.profile.columns if dataset.profile else (), strict=False)
    return [
        profile
        for column, profile in pairs
        if column.type == "text" and profile.top_values and 2 * profile.nulls <= dataset.rows
        if not (column.personal or profile.personal or profile.meaning) and _REMARKS.isdisjoint(_header(profile.name))
    ]


def own_name(columns: Sequence[ColumnProfile], is_english: bool) -> str:
    """Return the one value of a column such as `indicator`, or a long one of any column, which names the table."""
    found = []
    for column in columns:
        header = _header(column.name)
        if column.distinct == 1 and (header.isdisjoint(_PLACES | _OWNERS) or header & _NAMING):
            words = _value_words(column.top_values[0][0], is_english, trim=True)
            is_named = bool(header & _NAMING) or (header <= _KINDS and len(words) > 3)
            if (telling := len(_value_stems(words))) >= (2 if is_named else 4):
                found.append((is_named, header.isdisjoint(_OWNERS), telling, words))
    words = max(found)[-1] if found else ()
    if len(text := joined(words)) <= NAME_CHARACTERS:
        return text
    return joined(without_loose_ends(tuple(text[:NAME_CHARACTERS].split()[:-1]))).rstrip(",;:") + "…"


def owners(columns: Sequence[ColumnProfile], is_english: bool) -> list[str]:
    """Return the one organization, and the one place, that all rows belong to."""
    found: dict[bool, str] = {}
    for column in columns:
        if column.distinct != 1 or not (header := _header(column.name)) & (_PLACES | _OWNERS):
            continue
        value = " ".join(column.top_values[0][0].split())
        is_place, lower = header.isdisjoint(_OWNERS), value.lower()
        if not header <= _PLACES | _OWNERS | {"name"} or not 3 < len(value) <= OWNER_CHARACTERS:
            continue
        if _LINK.search(lower) or not _NO_SUBJECT.isdisjoint(lower.split()) or set(lower.split()) <= _PLACES | _OWNERS:
            continue
        if is_place and re.fullmatch(r"[^\W\d_]+(?:[ .,'-]+[^\W\d_]+)*", value):
            kind = " County" if "county" in header and "county" not in lower else ""
            found.setdefault(True, _capitalized(value) + kind)
        elif not is_place and (words := _value_words(value, is_english)):
            found.setdefault(False, joined(words))
    return [found[kind] for kind in sorted(found)]


def examples(column: ColumnProfile, is_english: bool) -> tuple[float, list[str]]:
    """Return how well a column's values tell a subject, and a few that are frequent, typical and unlike each other."""
    header = _header(column.name)
    if column.distinct < 2 or header & _PLACES:
        return 0, []
    read = [(value, count) for value, count in column.top_values[:VALUES_READ] if len(value) <= 2 * EXAMPLE_CHARACTERS]
    clear = [(words, count) for value, count in read if _value_stems(words := _value_words(value, is_english))]
    if len(clear) < 2 or 3 * len(clear) < min(column.distinct, VALUES_READ):
        return 0, []
    stems = {words: _value_stems(words) for words, _ in clear}
    recurring = Counter(one for own in stems.values() for one in own)
    clear.sort(key=lambda pair: (-pair[1], -max(map(recurring.__getitem__, stems[pair[0]]))))
    chosen: list[Words] = []
    for words, _ in clear:
        is_new = all(2 * len(stems[words] - stems[other]) >= len(stems[words]) for other in chosen)
        if is_new and len(chosen) < MOST_EXAMPLES and len(" ".join(words)) <= EXAMPLE_CHARACTERS:
            chosen.append(words)
    if not chosen:
        return 0, []
    length = sum(min(3, len(stems[words])) for words in chosen) / len(chosen)
    score = length + 2 * len(clear) / len(read) + min(len(clear), 5) / 5 + bool(header & _NAMING)
    is_varied = column.distinct > VALUES_READ and max(recurring.values()) == 1
    is_of_names = header.isdisjoint(("type", "category")) and (is_varied or bool(header & _OWNERS))
    return score - is_of_names + ("type" in header) / 2, [joined(words) for words in chosen]


def labels(column: ColumnProfile) -> list[str]:
    """Return a few values that at least show what the rows are, such as towns, where none tells a subject."""
    header = _header(column.name)
    found = [" ".join(value.split()) for value, _ in column.top_values[:VALUES_READ]]
    found = [v for v in found if re.fullmatch(r"[^\W\d_]{3,}(?:[ '-][^\W\d_]+)*", v) and 4 < len(v) < OWNER_CHARACTERS]
    found = [value for value in found if _NO_SUBJECT.isdisjoint(value.lower().split()) and not _LINK.search(value)]
    if column.distinct < 2 or 2 * len(found) < min(column.distinct, VALUES_READ):
        return []
    if header & _PLACES:
        return [_capitalized(value) for value in found[:MOST_EXAMPLES]]
    return [joined(words) for value in found if (words := _value_words(value, True))][:MOST_EXAMPLES]


def reads_as_english(headers: Sequence[str], cells: Sequence[str]) -> bool:
    """Tell whether a table is in English. If so, an unknown word in it is a code or a glued fragment."""
    in_headers, in_cells = (set(_LONG_WORD.findall(" ".join(texts).lower())) for texts in (headers, cells))
    known = {word for word in in_headers | in_cells if is_word(word) or word.endswith(_USUAL_ENDINGS)}
    has_english_cells = 3 * len(known & in_cells) > 2 * len(in_cells) > 8
    return (
        has_english_cells
        or 2 * len(known & in_headers) >= len(in_headers)
        or 3 * len(known) >= len(in_headers | in_cells)
    )


@lru_cache(maxsize=100_000)
def _header(name: str) -> frozenset[str]:
    return frozenset(map(str.lower, clear_words(name, is_english=True))) or header_words(name)


@lru_cache(maxsize=100_000)
def _value_words(value: str, is_english: bool, *, trim: bool = False) -> Words:
    """Return a value's words, or none if one is a code. To `trim` drops the codes at its ends instead."""
    if len(value) > 4 * NAME_CHARACTERS or _LINK.search(value.lower()) or is_proper(value.lower()):
        return ()
    text = re.sub(r"\(.*?\)|[()_\"]", " ", value.lower() if value.isupper() else value)
    words = text.split()
    if trim and is_english:
        words = [part for word in words for part in _unglued(word)]
    is_clear = [_is_clear(word, is_english) for word in words]
    while trim and words and not (is_clear[-1] and len(words[-1]) > 2):
        del words[-1], is_clear[-1]
    while trim and words and not is_clear[0]:
        del words[0], is_clear[0]
    if not words or is_clear.count(False) > (len(words) // 5 if trim else 0):
        return ()
    whole = (*words[:-1], words[-1].rstrip(".,;:"))
    return without_loose_ends(whole) if trim else whole if whole == without_loose_ends(whole) else ()


@lru_cache(maxsize=100_000)
def _is_clear(word: str, is_english: bool) -> bool:
    """A word with a capital is taken as a proper name. One that mixes letters and digits is a code."""
    parts = re.findall(r"[^\W_]+", word.replace("'s", ""))
    return all(
        (part.isdigit() and len(part) < 5)
        or (part.isalpha() and (not is_english or part.istitle() or bool(clear_words(part, True, unglue=False))))
        or part in FUNCTION_WORDS
        for part in parts
    )


@lru_cache(maxsize=100_000)
def _value_stems(words: Words) -> frozenset[str]:
    if not words or words[0].lower() in _NO_SUBJECT - {"active", "actual", "open", "total"}:
        return frozenset()
    return subject_stems(tuple(word for word in words if word.lower() not in _NO_SUBJECT))


def _unglued(word: str) -> Words:
    is_glued = len(word) > 8 and word.isalpha() and word.islower() and not is_word(word)
    return (is_glued and clear_words(word, True)) or (word,)


def _capitalized(place: str) -> str:
    if not (place.islower() or place.isupper()):
        return place
    *words, last = (word if word in ("of", "and", "de") else word.title() for word in place.lower().split())
    return " ".join([*words, last.upper() if len(last) == 2 else last])
