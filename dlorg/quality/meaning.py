"""Say what a column holds, and whether that is personal, from its header, its values and its neighbours."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from dlorg.quality import identifiers
from dlorg.quality.free_text import EMAIL
from dlorg.quality.names import FIRST_TRIED, NameShares, are_places, measure_names
from dlorg.quality.words import Label, read_label
from dlorg.records.profiles import Meaning
from dlorg.records.tables import Column

STREETS = (
    "st|street|ave?|avenue|rd|road|blvd|boulevard|dr|drive|ln|lane|way|ct|court|pl|place|pkwy|parkway|hwy|highway|"
    "ter|terrace|close|crescent|gardens|square|sq|cir|circle|broadway"
)
ADDRESS = (
    rf"(.{{0,20}}, )?\d+[a-z]?(-\d+)?,? ([\w.'-]+ ){{1,4}}({STREETS})\b\.?([ ,].{{0,80}})?|p\.? ?o\.? box \d+.*|"
    r"[\w .-]+(stra(ss|ß)e|str\.|weg|platz|gasse|allee|straat|laan|gracht|gatan|vägen|vej|gade|veien|katu| utca| út|"
    r" sokak| sok\.| caddesi| cad\.) (no:? ?)?\d+.{0,40}|\d+,? (rue|avenue|boulevard|chemin|impasse|allée|đường) .+|"
    r"(.{0,30}, )?((calle|avenida|rua|travessa|via|viale|piazza|corso|ulica|strada|jalan|улица|οδός) |"
    r"(ul|al|os|av|avda|str|jl|ул|вул|пр|просп|пер)\. ?|c/ ?)\D+ \d+.{0,40}|"
    r".{0,30}[路街道巷]\d+[号號].{0,20}|.{2,20}[区市町村].{0,12}\d+(丁目|番|-\d).{0,30}|.{2,30}[로길] \d+.{0,30}"
)
# These shapes tell the meaning whatever the header says.
SHAPES: dict[Meaning, str] = {
    "email": rf"(mailto:)?[^\s@/]*{EMAIL}(?<!\.png)(?<!\.jpg)",
    "url": r"(https?://|ftp://|www\.)\S+",
    "address": ADDRESS,
    "postcode": r"[a-z]{1,2}\d[a-z\d]? \d[a-z]{2}|[a-z]\d[a-z] \d[a-z]\d|\d{5}-\d{4}",
    "coordinate": r"(point ?)?\(?-?\d{1,3}\.\d{3,},? +-?\d{1,3}\.\d{3,}\)?",
    "id": r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}",
}
BY_HEADER: tuple[Meaning, ...] = (
    "email", "national id", "account", "ip", "phone", "birth date", "postcode", "address", "coordinate", "name"
)  # fmt: skip
PERSONAL = ("email", "phone", "name", "address", "birth date", "national id", "account", "ip")
OF_PEOPLE = ("name", "birth date", "national id", "email")  # a table with one of these lists people
MIN_CHECKED = 6  # values that must pass a check digit before it is no chance
YES_OR_NO = frozenset(["yes", "no", "y", "n", "true", "false", "t", "f", "0", "1", "unknown", "n/a", "na", "none"])

_SHAPES = {meaning: re.compile(pattern, re.IGNORECASE) for meaning, pattern in SHAPES.items()}
_HAS_A_SHAPE = re.compile(r"[\d@]|://|www\.")
_IP = re.compile(
    r"((25[0-5]|2[0-4]\d|1?\d?\d)\.){3}(25[0-5]|2[0-4]\d|1?\d?\d)|([\da-fA-F]{1,4}::?){3,7}[\da-fA-F]{3,4}"
)
_VERSION = re.compile(r"(?!10\.)[12]?\d\.[12]?\d\.\d+\.\d+")
_WORDS_AND_NUMBER = re.compile(r"(?=.*\d)(?=.*([^\W\d_]{4}|[^\x00-\u036f]{2}))(?=.*( |[^\x00-\u036f])).{5,120}")
_LONG_NUMBER = re.compile(r"(?=.{9})[A-Z]{0,4}([ /-]?\d){6,18} ?[A-Z]?")
_CODE = re.compile(r"(?=.*\d)(\S+|[^a-z]+)")
_DIGIT, _NOT_DIGITS = re.compile(r"\d"), re.compile(r"\D+")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")


@dataclass
class ColumnSample:
    """What is known of a column when its meaning is decided."""

    column: Column
    examples: Sequence[str]  # some of its distinct values, in the order of their rows
    low: float | None  # of numbers, or of dates in seconds
    high: float | None

    def __post_init__(self) -> None:
        self.header: Label = read_label(self.column.name)
        self.is_flag = bool(self.examples) and all(value.lower() in YES_OR_NO for value in self.examples)
        self.is_text = self.column.type == "text" and not self.is_flag

    @property
    def header_is_unknown(self) -> bool:
        """Whether it has no header, or one in a language whose words are not listed."""
        unnamed = self.header.words in ((), ("column",), ("col",), ("field",), ("unnamed",))
        return unnamed or not (self.header.subjects or "".join(self.header.words).isascii())

    def share(self, test: Callable[[str], object]) -> float:
        """Return the share of the examples that pass a test, or 0 if none of the first few does."""
        if not any(map(test, self.examples[:FIRST_TRIED])):
            return 0.0
        return sum(1 for value in self.examples if test(value)) / len(self.examples)

    def has_digits(self, least: int) -> bool:
        return not self.examples or self.share(lambda value: sum(map(str.isdigit, value)) >= least) >= 0.3

    @cached_property
    def names(self) -> NameShares:
        first = measure_names(self.examples[:FIRST_TRIED])
        promising = first.known > 0.12 or first.surname > 0.3
        return measure_names(self.examples) if promising and len(self.examples) > FIRST_TRIED else first

    @cached_property
    def is_counted(self) -> bool:
        """Whether the digits of its values go up in equal steps, as those of serial numbers do."""
        numbers = [int(_NOT_DIGITS.sub("", value)[:30] or 0) for value in self.examples[:FIRST_TRIED]]
        steps = Counter(after - before for before, after in pairwise(numbers))
        return len(numbers) >= MIN_CHECKED and max(steps.values()) > len(numbers) / 2


class Verdict(NamedTuple):
    meaning: Meaning
    personal: bool
    of_codes: bool  # its values are codes, even if they are shaped like phone or identity numbers


def interpret(samples: Sequence[ColumnSample]) -> list[Verdict]:
    """Judge each column by itself, and then those that remain by whether the table lists people or things."""
    meanings = [_meaning_alone(sample) for sample in samples]
    of_people = any(meaning in OF_PEOPLE for meaning in meanings) or any("trait" in s.header.whole for s in samples)
    of_things = not of_people and any(sample.header.says("stock") for sample in samples)
    codes = [_holds_codes(sample, of_people, of_things) for sample in samples]
    for place, sample in enumerate(samples):
        if meanings[place] in ("", "id") and not sample.is_flag and not codes[place]:
            meanings[place] = _kind_of_number(sample, of_people) or meanings[place]
    if of_people or any(meaning in (*OF_PEOPLE, "phone", "account") for meaning in meanings):
        meanings = _with_names_among_people(samples, meanings, of_people)
    if "name" in meanings:
        meanings = [meaning or _meaning_beside_names(sample) for sample, meaning in zip(samples, meanings, strict=True)]
    of_people = any(meaning in OF_PEOPLE for meaning in meanings)
    of_homes = "name" in meanings and any(
        meaning == "address" and not sample.header.says("premises")
        for sample, meaning in zip(samples, meanings, strict=True)
    )
    return [
        Verdict(meaning, _is_personal(sample, meaning, of_people, of_homes), of_codes)
        for sample, meaning, of_codes in zip(samples, meanings, codes, strict=True)
    ]


def _is_personal(sample: ColumnSample, meaning: Meaning, of_people: bool, of_homes: bool) -> bool:
    if meaning == "address":  # that of premises, or a street without a house, is nobody's home
        return not sample.header.says("premises") and (of_people or sample.share(_DIGIT.search) > 0.2)
    return meaning in PERSONAL or (of_homes and meaning in ("postcode", "coordinate"))


def _holds_codes(sample: ColumnSample, of_people: bool, of_things: bool) -> bool:
    """Whether a column's numbers are codes. Notes are no codes, even under a header such as `order_notes`."""
    header = sample.header
    if header.says("phone", "calling", "role") and not header.says("code"):
        return False
    if not (header.says("code") or of_things or (not of_people and sample.is_text and sample.is_counted)):
        return False
    if sample.share(_CODE.fullmatch) < 0.6:
        return False
    return header.says("code") or sample.is_counted or not identifiers.nearly_all(identifiers.is_phone, sample.examples)


