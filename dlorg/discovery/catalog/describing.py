"""Work out what a table is about, from that table alone, with one embedding."""

import base64
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest

import numpy as np

from dlorg.discovery.catalog.breakdowns import breakdown_of, is_breakdown
from dlorg.discovery.catalog.classification import Classification, Key, classification_for, keys_of, lexicon_for
from dlorg.discovery.catalog.glossary import glosses
from dlorg.discovery.catalog.terms import HEADER, LAST_RESORT, NAME, NAME_WORD, TYPICAL_PHRASE
from dlorg.embed.base import Embedder, Vectors
from dlorg.embed.facets import Facets, facets_of, frequent_values
from dlorg.embed.folders import telling_folders
from dlorg.embed.generic import CALENDAR, is_generic, without_suffix
from dlorg.embed.words import FUNCTION_WORDS, is_readable, key_phrases, plain, tokens, word_set
from dlorg.llm import Llm
from dlorg.records.catalog import Description
from dlorg.records.datasets import Dataset
from dlorg.settings.catalog import CatalogSettings

VERSION = 5

# How much a word counts towards a topic, by where it stands.
IN_NAME, IN_FOLDER, IN_PROSE, IN_HEADER, IN_VALUE = 2.5, 2.5, 0.7, 1.0, 1.0
NAMES_CHARS, TEXT_CHARS, PROSE_CHARS, NAME_CHARS = 180, 320, 110, 42
MOST_VALUES = 20  # that are read of a column
DILUTION = 0.3  # the power of their number by which the values of a column each count less
MOST_TERMS = 5  # of each kind
MOST_COLUMNS = 60  # that are read of a wide table

_KEY_COLUMN = re.compile(r"(.+) (id|key|code|number)")
_FILLER = FUNCTION_WORDS | word_set("behind contain contains csv data dataset directory file files folder table")
_BLAND = word_set("""
    activity all annual approximate average clean cleaned closed combined copy daily data dataset department eight
    entity estimate export fifty file final five forty four general hidden historical latest mean measure meta method
    monthly nine old one open priority processed program ratio raw report result results sample seven sheet site six
    statistics summary table target ten thirty three twenty two weekly yearly
""")


def describe(
    datasets: Sequence[Dataset], embedder: Embedder, settings: CatalogSettings, llm: Llm | None = None
) -> list[Description]:
    """Describe each dataset. A language model's opinion, or else a translation, counts as one more of its names."""
    if not datasets:
        return []
    classification = classification_for(lexicon_for(settings), embedder)
    facets = [facets_of(dataset) for dataset in datasets]
    opinions = [llm.name_subject(found.content) if llm else "" for found in facets]
    opinions = [opinion or _translated(dataset) for dataset, opinion in zip(datasets, opinions, strict=True)]
    values = [_telling_values(dataset, found) for dataset, found in zip(datasets, facets, strict=True)]
    texts = [_text(*parts) for parts in zip(facets, values, opinions, strict=True)]
    directions = classification.directions(embedder.embed(texts))
    tables = zip(datasets, facets, values, opinions, directions, strict=True)
    return [_describe(*parts, classification) for parts in tables]


def _telling_values(dataset: Dataset, facets: Facets) -> list[list[str]]:
    """Return the frequent values of each column that is more than a breakdown, without their codes."""
    names = {column.name for column in facets.columns[:MOST_COLUMNS] if not is_breakdown(column.header)}
    columns = (
        dict.fromkeys(" ".join(filter(is_readable, text.split())) for text in texts)
        for texts in frequent_values(dataset, names, MOST_VALUES).values()
    )
    return [[text for text in texts if len(text) > 3 and not is_generic(text)] for texts in columns]


def _translated(dataset: Dataset) -> str:
    """Return English words for the table's foreign names. Of its columns, one alone may be a coincidence."""
    named = glosses(f"{dataset.notes.title} {dataset.path}")
    columns = glosses(" ".join(column.name[:NAME_CHARS] for column in dataset.columns[:MOST_COLUMNS]))
    return ", ".join(islice(dict.fromkeys(named + columns * (len(named + columns) > 1)), MOST_TERMS))


