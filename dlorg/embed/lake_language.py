"""Tell from its tables' headers and values whether a lake is in English, and which language one table is in."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from dlorg.embed.words import ENGLISH, is_word, tokens, without_accents, words
from dlorg.records.datasets import Dataset

MOST_COLUMNS, MOST_VALUES, MOST_CHARS = 30, 5, 100
UNKNOWN_IN_HEADERS, UNKNOWN_IN_VALUES = 0.3, 0.5  # the shares of words from which a text may be in another language
LEAST_VALUE_WORDS = 8
LEAST_LANGUAGE_SHARE = 0.1  # codes are taken for all sorts of languages, and for each in few tables
STEMMED = {"de": "german", "fr": "french", "es": "spanish", "pt": "portuguese", "it": "italian", "nl": "dutch"}
LANGUAGES = (ENGLISH, *STEMMED.values())
OPENING_CHARS = 1_000  # of a document
LEAST_FOREIGN_WORDS = 2
_PRONOUNCEABLE = re.compile(r"(?=.{5})[^aeiouy]{0,4}([aeiouy]{1,3}[^aeiouy]{1,5})+[aeiouy]{0,3}")


def language_of(dataset: Dataset) -> str:
    """Return the one of `LANGUAGES` by which a dataset's words are split and stemmed. It is English if in doubt.

    It depends on the content alone, without personal values. The language identifier is not loaded for English words
    or for codes.
    """
    if dataset.columns:
        return _identify(_doubtful_text(dataset))
    found = _long_words(dataset.read_text(personal=False)[:OPENING_CHARS].split())
    return _identify(" ".join(found)) if found and _unknown_share(found) >= UNKNOWN_IN_VALUES else ENGLISH


@lru_cache(maxsize=10_000)
def _identify(text: str) -> str:
    unknown = [word for word in text.split() if not _is_english(word)]
    if sum(bool(_PRONOUNCEABLE.fullmatch(without_accents(word))) for word in unknown) < LEAST_FOREIGN_WORDS:
        return ENGLISH
    from py3langid import rank

    best = next(code for code, _ in rank(f" {text} ") if code == "en" or code in STEMMED)
    return STEMMED.get(best, ENGLISH)


def is_foreign(datasets: Sequence[Dataset], least_share: float) -> bool:
    """Tell whether at least this share of the tables is in languages other than English.

    The English dictionary settles most lakes. A language identifier is loaded only to tell foreign words from codes.
    """
    tables = [dataset for dataset in datasets if dataset.columns]
    texts = [text for text in map(_doubtful_text, tables) if text]
    if not texts or len(texts) < least_share * len(tables):
        return False
    from py3langid import classify

    counts = Counter(classify(text)[0] for text in texts)
    foreign = (count for name, count in counts.items() if name != "en" and count >= LEAST_LANGUAGE_SHARE * len(tables))
    return sum(foreign) >= least_share * len(tables)


def _doubtful_text(dataset: Dataset) -> str:
    """Return the words of the table's headers, or else of its values, if many of them are not English."""
    headers = _long_words([dataset.table.part, *(column.name for column in dataset.columns[:MOST_COLUMNS])])
    if headers and _unknown_share(headers) >= UNKNOWN_IN_HEADERS:
        return " ".join(headers)
    profiles = dataset.profile.columns[:MOST_COLUMNS] if dataset.profile else ()
    cells = (value for p in profiles if not p.personal and not p.meaning for value, _ in p.top_values[:MOST_VALUES])
    # An English table may be full of foreign names, so words with a capital do not count.
    values = _long_words([word for cell in cells for word in cell[:MOST_CHARS].split() if word == word.lower()])
    is_doubtful = len(values) >= LEAST_VALUE_WORDS and _unknown_share(values) >= UNKNOWN_IN_VALUES
    return " ".join(values) if is_doubtful else ""


def _long_words(texts: Sequence[str]) -> list[str]:
    found = (token for text in texts for token in tokens(text[:MOST_CHARS]) if not token.isdigit())
    return list(dict.fromkeys(token for token in found if len(token) > (3 if token.isascii() else 1)))


def _unknown_share(found: Sequence[str]) -> float:
    return sum(not _is_english(token) for token in found) / len(found)


@lru_cache(maxsize=100_000)
def _is_english(token: str) -> bool:
    return token.isascii() and all(map(is_word, words(token)))
