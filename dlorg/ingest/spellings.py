"""The ways in which people write numbers, dates and nothing. Each pattern means the same to Python and to DuckDB."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Context, Decimal, InvalidOperation
from functools import cache, cached_property, lru_cache

from dlorg.records.tables import ColumnType
from dlorg.sql import literal

# These stand for a missing value among numbers or dates. Among texts they are texts: NA is also North America.
MISSING_WORDS = (
    "na n/a n.a. nan nat inf -inf +inf infinity -infinity null none nil missing unknown \\n - -- --- – — . .. ... ?"
)
SPREADSHEET_ERRORS = "#n/a #div/0! #value! #ref! #num! #name? #null!"
# What statistics offices print for a figure that is unknown, confidential, unreliable or not applicable.
OFFICIAL_MARKS = ": … / · _ [c] [x] [z] [u] [w] [low] (x) (d) (s) (z) (na) *** ***** n.d. n/d n.c. n.v. k.a. s.o. s/d"
FURTHER_MARKS = "n.s. n.p. n.a n.d b.d. н/д …. .... \uff0d \u2015 \u2010 \u2212 \u00d7 • (c) (u)"
MISSING_PHRASES = (
    *("no data", "not available", "not applicable", "suppressed", "unreliable", "confidential", "withheld"),
    *("k. a.", "n. a.", "n. d."),
)
# What a spreadsheet's accounting format shows in place of an amount.
NO_AMOUNTS = tuple(form.format(sign) for sign in ("$", "£", "€", "r$") for form in ("{}-", "{} -", "- {}", "-   {}"))
MARKS = f"{MISSING_WORDS} {SPREADSHEET_ERRORS} {OFFICIAL_MARKS} {FURTHER_MARKS}".split()
MISSING = frozenset((*MARKS, *MISSING_PHRASES, *NO_AMOUNTS))
# Among small whole numbers these are values, such as a chromosome or a check digit. Among figures they hide one.
DOUBTFUL_MARKS = frozenset(("x", "X", "F", "N", "*", "**", "nc", "nd", "np", "ns", "ND", "!", "~", "#"))
MARKS_OF_COUNTS, MOST_CHROMOSOMES = frozenset(("x", "*")), 24  # these also hide a figure among larger whole numbers
CURRENCY = r"(?:US|R|A|AU|C|CA|NZ|HK|S|MX)?\$|[£€¥₹₩₽₺₪₴₦₱฿₫]|USD|EUR|GBP|CHF|zł|Kč"
# Before a number these are often part of a name, such as PHP 8.1 or RON 95, so there it must have cents or thousands.
CURRENCY_AFTER = (
    "AED|ARS|AUD|BGN|BRL|CAD|CLP|CNY|COP|CZK|DKK|EGP|HKD|HUF|IDR|ILS|INR|ISK|JPY|KES|KRW|MXN|MYR|NGN|NOK|NZD|PHP|PKR"
    r"|PLN|RON|RSD|RUB|SAR|SEK|SGD|THB|TRY|TWD|UAH|VND|ZAR|TL|lei|Ft|RM|(?:Rs|Rp|Fr|kr|руб|грн|лв)\.?|円|元|원"
)
PLAINLY_AMOUNT = r" ?-?\d[\d.,'’ ]*(?:[.,]\d\d|[.,'’ ]\d{3}|[.,][-–])$"
SHARES = {"%": "percentages", "‰": "per mille", "±": "margins"}  # units that are no currency
UNIT = re.compile(
    f"{CURRENCY}|[{''.join(SHARES)}]|(?:{CURRENCY_AFTER})(?=[)-]?$)|^(?:{CURRENCY_AFTER})(?={PLAINLY_AMOUNT})"
)
POINT_UNITS = frozenset(("", *SHARES, "$", "US$", "USD", "£", "GBP"))  # with other units, 1.250 may be over a thousand
SCALES = {  # of amounts
    3: r"[kK]|[tT]housand|Tsd\.?",
    6: r"[mM]n?|MM|[mM]illion|[mM]ln\.?|Mio\.?",
    9: r"[bB]n?|[bB]illion|[mM]ld\.?|Mrd\.?",
    12: "[tT]n?|[tT]rillion",
}
SCALE = "|".join(SCALES.values())
# German writes T€ and TEUR for thousands, and where the comma is the decimal mark, a billion has twelve zeros.
SCALE_BEFORE_UNIT = {
    ".": SCALE.replace("[tT]n?", "[tT]n"),
    ",": SCALE.replace(f"|{SCALES[12]}", "").replace("|[bB]illion", ""),
}


def is_missing(value: str) -> bool:
    """Tell whether a clean cell is empty, or a mark that stands for no value among numbers or dates."""
    return not value or value.lower() in MISSING


@dataclass(frozen=True)
class Spelling:
    type: ColumnType
    pattern: str
    parse: str  # SQL, with @ for the text
    convention: str = ""  # a decimal mark or an order of day and month, where another would change the value
    remark: str = ""
    quick: str = ""  # SQL, cheaper than `pattern`, that is true of most texts that fit and of none that are misread
    unit: str = ""
    plain: bool = False  # as Python itself writes the type

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(self.pattern, re.ASCII)


BOOLEAN = Spelling("boolean", "(?i:true|false)", "@::boolean")

# Lengths are capped at what BIGINT and DOUBLE hold exactly; longer numbers are ids, and stay text.
INTEGER = r"(?:0|[1-9]\d{0,17})"
WHOLE = r"(?:0|[1-9]\d{0,14})"
EXPONENT = r"[eE](?:-(?:[012]?\d?\d|30\d)|\+?[012]?\d?\d)"
QUICK_INTEGER = "@::bigint::varchar = @ and strlen(@) < 19"
QUICK_DECIMAL = (
    "case when strlen(@) > 16 then @::double::varchar = @ and contains(@, '.') else "
    "instr(@, '.') > 1 and (not prefix(@, '0') or prefix(@, '0.')) and not contains(@, '_') end"
)
DIGIT = re.compile(r"\d")
EXACT = Context(prec=2000)
FLOAT_DIGITS = 15  # a 64-bit float holds any number of so many digits, and some with more
TRAILING_MINUS = "a trailing minus moved to the front"
SCALED = "multiplied out"
SIGNS = {r"(?:[-−–+] ?)?{0}": "", r"\+?{0}|\({0}\)": "brackets read as minus", r"{0}-?": TRAILING_MINUS}
IS_NEGATIVE = "regexp_matches(@, '(^|[^-–—.,])[-−–(]')"  # the dash of 12.- stands for no cents


@cache
def number_spellings(unit: str = "") -> tuple[Spelling, ...]:
    """Plainest first. With a unit, such as a currency sign, every value but 0 must bear it."""
    return tuple(
        spelling
        for mark in ".,"
        for spelling in (*(() if unit else _plain_numbers(mark)), *_dressed_numbers(mark, unit))
    )


def _plain_numbers(mark: str) -> Iterator[Spelling]:
    text, remark = ("@", "") if mark == "." else ("replace(@, ',', '.')", "decimal comma")
    # A plus before many digits is a phone number, and 2310009E13 is the name of a gene.
    integer = rf"(?:-?{INTEGER}|\+[1-9]\d{{0,5}}|-0[1-9])(?:[{mark}]0+)?"
    fraction = rf"[-+]?(?:{WHOLE}[{mark}]\d+|[{mark}]\d+)(?:{EXPONENT})?|[-+]?\d{EXPONENT}"
    decimal, plain = rf"-?{WHOLE}|\+[1-9]\d{{0,5}}|{fraction}", mark == "."
    yield Spelling("integer", integer, f"{text}::bigint", mark, remark, QUICK_INTEGER if plain else "", plain=plain)
    yield Spelling("decimal", decimal, f"{text}::double", mark, remark, QUICK_DECIMAL if plain else "", plain=plain)


def _whole(mark: str) -> str:
    """Return the pattern of the digits before a decimal mark."""
    group = "[, '’]" if mark == "." else "[. '’]"
    lakhs = r"|[1-9]\d?(?:,\d\d){1,5},\d{3}" if mark == "." else ""
    return rf"(?:0|[1-9]\d{{0,8}}|[1-9]\d{{0,2}}(?:{group}\d{{3}}){{1,4}}{lakhs})"


def _sign_and_digits(bare: str, mark: str) -> tuple[str, str]:
    digits = f"replace(regexp_replace({bare}, '[^0-9{mark}]', '', 'g'), ',', '.')"
    return f"if({IS_NEGATIVE.replace('@', bare)}, -1, 1)", digits


def signed_behind() -> Iterator[Spelling]:
    """Yield amounts with cents and either sign behind them. Without cents, 65+ would be one."""
    for mark in ".,":
        sign, digits = _sign_and_digits("@", mark)
        pattern = rf"{_whole(mark)}[{mark}]\d\d(?: ?[-+])?"
        yield Spelling("decimal", pattern, f"{sign} * {digits}::double", mark, TRAILING_MINUS)


@cache
def partly_signed(unit: str) -> tuple[Spelling, ...]:
    """Return the spellings of amounts of which only some have the currency's sign, as in a financial statement."""
    bare = [spelling for mark in ".," for spelling in _dressed_numbers(mark, "")]
    signed = [spelling for mark in ".," for spelling in _dressed_numbers(mark, unit) if SCALED not in spelling.remark]
    return tuple(
        replace(one, pattern=f"{one.pattern}|{other.pattern}", remark=f"{one.remark}, though some rows lack the sign")
        for one, other in zip(signed, bare, strict=True)
    )


