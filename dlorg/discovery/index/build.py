"""Make a segment of a batch of datasets, from their values, names and vectors."""

import zlib
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np

from dlorg.discovery.index.arrays import Array, Ragged, bounds_of, write_arrays
from dlorg.discovery.index.names import ROLES, Name, compare_subjects, read_name, table_subject
from dlorg.discovery.index.postings import Postings, with_detail
from dlorg.discovery.index.segment import FILE, TYPES, slot_bits_for
from dlorg.discovery.index.sketch import STATS, Sketch, join_sketches
from dlorg.discovery.index.table_keys import primary_key, system_of, table_keys
from dlorg.discovery.index.terms import TEXT_PLACES, hash_term, hash_terms, header_terms, text_terms
from dlorg.discovery.index.vectors import embed_tables
from dlorg.embed.base import Embedder
from dlorg.embed.lake_language import LANGUAGES, language_of
from dlorg.records.datasets import Dataset
from dlorg.records.tables import DATABASE_FORMATS

Fields = dict[str, Array | Ragged]


def write_segment(datasets: Sequence[Dataset], sketches: Sequence[Sketch], embedder: Embedder, out: Path) -> None:
    """Write the segment of one or more datasets, each given with its sketch."""
    whole, languages = join_sketches(sketches), [language_of(dataset) for dataset in datasets]
    subjects = [table_subject(dataset) for dataset in datasets]
    names = [[read_name(c.name, subject) for c in d.columns] for d, subject in zip(datasets, subjects, strict=True)]
    arrays = [
        *_named("table", _table_fields(datasets, languages, sketches)),
        *_named("column", _column_fields(datasets, subjects, names, whole)),
        *_inverted_indexes(datasets, languages, [name for own in names for name in own], whole),
        *embed_tables(datasets, languages, sketches, embedder).items(),
    ]
    write_arrays(out / FILE, arrays)


def _table_fields(datasets: Sequence[Dataset], languages: list[str], sketches: Sequence[Sketch]) -> Fields:
    families = [f"lead {d.family.lead}" if d.family else f"alone {d.id}" for d in datasets]
    checksums = [zlib.crc32(sketch.probes.view(np.uint8).data) for sketch in sketches]
    return {
        "id": Ragged.of_texts(d.id for d in datasets),
        "path": Ragged.of_texts(d.path for d in datasets),
        "id_hash": hash_terms(d.id for d in datasets),
        "path_hash": hash_terms(d.path for d in datasets),
        "rows": np.array([d.rows for d in datasets], np.int64),
        "width": np.array([len(d.columns) for d in datasets], np.int64),
        "private_caption": np.array([d.table.caption != d.public_caption for d in datasets]),
        "is_copy": np.array([d.is_copy for d in datasets]),
        "family": hash_terms(families),
        # This is equal for members of a family that have the same values.
        "twin": hash_terms(f"{family} {checksum}" for family, checksum in zip(families, checksums, strict=True)),
        "collection": np.array([hash_term(d.collection.id) if d.collection else 0 for d in datasets], np.uint64),
        "system": hash_terms(map(system_of, datasets)),
        "in_database": np.array([d.table.format in DATABASE_FORMATS for d in datasets]),
        "subject": Ragged.of_texts(map(table_subject, datasets)),
        "keys": Ragged.of_texts(table_keys(d).to_json() for d in datasets),
        "language": np.array(list(map(LANGUAGES.index, languages)), np.uint8),
        "header_words": np.array(list(map(_count_header_words, datasets, languages)), "f4"),
        # Scores depend on this, so it leaves out what some readers may not see.
        "value_words": np.array(
            [s.stats["words"][~np.array(_personal(d), bool)].sum() for d, s in zip(datasets, sketches, strict=True)],
            "f4",
        ),
    }


def _count_header_words(dataset: Dataset, language: str) -> int:
    return len({term for column in dataset.columns for term in header_terms(column.name, language) if term[0] != "~"})


def _column_fields(datasets: Sequence[Dataset], subjects: list[str], names: list[list[Name]], whole: Sketch) -> Fields:
    columns = [column for dataset in datasets for column in dataset.columns]
    named = [name for own in names for name in own]
    return {
        "name": Ragged.of_texts(column.name for column in columns),
        "spelling": hash_terms(column.name for column in columns),
        "type": np.array([TYPES.index(column.type) for column in columns], np.uint8),
        "personal": np.array([flag for dataset in datasets for flag in _personal(dataset)], bool),
        "subject": Ragged.of_texts(name.subject for name in named),
        "noun": hash_terms(name.subject.rpartition(" ")[2] for name in named),
        "role": np.array([ROLES.index(name.role) for name in named], np.uint8),
        "is_public": np.array([name.is_public for name in named], bool),
        "is_parent": np.array([name.is_parent for name in named], bool),
        "names_table": np.array(
            [_names_table(n, s, own) for own, s in zip(names, subjects, strict=True) for n in own], bool
        ),
        "is_primary": np.array([(c.name,) == primary_key(d) for d in datasets for c in d.columns], bool),
        "probe": Ragged(whole.probes, bounds_of(whole.stats["probes"])),
        **{field: whole.stats[field].copy() for field in STATS.names or () if field not in ("values", "words")},
    }


def _names_table(name: Name, subject: str, names: list[Name]) -> bool:
    """Tell whether a name refers to what its table holds: by the table's name, or as `shop_id` beside `shop_name`."""
    if compare_subjects(name.subject, subject) > 0.5:
        return True
    return name is names[0] and any(other.subject.startswith(f"{name.subject} ") for other in names[1:])


def _inverted_indexes(
    datasets: Sequence[Dataset], languages: list[str], names: list[Name], whole: Sketch
) -> Iterator[tuple[str, Array]]:
    slot_bits = slot_bits_for(len(datasets), len(names))
    texts = [
        [(term, TEXT_PLACES.index(place)) for place, terms in own.items() for term in terms]
        for own in map(text_terms, datasets, languages)
    ]
    headers = [
        header_terms(c.name, language) for d, language in zip(datasets, languages, strict=True) for c in d.columns
    ]
    places = [place for own in texts for _, place in own]
    sources: dict[str, tuple[Array, Array | list[int]]] = {
        "texts": (with_detail(hash_terms(term for own in texts for term, _ in own), places), list(map(len, texts))),
        "references": _plain_entries([{found.path for found in table_keys(d).references} for d in datasets]),
        "headers": _plain_entries(headers),
        "subjects": _plain_entries([set(name.subject.split()) for name in names]),
        "values": (whole.values, whole.stats["values"]),
        "words": (whole.words, whole.stats["words"]),
    }
    yield "slot_bits", np.array([slot_bits])
    for name, (entries, sizes) in sources.items():
        slots = np.repeat(np.arange(len(sizes)), np.asarray(sizes, np.int64))
        yield f"postings/{name}", Postings.build(entries, slots, slot_bits).entries


def _plain_entries(terms: Sequence[Collection[str]]) -> tuple[Array, list[int]]:
    return with_detail(hash_terms(term for own in terms for term in own), 0), list(map(len, terms))


def _named(level: str, fields: Fields) -> Iterator[tuple[str, Array]]:
    for name, field in fields.items():
        if isinstance(field, Ragged):
            yield from ((f"{level}/{name}", field.data), (f"{level}/{name}/bounds", field.bounds))
        else:
            yield f"{level}/{name}", field


def _personal(dataset: Dataset) -> list[bool]:
    return [column.personal for column in dataset.profile.columns] if dataset.profile else []
