"""The `[web]` section."""

from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from dlorg.records.people import ROLES, Name, Role
from dlorg.settings.base import Section


class SignOnSettings(Section):
    """Single sign-on by OpenID Connect."""

    issuer: str
    client_id: str = Field(min_length=1)
    client_secret_env: str = Field(default="DLORG_SIGN_ON_SECRET", pattern=r"^[A-Z_][A-Z0-9_]*$")
    label: Name = "single sign-on"  # the button says "Log in with" this
    scopes: tuple[str, ...] = ("profile", "email")  # besides `openid`
    groups_claim: str = "groups"
    roles: dict[Role, tuple[str, ...]] = {}  # the provider's groups that have each role
    teams: dict[Name, tuple[str, ...]] = {}  # and those that are in each team
    others: Literal["refuse", "viewer"] = "refuse"  # people in none of those groups
    token_days: float = Field(default=7, gt=0)  # how long API tokens work after their owner's last login

    @field_validator("issuer")
    @classmethod
    def _encrypted(cls, issuer: str) -> str:
        parts = urlsplit(issuer.removesuffix("/.well-known/openid-configuration"))
        is_local = parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1")
        if not (is_local or (parts.scheme == "https" and parts.hostname)) or parts.username or parts.query:
            raise ValueError("give the provider's https:// address, without a password or a query")
        return parts.geturl()

    def teams_of(self, groups: frozenset[str]) -> tuple[str, ...]:
        return tuple(team for team, members in self.teams.items() if groups.intersection(members))

    def role_of(self, groups: frozenset[str]) -> Role | None:
        """Return the highest role that these groups give, or None if they do not let anybody in."""
        roles = [role for role in ROLES if groups.intersection(self.roles.get(role, ()))]
        if roles:
            return roles[-1]
        return "viewer" if self.teams_of(groups) or self.others == "viewer" else None


class WebSettings(Section):
    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    names: tuple[str, ...] = ()  # host names that the catalog answers to, besides loopback and `host`
    base_path: str = Field(default="", pattern=r"^(/[\w~-][\w.~-]*)*/?$")  # under which a proxy serves it
    sign_on: SignOnSettings | None = None
    guests: bool = False  # let people in without a login, as viewers in no team
    mask_personal: bool = True  # for viewers
    mask_personal_in_mcp: bool = True  # for every role, and for `dlorg mcp`
    session_hours: float = Field(default=12, gt=0)
    max_upload_mb: int = Field(default=500, gt=0)
    sql_time_limit_s: float = Field(default=10, gt=0)
    sql_memory_mb: int = Field(default=1000, ge=250)
    sql_max_rows: int = Field(default=10_000, gt=0)
    reorganize_after_s: float = Field(default=60, ge=0)  # quiet time after an edit; an upload does not wait

    @field_validator("base_path")
    @classmethod
    def _without_last_slash(cls, path: str) -> str:
        return path.rstrip("/")
