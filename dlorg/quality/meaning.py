"""Say what a column holds, and whether that is personal, from its header, its values and its neighbours."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files

from dlorg.records.profiles import Meaning
from dlorg.records.tables import Column

EMAIL = r"[^\s@/]+@[^\s@/]+\.[A-Za-z]{2,}"
SSN = r"\d{3}-\d\d-\d{4}"
PHONE = r"\(\d{3}\) ?\d{3}[-. ]\d{4}|\d{3}-\d{3}-\d{4}|\+\d{1,3}(?:[ -]\(?\d{1,5}\)?){2,4}\d{2,}"
CONTACT = rf"{EMAIL}|(?:^|[^\w/.-])(?:{SSN}|{PHONE})(?:$|[^\w/-])"  # one of these in any cell makes a column personal
CONTACT_MARKS = "@-+("  # every contact has one of these, so a cell without any is spared the pattern

STREETS = (
    "st|street|ave?|avenue|rd|road|blvd|boulevard|dr|drive|ln|lane|way|ct|court|pl|place|pkwy|parkway|hwy|highway|"
    "ter|terrace|close|crescent|gardens|square|sq|cir|circle|broadway"
)
VALUES: dict[Meaning, str] = {
    "email": rf"(mailto:)?{EMAIL}",
    "url": r"(https?://|ftp://|www\.)\S+",
    "national id": rf"{SSN}|[a-ceghj-pr-tw-z]{{2}} ?(\d\d ?){{3}}[a-d]|\d{{3}}\.\d{{3}}\.\d{{3}}-\d\d",
    "ip": r"((25[0-5]|2[0-4]\d|1?\d?\d)\.){3}(25[0-5]|2[0-4]\d|1?\d?\d)|([\da-f]{1,4}::?){3,7}[\da-f]{3,4}",
    "phone": (
        rf"(1[-. ])?({PHONE}|\d{{3}}[. ]\d{{3}}[-. ]\d{{4}})( ?(x|ext\.?) ?\d+)?|\+\d[\d ()./-]{{8,18}}\d|07\d{{9}}|"
        r"\(?0\d{1,4}\)?[ /-]\d{3,4} ?\d{3,4}|0\d([ .]\d\d){4}"
    ),
    "address": (
        rf"(.{{0,20}}, )?\d+[a-z]?(-\d+)?,? ([\w.'-]+ ){{1,4}}({STREETS})\b\.?([ ,].{{0,80}})?|p\.? ?o\.? box \d+.*|"
        r"[\w .-]+(stra(ss|ß)e|str\.|weg|platz|gasse|straat|laan|gatan|vej) \d+.{0,40}|"
        r"\d+,? (rue|avenue|boulevard|chemin) .+|(calle|avenida|rua|via|viale|piazza) \D+ \d+.{0,40}"
    ),
    "postcode": r"[a-z]{1,2}\d[a-z\d]? \d[a-z]{2}|[a-z]\d[a-z] \d[a-z]\d|\d{5}-\d{4}",
    "coordinate": r"(point ?)?\(?-?\d{1,3}\.\d{3,},? +-?\d{1,3}\.\d{3,}\)?",
    "id": r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}",
}
HEADERS: dict[Meaning, str] = {
    "email": "e ?mails?|e ?mail ?address|mail$|courriel|correo",
    "national id": (
        "ssn|social security|nino|national insurance|ni (number|no)|(national|tax|taxpayer|citizen|personal) id\\w*|"
        "passport|drivers? s? ?licen[cs]e|nhs (number|no)|medical record|mrn|"
        "cpf|dni|nif|bsn|pesel|aadhaa?r|personnummer"
    ),
    "account": "iban|(credit|debit) ?card|(card|cc|account|acct) (number|num|no)|bank account|password|passwd|api key",
    "ip": "ip|ip ?addr\\w*|ipv[46]|mac address",
    "phone": (
        "(tele|cell|mobile|home|work)?phone(number|no)?s?|tel|tele[fp]\\w+|mobile|cell|fax|handy|celular|msisdn|"
        "whatsapp|телефон|电话|手机|電話番号"
    ),
    "birth date": (
        "dob|d o b|birth ?(date|day|dt)|date ?of ?birth|born|geburts(datum|tag)|geboortedatum|nacimiento|naissance|"
        "nascimento|nascita|дата рождения|出生日期|生年月日"
    ),
    "postcode": "zip|zip ?code|post(al)? ?code|postal|plz|cep",
    "address": (
        "address(es)?|addr|street|adresse|anschrift|strasse|direccion|domicilio|endereco|morada|indirizzo|residence|"
        "адрес|地址|住所"
    ),
    "coordinate": "lat|latitude|lon|lng|long|longitude",
    "name": (
        "(first|last|given|family|middle|maiden|full|sur|fore|nick|user|screen|f|l) ?names?|vorname|nachname|prenom|"
        "apellidos?|sobrenome|cognome|achternaam|voornaam|фио|фамилия|имя|姓名|氏名"
    ),
    "id": "(id|uuid|guid|identifier|key)$|^id",
}
ROLES = (
    "customer|client|employee|staff|patient|student|pupil|person|people|member|user|contact|owner|author|manager|"
    "applicant|candidate|donor|officer|driver|passenger|guest|resident|tenant|teacher|doctor|physician|player|parent|"
    "guardian|child|spouse|mother|father|victim|suspect|defendant|inmate|recipient|sender|buyer|holder|cardholder|"
    "beneficiary|supervisor|by|coach|nurse|agent|rep|attendee|participant|volunteer|worker|"
    "\\w{3,}[^l]ist|\\w{3,}(cian|rian)"
)
PREMISES = (
    "business|company|facility|store|shop|office|school|site|station|agency|venue|branch|hospital|library|park|"
    "warehouse|plant|organi[sz]ation|restaurant|hotel|museum|building|project"
)
NOT_PEOPLE = (
    f"{PREMISES}|{STREETS}|inc|llc|ltd|limited|corp|corporation|co|gmbh|plc|group|services?|university|college|"
    "academy|elementary|high|cent(er|re)|county|city|department|church|bank|club|foundation|institute|association|"
    "airport|lake|river|san|santa|saint|fort|port|mount|the|of|and|for"
)
GIVEN_NAMES = frozenset(files(__package__).joinpath("given_names.txt").read_text(encoding="ascii").split())
PERSONAL = ("email", "phone", "name", "address", "birth date", "national id", "account", "ip")
OF_PEOPLE = ("name", "birth date", "national id", "email")  # a table with one of these lists people
TRAITS = ("age", "gender", "sex", "salary", "job title", "hire date", "diagnosis", "nationality", "marital status")
GLANCE = 25  # examples tried before a test is given up
YES_OR_NO = frozenset(["yes", "no", "y", "n", "true", "false", "t", "f", "0", "1", "unknown", "n/a", "na", "none"])

_VALUES = {meaning: re.compile(pattern, re.IGNORECASE) for meaning, pattern in VALUES.items()}
_ANY_VALUE = re.compile("|".join(VALUES.values()), re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]+")
_NAME = re.compile(r"(?:(?:mr|mrs|ms|miss|dr|prof|sir)\.? )?((?:[^\W\d_]+[.,'’ -]{0,2}){1,6}+)")


@cache
def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b({pattern})\b")


def _fold(text: str) -> str:
    return (
        text.lower()
        if text.isascii()
        else re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).casefold()
    )


@dataclass
class Seen:
    column: Column
    examples: Sequence[str]  # some of its distinct values
    has_contact: bool  # some cell holds an email address, a phone number or a social security number
    low: float | None
    high: float | None

    @cached_property
    def header(self) -> str:
        """The header as lowercase words."""
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", self.column.name)
        return " ".join(re.findall(r"ipv[46]|[^\W\d_]+", _fold(spaced)))

    @property
    def is_flag(self) -> bool:
        answers = {value.lower() for value in self.examples}
        return self.column.type == "boolean" or (bool(answers) and answers <= YES_OR_NO)

    def says(self, words: str) -> bool:
        return bool(_words(words).search(self.header))

    def share(self, test: Callable[[str], object]) -> float:
        """Stop early where the first examples show that the share is next to nothing."""
        if not any(map(test, self.examples[:GLANCE])):
            return 0.0
        return sum(1 for value in self.examples if test(value)) / len(self.examples)

    @cached_property
    def names(self) -> list[list[str]]:
        """The words of the examples that could be the names of people."""
        folded = (_NAME.fullmatch(_fold(value)) for value in self.examples if len(value) < 50)
        return [_WORD.findall(name[1]) for name in folded if name and not _words(NOT_PEOPLE).search(name[1])]

    @cached_property
    def lacks_given_names(self) -> bool:
        return GIVEN_NAMES.isdisjoint(_WORD.findall(_fold(" ".join(self.examples))))

    def share_of_names(self, *, known: bool, words: range = range(1, 7)) -> float:
        if known and self.lacks_given_names:
            return 0.0
        named = (name for name in self.names if len(name) in words)
        return sum(1 for name in named if not known or GIVEN_NAMES.intersection(name[:2])) / max(1, len(self.examples))


def interpret(columns: Sequence[Seen]) -> list[tuple[Meaning, bool]]:
    """Return each column's meaning, and whether it is personal."""
    meanings = [_meaning(seen) for seen in columns]
    if any(meaning in OF_PEOPLE for meaning in meanings) or any(seen.header in TRAITS for seen in columns):
        meanings = [meaning or _name_by_company(seen) for seen, meaning in zip(columns, meanings, strict=True)]
    of_people = any(meaning in OF_PEOPLE for meaning in meanings)
    homes = "name" in meanings and any(
        meaning == "address" and not seen.says(PREMISES) for seen, meaning in zip(columns, meanings, strict=True)
    )
    return [
        (meaning, _is_personal(seen, meaning, of_people, homes))
        for seen, meaning in zip(columns, meanings, strict=True)
    ]


