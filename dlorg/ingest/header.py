"""Find where a table starts among the first rows of a sheet or text file, and what its columns are called."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from statistics import median_high

from dlorg.ingest.flags import cell_kind
from dlorg.ingest.footer import before_footnotes
from dlorg.ingest.header_rows import (
    TIME_NAME,
    count_facts,
    header_end,
    header_start,
    is_dates,
    is_descriptions,
    is_numbering,
    is_units,
    is_widths,
    name_flags,
    name_from,
    stack,
    tell_apart,
    unmerged,
    without_dates,
)
from dlorg.ingest.headerless import is_record, names_a_country, names_a_person
from dlorg.ingest.rows import (
    BODY_ROWS,
    YEAR,
    Rows,
    column_kinds,
    extent,
    fill_alike,
    filled,
    first_text,
    has_numbers_as_names,
    is_rule,
    is_surely_header,
    usual_length,
)
from dlorg.settings.read import Correction

MAX_TITLES_OF_LIST = 5  # where most rows have one cell, more than this many of them are the table


@dataclass
class Header:
    titles: int  # rows above the header
    rows: int  # rows of the header itself
    names: list[str]  # one for each column of the table
    kinds: list[str]  # what each column mostly holds
    asides: Sequence[int] = ()  # the places of header rows that are not in `names`: groups, units or facts
    units: Sequence[str] = field(default_factory=list)
    descriptions: Sequence[str] = field(default_factory=list)
    last_line: int = 0  # of the file, above the first row of data
    title: str = ""
    heading_column: int = 0  # in which headings stand among the figures, if any do


def find_header(rows: Rows, correction: Correction, after_blank: Container[int] = ()) -> Header:
    """Return the header among these rows. `after_blank` holds the places of those that follow a blank one."""
    if correction.skip_rows is None and correction.header_rows is None:
        rows = before_footnotes(rows)
    titles = 0 if correction.skip_rows is not None else _count_titles(rows)
    below = rows[titles:]
    kinds = column_kinds(below[2:] if len(below) > 3 else below[1:] or below)
    if correction.header_rows is not None:
        count = min(correction.header_rows, len(below))
        header = Header(titles, count, stack(below[:count]), kinds)
    elif _is_data(below[0], below[1:], kinds):
        header = Header(titles, 0, [], kinds)
    else:
        header = _detect_rows(rows, titles, kinds, after_blank)
    # The header sets the width, unless most rows are wider.
    body = rows[header.titles + header.rows :]
    lengths = sorted(map(len, body)) or [0]
    width = max(len(header.names), lengths[(len(lengths) - 1) // 2] if header.names else usual_length(body))
    header.names, header.kinds = ((values + [""] * width)[:width] for values in (header.names, header.kinds))
    name_flags(header.names, header.kinds, body)
    return header


def _detect_rows(rows: Rows, first: int, kinds: list[str], after_blank: Container[int]) -> Header:
    """Return the header of which `rows[first]` is a part."""
    end = header_end(rows, first, kinds)
    top = header_start(rows, first, end, kinds, after_blank)
    end = without_dates(rows, top, end, kinds)
    if end - top > 1 and is_numbering(rows[end - 1], rows[end:]) and tell_apart(stack(rows[top : end - 1]), kinds):
        end -= 1
    elif end < len(rows) and is_numbering(rows[end], rows[end + 1 :]) and not tell_apart(stack(rows[top:end]), kinds):
        end += 1
    names, has_groups = name_from(rows[top:end])
    asides = [] if has_groups else list(range(top, end - 1))
    units: Sequence[str] = []
    descriptions: Sequence[str] = []
    if end < len(rows) - 1 and (is_rule(rows[end]) or is_widths(rows[end], rows[end + 1])):
        asides.append(end)
        end += 1
    if end < len(rows) - 1 and is_units(own := unmerged(rows, end), kinds):
        units, end = [cell.strip("()[]") for cell in own], end + 1
        asides.append(end - 1)
    if end < len(rows) - 1 and is_dates(rows[end], kinds) and not count_facts(rows[end:]):
        descriptions, end = [cell * (cell_kind(cell) == "date") for cell in rows[end]], end + 1
        asides.append(end - 1)
    if end < len(rows) and is_numbering(rows[end], rows[end + 1 :]):
        asides.append(end)
        end, kinds = end + 1, column_kinds(rows[end + 1 :])
    if facts := count_facts(rows[end:]):
        named = [place for place in range(end, end + facts) if TIME_NAME.fullmatch(rows[place][0])]
        named = [place for place in named if "number" not in map(cell_kind, rows[place])]
        if named and filled(rows[named[-1]]) >= filled(names):  # all that stood above this row was about the series
            top, names, asides, units = named[-1], list(rows[named[-1]]), [], []
        elif named and filled(rows[named[-1]]) == 1:  # it names just the column of the periods
            names[0] = rows[named[-1]][0]
        asides += range(max(top + 1, end), end + facts)
        end, kinds = end + facts, column_kinds(rows[end + facts :])
    elif end < len(rows) and is_descriptions(rows[end], rows[end + 1 :]):
        descriptions, end = rows[end], end + 1
        asides.append(end - 1)
    return Header(top, end - top, names, kinds, asides, units, descriptions)


def _table_length(rows: Rows) -> int:
    """Return the number of cells in the table's rows. Where entries run on in shorter lines, those may be more."""
    body = rows[len(rows) // 2 :]
    usual, counts = usual_length(body), Counter(map(len, body))
    longest = max(length for length, count in counts.items() if count >= len(body) / 5 or length == usual)
    full = [row for row in rows if len(row) == longest]
    return longest if longest > usual and len(full) > 2 and is_surely_header(full[0], full[1:]) else usual


def _count_titles(rows: Rows) -> int:
    """Count the rows above the table, whose shape is taken from the second half of `rows`."""
    body = rows[len(rows) // 2 :]
    length = _table_length(rows)
    fill = median_high(filled(row) for row in body if len(row) == length)
    if all(len(row) == 1 for row in rows):
        return int(rows[0][0].startswith("```") and len(rows) > 1)
    titles = 0
    while titles < len(rows) - 1 and _is_title(rows[titles:], length, fill):
        titles += 1
    if fill == 1 and (titles > MAX_TITLES_OF_LIST or filled(rows[titles]) == 1):
        return 0
    if _is_wider_record(rows[titles:]):
        return titles + 2
    return _keep_sparse_header(rows, titles)


def _is_wider_record(rows: Rows) -> bool:
    """Tell whether the first two rows are the names and values of details, above a narrower table with a header."""
    if len(rows) < 6 or min(extent(rows[0]), extent(rows[1])) <= extent(rows[2]):
        return False
    header, body = rows[2], rows[3:]
    is_names = len(set(filter(None, header))) == max(map(extent, body)) and set(map(cell_kind, header)) <= {"text", ""}
    return is_names and column_kinds(body).count("number") > 2 and "number" in map(cell_kind, rows[1])


def _is_title(rows: Rows, length: int, fill: int) -> bool:
    row, following = rows[:2]
    if cell_kind(first_text(row)) == "number":  # a year alone, a numbered heading or a station's details, above names
        if not length / 2 < len(row) <= length and _header_follows(rows, length, fill):
            return True
        is_heading = filled(row) == 2 <= fill / 2 and "".join(row).count(" ") > 1
        return (filled(row) == 1 or is_heading) and all(cell_kind(cell) in ("", "text") for cell in following)
    if filled(row) == 1 and not (len(row) == length == 2 and row[1]):  # ",total" heads an index and a column
        return True
    is_comment = row[0][:1] == following[0][:1] == "#" != rows[-1][0][:1]
    if 1 < filled(row) <= max(fill, filled(following)) / 2 or is_comment:
        return True
    return _header_follows(rows, length, fill)  # details of an export can be nearly as wide as the table


def _header_follows(rows: Rows, length: int, fill: int) -> bool:
    """Tell whether the first row that is as full as the table's comes later, and surely is a header."""

    def is_whole(cells: Sequence[str]) -> bool:
        return len(cells) == length and filled(cells) >= fill and cells[0][:1] != "#" and cells[0][-1:] != ":"

    whole = next((place for place, cells in enumerate(rows[:BODY_ROWS]) if is_whole(cells)), 0)
    return whole > 0 and is_surely_header(rows[whole], rows[whole + 1 :])


def _keep_sparse_header(rows: Rows, titles: int) -> int:
    """Step back where no header follows the titles, since the last of them may be a header with empty names."""
    kinds = column_kinds(rows[titles + 1 :] or rows[titles:])
    if not titles or not _is_data(rows[titles], rows[titles + 1 :], kinds):
        return titles
    while titles and len(rows[titles - 1]) == len(rows[titles]) and not rows[titles - 1][0].startswith("#"):
        above = rows[titles - 1]
        if filled(above) == 1 and " " in above[0] and titles == 1:
            break
        titles -= 1
        if filled(above) > 1 and not _is_data(above, rows[titles + 1 :], kinds):
            is_named_above = titles and fill_alike(rows[titles - 1], above)
            return titles - bool(is_named_above and is_units(above, kinds))
    return titles


def _is_data(row: Sequence[str], body: Rows, kinds: list[str]) -> bool:
    own = [cell_kind(cell) for cell in row]
    if not body:
        return "text" not in own
    if is_record(row, body[:BODY_ROWS]):
        return True
    typed = [place for place, kind in enumerate(kinds[: len(row)]) if kind not in ("", "text") and own[place]]
    if not typed:
        all_text = not set(kinds[: len(row)]) - {"", "text"}
        return (all_text and (_recurs(row, body) or names_a_country(row, body[:BODY_ROWS]))) or names_a_person(
            row, body[:BODY_ROWS]
        )
    odd = sum(own[place] != kinds[place] for place in typed)
    if odd and not (odd == 1 and len(typed) > 3 and _starts_alike(row, body)):
        return False
    numbers = [place for place in typed if own[place] == "number"]
    return not has_numbers_as_names(row, numbers, body)


def _starts_alike(row: Sequence[str], body: Rows) -> bool:
    """Tell whether a row starts with a date or a year, as those below do. Then a code among its figures is no name."""
    firsts = [cells[0] for cells in (row, *body[:BODY_ROWS])]
    return all(map(YEAR.fullmatch, firsts)) or set(map(cell_kind, firsts)) == {"date"}


def _recurs(row: Sequence[str], body: Rows) -> bool:
    """Tell whether most of a row's cells come again and again in their columns, as no names would."""
    columns = zip_longest(*[other for other in body if other != row], fillvalue="")
    recurring = sum(1 for cell, column in zip(row, columns, strict=False) if cell and column.count(cell) > 2)
    return filled(row) > 1 and recurring > filled(row) / 2
