"""A classification into fields, subjects and topics, and the chance that a table is about each.

Two kinds of evidence are added: how near the table's vector is to a topic's, and which of the topic's typical words
the table uses. The first understands other wordings, and the second knows the jargon of column names.
"""

import json
import re
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from importlib.resources import files
from itertools import pairwise
from operator import itemgetter

import numpy as np

from dlorg.discovery.catalog.breakdowns import is_breakdown
from dlorg.discovery.catalog.terms import concept
from dlorg.embed.base import Embedder, Vectors, unit
from dlorg.embed.generic import FORM_WORDS, WHEN_AND_WHERE, is_generic
from dlorg.embed.words import FUNCTION_WORDS, stem, tokens
from dlorg.settings.catalog import CatalogSettings, Subjects

# The log odds of a topic, against none at all, are NEARNESS * cosine + WORDS * (weight of its words) - NO_TOPIC.
NEARNESS, WORDS, NO_TOPIC = 18.0, 2.7, 7.6
LONE_WORD = 0.5  # the weight of words at which they count half, so that a single column or value seldom decides
FEW_WORDS, SCANT = 3, 0.8  # with fewer telling words, each missing one lowers the log odds by so much
PART_OF_PHRASE = 0.35  # what `permit` counts for a topic that lists `building permit`
JARGON = 0.9  # the share of what all column names have in common that is taken out of a vector
REFERENCE_FIELD, REFERENCE_HANDICAP = "Places", 1.5  # nearly every table names places, and few are about them
LEAST_AGREEMENT = 0.3  # of the topics, whose nearest other topic must be of the same field for vectors to count
LEAST_CHANCE = 0.03
UNSURE = 0.03  # the product of a subject's and its field's chances at which a table's pull has half its length

# The fields of the built-in classification that may share a heading.
KINDRED_FIELDS = (
    ("Business", "Economy", "Employment"),
    ("Government", "Politics"),
    ("Health", "Society"),
    ("Education", "Science"),
    ("Education", "Employment"),
    ("Public safety", "Government"),
    ("Housing", "Transportation"),
    ("Housing", "Society", "Places"),
    ("Environment", "Energy"),
    ("Environment", "Recreation"),
    ("Environment", "Science"),
    ("Food", "Health"),
    ("Culture", "Recreation", "Sports"),
    ("Science", "Technology"),
)

Key = tuple[str, ...]  # the stems of a word, or of two or three in a row


def keys_of(words: Sequence[str]) -> Iterator[Key]:
    """Yield a key for each word and each run of two or three. `parking` stays apart from `park`."""
    stems = [word if word.endswith("ing") else stem(word) for word in words if word not in FUNCTION_WORDS]
    yield from zip(stems)
    yield from pairwise(stems)
    yield from zip(stems, stems[1:], stems[2:], strict=False)


class Lexicon:
    """The topics and their typical words. `own` holds the user's, which win where a built-in one fits as well."""

    def __init__(self, subjects: Subjects, own: Subjects) -> None:
        self.is_general = bool(subjects)
        self.topics = topics = {
            (field, subject, topic): words
            for source in (subjects, own)
            for field in source
            for subject in source[field]
            for topic, words in source[field][subject].items()
        }
        self.concepts = [[concept(*lineage[:depth]) for depth in (1, 2, 3)] for lineage in topics]
        self.weights, self.phrases = _index_words(topics)
        self.priors = np.array(
            [
                1.0
                if topic in own.get(field, {}).get(subject, {})
                else -REFERENCE_HANDICAP * (field == REFERENCE_FIELD)
                for field, subject, topic in topics
            ]
        )


