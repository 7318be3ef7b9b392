"""Columns prepared for matching: plain spelling, each distinct value once."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dlorg.dedup.cells import as_numpy, as_text, hash_text, mix, text_array, text_buffers

LONG_VALUE = 35  # characters, on average
LONGEST_VALUE = 500  # characters; the rest of a longer value is only checked for being equal
ESTABLISHED = 3  # rows
NUMBER = r"^\D{0,2}\d+\D{0,2}\d*$"  # a word such as 12, 3rd or fy19


@dataclass(frozen=True)
class Field:
    """One column. Value 0 is always "", which stands for a missing cell."""

    name: str
    codes: np.ndarray  # int32 [rows]: each row's index in `values`
    values: pa.Array
    spellings: np.ndarray  # int32 [rows]: equal where the cells were equal before cleaning
    textual: bool  # mostly letters, as opposed to numbers, dates and codes

    @cached_property
    def counts(self) -> np.ndarray:
        """How many rows hold each value, with 0 for the missing one."""
        counts = np.bincount(self.codes, minlength=len(self.values))
        counts[0] = 0
        return counts

    @cached_property
    def hashes(self) -> np.ndarray:
        return hash_text(self.values)

    @cached_property
    def texts(self) -> list[str]:
        return self.values.to_pylist()

    @cached_property
    def words(self) -> tuple[np.ndarray, pa.Array]:
        """The words of all values, after the offsets (int64 [values + 1]) at which each value's begin."""
        lists = pc.split_pattern(self.values, " ")
        return lists.offsets.to_numpy().astype(np.int64), lists.flatten()

    @cached_property
    def bits(self) -> float:
        """What it tells, on average, to learn a row's value: the column's entropy, times the share that is filled."""
        counts = self.counts[self.counts > 0]
        return float(np.sum(counts * np.log2(counts.sum() / counts)) / len(self.codes))

    @cached_property
    def all_distinct(self) -> bool:
        """Whether every row has a value, and no two the same."""
        return bool(self.counts.max() == 1 and self.counts.sum() == len(self.codes))

    @cached_property
    def established_words(self) -> frozenset[str]:
        """The words that stand in too many rows to be typing errors."""
        starts, words = self.words
        encoded = words.dictionary_encode()
        rows = np.bincount(encoded.indices.to_numpy(), np.repeat(self.counts, np.diff(starts)))
        return frozenset(encoded.dictionary.filter(rows >= ESTABLISHED).to_pylist())

    @cached_property
    def long(self) -> bool:
        """Whether the values are texts, such as titles, rather than names."""
        return self.textual and pc.mean(pc.utf8_length(self.values)).as_py() >= LONG_VALUE

    @cached_property
    def rarity(self) -> np.ndarray:
        """For each row, the logarithm of how much rarer its value is than that of a typical row."""
        typical = self.counts @ (self.counts - 1) / max(self.counts.sum(), 1) + 0.5
        return np.log(typical / (np.maximum(self.counts, 1) - 0.5)).astype(np.float32)[self.codes]

    def take(self, rows: np.ndarray) -> "Field":
        return Field(self.name, self.codes[rows], self.values, self.spellings[rows], self.textual)


def simplify(text: pa.Array) -> pa.Array:
    """Drop case, accents and punctuation, and leave one space between words."""
    kept = "a-z0-9+#"  # Unicode classes take a millisecond to compile, which small tables would feel
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.replace_substring_regex(pc.utf8_normalize(text, "NFKD"), r"[\x{300}-\x{36f}]", "")
        kept = r"\pL\pM\pN+#"
    separators = f"[^{kept}]{{2,}}|[^{kept} ]"  # a lone space needs no replacing, and each match costs
    return _shorten(pc.utf8_trim(pc.replace_substring_regex(pc.utf8_lower(text), separators, " "), " "))


def fold_case(text: pa.Array) -> pa.Array:
    return _shorten(pc.utf8_trim_whitespace(pc.utf8_lower(text)))


def _shorten(text: pa.Array) -> pa.Array:
    """Replace the end of each long value by its hash, so that comparing is quick and unequal values stay unequal."""
    if not len(text) or np.diff(text_buffers(text)[0]).max() <= LONGEST_VALUE:
        return text
    rest = hash_text(pc.utf8_slice_codeunits(text, LONGEST_VALUE))
    heads = pc.utf8_slice_codeunits(text, 0, LONGEST_VALUE).to_pylist()
    return text_array([f"{h.rstrip()} {r}" if r else h for h, r in zip(heads, rest.tolist(), strict=True)])


def make_field(name: str, column: pa.ChunkedArray, clean: Callable[[pa.Array], pa.Array] = simplify) -> Field:
    written = as_text(column).dictionary_encode()
    is_text = pa.types.is_string(column.type) or pa.types.is_large_string(column.type)
    plain = clean(written.dictionary) if is_text else written.dictionary
    encoded = pa.concat_arrays([text_array([""]), plain]).dictionary_encode()
    spellings = as_numpy(written.indices)
    textual = not _holds_numbers(column.type) and _is_textual(encoded.dictionary[:200].to_pylist())
    return Field(name, as_numpy(encoded.indices)[1:][spellings], encoded.dictionary, spellings, textual)


def _holds_numbers(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_decimal(kind) or pa.types.is_temporal(kind)


def _is_textual(values: list[str]) -> bool:
    words = " ".join(values).split()
    others = "".join(filterfalse(re.compile(NUMBER).match, filterfalse(str.isalpha, words)))
    return len("".join(filter(str.isalpha, words))) + sum(map(str.isalpha, others)) > len("".join(words)) / 2


def number_rows(fields: Sequence[Field], *, by_content: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Return the first row of each distinct combination of values, and each row's index among those.

    `by_content` orders the combinations in a way that does not depend on the order of the rows.
    """
    key = np.zeros(len(fields[0].codes), np.uint64)
    for field in fields:
        key = mix(key) + (field.hashes[field.codes] if by_content else field.codes.astype(np.uint64))
    _, first, inverse = np.unique(key, return_index=True, return_inverse=True)
    return first, inverse
