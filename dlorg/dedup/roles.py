"""Work out from its values what each column is for, and whether a table lists entities at all."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from dlorg.dedup.cells import as_arrow, as_numpy
from dlorg.dedup.fields import Field, number_rows
from dlorg.dedup.levels import CONFLICT, EQUAL, LOSS, MISSING, NEAR, SIMILAR, SLIP, Pairs

SAMPLE_ROWS = 200
FEWEST_REWORDED = 15  # pairs; look-alike titles give a few in any table


def is_row_number(field: Field) -> bool:
    """Whether the column is a surrogate key: a serial number, or a code of fixed length, that no two rows share."""
    if not field.all_distinct:
        return False
    values = field.values[1:]
    if pc.all(pc.match_substring_regex(values, r"^[a-z ]{0,12}\d{1,18}$")).as_py():
        numbers = as_numpy(pc.replace_substring_regex(values, r"\D", "").cast("int64"))
        return bool(np.ptp(numbers) < 10 * len(numbers))
    lengths = pc.min_max(pc.utf8_length(values)).as_py()
    return lengths["min"] == lengths["max"] and pc.all(pc.match_substring_regex(values, r"\d.*[a-z]|[a-z].*\d")).as_py()


def naming_fields(fields: Sequence[Field]) -> np.ndarray:
    """Mark the text fields that say the most about which entity a row is, as opposed to what kind."""
    bits = np.array([field.bits * field.textual for field in fields])
    return (bits > 0) & (bits >= 0.6 * bits.max())


def why_no_entities(fields: Sequence[Field]) -> str:
    """Return why the table is no list of entities, or "" if it may be one."""
    text = [field for field in fields if field.textual]
    if not text:
        return "no text column names the rows"
    if sum(field.bits for field in text) < sum(field.bits for field in fields) / 10:
        return "the table is mostly numbers and dates"
    rows = len(text[0].codes)
    if len(number_rows(text)[0]) < rows / 4:
        return "the same text comes back in row after row"
    if max(field.bits for field in text) < min(0.6 * np.log2(rows), 6):
        return "its text columns hold categories, not names"
    return ""


def has_name_column(fields: Sequence[Field]) -> bool:
    """Whether one text column has about as many values as the table can have entities."""
    return any(field.textual and field.bits >= min(np.log2(len(field.codes)) - 1.2, 10) for field in fields)


def discount_repeats(fields: Sequence[Field]) -> np.ndarray:
    """Weigh each field by the share of its words that are its own: a surname also stands in the full name."""
    step = max(1, len(fields[0].codes) // SAMPLE_ROWS)
    words = [
        [
            {word for word in value.split() if len(word) > 2}
            for value in field.values.take(as_arrow(field.codes[::step])).to_pylist()
        ]
        for field in fields
    ]
    shares: list[list[float]] = [[] for _ in fields]
    for row in zip(*words, strict=True):
        holders = Counter(word for cell in row for word in cell)
        for found, cell in zip(shares, row, strict=True):
            found += [1 / holders[word] for word in cell]
    return np.array([sum(found) / len(found) if found else 1.0 for found in shares])


def conflicts_of_variants(
    fields: Sequence[Field], pairs: Pairs, varied: np.ndarray, chance: np.ndarray
) -> np.ndarray | None:
    """Return how often each field conflicts among the `varied` pairs, which write the same names in another way.

    A program that writes one county for each year spells it the same every time; people who enter a customer twice do
    not. So where such pairs are common, a date or an amount that differs belongs to the entry, not to the entity.
    Where they are rare, there is no such evidence, and the result is None.
    """
    agreeing = _agree_in_names(fields, pairs)
    levels, rows = pairs.levels[agreeing & varied], len(fields[0].codes)
    # Among many rows, two people's names differ by one letter by chance. Long texts do not.
    if not any(field.long for field in fields):
        text = np.flatnonzero([field.textual for field in fields])
        by_chance = np.where(levels[:, text] == MISSING, 1, chance[text, levels[:, text]]).prod(axis=1) * rows**2 / 2
        levels = levels[by_chance < rows / 1000 + 1]
    if not has_name_column(fields) or len(levels) < max(5, agreeing.sum() / 4, rows / 100):
        return None
    return CONFLICT[levels].sum(axis=0) / np.maximum((levels != MISSING).sum(axis=0), 1)


def find_reworded(fields: Sequence[Field], pairs: Pairs) -> np.ndarray:
    """Mark the pairs that give the same names, with words added, dropped or moved in one of them.

    Rows with many such partners are left out: their names follow a pattern, as "Address at the ... Academy" does.
    """
    agreeing = _agree_in_names(fields, pairs)
    partners = np.bincount(np.append(pairs.left[agreeing], pairs.right[agreeing]), minlength=len(fields[0].codes))
    reworded = np.isin(pairs.levels[:, naming_fields(fields)], (SIMILAR, NEAR)).any(axis=1)
    return agreeing & reworded & (partners[pairs.left] + partners[pairs.right] <= 3)


def _agree_in_names(fields: Sequence[Field], pairs: Pairs) -> np.ndarray:
    names = pairs.levels[:, naming_fields(fields)]
    return (LOSS[names] <= LOSS[SIMILAR]).all(axis=1) & ((names != MISSING).sum(axis=1) >= min(2, names.shape[1]))


def identifies_rows(fields: Sequence[Field]) -> bool:
    """Whether two equal rows are one row entered twice, rather than two events that the columns cannot tell apart.

    One column must nearly tell the rows apart, and the others must add to it. Repeats must be the exception, unless
    that column is a number or a time, as when a file was loaded twice.
    """
    first, index = number_rows(fields)
    fields = [field.take(first) for field in fields]
    needed = np.log2(len(first))
    keys = [field for field in fields if field.bits >= min(needed - 0.15, 10)]
    rare = len(index) - len(first) <= max(2, len(index) / 4)
    if len(first) < 2 or not any(rare or not key.textual for key in keys):
        return False
    return bool(discount_repeats(fields) @ [field.bits for field in fields] >= 1.4 * needed)


def find_corroborated(fields: Sequence[Field], pairs: Pairs) -> np.ndarray:
    """Mark the pairs that agree in two fields of which each nearly tells the rows apart, such as email and street."""
    needed = min(np.log2(len(fields[0].codes)), 10)
    keys = [at for at, field in enumerate(fields) if field.bits >= 0.85 * needed]
    agreeing = np.isin(pairs.levels[:, keys], (SLIP, EQUAL))
    if not (agreeing.sum(axis=1) >= 2).any():
        return np.zeros(len(pairs), bool)
    # A field that repeats another's words is no second witness.
    return agreeing @ discount_repeats([fields[key] for key in keys]) >= 1.6


def mark_slips(fields: Sequence[Field], pairs: Pairs) -> np.ndarray:
    """Mark, for each pair and field, a typing error or another case or punctuation."""
    respelt = np.column_stack([field.spellings[pairs.left] != field.spellings[pairs.right] for field in fields])
    return (pairs.levels == SLIP) | (pairs.levels == EQUAL) & respelt


def find_respelt(fields: Sequence[Field], pairs: Pairs) -> np.ndarray:
    """Mark the pairs that give the same names, with a slip somewhere."""
    return mark_slips(fields, pairs).any(axis=1) & ~CONFLICT[pairs.levels[:, naming_fields(fields)]].any(axis=1)
