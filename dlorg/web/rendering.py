"""Templates, and the filters that they use. Everything is escaped; nothing from the lake is ever marked safe."""

import re
from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal
from functools import cache
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from dlorg.report.advice import split_code

CELL_CHARS = 200
PLACEHOLDER = re.compile(r"\s*([-–—?.…]*|n/a|#n/a|null)\s*", re.IGNORECASE)
NAME_AT_START = re.compile(r"\S*[.=/_]\S")


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or f'{noun}s'}"


def cell(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    text = format(value, "f") if isinstance(value, Decimal) else str(value)
    if isinstance(value, float):
        text = text.removesuffix(".0")
    return text if len(text) <= CELL_CHARS else f"{text[:CELL_CHARS]}…"


def figure(number: float) -> str:
    """Write a statistic without the digits that nobody reads. Four digits get no comma, since they may be a year."""
    return f"{number:,.0f}" if 9999.5 <= abs(number) < 1e15 else f"{number:.4g}"


def bound(text: str, column_type: str) -> str:
    """Write a column's least or greatest value, which a profile holds as text with all its digits."""
    return figure(float(text)) if column_type == "decimal" and len(text) > 8 else cell(text)


def share(part: float) -> str:
    """Write a percentage, never rounding a little down to none, nor most up to all."""
    return "<1%" if 0 < part < 0.01 else ">99%" if 0.99 < part < 1 else f"{part:.0%}"


def moment(time: datetime) -> str:
    return time.strftime("%Y-%m-%d %H:%M UTC")


def sentence(text: str, names: Iterable[str] = ()) -> str:
    """Begin a text with a capital, unless it begins with one of the `names`, a path, or a partition such as month=4."""
    if NAME_AT_START.match(text) or any(text.startswith((f"{name} ", f"{name}:")) for name in names):
        return text
    return text[:1].upper() + text[1:]


def url(path: str, parameters: dict[str, object]) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value}, doseq=True)
    return f"{path}?{query}" if query else path


def literal(text: str) -> str:
    """Write a text as Python source."""
    return repr(text)


def placeholders(counts: Iterable[tuple[str, int]]) -> dict[str, int]:
    """Pick the values that only stand for a missing one."""
    return {value: count for value, count in counts if PLACEHOLDER.fullmatch(value)}


@cache
def templates(root: str) -> Environment:
    """Return the templates for a site that is served under the path `root`."""
    environment = Environment(
        loader=PackageLoader("dlorg.web"),
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters = (counted, cell, figure, bound, share, moment, sentence, literal, placeholders, split_code)
    environment.filters |= {function.__name__: function for function in filters}
    environment.globals |= {"url": url, "root": root}
    return environment


def own_path(request: Request) -> str:
    """Return the request's path within the site."""
    return request.url.path.removeprefix(request.scope["root_path"])


def render(request: Request, template: str, status_code: int = 200, /, **values: object) -> HTMLResponse:
    visit = getattr(request.state, "visit", None)
    may_edit = visit is not None and visit.access.user.may("editor")
    page = templates(request.scope["root_path"]).get_template(template)
    return HTMLResponse(page.render(visit=visit, may_edit=may_edit, here=own_path(request), **values), status_code)
