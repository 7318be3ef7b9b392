"""The `[notify]` section. It may hold secrets, so it is never stored with a run."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr

from dlorg.settings.base import Section

SAVED_BLOCK = re.compile(r"[a-z0-9-]+/[a-z0-9-]+")
VARIABLE = re.compile(r"\$(\w+)")
URL = re.compile(r"[a-z][a-z0-9]*://\S+", re.IGNORECASE)


def _checked(destination: SecretStr) -> SecretStr:
    if not any(form.fullmatch(destination.get_secret_value()) for form in (SAVED_BLOCK, VARIABLE, URL)):
        raise ValueError("give a URL, a $VARIABLE that holds one, or a saved block as TYPE/NAME")
    return destination


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


Destinations = Annotated[tuple[Annotated[SecretStr, AfterValidator(_checked)], ...], BeforeValidator(_listed)]


class NotifySettings(Section):
    to: Destinations = ()  # each is told of everything
    owners: dict[str, Destinations] = {}  # by the owner's name or address; each is told of that owner's datasets
    owner_domains: Annotated[tuple[str, ...], BeforeValidator(_listed)] = ()  # where the lake's files may send mail
    catalog_url: str = Field(default="", pattern=r"^(https?://[^\s<>\"|]+)?$")  # of the web catalog, for links
