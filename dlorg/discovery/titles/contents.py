"""Write a title from a table's columns, its telling values and its coverage."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import dropwhile

from dlorg.discovery.titles import values
from dlorg.discovery.titles.wording import Words, clear_words, joined, subject_stems, without_loose_ends
from dlorg.embed.generic import CALENDAR, is_when_or_where
from dlorg.embed.words import word_set
from dlorg.records.datasets import Dataset
from dlorg.records.profiles import ColumnProfile
from dlorg.records.tables import NUMBERS

COLUMNS_READ, EXAMPLE_COLUMNS = 40, 8
SHORT_HEADER, LONG_HEADER = 4, 12  # in words; a longer one is a question or a sentence
_TIMES = word_set("year quarter month week")
_BOOKKEEPING = word_set("id identifier key code number no uuid guid url link flag image photo icon footnote")


@dataclass
class _Headers:
    """The readable names of a table's columns, by what they tell."""

    subjects: dict[frozenset[str], Words] = field(default_factory=dict)
    general: list[Words] = field(default_factory=list)  # of numbers, such as `amount`
    areas: list[Words] = field(default_factory=list)
    times: list[Words] = field(default_factory=list)
    has_measures: bool = False
    series: Words = ()  # the words that most names begin or end with, such as those of a survey

    @property
    def kind(self) -> str:
        return "figures" if self.has_measures or self.general else "records"


def title_from_contents(dataset: Dataset, period: str, room: int, *, with_values: bool = True) -> str:
    """Say what the rows are about, whose they are and when, leaving out the least telling parts to fit `room`."""
    columns = values.public_text_columns(dataset)[:COLUMNS_READ] if with_values else []
    names = [column.name for column in dataset.columns[:COLUMNS_READ]]
    cells = [value[:60] for column in columns[:EXAMPLE_COLUMNS] for value, _ in column.top_values[:2]]
    is_english = values.reads_as_english(names, cells)
    owners = values.owners(columns, is_english)
    headers = _read_headers(dataset, is_english)
    if name := values.own_name(columns, is_english):
        subjects = [name]
    else:
        subjects = _subjects(headers, columns, is_english)
        if series := joined(headers.series):
            subjects = [*(f"{series}: {subject}" for subject in subjects), series]
    if not subjects:
        whose = ", ".join(filter(None, (*(owners or [_one_place(dataset)]), period)))
        if whose:
            return f"{headers.kind} for {whose}"
        clear = dict.fromkeys(joined(words) for name in names if 0 < len(words := clear_words(name, is_english)) < 4)
        return f"table with {_listed([*clear][:3])}" if clear else ""
    scope = [part for part in (*owners, _one_place(dataset)) if part and part.lower() not in subjects[0].lower()]
    scope = [part for at, part in enumerate(scope) if not any(part.lower() in s.lower() for s in scope[:at])]
    period = "" if period in subjects[0] else period
    endings: tuple[list[str], ...] = ([*scope, period], [*scope[:1], period], [period], [])
    tiers = (subjects[:-1] or subjects, subjects[-1:])  # the last has no examples, which are worth more than the scope
    titles = (", ".join(filter(None, (s, *ending))) for tier in tiers for ending in endings for s in tier)
    return next((title for title in titles if len(title) <= room), subjects[-1])


def _one_place(dataset: Dataset) -> str:
    regions, countries = dataset.coverage.regions, dataset.coverage.countries
    return regions[0] if len(regions) == 1 == len(countries) else countries[0] if len(countries) == 1 else ""


def _read_headers(dataset: Dataset, is_english: bool) -> _Headers:
    profiles = {column.name: column for column in dataset.profile.columns} if dataset.profile else {}
    names = [clear_words(column.name, is_english) for column in dataset.columns[:COLUMNS_READ]]
    headers = _Headers(series=_shared_end(names))
    for column, name in zip(dataset.columns, names, strict=False):
        profile, words = profiles.get(column.name), _without(headers.series, name)
        is_measure = column.type in NUMBERS and not (profile and profile.meaning)
        if not words or len(words) > LONG_HEADER or words[-1].lower() in _BOOKKEEPING:
            continue
        phrase, last = " ".join(words).lower(), words[-1].lower()
        if last in values.AREAS | _TIMES and len(words) <= 2:
            if profile is None or profile.distinct > 1:
                (headers.areas if last in values.AREAS else headers.times).append(words)
        elif (last == "date" and is_measure) or (column.type in ("date", "timestamp") and len(words) == 1):
            continue  # the period says what `filed` or `decimal date` would
        elif stems := subject_stems(words):
            headers.subjects.setdefault(stems, words)
            headers.has_measures |= is_measure
        elif is_measure and not is_when_or_where(phrase) and phrase not in CALENDAR and words not in headers.general:
            headers.general.append(words)
    start, end = dataset.coverage.start, dataset.coverage.end
    if not headers.times and len(start) == len("2019-03") and start != end:
        headers.times.append(("month",))
    return headers


