"""Templates, and the filters that they use. Everything is escaped; nothing from the lake is ever marked safe."""

from datetime import datetime
from decimal import Decimal
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

CELL_CHARS = 200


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
    """A statistic, without the digits that nobody reads."""
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e15 else f"{number:.4g}"


def share(part: float) -> str:
    """Never rounds a little down to none, nor most up to all."""
    return "<1%" if 0 < part < 0.01 else ">99%" if 0.99 < part < 1 else f"{part:.0%}"


def moment(time: datetime) -> str:
    return time.strftime("%Y-%m-%d %H:%M UTC")


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def url(path: str, parameters: dict[str, object]) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value}, doseq=True)
    return f"{path}?{query}" if query else path


templates = Environment(
    loader=PackageLoader("dlorg.web"),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters |= {function.__name__: function for function in (counted, cell, figure, share, moment, sentence)}
templates.globals["url"] = url


def render(request: Request, template: str, status_code: int = 200, /, **values: object) -> HTMLResponse:
    visit = getattr(request.state, "visit", None)
    may_edit = visit is not None and visit.access.user.may("editor")
    page = templates.get_template(template).render(visit=visit, may_edit=may_edit, here=request.url.path, **values)
    return HTMLResponse(page, status_code)