def _text(facets: Facets, values: list[list[str]], opinion: str) -> str:
    """Return what is embedded: the names, the start of the description, and the telling columns with some values."""
    prose = " ".join(word for word in tokens(facets.prose) if word.isalpha() and word not in _FILLER)
    start = ". ".join(filter(None, (opinion, *facets.names, prose[:PROSE_CHARS])))
    telling = [column for column in facets.columns if column.values or not is_generic(column.header)]
    headers = ", ".join(dict.fromkeys(column.header for column in telling or facets.columns if column.header))
    cells = ", ".join(dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*values)))))
    # The more that names and a description say, the less the contents are needed.
    room = max(TEXT_CHARS - 2 * len(start), NAMES_CHARS // 3)
    headers = headers[: max(room // 2, room - len(cells))]
    return ". ".join(filter(None, (start[:NAMES_CHARS], headers, cells[: room - len(headers)]))) or "table"


def _describe(
    dataset: Dataset,
    facets: Facets,
    values: list[list[str]],
    opinion: str,
    direction: Vectors,
    classification: Classification,
) -> Description:
    named, held = _weights(_name_evidence(dataset, opinion)), _weights(_content_evidence(facets, values))
    chances = classification.classify(direction, named, held)
    weights = held | named
    stated = sorted(weights, key=lambda key: (-weights[key], -len(key)))
    names = _names(dataset)
    kinds = (
        (HEADER, (without_suffix(column.header) for column in facets.columns)),
        (TYPICAL_PHRASE, map(without_suffix, classification.typical_phrases(stated, chances))),
        (NAME_WORD, (part for name in names for part in _parts_of(name))),
    )
    terms = {term: truth for truth, found in kinds for term in islice(filter(is_telling, found), MOST_TERMS)}
    terms |= {name: NAME for name in names if len(name) <= NAME_CHARS}
    if not terms:
        headers = (without_suffix(column.header) for column in facets.columns)
        readable = (
            header for header in headers if 2 < len(header) <= NAME_CHARS and all(map(is_readable, header.split()))
        )
        terms = dict.fromkeys(islice(readable, 2), LAST_RESORT)
    return Description(
        path=dataset.path,
        source=dataset.source,
        terms=chances | terms,
        personal=sum(column.personal for column in dataset.profile.columns) if dataset.profile else 0,
        breakdown=breakdown_of(column.header for column in facets.columns[:MOST_COLUMNS]),
        links=_links(dataset, facets),
        vector=base64.b64encode(np.round(direction * 127 / (np.abs(direction).max() + 1e-9)).astype(np.int8)).decode(),
    )


def vector_of(description: Description) -> np.ndarray:
    """Return the table's direction as int8 values, at no particular length."""
    return np.frombuffer(base64.b64decode(description.vector), np.int8)


def _weights(texts: Iterable[tuple[float, list[str]]]) -> dict[Key, float]:
    """Return how much each word and phrase counts, from each text's weight and words. Repeating one adds nothing."""
    weights: dict[Key, float] = {}
    for weight, words in texts:
        for key in keys_of(words):
            weights[key] = max(weight, weights.get(key, 0))
    return weights


def _name_evidence(dataset: Dataset, opinion: str) -> Iterator[tuple[float, list[str]]]:
    """Yield the words of each name, expanded and also as written, since `co2` and `311` need their digits."""
    notes = dataset.notes
    for name in (opinion, notes.title, notes.category, *notes.tags, dataset.table.part, _file_name(dataset)):
        yield from ((IN_NAME, words) for words in (tokens(name), plain(name).split()))
    for depth, name in enumerate(telling_folders(dataset.source), 1):
        yield from ((IN_FOLDER / depth, words) for words in (tokens(name), plain(name).split()))


def _content_evidence(facets: Facets, values: list[list[str]]) -> Iterator[tuple[float, list[str]]]:
    yield IN_PROSE, tokens(facets.prose)
    for column in facets.columns[:MOST_COLUMNS]:
        yield IN_HEADER, column.header.split()
        if column.description:
            yield IN_PROSE, tokens(column.description[:PROSE_CHARS])
    for texts in values:
        yield from ((IN_VALUE / len(texts) ** DILUTION, text.split()) for text in texts)


def _file_name(dataset: Dataset) -> str:
    return dataset.source.rpartition("/")[2].partition(".")[0]


def _names(dataset: Dataset) -> list[str]:
    """Return the names that people gave the table, in plain words, without those that say nothing."""
    notes = dataset.notes
    names = []
    for given in (notes.title or dataset.table.part or _file_name(dataset), notes.category, *notes.tags[:MOST_TERMS]):
        words = [word for word in plain(given).split() if word not in _BLAND]
        while words and words[-1] in FUNCTION_WORDS:
            words.pop()
        if any(map(is_telling, words)):
            names.append(" ".join(words))
    return names


def _parts_of(name: str) -> Sequence[str]:
    """Return the words of a short name, which several tables may share, or the phrases of a long one."""
    return name.split() if len(name) <= NAME_CHARS else key_phrases(name)


def is_telling(term: str) -> bool:
    """Return whether a phrase is short, readable, and says more than a column of any table might."""
    words = term.split()
    return (
        len(term) > 2
        and 0 < len(words) <= 3
        and all(map(is_readable, words))
        and not is_generic(" ".join(word for word in words if word not in _BLAND) or "name")
        and CALENDAR.isdisjoint(words)
        and FUNCTION_WORDS.isdisjoint((words[0], words[-1]))
    )


def _links(dataset: Dataset, facets: Facets) -> tuple[str, ...]:
    """Return the things that the table holds keys of, such as `customer`. Tables that share one are likely to join."""
    keys = (found[1] for column in facets.columns if (found := _KEY_COLUMN.fullmatch(column.header)))
    declared = (plain(key.part) for key in dataset.table.foreign_keys)
    things = [thing for thing in chain(declared, keys) if thing and not is_generic(thing)]
    own = plain(dataset.table.part or _file_name(dataset))
    keyed = (" ".join(key) for thing in (*things[:8], own) for key in list(keys_of(thing.split()))[-1:])
    return tuple(dict.fromkeys(keyed))
