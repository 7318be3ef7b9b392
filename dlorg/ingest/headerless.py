"""Tell a first record from a header, in a table whose columns all look like text.

Column names are shown to everybody, so the first person of a list must not become them.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import zip_longest

from dlorg.ingest.rows import Rows, are_months
from dlorg.ingest.spellings import DIGIT
from dlorg.known_names import fold, known_names

# Years, seasons, dates and numbered questions name columns, though they have digits.
YEAR = r"(?:1[89]|2[01])\d\d"
PERIOD = re.compile(rf"{YEAR}(?:[-/–. ]+\d{{1,4}}){{0,2}}|\d\d?[-/.]\d\d?[-/.]\d{{2,4}}|\D*{YEAR}\D*")
PERIOD_CODE = re.compile(rf"{YEAR}[-_ ]?(?:[MQTSHWK]|MM|KW|JJ)\d\d?")  # as in 2024M03
COUNTRY_LANGUAGES = ("en", "de", "fr", "es", "pt")
FRACTION = re.compile(r"-?\d*[.,]\d+")
ADDRESS = re.compile(r"\d+[a-cA-C]?(-\d+)?,? .*[^\W\d]{3}.*|(\S+ ){0,4}\S*[^\W\d]{3}\.?,? \d+.*")
HEADER_WORD = re.compile(
    r"(?i:(?:\w+[ _])?(?:name|id|code|date|year|type|title|address|adresse|street|line|city|country|state|team|rank"
    r"|no\.?|nom|nome|nombre|naam|number|column|col|field|week|round|day|notes?)[ _]?\d?)"
)
NAME_WORDS = re.compile(r"[^\W\d_]{2,}(?:(?:,? |[-'’]|\. )[^\W\d_]+){0,4}")
MOST = 0.7
ID_DIGITS = 6


def is_record(row: Sequence[str], body: Rows) -> bool:
    """Tell whether a row holds an identity number or an address, as the rows below it do."""
    if not DIGIT.search("".join(row)) or _is_plainly_header(row):
        return False
    pairs = _with_columns(row, body)
    if are_months([cell for cell in row if cell.isdecimal()]):
        return False
    pairs = [pair for pair in pairs if not PERIOD_CODE.fullmatch(pair[0]) or PERIOD_CODE.fullmatch(pair[1][0])]
    if any(_is_identifier(*pair) for pair in pairs):
        return True
    return not any(_names_numbers(*pair) for pair in pairs) and any(
        _is_address(*pair) or _is_mixed(*pair) for pair in pairs
    )


def names_a_person(row: Sequence[str], body: Rows) -> bool:
    """Tell whether a row holds someone's name, in one cell or in two, as the rows below it do."""
    if _is_plainly_header(row):
        return False
    pairs = _with_columns(row, body)
    if sum(_names_numbers(*pair) for pair in pairs) > 1:  # one may be the address of a house that has no number
        return False
    pairs = [(cell, below) for cell, below in pairs if _has_form_of_name(cell)]
    pairs = [(cell, below) for cell, below in pairs if _share(_has_form_of_name, below) >= MOST]
    if any(" " in cell and _is_full_name(cell) and _share(_is_full_name, below) >= 0.5 for cell, below in pairs):
        return True
    single = [(cell, below) for cell, below in pairs if " " not in cell]
    if len(single) < 2:
        return False
    given = {cell for cell, below in single if _is_given(cell) and _share(_is_given, below) >= MOST}
    return bool(given) and any(cell not in given or len(given) > 1 for cell, _ in single if _is_surname(cell))


def names_a_country(row: Sequence[str], body: Rows) -> bool:
    """Tell whether just one cell of a row is a country, as those below it are. Several may head columns."""
    if len(body) < 3 or _is_plainly_header(row):
        return False
    pairs = [pair for pair in _with_columns(row, body) if _has_form_of_name(pair[0]) and pair[0] in _countries()]
    return len(pairs) == 1 and _share(_countries().__contains__, pairs[0][1]) >= MOST


@cache
def _countries() -> frozenset[str]:
    from babel import Locale

    territories = (Locale(language).territories.items() for language in COUNTRY_LANGUAGES)
    return frozenset(name for names in territories for code, name in names if code.isalpha())


def _is_plainly_header(row: Sequence[str]) -> bool:
    """Tell whether a row has a common name of a column, or the empty name that pandas gives its index."""
    return (not row[0] and len(row) > 3 and all(row[1:])) or any(map(HEADER_WORD.fullmatch, row))


def _with_columns(row: Sequence[str], body: Rows) -> list[tuple[str, list[str]]]:
    """Pair each filled cell with the filled cells below it."""
    columns = (list(filter(None, column)) for column in zip_longest(*body, fillvalue=""))
    return [(cell, below) for cell, below in zip(row, columns, strict=False) if cell and below]


def _names_numbers(cell: str, below: Sequence[str]) -> bool:
    return not DIGIT.search(cell) and _share(DIGIT.search, below) >= MOST


def _has_form_of_name(cell: str) -> bool:
    return cell[:1].isupper() and len(cell) < 50 and bool(NAME_WORDS.fullmatch(cell))


def _is_given(word: str) -> bool:
    return len(word) > 2 and fold(word) in known_names().given


def _is_surname(word: str) -> bool:
    return fold(word) in known_names().surnames


def _is_full_name(cell: str) -> bool:
    """Tell whether a cell is a given name and a further name, in either order."""
    words = cell.replace(",", "").split()
    if len(words) < 2 or not words[-1][0].isupper():
        return False
    return _is_given(words[0]) or (_is_given(words[1]) and ("," in cell or _is_surname(words[0])))


def _share(test: Callable[[str], object], cells: Sequence[str]) -> float:
    return sum(1 for cell in cells if test(cell)) / len(cells)


def _digits(cell: str) -> int:
    return len(DIGIT.findall(cell))


def _shape(cell: str) -> str:
    return re.sub(r"[^\W\d_]", "a", DIGIT.sub("9", cell))


def _is_identifier(cell: str, below: Sequence[str]) -> bool:
    digits, shape = _digits(cell), _shape(cell)
    if digits < 3 or PERIOD.fullmatch(cell) or FRACTION.fullmatch(cell):
        return False
    if digits >= ID_DIGITS and "_" not in cell:
        return _share(lambda other: _digits(other) >= ID_DIGITS and abs(len(other) - len(cell)) < 5, below) >= MOST
    return not cell.isdecimal() and _share(lambda other: _shape(other) == shape, below) >= MOST


def _is_mixed(cell: str, below: Sequence[str]) -> bool:
    """Tell whether a cell mixes letters with several digits, as those below do: a postcode, or an unspaced address."""

    def is_alike(other: str) -> bool:
        return _digits(other) > 1 and any(map(str.isalpha, other)) and 0.6 < len(other) / len(cell) < 1.6

    is_code = len(cell) > 5 and not any(map(str.islower, cell)) and "_" not in cell and not re.search(YEAR, cell)
    return is_code and is_alike(cell) and _share(is_alike, below) >= MOST


def _is_address(cell: str, below: Sequence[str]) -> bool:
    if not ADDRESS.fullmatch(cell[:200]) or (PERIOD.fullmatch(cell) and len(cell.split()) < 3):
        return False
    return _share(lambda other: ADDRESS.fullmatch(other[:200]), below) >= MOST