def _meaning_alone(sample: ColumnSample) -> Meaning:
    if sample.is_flag:
        return ""
    if sample.is_text and _HAS_A_SHAPE.search(" ".join(sample.examples[:FIRST_TRIED])):
        for meaning, shape in _SHAPES.items():
            if sample.share(shape.fullmatch) >= 0.5:
                return meaning
    if len(sample.examples) > 1 and identifiers.nearly_all(identifiers.is_account, sample.examples):
        return "account"
    if sample.is_text and sample.header.says("secret"):
        return "account"
    for meaning in BY_HEADER:
        named = sample.header.says(meaning) or (meaning == "birth date" and sample.header.says("born"))
        if named and _values_agree(sample, meaning):
            return meaning
    words = sample.header.words
    if sample.column.type in ("text", "integer") and words and (words[0] == "id" or read_label(words[-1]).says("id")):
        return "id"
    return "name" if sample.is_text and _holds_names(sample) else ""


def _values_agree(sample: ColumnSample, meaning: Meaning) -> bool:
    """Whether the values bear the header out: `phone_calls` and `email_type` are no phones or emails."""
    kind, header = sample.column.type, sample.header
    counted, whole, plain = header.says("count"), meaning in header.whole, kind in ("text", "integer")
    match meaning:
        case "email":
            return kind == "text" and (whole or sample.share(lambda value: "@" in value) > 0)
        case "phone":
            return (plain or (whole and kind == "decimal")) and not counted and sample.has_digits(7)
        case "national id" | "account":
            return plain and not counted and sample.has_digits(4)
        case "ip":
            return kind == "text" and sample.share(re.compile(r"[.:]\w*[.:]").search) > 0.3
        case "birth date":
            written = plain and sample.has_digits(4) and (kind == "text" or header.says("birth date"))
            return (kind in ("date", "timestamp") or written) and not counted
        case "postcode":
            return plain and sample.has_digits(1)
        case "address":
            return kind == "text" and not header.says("part of an address") and (whole or sample.has_digits(1))
        case "coordinate":
            in_range = header.says("degrees") or max(-(sample.low or 0), sample.high or 0) <= 180
            return kind == "decimal" and in_range and (whole or not (counted or header.says("long")))
    return kind == "text"


