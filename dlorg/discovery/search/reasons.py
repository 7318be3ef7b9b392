"""Say why a table matched. Reasons quote the query and column names, never a cell."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from dlorg.discovery.index.contents import Contents
from dlorg.discovery.search.matches import Match
from dlorg.embed.base import Vectors

MAX_REASONS = 5
CLOSE_HEADER = 0.4
WORDING = {
    ("file", True): "the file is named {words}",
    ("notes", True): "the title is {words}",
    ("header", True): "has the column {column}",
    ("values", True): "column {column} has the value {words}",
    ("file", False): "{words} in the path",
    ("notes", False): "{words} in the title, description or tags",
    ("caption", False): "{words} in the caption",
    ("text", False): "{words} in the text",
    ("personal text", False): "{words} in a paragraph with personal data",
    ("header", False): "{words} in the name of column {column}",
    ("values", False): "{words} in the values of column {column}",
}


def explain(
    contents: Contents, table: int, matches: Sequence[Match], query: Vectors, linked: Sequence[int]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the reasons, strongest first, and the columns that matched. `linked` are the hits that it joins."""
    links = [f"joins {' and '.join(map(contents.path, linked))}"] if linked else []
    found: dict[tuple[str, bool, str], list[str]] = defaultdict(list)
    columns: dict[str, None] = {}
    for match in matches:
        start, end = match.tables.searchsorted((table, table + 1))
        if start < end:
            names = [contents.name(column) for column in match.columns[start:end].tolist()]
            columns |= dict.fromkeys(names)
            found[match.place, match.exact, names[0] if names else ""].append(
                f'{"a word like " * match.partial}"{match.text}"'
            )
    if not found:
        return (tuple(links), ()) if links else _explain_meaning(contents, table, query)
    exact = {(place, column) for place, is_exact, column in found if is_exact}
    reasons = [
        WORDING[place, is_exact].format(words=", ".join(dict.fromkeys(words)), column=column)
        for (place, is_exact, column), words in sorted(found.items(), key=lambda item: list(WORDING).index(item[0][:2]))
        if is_exact or (place, column) not in exact
    ]
    return (*reasons[: MAX_REASONS - len(links)], *links), tuple(columns)


def _explain_meaning(contents: Contents, table: int, query: Vectors) -> tuple[tuple[str, ...], tuple[str, ...]]:
    columns = contents.columns_of(table)
    cosines = contents.header_vectors(columns) @ query
    close = tuple(contents.name(columns[at]) for at in np.argsort(-cosines)[:2] if cosines[at] > CLOSE_HEADER)
    return (*(f"column {name} is close in meaning" for name in close), "about a similar subject"), close
