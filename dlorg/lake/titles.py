"""A collection's title, which is what the titles of its visible members have in common."""

import re
from collections.abc import Sequence

from dlorg.records.collections import SlotKind

# What is left at the end of "Sales for May" or "Permits, 2019 to 2020" once the part that differs is gone.
_LOOSE_END = re.compile(r"(?:[\s,:]|\b(?:and|at|by|for|from|in|of|on|to)\b)+$")
_LOOSE_START = re.compile(r"^(?:[\s,:]|to\b)+")
_ASIDE = re.compile(r" \([^()]*\)")  # such as examples of a column's values, which stay only if all have them
_TIMES = re.compile(r"\b\d\d:\d\d\b|\b\d{4} to \d{4}\b")  # members may share parts of these by chance


def common_title(titles: Sequence[str], path: str, slots: Sequence[SlotKind]) -> str:
    """Return the words that all the titles have, or else the nearest name in the collection's path."""
    asides = set.intersection(*(set(_ASIDE.findall(title)) for title in titles))
    titles = [_TIMES.sub("", _ASIDE.sub(lambda at: at[0] if at[0] in asides else "", title)) for title in titles]
    shared = set.intersection(*({_bare(word) for word in title.split()} for title in set(titles)))
    title = " ".join(word for word in titles[0].split() if _bare(word) in shared)
    title = _LOOSE_START.sub("", _LOOSE_END.sub("", title))
    if not re.search(r"[^\W\d]{2}", title):
        names = (" ".join(re.findall(r"[^\W_]+", part.partition(".")[0])) for part in reversed(path.split("/")))
        title = next(filter(None, names), "tables")
    by = [kind for kind in dict.fromkeys(slots) if kind in ("date", "year", "month", "place")]
    if by and " by " not in title:
        title += f" by {' and '.join(by)}"
    return title[:1].upper() + title[1:]


def _bare(word: str) -> str:
    return word.strip(",:").casefold()