def _holds_names(sample: ColumnSample) -> bool:
    """Whether a column holds names. The less its header promises, the more of its values must be known ones."""
    header = sample.header
    role, named = header.says("role"), header.says("any name")
    if header.says("premises") and not role:
        return False
    names = sample.names
    if header.says("thing") and not role:
        return names.full >= 0.6 and len(sample.examples) >= FIRST_TRIED
    if header.says("likely name"):
        return names.known + names.surname >= 0.25
    if role and named:
        return names.known > 0.05 or names.several_words >= 0.7
    if role:
        likely = names.full >= 0.15 or names.known >= 0.3
    elif named and (len(sample.examples) > 1 or "any name" in header.whole):
        likely = names.full >= 0.25 or names.known >= 0.45
    else:
        mostly_full = names.full >= 0.35 or (names.full >= 0.2 and names.several_words >= 0.8 and names.known >= 0.35)
        enough = len(sample.examples) > 1 or not "".join(sample.examples).islower()
        likely = (mostly_full and enough) or (names.known >= 0.5 and len(sample.examples) > 2)
    return likely and (names.full >= 0.6 or not are_places(sample.examples))


def _kind_of_number(sample: ColumnSample, of_people: bool) -> Meaning:
    """Recognize the numbers that share their shapes with codes."""
    values = sample.examples
    if sample.column.type not in ("text", "integer") or sample.header.says("count"):
        return ""
    if not any(len(value) >= 7 and _DIGIT.search(value) for value in values[:3]):
        return ""
    if sample.is_text:
        if sample.share(_IP.fullmatch) >= 0.5:
            return "" if sample.share(_VERSION.fullmatch) >= 0.8 else "ip"
        if sample.share(identifiers.is_national_id) >= 0.5:
            return "national id"
    if len(values) >= (3 if of_people else MIN_CHECKED) and identifiers.are_plain_national_ids(values):
        return "national id"
    if sample.is_text and identifiers.nearly_all(identifiers.is_phone, values):
        return "phone"
    if of_people and sample.share(identifiers.NORTH_AMERICAN.match) >= 0.5:
        return "phone"
    # Without a header or punctuation to go by, only their neighbours make phones of plain digits.
    could_be_phones = of_people and not sample.header.says("id", "time", "trait") and not sample.is_counted
    return "phone" if could_be_phones and len(values) > 2 and identifiers.are_phones_of_one_region(values) else ""