def _dressed_numbers(mark: str, unit: str) -> Iterator[Spelling]:
    whole = _whole(mark)
    bare = f"replace(@, {literal(unit)}, '')" if unit else "@"
    sign, digits = _sign_and_digits(bare, mark)
    kinds: list[tuple[ColumnType, str, str]] = [("integer", "0+", "bigint"), ("decimal", r"\d+", "double")]
    sign_of_unit = "".join(map(_escape, unit))
    for signed, meaning in SIGNS.items():
        of_unit = SHARES.get(unit, unit and f"amounts in {unit}")
        said = ["decimal comma" if mark == "," else "decimal point", meaning, of_unit]
        remark = ", ".join(filter(None, ["read as plain numbers", *said]))
        for kind, fraction, sql_type in kinds:
            number = rf"(?:{whole}(?:[{mark}](?:{fraction}|[-–—]{{1,2}}))?{f'|[{mark}]{fraction}' if unit else ''})"
            amount = rf"(?:{sign_of_unit} ?-?{number}|{number} ?{sign_of_unit}|0)" if unit else number
            pattern = signed.format(amount)
            if unit and meaning:  # the unit may stand outside, as in $(3.00) and (2.5)%
                pattern += f"|{sign_of_unit} ?(?:{signed.format(number)})|(?:{signed.format(number)}) ?{sign_of_unit}"
            yield Spelling(kind, pattern, f"{sign} * {digits}::{sql_type}", mark, remark, unit=unit)
        if unit and unit not in SHARES:
            scaled, scaled_before = (f"{number}(?: ?(?:{words}))?" for words in (SCALE, SCALE_BEFORE_UNIT[mark]))
            powers = (f"when regexp_matches({bare}, '[\\d ](?:{words})\\b') then 'e{n}'" for n, words in SCALES.items())
            value = f"{sign} * (rtrim({digits}, '.') || case {' '.join(powers)} else '' end)::double"
            amount = f"(?:{sign_of_unit} ?-?{scaled}|{scaled_before} ?{sign_of_unit}|0)"
            yield Spelling("decimal", signed.format(amount), value, mark, f"{remark}, {SCALED}", unit=unit)


