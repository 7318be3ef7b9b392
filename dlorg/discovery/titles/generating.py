"""Generate a table's title from its caption, its names or its columns. No cell's value goes into it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile

from dlorg.discovery.places import COUNTRY, places
from dlorg.discovery.titles.coverage import coverage_of
from dlorg.discovery.titles.wording import is_meaningful, name_words, spelt_out
from dlorg.embed.folders import is_layout, telling_folders
from dlorg.embed.generic import CALENDAR, is_generic, is_when_or_where
from dlorg.embed.words import is_readable, stem, word_set
from dlorg.records.datasets import Dataset
from dlorg.records.tables import NUMBERS

Words = tuple[str, ...]

MAX_CHARACTERS = 120
SELF_SUFFICIENT_WORDS = 3  # a name with so many needs no folder before it
COLUMNS_READ, COLUMN_WORDS = 40, 5  # a longer header is a question or a sentence
_EXTENSION = re.compile(r"(?<=.)\.[A-Za-z][A-Za-z\d]{0,7}(\.(gz|bz2|xz|zst))?$")
_EMPTY_WORDS = word_set("""
    book data database dataset datasets daten datos default document donnees données dump export extract feuil feuille
    file foglio hoja index main mappe out output page part query readme records report result results rows sheet
    tabelle table temp tmp unnamed untitled workbook worksheet
""")
_REMARK = re.compile(
    r"[\W\d]|(sources?|notes?|quelle|fuente|generated|exported|printed|created|downloaded|updated|last|as of|"
    r"copyright|confidential|page|prepared|run|units?|in|all|total|please|this|see)\b",
    re.IGNORECASE,
)
_NUMBERING = re.compile(r"(tab(le|elle|leau|la)?|figure|exhibit)\.? ?[A-Z]?\d[\w.]*\s*[-:.\u2013]?\s+", re.IGNORECASE)
_IDENTIFYING = word_set("id identifier key code number no uuid guid url link")
_SUFFIXES = _IDENTIFYING | {"name", "description"}
_ORDINARY = re.compile(r"(north|south|east|west|centr)\w*|acre|delta|lakes|para|plateau|rivers|turkey|unity|usa|uk")
_AREAS = word_set("area borough city country county district municipality neighborhood province region state ward")
_TIMES = word_set("year quarter month week")


def with_title_and_coverage(dataset: Dataset) -> Dataset:
    dataset = dataset.replace(coverage=coverage_of(dataset))
    return dataset.replace(generated_title=generate_title(dataset))


def generate_title(dataset: Dataset) -> str:
    """Return a title from the first of these that says something: the caption, the names, the columns."""
    title = _from_caption(dataset) or _from_names(dataset)
    if not title:
        return dataset.path.rpartition("/")[2]
    if not set(dated := _dated_folders(dataset.source)) <= set(re.split(r"[ ,:]+", title)):
        title += f", {'-'.join(dated)}"
    if len(title) > MAX_CHARACTERS:
        title = title[:MAX_CHARACTERS].rsplit(" ", 1)[0] + "…"
    return title[:1].upper() + title[1:]


def _from_caption(dataset: Dataset) -> str:
    """Take the first line above the table, unless it is a remark, a sentence or a field such as `Date: 1 May`."""
    is_above = dataset.table.format == "html" or any("above the table" in note for note in dataset.table.notes)
    line = " ".join(dataset.public_caption.partition("\n")[0].split()) if is_above else ""
    line = line[numbering.end() :] if (numbering := _NUMBERING.match(line)) else line
    if not line or _REMARK.match(re.sub(r"^(19|20)\d\d\S* ", "", line)) or re.search(r"^\S+:|[=@]|://|[.:]$", line):
        return ""
    if len(_telling(line.split())) < 2 or len(line) > 2 * MAX_CHARACTERS:
        return ""
    return _joined(spelt_out(line)) if line.isupper() else line


def _from_names(dataset: Dataset) -> str:
    file = dataset.source.rpartition("/")[2]
    own = _without_empty_ends(name_words(file if dataset.is_folder else _EXTENSION.sub("", file)))
    context = _folder_words(dataset.source)
    sheet = _EXTENSION.sub("", dataset.table.part) if file.lower().endswith(".zip") else dataset.table.part
    if part := _without_empty_ends(name_words(sheet)):
        context, own = (own, part) if _telling(own) else (context, (*own, *part))
    elif len(_telling(own)) >= SELF_SUFFICIENT_WORDS:
        return _joined(own)
    if _telling(own) or len(_telling(context)) > 1 or (context and own and not _is_serial(own)):
        return _in_context(context, own)
    if columns := _from_columns(dataset) or ("figures" if dataset.coverage.start else ""):
        dates = [word for word in own if re.match(r"(19|20)\d\d(-|$)|Q[1-4]$", word)]
        columns = ", ".join(filter(None, (columns, " ".join(dates) or dataset.coverage.years_text)))
        return f"{_joined(context)}: {columns}" if context else columns
    return _in_context(context, own) if context else ""


def _folder_words(source: str) -> Words:
    """Return the words of the nearest folder that names a subject. `mens` also needs the folder around it."""
    named = [words for name in telling_folders(source) if _telling(words := _without_empty_ends(name_words(name)))]
    if len(named) > 1 and len(named[0]) == 1 and len(_telling(named[1])) > 1:
        return (*named[1][:-1], f"{named[1][-1]},", *named[0])
    return named[0] if named else ()


def _dated_folders(source: str) -> list[str]:
    """Return the dates that the innermost folders are named by, as in `2024/01/orders.csv`."""
    names = list(takewhile(re.compile(r"[\d_.-]+").fullmatch, reversed(source.split("/")[:-1])))[::-1]
    dates = [word for name in names for word in name_words(name)]
    return dates if dates and re.match(r"(19|20)\d\d", dates[0]) else []


def _in_context(context: Words, own: Words) -> str:
    """Put a folder's or workbook's name before a table's own, and say nothing twice."""
    around, stems = {stem(word.lower()) for word in context}, [stem(word.lower()) for word in own]
    if {stem(word.lower()) for word in _telling(context)} <= set(stems):
        return _joined(own)
    initials = "".join(word[0] for word in context).lower()
    repeats = [stem(word) in around or (len(word) > 1 and word in initials) for word in map(str.lower, own)]
    rest = own[repeats.index(False) :] if False in repeats else ()
    separator = ": " if any(word[0].isalpha() for word in rest) else ", "
    return separator.join(filter(None, (_joined(context), _joined(rest))))


