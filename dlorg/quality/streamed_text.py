"""Look for personal data in a large table's text as it streams past, at about the cost of reading it.

Only the table's sample was searched in full. Here bytes are counted first, and the few cells that could hold an email
address or a personal number are judged like those of any table.
"""

import numpy as np
import pyarrow as pa

FEWEST_DIGITS = 7
MOST_CANDIDATES = 500  # in a batch. More make it a column of codes or dates, which its sample has vouched for


def shows_personal_data(column: pa.Array) -> bool:
    """Tell whether a batch of texts has an email address, or a rare cell with a phone, identity or account number."""
    if not pa.types.is_string(column.type) or not len(column) or not column.buffers()[2]:
        return False
    offsets = np.frombuffer(column.buffers()[1], np.int32)[column.offset : column.offset + len(column) + 1]
    text = np.frombuffer(column.buffers()[2], np.uint8)[offsets[0] : offsets[-1]]
    offsets = offsets - offsets[0]
    rows = np.unique(offsets.searchsorted(np.flatnonzero(text == ord("@")), "right") - 1)
    if len(numbered := _with_many_digits(text, offsets)) <= MOST_CANDIDATES:
        rows = np.union1d(rows, numbered)
    if not len(rows):
        return False
    from dlorg.quality.free_text import holds_personal_data

    return holds_personal_data(column.take(rows).drop_null().unique().to_pylist(), of_codes=True)


def _with_many_digits(text: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return the rows that have enough digits for a personal number."""
    is_digit = text - np.uint8(ord("0")) < 10
    if np.count_nonzero(is_digit) < FEWEST_DIGITS:
        return np.empty(0, np.int64)
    filled = np.flatnonzero(np.diff(offsets))
    return filled[np.add.reduceat(is_digit, offsets[filled], dtype=np.int32) >= FEWEST_DIGITS]