# Counts such as 1.2M and 800K. One suffix alone may be a unit, so `infer` asks for two.
SCALED_COUNT = Spelling(
    "decimal",
    r"\d{1,3}(?:\.\d{1,6})?[KMB]?",
    "replace(replace(replace(@, 'K', 'e3'), 'M', 'e6'), 'B', 'e9')::double",
    remark="K, M and B read as thousands, millions and billions",
)


def fits_float(value: str) -> bool:
    """Tell whether a 64-bit float holds a number, to within the rounding of its last written digit."""
    if len(value) <= FLOAT_DIGITS or len(re.sub(r"[eE].*|\D", "", value).strip("0")) <= FLOAT_DIGITS:
        return True
    try:
        written = Decimal(value.replace(",", ".")).normalize(EXACT)
    except InvalidOperation:
        return False
    error = abs(EXACT.subtract(written, Decimal(float(written))))
    return error <= Decimal("0.5").scaleb(int(written.as_tuple().exponent)) or written == Decimal(repr(float(written)))


def fits_float_sql(text: str, number: str) -> str:
    """Return `fits_float` in SQL, given SQL for the text and for its value. The cheap tests come first."""

    def digits(of: str) -> str:
        return f"trim(regexp_replace({of}, '[eE].*|\\D', '', 'g'), '0')"

    def printed(more: int) -> str:
        return digits(f"printf('%.' || (least(strlen({digits(text)}), 99) - 1 + {more}) || 'e', {number})")

    rounded_up = (
        f"coalesce(try({digits(text)}::hugeint * 10 - 5 = {printed(1)}::hugeint), false)"  # printf rounds to even
    )
    return (
        f"case when strlen({text}) <= {FLOAT_DIGITS + 1} then true when ({number})::varchar = {text} then true "
        f"when strlen({digits(text)}) <= {FLOAT_DIGITS} then true "
        f"when {digits(text)} in ({printed(0)}, {digits(f'({number})::varchar')}) then true else {rounded_up} end"
    )


