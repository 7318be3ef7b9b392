"""Look up what a header, or the words before a number, speak of. The words are in `words.toml`."""

import re
import tomllib
from collections import defaultdict
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files

from dlorg.known_names import fold

MAX_PHRASE_WORDS = 4
MAX_CHARACTERS = 200
UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]")  # Thai, Japanese, Chinese and Korean

_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_WORD = re.compile(r"(?:[^\W\d_]|[\u0900-\u0e7f])+")  # Indic and Thai vowel signs are no letters to `re`


def words_of(text: str) -> list[str]:
    """Return a text's words, folded."""
    return _WORD.findall(fold(text))


@cache
def word_lists() -> dict[str, list[str]]:
    """Return the entries of each subject, as they are written."""
    written = tomllib.loads(files(__package__).joinpath("words.toml").read_text(encoding="utf-8"))
    return {subject: entries.split() for subject, entries in written.items()}


@cache
def word_set(subject: str) -> frozenset[str]:
    """Return the entries of one subject, folded."""
    return frozenset(fold(entry).replace("_", "") for entry in word_lists()[subject])


@cache
def _subjects_by_entry() -> dict[str, set[str]]:
    subjects = defaultdict(set)
    for subject in word_lists():
        for entry in word_set(subject):
            subjects[entry].add(subject)
    return dict(subjects)


@dataclass(frozen=True, slots=True)
class Label:
    """A header, or the words before a number."""

    words: tuple[str, ...]
    subjects: frozenset[str]  # those that some of the words name
    whole: frozenset[str]  # those that the words name with none left over

    def says(self, *subjects: str) -> bool:
        return not self.subjects.isdisjoint(subjects)


@lru_cache(maxsize=20_000)
def read_label(text: str) -> Label:
    """Split a header or a label into words, and look them up."""
    words = words_of(_CAMEL_CASE.sub(" ", text[:MAX_CHARACTERS]))
    entries = {"".join(words[at : at + size]) for at in range(len(words)) for size in range(1, MAX_PHRASE_WORDS + 1)}
    for word in words:
        if UNSPACED.search(word):
            entries |= {word[at : at + size] for at in range(len(word)) for size in range(2, 12)}
        else:
            entries.add(word.removesuffix("s") if len(word) > 3 else word)
            entries |= {part for at in range(3, len(word) + 1) for part in (f"{word[:at]}*", f"*{word[-at:]}")}
    known, joined = _subjects_by_entry(), "".join(words)
    return Label(
        tuple(words),
        frozenset(subject for entry in entries & known.keys() for subject in known[entry]),
        frozenset(subject for entry in (joined, f"{joined}*", f"*{joined}") for subject in known.get(entry, ())),
    )
