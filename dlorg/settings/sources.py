"""The `[sources.NAME]` sections. They are stored with every run, so none may hold a secret."""

import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit

from pydantic import ValidationInfo, field_validator, model_validator

from dlorg.settings.base import Section

# The kind of database that each scheme of a URL stands for, which is also the name of its extra.
ENGINES = {"postgresql": "postgresql", "postgres": "postgresql", "mysql": "mysql", "mariadb": "mysql"}
KINDS = ("folder", "database", "database_env", "iceberg", "plugin")
SECRET_KEY = re.compile(r"(?i)(password|passwd|pwd|secret|token|credential|(access|account|api)[._-]key)s?$")
NO_PASSWORDS = (
    "a password may not be written in the settings; for a database, name an environment variable in password_env or "
    "a Prefect Secret block in password_block, and for other sources use their library's environment variables"
)


def engine_of(url: str) -> str:
    """Return the kind of database that a URL names, or "". SQLAlchemy's driver, as in `mysql+pymysql`, is ignored."""
    scheme, found, _ = url.partition("://")
    return ENGINES.get(scheme.lower().partition("+")[0], "") if found else ""


def holds_secret(url: str) -> bool:
    """Return whether a URL has a password, even one with characters that should have been escaped."""
    if re.search(r"://[^:/]*:.*@", url):
        return True
    return any(SECRET_KEY.search(key) for key, _ in parse_qsl(url.partition("?")[2]))


class SourceSettings(Section):
    """One source besides the lake. Exactly one of `KINDS` says what it is."""

    folder: str = ""  # or a URL of files
    database: str = ""  # a URL without a password
    database_env: str = ""  # the environment variable that holds the whole URL, which may have a password
    iceberg: dict[str, str] | None = None  # the properties of a PyIceberg catalog
    plugin: str = ""  # module:attribute
    password_env: str = ""
    password_block: str = ""
    schemas: tuple[str, ...] = ()  # globs, like the next two; without any, all are read
    tables: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _spelt_out(cls, written: Any) -> Any:
        """Take a plain text for a URL or a plug-in, and refuse secrets before any other message could quote one."""
        if isinstance(written, str):
            written = {"database" if engine_of(written) else "folder" if "/" in written else "plugin": written}
        if isinstance(written, dict) and _has_secret(written):
            raise ValueError(NO_PASSWORDS)
        return written

    @field_validator("folder")
    @classmethod
    def _absolute(cls, folder: str, info: ValidationInfo) -> str:
        if "://" in folder and not folder.startswith("file://"):
            if any("@" in (url := urlsplit(link)).netloc or url.query for link in folder.split("::")):
                raise ValueError("give the URL's credentials in the environment or in fsspec's configuration")
            return folder.rstrip("/")
        if not folder or not info.context:
            return folder
        return str((info.context["folder"] / Path(folder.removeprefix("file://")).expanduser()).resolve())

    @field_validator("database")
    @classmethod
    def _known_engine(cls, url: str) -> str:
        if url and not engine_of(url):
            raise ValueError("write it as postgresql://USER@HOST:PORT/DATABASE or mysql://USER@HOST:PORT/DATABASE")
        return url

    @field_validator("database_env", "password_env")
    @classmethod
    def _variable_name(cls, name: str) -> str:
        if name and not re.fullmatch(r"[A-Za-z_]\w*", name):
            raise ValueError("give the name of an environment variable, not its value")
        return name

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(getattr(self, kind) not in ("", None) for kind in KINDS) != 1:
            raise ValueError(f"give exactly one of {', '.join(KINDS)}")
        if self.password_env and self.password_block:
            raise ValueError("give password_env or password_block, not both")
        if (self.password_env or self.password_block) and not self.is_database:
            raise ValueError("password_env and password_block are for databases")
        if (self.schemas or self.tables or self.exclude) and (self.folder or self.plugin):
            raise ValueError("schemas, tables and exclude are for databases and Iceberg catalogs")
        return self

    @property
    def kind(self) -> str:
        """What it is, in a word for people."""
        return "database" if self.is_database else "folder" if self.folder else "plug-in" if self.plugin else "Iceberg"

    @property
    def is_database(self) -> bool:
        return bool(self.database or self.database_env)

    def chooses(self, schema: str, table: str) -> bool:
        """Return whether a table is to be read. A glob for tables may stand for `table` or for `schema.table`."""

        def is_among(globs: tuple[str, ...], *names: str) -> bool:
            return any(name == glob or fnmatchcase(name, glob) for glob in globs for name in names)

        names = table, f"{schema}.{table}"
        is_wanted = is_among(self.schemas or ("*",), schema) and is_among(self.tables or ("*",), *names)
        return is_wanted and not is_among(self.exclude, *names)


def _has_secret(section: dict[str, Any]) -> bool:
    return any(
        SECRET_KEY.search(key)
        or (isinstance(value, str) and holds_secret(value))
        or (isinstance(value, dict) and _has_secret(value))
        for key, value in section.items()
    )