CODES = {
    "%d": r"(?:0?[1-9]|[12]\d|3[01])",
    "%m": r"(?:0?[1-9]|1[0-2])",
    "%Y": r"[12]\d{3}",
    "%y": r"\d\d",
    "%b": "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)",
    "%B": "(?i:january|february|march|april|may|june|july|august|september|october|november|december)",
    "%H": r"[012]?\d",
    "%I": r"[01]?\d",
    "%M": r"[0-5]\d",
    "%S": r"[0-5]\d",
    "%f": r"\d{1,6}",
    "%p": "(?i:am|pm)",
}
TIMES = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
RARER_TIMES = ("", ", %H:%M", ", %H:%M:%S", ", %I:%M %p", ", %I:%M:%S %p", " %H:%M Uhr", ", %H:%M Uhr", " %I:%M%p")
MONTH_NAMES = ("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d/%b/%Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y")
ISO_DATE = r"(?:[1-9]\d{3}|0001)-\d\d-\d\d"
ISO_TIME = r"[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6}0*)?)?"
ISO_ZONE = r"(?:Z| UTC|[-+]\d\d(?::?\d\d)?)"


def format_pattern(formats: Sequence[str]) -> str:
    """Turn strptime formats into one regular expression."""
    pieces = (re.findall("%.|.", text) for text in formats)
    return "|".join("".join(CODES.get(piece) or _escape(piece) for piece in text) for text in pieces)


def _escape(character: str) -> str:
    return f"\\{character}" if character in r"\.^$*+?()[]{}|" else character


def formatted_dates(formats: Sequence[str], convention: str = "", remark: str = "") -> Iterator[Spelling]:
    """Yield the formats as dates, and then with a time of day."""
    days = format_pattern(formats)
    if re.search("%[HI]", formats[0]):
        yield Spelling("timestamp", days, _strptime(formats), convention, remark)
        return
    yield Spelling("date", days, f"{_strptime(formats)}::date", convention, remark)
    for times in (TIMES, RARER_TIMES):
        timed = [day + time for day in formats for time in times]
        yield Spelling("timestamp", f"(?:{days})(?:{format_pattern(times)})", _strptime(timed), convention, remark)


def _strptime(formats: Sequence[str]) -> str:
    return f"strptime(@, [{', '.join(map(literal, formats))}])"


