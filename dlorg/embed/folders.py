"""Tell the folders whose names may say what their tables are about from those that name a stage, a format or a date."""

from functools import lru_cache

from dlorg.embed.generic import CALENDAR
from dlorg.embed.words import tokens, word_set

# What such a folder holds is not what its owners publish.
WORKING_WORDS = word_set("""
    archive archived archives attic backup backups bak cache cached deprecated legacy obsolete old previous scratch
    superseded temp temporary tmp trash
""")
# Such a folder is part of the project around it, or a place where anything may be dropped.
_LAYOUT_WORDS = word_set("""
    all assets bronze clean cleaned copy csv csvs current data dataset datasets db desktop documents download downloads
    drop dump dumps excel export exports external extract extracts file files final folder import imports inbox
    incoming input inputs interim json lake landing latest main misc miscellaneous new of open other out output outputs
    parquet processed public raw resources results seed seeds shared sheets source sources src staging stuff table
    tables tsv unsorted upload uploads v various version xls xlsx xml
""")


@lru_cache(maxsize=10_000)
def is_working(name: str) -> bool:
    """Return whether a folder's name marks working files or old copies, as `tmp` and `old_exports` do."""
    words = {word for word in tokens(name) if not word.isdigit()}
    return bool(words & WORKING_WORDS) and words <= WORKING_WORDS | _LAYOUT_WORDS


@lru_cache(maxsize=10_000)
def is_layout(name: str) -> bool:
    """Return whether a folder's name says only how files are laid out, as `raw`, `csv` and `2024-05` do."""
    known = _LAYOUT_WORDS | WORKING_WORDS | CALENDAR
    return "=" in name or all(word.isdigit() or len(word) == 1 or word in known for word in tokens(name))


def telling_folders(source: str) -> list[str]:
    """Return the names of a file's folders that may tell its subject, the innermost first."""
    return [name for name in reversed(source.split("/")[:-1]) if not is_layout(name)]
