"""Validate phone numbers, identity numbers and accounts, through phonenumbers and python-stdnum.

Each library is imported only once a value has the shape of something that it knows.
"""

import importlib
import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

# A number without a country code is tried in these. With every region, nearly any digits are valid somewhere.
REGIONS = (
    *("US", "GB", "DE", "FR", "IT", "ES", "PL", "NL", "BE", "CH", "AT", "SE", "FI", "IE", "PT", "CZ", "RO", "HU", "GR"),
    *("TR", "RU", "UA", "IL", "SA", "EG", "NG", "KE", "ZA", "IN", "PK", "CN", "JP", "KR", "ID", "PH", "VN", "TH"),
    *("AU", "NZ", "BR", "MX", "AR"),
)
NORTH_AMERICAN = re.compile(r"(?:1[-. ]?)?(?:\((\d{3})\) ?|(\d{3})[-. ])(\d{3})[-. ]\d{4}")
DATE = re.compile(r"(?:\d\d?[./-]\d\d?[./-](?:19|20)\d\d|(?:19|20)\d\d[./-](?:\d\d?[./-]\d\d?|(?:19|20)\d\d))(?!\d)")
CARD = re.compile(r"(?:4\d{3}|5[1-5]\d\d|2[2-7]\d\d|6[0245]\d\d|35\d\d)(?:[ -]?\d{4}){3}|3[47]\d\d[ -]?\d{6}[ -]?\d{5}")
IBAN = r"[A-Z]{2}[0-9]{2}(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?"

# For each shape of identity number, the modules of python-stdnum that validate it.
LETTERED_IDS = {
    r"[A-Z]{6}[0-9]{2}[A-Z][0-9]{2}[A-Z][0-9]{3}[A-Z]": "it.codicefiscale",
    r"[A-Z]{4}[0-9]{6}[HM][A-Z]{5}[A-Z0-9][0-9]": "mx.curp",
    r"[0-9]{8}-?[A-Z]": "es.dni",
    r"[XYZ]-?[0-9]{7}-?[A-Z]": "es.nie",
    r"[0-9]{6}[-A][0-9]{3}[0-9A-Y]": "fi.hetu",
    r"[0-9]{17}[0-9X]": "cn.ric",
    r"[A-Z]{3}P[A-Z][0-9]{4}[A-Z]": "in_.pan",
}
PUNCTUATED_IDS = {
    r"\d{3}\.\d{3}\.\d{3}-\d\d": "br.cpf",
    r"(\d\d)?\d{6}[-+]\d{4}": "se.personnummer dk.cpr",
    r"\d{6}/\d{4}": "cz.rc",
    r"\d{6}-\d{7}": "kr.rrn",
    r"756\.\d{4}\.\d{4}\.\d\d": "ch.ssn",
    r"\d\d\.\d\d\.\d\d-\d{3}\.\d\d": "be.nn",
    r"[12] \d\d \d\d \d\d \d{3} \d{3} \d\d": "fr.nir",
    r"\d{4} \d{4} \d{4}": "in_.aadhaar",
    r"\d\d?\.\d{3}\.\d{3}-[\dK]": "cl.rut",
}
# One number in ten passes such a check digit by chance, so only a whole column of them counts.
PLAIN_IDS = {
    r"\d{9}": "nl.bsn ca.sin il.idnr",
    r"\d{3}[ -]\d{3}[ -]\d{3}": "ca.sin",
    r"\d{10}": "bg.egn cz.rc se.personnummer gb.nhs ua.rntrc at.vnr",
    r"\d{3} \d{3} \d{4}": "gb.nhs",
    r"\d{11}": "pl.pesel br.cpf tr.tckimlik no.fodselsnummer de.idnr ee.ik be.nn gr.amka hr.oib",
    r"\d{12}": "in_.aadhaar se.personnummer ru.inn jp.in_",
    r"\d{13}": "ro.cnp za.idnr si.emso kr.rrn th.pin ch.ssn",
    r"\d{15}": "fr.nir",
    r"\d{7}[A-W][A-W]?": "ie.pps",
}
# These two have no check digit: the US social security number and the UK national insurance number.
SSN = r"(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}"
NINO = r"[A-CEGHJ-PR-TW-Z]{2} ?(?:[0-9]{2} ?){3}[A-D]"
CHECKED_VALUES = 20  # of a column

_DIGITS = re.compile(r"\d+")
_EXTENSION = re.compile(r" ?(?:x|ext\.?) ?\d+$")
_BRITISH_MOBILE = re.compile(r"07\d{9}")  # these are often written without a space
_THOUSANDS = re.compile(r"\d{1,3}(?:[ .]\d{3})+")
_PHONE_CHARACTERS = re.compile(r"\+?[\d ()./-]{8,22}")
_IBAN = re.compile(IBAN)
_UNCHECKED_ID = re.compile(f"{SSN}|{NINO}")
_MARKED_IDS = [(re.compile(shape), names.split()) for shape, names in (LETTERED_IDS | PUNCTUATED_IDS).items()]
_PLAIN_IDS = [(re.compile(shape), names.split()) for shape, names in PLAIN_IDS.items()]


