"""Find personal data anywhere in a column's cells, or in a caption. One cell is enough."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain

from dlorg.quality.identifiers import CARD, DATE, IBAN, LETTERED_IDS, NINO, is_account, is_national_id, is_phone
from dlorg.quality.names import find_mentions, names_someone_dealt_with
from dlorg.quality.words import read_label

NUMBERS_PER_SHAPE = 20
LABEL_WORDS = 3
LABEL_CHARACTERS = 40
PERSONAL_LABELS = ("phone", "calling", "national id", "account", "birth date", "born")
NOT_DOMAINS = ("png", "jpg", "jpeg", "gif", "svg", "webp", "js", "css", "json", "service")  # as in logo@2x.png

# Python and DuckDB both read these patterns.
EMAIL = r"[^\s@/]@[^\s@/]+\.[A-Za-z]{2,}"
NUMBER = (
    r"\+[0-9](?:[ ()./-]{0,3}[0-9]){6,20}|"
    r"(?:1\.)?(?:\([0-9]{3}\) ?|[0-9]{2,4}\.)[0-9]{2,4}(?:\.[0-9]{2,4}){1,3}(?:-[0-9]{2,3}(?:\.[0-9]{2})?)?|"
    r"\(?[0-9](?:[ ()/-]{0,3}[0-9]){6,30}"
)
LETTERED = "|".join([IBAN, NINO, *LETTERED_IDS])

_EMAIL = re.compile(EMAIL)
_SEVERAL_DIGITS = re.compile(r"[0-9][0-9 ()./A-Z-]{4}[0-9A-Z ().-]")
_NUMBER = re.compile(rf"(?=[0-9+(])(?<![0-9A-Za-z_/=+-])(?<![0-9]\.)(?:{NUMBER})(?![0-9A-Za-wyz_]|\.[0-9])")
_LETTERED = re.compile(rf"(?<![0-9A-Za-z_/=-])(?:{LETTERED})(?![0-9A-Za-z_])")
_SHAPE = str.maketrans("012345678", "999999999")
TYPESET_MARKS = "\u00a0\u202f\u2010\u2011\u2013"  # word processors put these spaces and hyphens between digits
_PLAIN_MARKS = str.maketrans(TYPESET_MARKS, "  ---")


def holds_personal_data(cells: Iterable[str], *, of_codes: bool = False) -> bool:
    """Whether any cell has an email address, a phone, identity or account number, or names someone who was dealt with.

    Some codes pass for such numbers by chance, so a number without a label counts only if most of its shape do.
    In a column `of_codes`, a number that fills its cell counts only with a plus or a bracket.
    """
    by_shape: dict[str, dict[str, None]] = defaultdict(dict)
    text = "\n".join(cells)
    if "@" in text and any(found.rpartition(".")[2].lower() not in NOT_DOMAINS for found in _EMAIL.findall(text)):
        return True
    if not text.isascii():
        text = text.translate(_PLAIN_MARKS)
    for line in filter(_SEVERAL_DIGITS.search, text.split("\n")):
        for found in chain(_NUMBER.finditer(line), _LETTERED.finditer(line)):
            before = line[max(0, found.start() - LABEL_CHARACTERS) : found.start()]
            label = re.split(r"\d", before)[-1].split()[-LABEL_WORDS:]
            if label and _is_labelled_personal(found[0], " ".join(label)):
                return True
            is_code = read_label(" ".join(label[-2:])).says("code") if label else of_codes
            if not is_code or found[0][0] in "+(" or found[0][:2].isalpha():
                alike = by_shape[found[0].translate(_SHAPE)]
                if len(alike) < NUMBERS_PER_SHAPE:
                    alike[found[0]] = None
    return any(map(_most_are_personal, by_shape.values())) or names_someone_dealt_with(text)


def caption_holds_personal_data(caption: str) -> bool:
    """Whether a table's title rows or footnotes hold personal data. A name there needs no sentence around it."""
    return bool(caption) and (holds_personal_data([caption]) or any(find_mentions(caption)))


def _is_labelled_personal(number: str, label: str) -> bool:
    said, digits = read_label(label), sum(map(str.isdigit, number))
    if not said.says(*PERSONAL_LABELS) or said.says("count") or read_label(label.split()[-1]).says("code"):
        return False
    if DATE.match(number):
        return said.says("birth date", "born")
    if said.says("calling") and not said.says("phone"):
        return 9 <= digits <= 15 or bool(re.fullmatch(r"\d{3}-\d{4}", number))
    return digits >= 7 and said.says("phone", "national id", "account")


def _most_are_personal(numbers: dict[str, None]) -> bool:
    failures = 0
    for number in numbers:
        failures += not any(map(_is_personal_number, _readings(number)))
        if failures > len(numbers) / 2 or failures == len(numbers):
            return False
    return True


def _readings(number: str) -> Iterator[str]:
    """Yield a number, and the parts that it has if it ran together with a neighbour, as in "room 12 415-555-0132"."""
    yield number
    parts = re.split(r" [/-] | (?=\(|\+)", number)
    if len(parts) > 1:
        yield from parts
    if len(parts := number.split(" ")) > 1:
        yield from (part for part in parts if "-" in part)
        if number[0] in "0+(" or number[0].isalpha():
            yield " ".join(parts[:-1])


def _is_personal_number(number: str) -> bool:
    if len(number) < 9:
        return False
    if CARD.fullmatch(number):
        return not number.isdigit() and is_account(number)  # without its groups, it is more likely an id
    return is_national_id(number) or is_account(number) or is_phone(number)