class Classification:
    def __init__(self, lexicon: Lexicon, embedder: Embedder) -> None:
        self._lexicon, self._concepts, topics = lexicon, lexicon.concepts, lexicon.topics
        # A topic's typical columns and its typical values, which a semicolon parts, each get a vector.
        parts = [
            [f"{topic}, {subject.lower()}. {part.strip()}" for part in words.split(";")]
            for (_, subject, topic), words in topics.items()
        ]
        texts = [text for found in parts for text in found]
        self._first_parts = np.cumsum([0, *map(len, parts[:-1])])
        generic = [", ".join(sorted(words)[first::4]) for words in (FORM_WORDS, WHEN_AND_WHERE) for first in range(4)]
        vectors = unit(embedder.embed(texts + generic))
        self._jargon, vectors = unit(vectors[len(texts) :].sum(axis=0)), vectors[: len(texts)]
        self._centre = vectors.sum(axis=0) / (len(vectors) + 10)
        self._part_vectors = self.directions(vectors)
        self._vectors = unit(np.add.reduceat(self._part_vectors, self._first_parts))
        # A model that never met these words, such as one trained on a small lake, would pick topics at random.
        fields = np.array([lineage[0] for lineage in topics])
        nearest = (self._vectors @ self._vectors.T - 2 * np.eye(len(fields))).argmax(axis=1)
        self._trusts_vectors = not lexicon.is_general or np.mean(fields[nearest] == fields) >= LEAST_AGREEMENT

    def directions(self, vectors: Vectors) -> Vectors:
        """Return unit vectors without what all tables have in common."""
        centred = unit(vectors) - self._centre
        return unit(centred - JARGON * np.outer(centred @ self._jargon, self._jargon))

    def classify(self, direction: Vectors, *facets: Mapping[Key, float]) -> dict[str, float]:
        """Return the chance of each likely field, subject and topic.

        Each facet says how much its words count. The first holds the table's names, which overcome a topic's handicap.
        """
        evidence = np.zeros((len(facets), len(self._concepts)))
        for row, weights in zip(evidence, facets, strict=True):
            for key in filter(self._lexicon.weights.__contains__, weights):
                topics, shares = self._lexicon.weights[key]
                row[topics] += weights[key] * shares
        # The square root keeps a wide table, which has a word for every topic, from drowning out its name.
        words = 2 * (np.sqrt(1 + evidence**2 / (evidence + LONE_WORD)) - 1).sum(axis=0)
        nearness = self._nearness(direction) if self._trusts_vectors else 0.25 * (words > 0)
        priors = np.where(evidence[0] >= 1, self._lexicon.priors.clip(min=0), self._lexicon.priors)
        telling = {key for weights in facets for key in weights if len(key) == 1 and _is_telling(key[0])}
        doubt = NO_TOPIC + SCANT * max(0, FEW_WORDS - len(telling))
        odds = np.exp(NEARNESS * nearness + WORDS * words + priors - doubt)
        chances = odds / (odds.sum() + 1)
        found: dict[str, float] = defaultdict(float)
        for topic in np.flatnonzero(chances > LEAST_CHANCE / 10).tolist():
            for term in self._concepts[topic]:
                found[term] += float(chances[topic])
        return {term: round(chance, 2) for term, chance in found.items() if chance >= LEAST_CHANCE}

    def _nearness(self, direction: Vectors) -> Vectors:
        """Return for each topic the mean of two cosines: to the whole topic, and to its nearest part."""
        nearest = np.maximum.reduceat(self._part_vectors @ direction, self._first_parts)
        return (self._vectors @ direction + nearest) / 2

    def pull(self, terms: Mapping[str, float]) -> Vectors:
        """Return a vector towards a table's subject and its field. The surer they are, the longer it is."""
        pull, total = np.zeros_like(self._centre), UNSURE**2
        for field, subject in dict.fromkeys((field, subject) for field, subject, _ in self._concepts):
            if odds := (terms.get(field, 0) * terms.get(subject, 0)) ** 2:
                for term in (field, subject):
                    pull += odds * unit(self._vectors[[term in lineage for lineage in self._concepts]].sum(axis=0))
                total += odds
        return pull / np.float32(total)

    def typical_phrases(self, keys: Sequence[Key], chances: Mapping[str, float]) -> list[str]:
        """Return the listed phrases among the keys that belong to a topic which the table is likely about."""
        listed = (found for key in keys for found in self._lexicon.phrases.get(key, ()))
        return list(dict.fromkeys(text for text, topic in listed if chances.get(self._concepts[topic][2], 0) >= 0.15))


def _is_telling(word: str) -> bool:
    return len(word) > 2 and word.isalpha() and not is_generic(word) and not is_breakdown(word)


def _index_words(
    topics: Mapping[tuple[str, str, str], str],
) -> tuple[dict[Key, tuple[np.ndarray, np.ndarray]], dict[Key, list[tuple[str, int]]]]:
    """Return for each key its topics with its weight in each, and the listed phrases that it spells.

    A word that several subjects list says less about each.
    """
    strengths: dict[Key, dict[int, float]] = defaultdict(dict)
    phrases = defaultdict(list)
    for topic, ((_, subject, name), words) in enumerate(topics.items()):
        for place, text in enumerate((subject, name, *map(str.strip, re.split("[,;]", words)))):
            keys = list(keys_of(tokens(text)))
            is_remnant = len(keys) == 1 < len(tokens(text))  # `street` does not spell `from street`
            for key in keys:
                is_whole = len(key) == len(keys[-1]) and not is_remnant
                strength = (1.0 if is_whole else PART_OF_PHRASE) * (1 if place else 0.5)
                if is_whole or not (is_generic(" ".join(key)) or key[0].isdigit()):
                    strengths[key][topic] = max(strength, strengths[key].get(topic, 0))
            if keys and place > 1 and not is_remnant:
                phrases[keys[-1]].append((text, topic))
    subject_of = [lineage[:2] for lineage in topics]
    lexicon = {}
    for key, found in strengths.items():
        spread = sum(
            {subject_of[topic]: strength for topic, strength in sorted(found.items(), key=itemgetter(1))}.values()
        )
        lexicon[key] = np.array(list(found)), np.array(list(found.values())) / max(1, spread) ** 0.6
    return lexicon, dict(phrases)


def general_subjects() -> Subjects:
    """Return the built-in classification."""
    parts = sorted(files(__package__).joinpath("subjects").iterdir(), key=lambda part: part.name)
    return {field: found for part in parts for field, found in tomllib.loads(part.read_text(encoding="utf-8")).items()}


def lexicon_for(settings: CatalogSettings) -> Lexicon:
    """Return the topics that the settings ask for. They are indexed once for a process."""
    return _load_lexicon(settings.general_subjects, json.dumps(settings.subjects))


@lru_cache(maxsize=2)
def _load_lexicon(general: bool, own: str) -> Lexicon:
    return Lexicon(general_subjects() if general else {}, json.loads(own))


# The topics' vectors are kept, since arranging a search's hits must be quick.
classification_for: Callable[..., Classification] = lru_cache(maxsize=2)(Classification)