def _from_columns(dataset: Dataset) -> str:
    """Name the columns that tell most, and the area or time by which the rows are broken down."""
    profiles = {column.name: column for column in dataset.profile.columns} if dataset.profile else {}
    subjects: dict[str, Words] = {}
    readable: dict[Words, None] = {}
    general, areas, times, measures = [], list[tuple[str, ...]](), list[tuple[str, ...]](), 0
    for column in dataset.columns[:COLUMNS_READ]:
        profile = profiles.get(column.name)
        words = spelt_out(
            re.sub(r"\(.*?\)|\[.*?\]|[#%?*$]|(?<!\d)(19|20)\d\d(?!\d)", " ", column.name[:200]), unglue=True
        )
        while len(words) > 1 and (words[-1].lower() in _SUFFIXES or re.fullmatch("[12]", words[-1])):
            words = words[:-1]
        phrase, varies = " ".join(words).lower(), profile is None or profile.distinct > 1
        if not any(map(is_meaningful, words)) or len(words) > COLUMN_WORDS or re.match(r"column ?\d|unnamed", phrase):
            continue
        readable[words] = None
        if words[-1].lower() in _AREAS | _TIMES and len(words) <= 2:
            (areas if words[-1].lower() in _AREAS else times).extend([words] * varies)
        elif is_generic(phrase) or phrase in CALENDAR:
            general += [words] * (not is_when_or_where(phrase) and phrase not in _IDENTIFYING)
        else:
            subjects.setdefault(" ".join(stem(word.lower()) for word in words), words)
            measures += column.type in NUMBERS and not (profile and profile.meaning)
    named = _most_telling(list(subjects.values())) or list(dict.fromkeys(general))[:2]
    by = [*areas[:1], *times[:1]] if measures or not subjects else []
    if not named:
        return _listed(by or list(readable)[:3])
    return f"{_listed(named[:2])} by {_listed(by)}" if by else _listed(named)


def _most_telling(columns: Sequence[Words]) -> list[Words]:
    """Return up to three columns in their order. Early ones win, and those whose words recur in the header."""
    stems = [{stem(word.lower()) for word in _telling(words) if not is_generic(word.lower())} for words in columns]
    counts = Counter(one for own in stems for one in own)

    def weight(at: int) -> float:
        is_clear = len(columns[at]) < 4 and all(is_readable(word.lower()) and word != "and" for word in columns[at])
        return min(3, max(map(counts.__getitem__, stems[at]), default=0)) + 3 * is_clear - at / 3

    chosen: list[int] = []
    for at in sorted(range(len(columns)), key=weight, reverse=True):
        if len(chosen) < 3 and not any(stems[at] <= stems[other] for other in chosen):
            chosen.append(at)
    return [columns[at] for at in sorted(chosen)]


def _listed(phrases: Sequence[Words]) -> str:
    texts = [_joined(words) for words in phrases]
    return " and ".join(filter(None, (", ".join(texts[:-1]), *texts[-1:])))


def _joined(words: Sequence[str]) -> str:
    proper = {at for at, word in enumerate(words) if _is_proper(word)}
    for at, pair in enumerate(pairwise(words)):
        proper |= {at, at + 1} if _is_proper(" ".join(pair)) else set()
    return " ".join(word.title() if at in proper else word for at, word in enumerate(words))


def _is_proper(word: str) -> bool:
    """Countries and states get their capital. Lesser places too often bear the name of an ordinary thing."""
    is_place = any(place.kind in (COUNTRY, "state") for place in places().get(word, ()))
    return is_place and not _ORDINARY.fullmatch(word)


def _telling(words: Sequence[str]) -> list[str]:
    return [word for word in words if is_meaningful(word) and not _is_empty(word)]


def _is_empty(word: str) -> bool:
    return word.lower().rstrip("0123456789") in _EMPTY_WORDS


def _is_serial(words: Words) -> bool:
    """Return whether a name only numbers its file, as `t057` and `part 3` do, or says where it lies, as `raw`."""
    return all(re.fullmatch(r"[A-Za-z]?[\d:-]+", word) or _is_empty(word) or is_layout(word) for word in words)


def _without_empty_ends(words: Words) -> Words:
    """Drop the `data` of `sales data`, and all of `Sheet1`. The `results` of `election results` stays."""
    if all(_is_empty(word) or (word.isdigit() and len(word) < 4) for word in words) and any(map(_is_empty, words)):
        return ()
    while len(words) > 1 and words[-1].lower() in ("data", "dataset", "file", "table"):
        words = words[:-1]
    return words
