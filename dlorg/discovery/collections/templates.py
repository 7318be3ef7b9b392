"""Which part of a path may be what differs within a series. A template is the path with that part left out."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Literal, NamedTuple

from dlorg.discovery.places import place_key, places
from dlorg.records.base import digest

MONTHS = """
    jan january januar janvier enero janeiro gennaio januari feb february februar février fevrier febrero fevereiro
    febbraio februari mar march märz maerz mrz mars marzo março marco maart apr april avril abril aprile may mai mayo
    maio maggio mei jun june juni juin junio junho giugno jul july juli juillet julio julho luglio aug august août aout
    agosto augustus sep sept september septembre septiembre setembro settembre oct october okt oktober octobre octubre
    outubro ottobre nov november novembre noviembre novembro dec december dez dezember décembre decembre diciembre
    dezembro dicembre
"""
LETTER = r"[^\W\d_]"
MONTH = rf"(?<!{LETTER})(?:{'|'.join(sorted(MONTHS.split(), key=len, reverse=True))})(?!{LETTER})"
_PIECE = rf"(?:(?<!{LETTER})[qhw](?=\d))?\d+|{MONTH}"
# A number, or a date with its time, also over several folders: 7, Q1 2024, may_2017, 2024/01/31, 20140704T1802.
FIGURE = re.compile(rf"(?:{_PIECE})(?:[-_./ :tqhw]{{0,2}}(?:{_PIECE}))*", re.IGNORECASE)
DATE = re.compile(
    rf"(?<!\d)(?:19|20)\d\d(?:[01]\d(?:[0-3]\d\d*)?)?(?!\d)|{MONTH}|(?<!{LETTER})q[1-4](?!\d)", re.IGNORECASE
)
# Only the period in a path, without a number beside it that may be a shop's: 2024-01-31T1802, 2024Q1, 31.01.2024, may.
PERIOD = re.compile(
    r"(?<!\d)(?:(?:19|20)\d\d(?:[-_./]?(?:[qw]\d\d?|[01]\d(?:[-_./]?[0-3]\d(?:[-_ t]?\d\d(?:[-_:.]?\d\d){1,2})?)?))?"
    rf"|[0-3]\d[-_.]?[0-3]\d[-_.]?(?:19|20)\d\d)(?!\d)|{MONTH}",
    re.IGNORECASE,
)
WORD = re.compile(r"[A-Z]?[a-zß-öø-ÿ]+|[A-Z]+(?![a-z])|[^\W\d_]+")
COMPASS = re.compile(r"(north|south)?(east|west)?(ern)?|central|midwest")
# Numbers that count the versions or copies of one table, and names that are random.
VERSION = re.compile(rf"(?<!{LETTER})(v|ver|version|rev|copy|final|draft)[-_ .]?\d|\(\d+\)", re.IGNORECASE)
RANDOM = re.compile(r"(?:\d+[a-z]+){2}\d|(?=[a-f\d]*[a-f]\d+[a-f])[a-f\d]{7}|\d[a-f]+\d{2,}[a-f]*(?<=[a-f\d]{8})")
EXTENSION = re.compile(r"\.[^./]+(\.gz)?$")

Kind = Literal["place", "date", "number", "name", "folder"]
Span = tuple[int, int]


class Template(NamedTuple):
    kind: Kind
    key: str  # the kind and a digest, equal for the paths of one series
    spans: tuple[Span, ...]  # what it leaves out of this path


def templates_of(path: str, source: str) -> list[Template]:
    """Return the ways in which a table's path may belong to a series, the most telling first."""
    extension = EXTENSION.search(source)
    # The extension is no part of what may differ, whatever digits it has.
    text = path[: extension.start()] + "." * len(extension[0]) + path[len(source) :] if extension else path
    name = (len(source) + 1, len(path)) if path != source else (path.rfind("/") + 1, len(text.rstrip(".")))
    if VERSION.search(text, *name) or RANDOM.search(text.lower(), *name):
        return []
    figures = tuple(_figures(text))
    found: list[tuple[Kind, tuple[Span, ...]]] = [
        ("place", tuple(sorted([span, *(other for other in figures if other[1] <= span[0] or other[0] >= span[1])])))
        for span in _places(text)
    ]
    if figures:
        found.append(("date" if any(DATE.search(text, *span) for span in figures) else "number", figures))
    found.append(("name", (name,)))
    if (folder_end := source.rfind("/")) > 0:
        found.append(("folder", ((source.rfind("/", 0, folder_end) + 1, folder_end),)))
    return [Template(kind, f"{kind} {digest(around(path, spans))[:16]}", spans) for kind, spans in found]


def around(path: str, spans: tuple[Span, ...]) -> list[str]:
    """Return the text before, between and after the spans."""
    edges = [0, *(edge for span in spans for edge in span), len(path)]
    return [path[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]


def _figures(text: str) -> Iterator[Span]:
    """Yield the numbers and dates. One runs on into the next folder only if it is all of its own folder's name."""
    at = 0
    while found := FIGURE.search(text, at):
        if "/" in found[0] and text[found.start() - 1 : found.start()] not in ("", "/"):
            found = FIGURE.search(text, found.start(), text.index("/", found.start())) or found
        yield found.span()
        at = found.end()


def _places(text: str) -> Iterator[Span]:
    """Yield the longest runs of words that name a place."""
    words, at = list(WORD.finditer(text)), 0
    while at < len(words):
        keys = list(accumulate((place_key(word[0]) for word in words[at : at + 4]), "{} {}".format))
        named = (n for n, key in enumerate(keys, 1) if key in places() or COMPASS.fullmatch(key.replace(" ", "")))
        size = max((n for n in named if "/" not in text[words[at].start() : words[at + n - 1].end()]), default=0)
        if size:
            yield words[at].start(), words[at + size - 1].end()
        at += size or 1
