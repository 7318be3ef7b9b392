"""A database's address and password. They are looked up for each connection, and never stored."""

import os
from dataclasses import dataclass, field
from urllib.parse import unquote

from dlorg.errors import DlorgError
from dlorg.secret_blocks import secret_in
from dlorg.settings.sources import SourceSettings, engine_of, holds_secret


@dataclass(frozen=True)
class Login:
    engine: str
    url: str  # without the password
    password: str | None = field(repr=False)

    def scrubbed(self, text: object) -> str:
        """Return a library's message as one line, without the password."""
        return " ".join((str(text).replace(self.password, "***") if self.password else str(text)).split())


def login_for(settings: SourceSettings) -> Login:
    url, password = settings.database, None
    if name := settings.database_env:
        url, password = _split_password(written := _variable(name).strip())
        if not engine_of(url) or holds_secret(url) or "password=" in written:
            raise DlorgError(f"write {name} as postgresql://USER:PASSWORD@HOST:PORT/DATABASE, or with mysql://")
    if settings.password_env:
        password = _variable(settings.password_env)
    elif settings.password_block:
        password = secret_in(settings.password_block)
    engine = engine_of(url)
    return Login(engine, f"{engine}://{url.partition('://')[2]}", password)


def _variable(name: str) -> str:
    if name not in os.environ:
        raise DlorgError(f"the environment variable {name} is not set")
    return os.environ[name]


def _split_password(url: str) -> tuple[str, str | None]:
    """Take all up to the last `@` for credentials, so that no part of an unescaped password passes for a host."""
    scheme, _, rest = url.partition("://")
    credentials, _, place = rest.rpartition("@")
    user, has_password, password = credentials.partition(":")
    return (f"{scheme}://{user}@{place}", unquote(password)) if has_password else (url, None)
