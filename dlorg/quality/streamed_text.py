"""Look for personal data in a large table's text as it streams past, at about the cost of reading it.

Only the table's sample was searched in full. Here bytes are counted first, and the few cells that could hold an email
address, a personal number or a name are judged like those of any table.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

FEWEST_DIGITS = 7
MOST_CANDIDATES = 500  # in a batch. More of one form make it a column of codes or dates, for which its sample vouches


def shows_personal_data(column: pa.Array) -> bool:
    """Tell whether a batch of texts has a cell for which a table that is searched in full would have it masked."""
    if not pa.types.is_string(column.type) or not len(column) or not column.buffers()[2]:
        return False
    offsets = np.frombuffer(column.buffers()[1], np.int32)[column.offset : column.offset + len(column) + 1]
    text = np.frombuffer(column.buffers()[2], np.uint8)[offsets[0] : offsets[-1]]
    offsets = offsets - offsets[0]
    numbered = _with_many_digits(text, offsets)
    is_many = len(numbered) > MOST_CANDIDATES
    addressed = _rows_at(np.flatnonzero(text == ord("@")), offsets)
    found = [column.take(addressed), column.take(_of_rare_forms(text, offsets, numbered) if is_many else numbered)]
    worded = _with_inner_capital(text, offsets)
    if not (len(addressed) or len(numbered) or len(worded)):
        return False
    from dlorg.quality.free_text import holds_personal_data
    from dlorg.quality.names import CAPITALIZED_RUN
    from dlorg.quality.passages import dealings_pattern, marked_number_pattern

    found.append(_matching(_matching(column.take(worded), dealings_pattern()), CAPITALIZED_RUN))
    if is_many and np.any((text == ord(" ")) | (text == ord("+")) | (text == ord("("))):
        found.append(_matching(column.take(numbered), marked_number_pattern())[:MOST_CANDIDATES])
    return holds_personal_data(pa.concat_arrays(found).drop_null().unique().to_pylist(), of_codes=True)


def _matching(cells: pa.Array, pattern: str) -> pa.Array:
    distinct = cells.unique()
    return distinct.filter(pc.match_substring_regex(distinct, pattern))


def _rows_at(places: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    rows = offsets.searchsorted(places, "right") - 1
    return rows[np.diff(rows, prepend=-1) > 0]


def _with_inner_capital(text: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return the rows in which a space is followed by what may be a capital letter, as in any full name."""
    after = np.flatnonzero(text[:-1] == ord(" ")) + 1
    return _rows_at(after[(text[after] - np.uint8(ord("A")) < 26) | (text[after] >= 0xC3)], offsets)


def _of_rare_forms(text: np.ndarray, offsets: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return those of the rows whose length and punctuation few others have, the rarest first."""
    filled = np.flatnonzero(np.diff(offsets))
    punctuation = np.add.reduceat(text * (text < ord("0")), offsets[filled], dtype=np.int32)
    forms = np.diff(offsets)[rows].astype(np.int64) << 32 | punctuation[filled.searchsorted(rows)]
    _, places, counts = np.unique(forms, return_inverse=True, return_counts=True)
    rare = np.flatnonzero(counts[places] <= MOST_CANDIDATES)
    return rows[rare[np.argsort(counts[places[rare]], kind="stable")[:MOST_CANDIDATES]]]


def _with_many_digits(text: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return the rows that have enough digits for a personal number."""
    is_digit = text - np.uint8(ord("0")) < 10
    if np.count_nonzero(is_digit) < FEWEST_DIGITS:
        return np.empty(0, np.int64)
    filled = np.flatnonzero(np.diff(offsets))
    return filled[np.add.reduceat(is_digit, offsets[filled], dtype=np.int32) >= FEWEST_DIGITS]
