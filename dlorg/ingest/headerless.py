"""Tell a first record from a header, in a table whose columns all look like text.

Column names are shown to everybody, so the first person of a list must not become them.
"""

import re
from collections.abc import Callable, Sequence
from itertools import zip_longest

DIGIT = re.compile(r"\d")
# Years, seasons, dates and numbered questions name columns, though they have digits.
YEAR = r"(?:1[89]|2[01])\d\d"
PERIOD = re.compile(rf"{YEAR}(?:[-/–. ]+\d{{1,4}}){{0,2}}|\d\d?[-/.]\d\d?[-/.]\d{{2,4}}|\D*{YEAR}\D*")
FRACTION = re.compile(r"-?\d*[.,]\d+")
ADDRESS = re.compile(r"\d+\w?,? .*[^\W\d]{3}.*|.*[^\W\d]{3}\.?,? \d+.*")
HEADER_WORD = re.compile(
    r"(?i:(?:\w+[ _])?(?:name|id|code|date|year|type|title|address|adresse|street|line|city|country|state|team|rank"
    r"|no\.?|nom|nome|nombre|naam|number|column|col|field|week|round|day|notes?)[ _]?\d?)"
)
MOST = 0.7
ID_DIGITS = 6


def is_record(row: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """Tell whether a row holds an identity number or an address, as the rows below it do."""
    if not DIGIT.search("".join(row)) or any(map(HEADER_WORD.fullmatch, row)):
        return False
    columns = ([cell for cell in column if cell] for column in zip_longest(*body, fillvalue=""))
    pairs = [(cell, below) for cell, below in zip(row, columns, strict=False) if cell and below]
    if any(_is_identifier(cell, below) for cell, below in pairs):
        return True
    numbered = [(cell, below) for cell, below in pairs if _share(DIGIT.search, below) >= MOST]
    return all(DIGIT.search(cell) for cell, _ in numbered) and any(_is_address(*pair) for pair in numbered)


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


def _is_address(cell: str, below: Sequence[str]) -> bool:
    is_period = PERIOD.fullmatch(cell) and len(cell.split()) < 3
    return (
        bool(ADDRESS.fullmatch(cell[:200]))
        and not is_period
        and _share(lambda c: ADDRESS.fullmatch(c[:200]), below) >= MOST
    )