def _with_names_among_people(samples: Sequence[ColumnSample], meanings: list[Meaning], sure: bool) -> list[Meaning]:
    """Find the names that no list knows, in a table that is `sure` or likely to be one of people."""
    found = list(meanings)
    for place, sample in enumerate(samples):
        header = sample.header
        if meanings[place] or not sample.is_text or header.says("premises", "thing", "trait", "code"):
            continue
        plain = not header.whole.isdisjoint(("any name", "likely name", "half a name", "role"))
        if sure and (plain or (header.says("role") and header.says("any name"))):
            is_name = measure_names(sample.examples).shaped >= 0.5
        else:
            beside = [samples[at] for at in (place - 1, place + 1) if 0 <= at < len(samples) and meanings[at] == "name"]
            likely = sample.names.known >= 0.4 or any(_holds_surnames(sample, given) for given in beside)
            is_name = likely and len(sample.examples) > 2 and not are_places(sample.examples)
        if is_name:
            found[place] = "name"
    return found


def _holds_surnames(sample: ColumnSample, neighbour: ColumnSample) -> bool:
    """Beside given names, words that vary about as much are surnames, unless the header says otherwise."""
    if neighbour.names.given < 0.3:
        return False
    varied = len(sample.examples) >= 0.7 * len(neighbour.examples)
    unexplained = sample.header_is_unknown or (not sample.header.subjects and len(sample.examples) >= FIRST_TRIED)
    return sample.names.surname >= 0.6 or (unexplained and varied and sample.names.one_word >= 0.7)


def _meaning_beside_names(sample: ColumnSample) -> Meaning:
    """Recognize birth dates, addresses and identity numbers in a list of people, where the header does not help."""
    if sample.header.subjects or sample.is_flag:
        return ""
    if sample.column.type in ("date", "timestamp") or (sample.is_text and sample.share(identifiers.DATE.match) >= 0.8):
        years = [int(year) for value in sample.examples for year in _YEAR.findall(value)[:1]]
        return "birth date" if years and min(years) < 2000 and max(years) - min(years) >= 10 else ""
    if not sample.header_is_unknown or sample.column.type not in ("text", "integer"):
        return ""
    if sample.share(_LONG_NUMBER.fullmatch) >= 0.8 and len(set(map(len, sample.examples))) <= 2:
        return "" if sample.is_counted else "national id"
    return "address" if sample.share(_WORDS_AND_NUMBER.fullmatch) >= 0.5 else ""