def _validator(module: str) -> Callable[[str], bool]:
    return importlib.import_module(f"stdnum.{module}").is_valid


def is_account(value: str) -> bool:
    """Whether a value is the number of a payment card, or an IBAN."""
    if CARD.fullmatch(value):
        return _validator("luhn")("".join(_DIGITS.findall(value)))
    return len(value) >= 15 and bool(_IBAN.fullmatch(value)) and _validator("iban")(value)


def is_national_id(value: str) -> bool:
    """Whether a value is an identity number with letters or punctuation that set it apart from other numbers."""
    return bool(_UNCHECKED_ID.fullmatch(value)) or any(
        _validator(module)(value) for shape, modules in _MARKED_IDS if shape.fullmatch(value) for module in modules
    )


def are_plain_national_ids(values: Sequence[str]) -> bool:
    """Whether nearly all of these values pass the check of one country's identity number."""
    modules = [module for shape, modules in _PLAIN_IDS if any(map(shape.fullmatch, values[:2])) for module in modules]
    return any(nearly_all(_validator(module), values) for module in modules)


def nearly_all(test: Callable[[str], object], values: Sequence[str]) -> bool:
    """Whether four in five of the first values pass a test. It stops as soon as they cannot."""
    tried = values[:CHECKED_VALUES]
    spare = len(tried) // 5
    for value in tried:
        spare -= not test(value)
        if spare < 0:
            return False
    return bool(tried)


@lru_cache(maxsize=10_000)
def is_phone(value: str) -> bool:
    """Whether a value is a phone number, and is written as one: with a country code, or in its country's groups."""
    number = _EXTENSION.sub("", value)
    if not _PHONE_CHARACTERS.fullmatch(number) or DATE.match(number):
        return False
    groups = _DIGITS.findall(number)
    digits = "".join(groups)
    if not 8 <= len(digits) <= 16 or (number.count(".") == 1 and not NORTH_AMERICAN.fullmatch(number)):
        return False
    if number[0] == "+" or (number.startswith("00") and len(groups) > 2):
        return _is_international("+" + number.removeprefix("00").lstrip("+"), grouped=len(groups) > 2)
    # Brackets leave no doubt. Numbers with 555 are not assigned, but stand for phones in made-up data.
    if (found := NORTH_AMERICAN.fullmatch(number)) and (found[1] or "555" in found.groups() or _valid(number, "US")):
        return True
    if _BRITISH_MOBILE.fullmatch(number):
        return bool(_valid(number, "GB"))
    if (
        not (10 if number.count("-") > 1 else 9) <= len(digits) <= 12
        or len(groups) < 2
        or min(map(len, groups[1:])) < 2
    ):
        return False
    if digits[0] == "0" or "(" in number:
        return any(_has_national_groups(number, groups, region) for region in REGIONS)
    # Without a trunk prefix there is little to go by, so only the usual groups of a few countries count.
    if _THOUSANDS.fullmatch(number) or not number.replace(" ", "").isdigit():
        return False
    usual = (_national_groups(found) for region in ("CN", "IN", "ES", "IT") for found in _valid(number, region))
    return any([first.lstrip("0"), *rest] == groups for first, *rest in usual)


def are_phones_of_one_region(values: Sequence[str]) -> bool:
    """Whether nearly all of these values are valid phone numbers of one region, however they are written."""
    if not nearly_all(lambda value: _PHONE_CHARACTERS.fullmatch(value) and _could_be_dialled(value), values):
        return False
    return any(nearly_all(lambda value: _valid(value, region), values) for region in REGIONS)  # noqa: B023


def _could_be_dialled(value: str) -> bool:
    return 9 <= sum(map(str.isdigit, value)) <= 13 and value.count(".") != 1 and not DATE.match(value)


def _parse(number: str, region: str | None) -> Iterator[Any]:
    import phonenumbers

    try:
        yield phonenumbers.parse(number, region)
    except phonenumbers.NumberParseException:
        return


def _valid(number: str, region: str | None) -> list[Any]:
    """Return the parsed number in a list, which is empty unless the number is valid in that region."""
    import phonenumbers

    return [found for found in _parse(number, region) if phonenumbers.is_valid_number(found)]


def _is_international(number: str, *, grouped: bool) -> bool:
    import phonenumbers

    if grouped and not _THOUSANDS.fullmatch(number[1:]):
        return any(map(phonenumbers.is_possible_number, _parse(number, None)))
    return bool(_valid(number, None))


def _national_groups(parsed: Any) -> list[str]:
    import phonenumbers

    return _DIGITS.findall(phonenumbers.format_number(parsed, phonenumbers.PhoneNumberFormat.NATIONAL))


def _has_national_groups(number: str, groups: list[str], region: str) -> bool:
    """People group the digits after the area code as they like, but codes have hyphens between all their parts."""
    for found in _valid(number, region):
        usual = _national_groups(found)
        free = number.count("-") < 2 or "(" in number
        return usual == groups or (free and usual[0] == groups[0] and len("".join(groups)) > 9)
    return False
