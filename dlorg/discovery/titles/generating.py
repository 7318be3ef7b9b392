"""Generate a table's title from its caption, its names or its contents."""

import re
from collections.abc import Sequence
from itertools import takewhile

from dlorg.discovery.titles.contents import title_from_contents
from dlorg.discovery.titles.coverage import coverage_of
from dlorg.discovery.titles.wording import Words, is_meaningful, joined, name_words, spelt_out
from dlorg.embed.folders import is_layout, telling_folders
from dlorg.embed.words import is_readable, stem, word_set
from dlorg.records.datasets import Dataset

MAX_CHARACTERS = 120
CONTENTS_CHARACTERS = 90  # of a title that is put together from a table's contents
SELF_SUFFICIENT_WORDS = 3  # a name with so many needs no folder before it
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
_NUMBERING = re.compile(
    r"(tab(le|elle|leau|la)?|figure|exhibit|data(?= \d+:))\.? ?[A-Z]?\d[\w.]*\s*[-:.\u2013]?\s+", re.IGNORECASE
)
_LINK_TO_CONTENTS = re.compile(r"^(back|return|go) to (the )?(table of )?(contents|index|menu)\W*", re.IGNORECASE)


def with_title_and_coverage(dataset: Dataset) -> Dataset:
    dataset = dataset.replace(coverage=coverage_of(dataset))
    return dataset.replace(generated_title=generate_title(dataset))


def generate_title(dataset: Dataset) -> str:
    """Return a title from the first of these that says something: the caption, the names, the contents."""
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
    line = _LINK_TO_CONTENTS.sub("", line)
    line = line[numbering.end() :] if (numbering := _NUMBERING.match(line)) else line
    if not line or _REMARK.match(re.sub(r"^(19|20)\d\d\S* ", "", line)) or re.search(r"^\S+:|[=@]|://|[.:]$", line):
        return ""
    if len(_telling(line.split())) < 2 or len(line) > 2 * MAX_CHARACTERS:
        return ""
    return joined(spelt_out(line)) if line.isupper() else line


def _from_names(dataset: Dataset) -> str:
    file = dataset.source.rpartition("/")[2]
    own = _without_empty_ends(name_words(file if dataset.is_folder else _EXTENSION.sub("", file)))
    context = _folder_words(dataset.source)
    sheet = _EXTENSION.sub("", dataset.table.part) if file.lower().endswith(".zip") else dataset.table.part
    if part := _without_empty_ends(name_words(sheet)):
        context, own = (own, part) if _telling(own) else (context, (*own, *part))
    elif len(_telling(own)) >= SELF_SUFFICIENT_WORDS:
        return joined(own)
    before = f"{joined(context)}: " if context else ""
    room = CONTENTS_CHARACTERS - len(before)
    if codes := _codes_in(own, context, dataset):
        contents = title_from_contents(dataset, dataset.coverage.years_text, room - len(codes) - 3, with_values=False)
        if contents:
            return f"{before}{contents} ({codes})"
    if _telling(own) or len(_telling(context)) > 1 or (context and own and not _is_serial(own)):
        return _in_context(context, own)
    dates = [word for word in own if re.match(r"(19|20)\d\d(-|$)|Q[1-4]$", word)]
    if contents := title_from_contents(dataset, " ".join(dates) or dataset.coverage.years_text, room):
        return before + contents
    return _in_context(context, own) if context else ""


def _codes_in(own: Words, context: Words, dataset: Dataset) -> str:
    """Return what the name of a table of figures adds to its folder's, if that is only codes, as `MM MLO` is.

    A single code, such as that of a station, is a label and needs no explaining.
    """
    around = {word.lower() for word in context}
    rest = [word for word in own if word.lower() not in around]
    are_codes = all(word.isalpha() and word.isascii() and len(word) < 8 for word in rest)
    if not context or len(rest) < 2 or not are_codes or all(map(is_meaningful, rest)):
        return ""
    has_figures = any(column.type == "decimal" for column in dataset.columns)
    return " ".join(rest) if has_figures and not any(len(w) > 2 and is_readable(w.lower()) for w in rest) else ""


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
        return joined(own)
    initials = "".join(word[0] for word in context).lower()
    repeats = [stem(word) in around or (len(word) > 1 and word in initials) for word in map(str.lower, own)]
    rest = own[repeats.index(False) :] if False in repeats else ()
    separator = ": " if any(word[0].isalpha() for word in rest) else ", "
    return separator.join(filter(None, (joined(context), joined(rest))))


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
