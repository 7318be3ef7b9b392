"""People, and what they add to a lake."""

from datetime import datetime
from typing import Annotated, Literal, NamedTuple, get_args

from pydantic import StringConstraints

from dlorg.errors import ForbiddenError
from dlorg.records.base import Record
from dlorg.records.tables import Table

Role = Literal["viewer", "editor", "administrator"]
ROLES: tuple[Role, ...] = get_args(Role)  # each may do all that those before it may

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100, pattern=r"^[^\p{Cc}]*$")]


class User(Record):
    name: Name
    role: Role = "viewer"
    teams: tuple[Name, ...] = ()
    issuer: str = ""  # the provider of single sign-on that sets the role and the teams; empty for a local account
    disabled: bool = False

    def may(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)

    def require(self, role: Role) -> None:
        if not self.may(role):
            raise ForbiddenError(f"this needs the {role} role; ask an administrator")


class Attempt(NamedTuple):
    """The secrets of one login through a provider, which the browser that began it keeps until it returns."""

    state: str
    nonce: str
    code_verifier: str


class Identity(NamedTuple):
    """Somebody for whom a provider has vouched. Only the issuer and the subject say who it is."""

    issuer: str
    subject: str
    name: str
    groups: frozenset[str] | None  # None if the provider sent no such claim


class Clearance(NamedTuple):
    """What a reader may see."""

    teams: frozenset[str] | None  # None passes every restriction
    personal: bool


class Token(Record):
    id: int
    label: str
    created: datetime


class Event(Record):
    """A line of the audit log."""

    id: int
    at: datetime
    user: str
    action: str
    subject: str


class Claim(NamedTuple):
    """Something that dlorg found, and a person can confirm or reject. Datasets are given by id."""

    kind: Literal["join", "rows", "copy"]
    dataset: str
    item: str  # of a join, the column; of duplicate rows, the group's key
    other: str  # the same dataset, except in a join
    other_item: str = ""


class PageName(NamedTuple):
    id: int
    page: str
    name: str
    datasets: frozenset[str]  # all that were under the page when it was named
    unseen: frozenset[str] = frozenset()  # those of them that were hidden from its author

    @property
    def seen(self) -> frozenset[str]:
        return self.datasets - self.unseen if self.unseen else self.datasets


class Grouping(Record):
    name: str
    description: str = ""
    groups: dict[str, frozenset[str]] = {}  # group -> dataset ids


class Process(Record):
    id: int
    description: str
    script: str
    user: str
    at: datetime
    inputs: tuple[str, ...]  # dataset ids
    outputs: tuple[str, ...]


class Upload(Record):
    """One version of an uploaded file."""

    id: int
    path: str
    checksum: str
    size: int
    user: str
    at: datetime
    tables: tuple[Table, ...]
    unreadable: bool = False  # it could not replace the version before it, and is passed over


Why = Literal["moved", "computed", "inherited", "folder", "replaced", "rows", "bytes", "columns", "version"]


class Hold(Record):
    """A dataset that a restriction hides although it lies elsewhere, or a renamed folder in which it hides all."""

    rule: str  # the restricted path
    dataset: str  # its id; empty for a folder
    path: str
    why: Why
    origin: str  # the restricted dataset or folder that it came from, or has something of


class Version(Record):
    checksum: str
    size: int
    rows: int
    modified: datetime