def _is_personal(seen: Seen, meaning: Meaning, of_people: bool, homes: bool) -> bool:
    if seen.has_contact:
        return True
    if meaning == "address":  # of premises, or a street without a house, is nobody's home
        return not seen.says(PREMISES) and (of_people or seen.share(re.compile(r"\d+\b").search) > 0.2)
    return meaning in PERSONAL or (homes and meaning in ("postcode", "coordinate"))


def _meaning(seen: Seen) -> Meaning:
    if seen.is_flag:
        return ""
    if seen.column.type == "text" and any(map(_ANY_VALUE.fullmatch, seen.examples[:GLANCE])):
        for meaning, pattern in _VALUES.items():
            if seen.share(pattern.fullmatch) >= 0.5 and not (meaning == "ip" and seen.says("version|section|code")):
                return meaning
    if seen.column.type in ("text", "integer") and len(seen.examples) > 1 and seen.share(_is_account) >= 0.9:
        return "account"
    for meaning, words in HEADERS.items():
        if seen.says(words) and _agrees(seen, meaning):
            return meaning
    return "name" if seen.column.type == "text" and _holds_names(seen) else ""


def _agrees(seen: Seen, meaning: Meaning) -> bool:
    """Whether the values bear the header out: `phone_calls` and `email_type` are no phones or emails."""
    kind = seen.column.type

    def have_digits(least: int) -> bool:
        return not seen.examples or seen.share(lambda value: sum(map(str.isdigit, value)) >= least) >= 0.3

    counted = seen.says(
        "count|total|number of|num of|percent|pct|rate|amount|sales|revenue|users|subscri\\w+|population"
    )
    whole = bool(_words(HEADERS[meaning]).fullmatch(seen.header))
    match meaning:
        case "email":
            return kind == "text" and (whole or seen.share(lambda value: "@" in value) > 0)
        case "phone":
            return (
                (kind in ("text", "integer") or whole)
                and kind not in ("date", "timestamp")
                and not counted
                and have_digits(7)
            )
        case "national id" | "account":
            secret = kind == "text" and seen.says("password|passwd|api key")
            return secret or (kind in ("text", "integer") and not counted and have_digits(4))
        case "ip":
            return kind == "text" and seen.share(re.compile(r"[.:]\w*[.:]").search) > 0.3
        case "birth date":
            dated = kind in ("date", "timestamp") or (
                kind != "decimal" and have_digits(4) and (kind == "text" or not seen.says("born"))
            )
            return dated and not counted
        case "postcode":
            return kind in ("text", "integer") and have_digits(1)
        case "address":
            other = seen.says("city|town|state|county|country|region|borough|type|web|url|status|suffix|direction")
            return kind == "text" and not other and (whole or have_digits(1))
        case "coordinate":
            return (
                kind == "decimal"
                and (seen.says("latitude|longitude") or max(-(seen.low or 0), seen.high or 0) <= 180)
                and (whole or not (counted or seen.says("long")))
            )
        case "name":
            return kind == "text" and (
                not seen.says("full") or not seen.examples or seen.share_of_names(known=False) >= 0.5
            )
    return kind in ("text", "integer")