def _shared_end(names: Sequence[Words]) -> Words:
    """Return the longest run of words with which at least four names, and half of all, begin or end."""
    for length in range(SHORT_HEADER + 1, 1, -1):
        ends = Counter(end for name in names if len(name) > length for end in {name[:length], name[-length:]})
        for end, count in ends.most_common(1):
            if count >= max(4, len(names) / 2) and len(subject_stems(end)) > 1:
                return without_loose_ends(end)
    return ()


def _without(run: Words, name: Words) -> Words:
    starts = (at for at in range(len(name)) if name[at : at + len(run)] == run) if run else ()
    rest = next((name[:at] or name[len(run) :] for at in starts), name)
    return without_loose_ends(tuple(dropwhile(str.isdigit, rest)))


def _subjects(headers: _Headers, columns: Sequence[ColumnProfile], is_english: bool) -> list[str]:
    """Return ways to say what the rows are about, from the fullest to the shortest."""
    named = _most_telling(headers.subjects)
    named = [*headers.general[: 1 if named else 2], *named] if len(named) < 3 else named
    header, examples, distinct = _best_examples(columns, is_english, named)
    header = _without(headers.series, header)
    by = [joined(words) for words in (*headers.areas[:1], *headers.times[:1])]
    if not named and not examples:
        return [f"{headers.kind} by {_listed(by)}"] if by else []
    by = [text for text in by if text != joined(header)]
    suffix = f" by {_listed(by)}" if by and (headers.has_measures or len(named) < 3) else ""
    texts = [joined(words) for words in named]
    plain = [_listed(texts[:count]) + end for count in range(len(texts), 0, -1) for end in (suffix, "")]
    if not examples:
        return plain + plain[-1:]
    own = subject_stems(header)
    others = [joined(words) for words in named if words != header and not (own and subject_stems(words) <= own)]

    def written(shown: int, more: int, end: str) -> str:
        listed = ", ".join(examples[:shown]) + (", etc." if len(examples[:shown]) < distinct else "")
        if not header:
            return f"{headers.kind} on {listed}"
        if own:
            return _listed([f"{joined(header)} ({listed})", *others[:more]]) + end
        return f"{_listed(others[:more]) or headers.kind} by {joined(header)} ({listed})"

    forms = [(3, 1, suffix), (2, 2, ""), (2, 1, suffix), (2, 1, ""), (2, 0, ""), (1, 1, ""), (1, 0, "")]
    return [*(written(*form) for form in forms), plain[-1] if plain else written(1, 0, "")]


def _best_examples(
    columns: Sequence[ColumnProfile], is_english: bool, named: Sequence[Words]
) -> tuple[Words, list[str], int]:
    """Return the name, some values and the count of values of the column whose values tell most."""
    best: tuple[Words, list[str], int] = (), [], 0
    most = 0.0
    for at, column in enumerate([column for column in columns if column.distinct > 1][:EXAMPLE_COLUMNS]):
        header = clear_words(column.name, is_english)
        if len(header) > 2 * SHORT_HEADER or (not header and len(named) > 1):
            continue
        score, examples = (0.0, []) if is_when_or_where(joined(header).lower()) else values.examples(column, is_english)
        if not examples and header and list(named) in ([], [header]) and len(labels := values.labels(column)) > 1:
            score, examples = 1.0, labels
        if examples and (score := score - at / 8 - (not header) / 2) > most:
            best, most = (header, examples, column.distinct), score
    return best


def _most_telling(subjects: dict[frozenset[str], Words]) -> list[Words]:
    """Return up to three columns, the best first. Early ones win, and those whose words recur in the header."""
    counts = Counter(one for stems in subjects for one in stems)

    def weight(item: tuple[int, frozenset[str]]) -> float:
        at, stems = item
        words = subjects[stems]
        is_plain = len(words) <= SHORT_HEADER and not re.search(r"\d|\band\b", " ".join(words))
        return min(3, max(map(counts.__getitem__, stems))) + is_plain + (len(stems) > 1) / 2 - at / 3

    chosen: list[frozenset[str]] = []
    for _, stems in sorted(enumerate(subjects), key=weight, reverse=True):
        if len(chosen) < 3 and all(2 * len(stems - other) > len(stems) for other in chosen):
            chosen.append(stems)
    return [subjects[stems] for stems in chosen]


def _listed(texts: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(texts[:-1]), *texts[-1:])))