DATES = (
    Spelling("date", ISO_DATE, "@::date", plain=True),
    Spelling("timestamp", f"{ISO_DATE}(?:{ISO_TIME})?", "@::timestamp"),
    Spelling("timestamp", ISO_DATE + ISO_TIME + ISO_ZONE, "@::timestamptz::timestamp", remark="times given in UTC"),
    Spelling(
        "timestamp",
        rf"{ISO_DATE}{ISO_TIME} (?:GMT|[-+]\d\d:?\d\d)",
        "regexp_replace(replace(@, 'GMT', '+00'), ' ([-+])', '\\1')::timestamptz::timestamp",
        remark="times given in UTC",
    ),
    *formatted_dates(("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d")),
    *formatted_dates(("%Y. %m. %d.", "%Y.%m.%d.", "%Y. %m. %d")),
    *formatted_dates(("%d.%m.%Y", "%d. %m. %Y"), remark="dates read day first"),
    *formatted_dates(("%d/%m/%Y", "%d-%m-%Y"), "day", "dates read day first"),
    *formatted_dates(("%m/%d/%Y", "%m-%d-%Y"), "month", "dates read month first"),
    *formatted_dates(MONTH_NAMES),
    *formatted_dates(("%d%b%Y",)),  # as SAS and Stata print them
    *formatted_dates(("%d%b%Y:%H:%M:%S",)),
    *formatted_dates(("%Y年%m月%d日", "%Y년 %m월 %d일")),
)
COMPACT_DATE = Spelling(
    "date", r"(?:1[89]|2[01])\d{6}", "strptime(@, '%Y%m%d')::date", remark="eight digits read as year, month and day"
)

# Too likely to be something else, so taken only where a correction states the column's type.
ON_REQUEST = (
    Spelling("integer", r"[-+]?\d{1,18}", "@::bigint"),
    Spelling("decimal", r"[-+]?\d+(?:\.\d+)? ?%?", "rtrim(@, ' %')::double"),
    Spelling("date", r"\d{5}", "date '1899-12-30' + @::integer"),
    Spelling("date", r"\d{8}", "strptime(@, '%Y%m%d')::date"),
    Spelling("boolean", "(?i:yes|no|y|n|t|f|1|0)", "@::boolean"),
)

MONTH_NAME = f"{CODES['%b']}[a-zA-Z]*"
LOOKS_LIKE = {
    "number": (
        rf"(?:[-−–+] ?|\()?(?: ?(?:{CURRENCY}|[%±]) ?[-(]?[.,]?\d[\d.,'’ ]*(?:{SCALE}|[.,][-–—]+)?"
        rf"|[.,]?\d[\d.,'’ ]*(?:{EXPONENT}|[.,][-–—]+|[.,]\d\d ?[-+]|\))? ?"
        rf"(?:(?:(?:{SCALE}) ?)?(?:{CURRENCY}|{CURRENCY_AFTER})|[%‰])?)[)-]?|(?:{CURRENCY_AFTER}){PLAINLY_AMOUNT}"
    ),
    "date": (
        rf"(?:\d{{4}}(?:[-/.]\d\d?[-/.]\d\d?|\. ?\d\d?\. ?\d\d?\.?|[年년] ?\d\d?[月월] ?\d\d?[日일])|"
        rf"{MONTH_NAME}\.? \d\d?,? \d{{4}}|"
        rf"\d\d?(?:/\d\d?/|-\d\d?-|\.\d\d?\.|\. \d\d?\. |[-/ ]{MONTH_NAME}[-/ ])(?:\d\d){{1,2}})"
        r"(?:(?:T|,? )\d\d?:\d\d.{0,22})?|\d\d?:\d\d(?::\d\d)?"
        rf"|\d\d{CODES['%b']}[12]\d{{3}}(?::\d\d:\d\d:\d\d)?"
    ),
    "link": r"[^@\s]+@[^@\s]+|https?://\S+",
    "boolean": BOOLEAN.pattern,
}
_KINDS = re.compile("|".join(f"(?P<{kind}>{LOOKS_LIKE[kind]})" for kind in ("date", "number", "link", "boolean")))


def kind_of(value: str) -> str:
    """Say loosely what a clean cell holds: date, number, link, boolean, text, or "" for nothing."""
    return _kind_of_short(value) if len(value) < 200 else "text"


@lru_cache(4096)  # the search for a header looks at the same cells several times
def _kind_of_short(value: str) -> str:
    if is_missing(value):
        return ""
    found = _KINDS.fullmatch(value)
    return found.lastgroup or "text" if found else "text"


def hiding_marks(values: set[str]) -> frozenset[str]:
    """Return the doubtful marks among a column's values that stand for a figure."""
    if any(len(value) > 2 for value in values):
        return DOUBTFUL_MARKS & values
    are_counts = any(value.isdecimal() and int(value) > MOST_CHROMOSOMES for value in values)
    return MARKS_OF_COUNTS & values if are_counts else frozenset()
