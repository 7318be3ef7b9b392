"""Find the comment lines with which many services start a delimited file, the last of which may be its header."""

import re
from collections.abc import Iterator
from itertools import chain

from dlorg.ingest.cells import clean_all
from dlorg.ingest.dialects import regular_rows
from dlorg.ingest.rows import BODY_ROWS, is_surely_header

COMMENT = re.compile(r"#(?:[# ]|\d+\. |\s*$)")  # not #ff0000, #12 or a column named #
MAX_COMMENT_CHARACTERS = 1_000_000


def split_comments(lines: Iterator[str]) -> tuple[list[str], Iterator[str]]:
    """Return the comments, and the lines after them. One alone may be a header such as "# of items", so it is none."""
    comments: list[str] = []
    size = 0
    for line in lines:
        if not COMMENT.match(line) and len(comments) > 1:
            return comments, chain([line], lines)
        comments.append(line)
        if not COMMENT.match(line) or (size := size + len(line)) > MAX_COMMENT_CHARACTERS:
            break
    return [], chain(comments, lines)


def header_in(comment: str, lines: list[str], delimiter: str) -> str:
    """Return the comment without its mark if it names the columns of these lines, and none of them does, or else ""."""
    header = comment.lstrip("# ")
    rows = list(map(clean_all, regular_rows([header, *lines[:BODY_ROWS]], delimiter)))
    return header if rows and not is_surely_header(rows[1], rows[2:]) and _names_columns(rows) else ""


def _names_columns(rows: list[list[str]]) -> bool:
    """Tell names from a sentence with commas. Above columns of text alone, only single words are sure to be names."""
    return is_surely_header(rows[0], rows[1:]) or all(name.isidentifier() for name in rows[0])
