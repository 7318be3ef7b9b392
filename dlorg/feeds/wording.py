"""Put names, figures and dates into a message."""

import json
from collections.abc import Sequence
from datetime import date

from dlorg.feeds.deliveries import Timeline

NAMED = 3  # in a list; more are counted
END_CHARACTERS = 50  # that are shown of each end of a long text


def named(text: str) -> str:
    """Return a column's name or a value between backticks, on one line. Quotes show spaces that could be missed."""
    text = json.dumps(text, ensure_ascii=False) if text != text.strip() or "  " in text or not text else text
    text = " ".join(text.splitlines()).replace("`", "\N{MODIFIER LETTER GRAVE ACCENT}")
    return f"`{text[:END_CHARACTERS]}…{text[-END_CHARACTERS:]}`" if len(text) > 2 * END_CHARACTERS + 1 else f"`{text}`"


def listed(texts: Sequence[str], most: int = NAMED) -> str:
    if len(texts) > most + 1:
        return f"{', '.join(texts[:most])} and {len(texts) - most:,} more"
    return " and ".join(filter(None, (", ".join(texts[:-1]), *texts[-1:])))


def number(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def span(low: float, high: float) -> str:
    first, last = number(low), number(high)
    return first if first == last else f"{first} to {last}"


def rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def day(value: date, timeline: Timeline) -> str:
    """Return a day as exactly as the timeline's days differ: as a year, a month, a week or a date."""
    if timeline.precision == 7:
        return "{}-W{:02}".format(*value.isocalendar())
    ends = (timeline.first, timeline.last, value)
    step = max(timeline.usual_step, timeline.precision)
    if step >= 365 and all((end.month, end.day) == (1, 1) for end in ends):
        return str(value.year)
    is_monthly = step >= 28 and all(end.day == 1 for end in ends)
    return value.isoformat()[: 7 if is_monthly else 10]


def period(timeline: Timeline) -> str:
    first, last = day(timeline.first, timeline), day(timeline.last, timeline)
    return first if first == last else f"{first} to {last}"