def _holds_names(seen: Seen) -> bool:
    """The less the header promises, the more of the values must begin with a common given name."""
    known = seen.share_of_names(known=True)
    role, named = seen.says(f"({ROLES})s?"), seen.says("names?|nom|nome|nombre|naam")
    if seen.says(f"{PREMISES}|city|town|county|state|country|team|product|title|brand|street") and not role:
        return False
    if role and named:
        return known > 0 or seen.share_of_names(known=False, words=range(2, 5)) >= 0.7
    if role or named:
        return known >= 0.15
    return seen.share_of_names(known=True, words=range(2, 5)) >= 0.3 or (known >= 0.5 and len(seen.examples) > 2)


def _name_by_company(seen: Seen) -> Meaning:
    """Beside an email address or a birth date, a plain `name` is a person's in any language."""
    plain = re.fullmatch(rf"(({ROLES}) ?)?(name|nom|nome|nombre|naam)?|first|last", seen.header) and seen.header
    is_text = seen.column.type == "text" and not seen.is_flag
    return "name" if plain and is_text and seen.share_of_names(known=False) >= 0.5 else ""


def _is_account(value: str) -> bool:
    """Whether a value passes the checksum of a payment card or an IBAN."""
    if not 15 <= len(value) <= 42:
        return False
    code = value.replace(" ", "").replace("-", "")
    if re.fullmatch(r"[2-6][0-9]{14,15}", code):
        return sum(sum(divmod(int(digit) * (1 + at % 2), 10)) for at, digit in enumerate(reversed(code))) % 10 == 0
    if re.fullmatch(r"[A-Z]{2}[0-9]{2}[A-Z0-9]{11,30}", code):
        return int("".join(str(int(character, 36)) for character in code[4:] + code[:4])) % 97 == 1
    return False
