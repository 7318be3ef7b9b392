"""Parse JSON piece by piece, so that a long list need not fit in memory."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from dlorg.ingest.cells import scratch_file
from dlorg.ingest.limits import MAX_JSON_ITEMS, MAX_JSON_VALUE_CHARACTERS, Unreadable
from dlorg.ingest.text import BLOCK_BYTES

SPACE = re.compile(r"[\s\ufeff]*")
TOO_LONG = (
    f"holds one JSON value of over {MAX_JSON_VALUE_CHARACTERS // 10**6} MB or {MAX_JSON_ITEMS:,} items; "
    "save it as a list of records or as JSON Lines"
)
UNFINISHED = object()  # stands for a value that is longer than the caller wanted to decode


def keep_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Make a dict in which a repeated key is numbered, not overwritten."""
    found = dict(pairs)
    if len(found) < len(pairs):
        taken, found = found, {}
        for place, (key, value) in enumerate(pairs, 1):
            name = key
            while name in found or (name != key and name in taken):
                name = f"{name}_{place}"
            found[name] = value
    return found


# A fraction comes as the bytes that spell it, so that it is typed as in a CSV file and loses no digit on the way.
DECODER = json.JSONDecoder(object_pairs_hook=keep_repeats, parse_float=str.encode, strict=False)


def count_items(text: str, start: int = 0, end: int | None = None) -> int:
    """Estimate how many Python objects a JSON text decodes to. Each takes about 100 bytes."""
    return sum(text.count(mark, start, end) for mark in ",[{")


def check_size(characters: int, items: int) -> None:
    if characters >= MAX_JSON_VALUE_CHARACTERS or items > MAX_JSON_ITEMS:
        raise Unreadable(TOO_LONG)


class LongList:
    """A list inside a document, kept in a scratch file with one item on each line."""

    def __init__(self, path: Path, length: int) -> None:
        self.path, self.length = path, length

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[Any]:
        with self.path.open(encoding="utf-8") as lines:
            yield from (DECODER.decode(json.loads(line)) for line in lines)


class JsonStream:
    """The JSON values of a file, one after another."""

    def __init__(self, file: TextIO, scratch: Path) -> None:
        self.file, self.scratch = file, scratch
        self.text, self.at, self.lines = "", 0, 0
        self.start = 0  # where in `text` the last value began
        self.held_characters = self.held_items = 0  # of the document that is being put together in memory

    def _read_more(self) -> bool:
        pending = len(self.text) - self.at
        check_size(pending, 0)
        more = self.file.read(max(BLOCK_BYTES, min(pending, MAX_JSON_VALUE_CHARACTERS - pending)))
        self.lines += self.text.count("\n", 0, self.at)
        self.text, self.at = self.text[self.at :] + more, 0
        if pending > BLOCK_BYTES:
            check_size(0, count_items(self.text))
        return bool(more)

    def peek(self) -> str:
        while True:
            self.at = SPACE.match(self.text, self.at).end()  # type: ignore[union-attr]
            if self.at < len(self.text) or not self._read_more():
                return self.text[self.at : self.at + 1]

    def accept(self, mark: str) -> bool:
        found = self.peek() == mark
        self.at += found
        return found

    def fault(self, what: str, at: int) -> Unreadable:
        line = self.lines + self.text.count("\n", 0, at) + 1
        if self.text.startswith(("//", "/*", "#", "```"), at):
            what = "a comment or code fence"
        elif self.text.startswith(("]", "}"), at) and self.text[:at].rstrip().endswith(","):
            what = "a comma after the last item"
        return Unreadable(f"is not valid JSON at line {line} ({what}); repair it, or export it again")

    def value(self, *, only_short: bool = False) -> Any:
        """Decode the next value. With `only_short`, one that is longer than a block is left, as UNFINISHED."""
        self.peek()
        while True:
            try:
                value, end = DECODER.raw_decode(self.text, self.at)
            except json.JSONDecodeError as error:
                offset, cut = error.pos - self.at, "Unterminated" in error.msg or error.pos > len(self.text) - 20
                if cut and only_short and len(self.text) - self.at > BLOCK_BYTES:
                    return UNFINISHED
                if not (cut and self._read_more()):
                    raise self.fault(error.msg.lower(), self.at + offset) from None
                continue
            length = end - self.at
            if end < len(self.text) - 20 or not self._read_more():  # a number may go on in the next block
                self.start, self.at = self.at, self.at + length
                return value

    def items(self) -> Iterator[Any]:
        """Yield the items of the list whose bracket has been taken."""
        while not self.accept("]"):
            yield self.value()
            if not self.accept(",") and self.peek() != "]":
                raise self.fault("the list is not closed", self.at)

    def records(self) -> Iterator[Any]:
        """Yield what is left, as records."""
        while self.peek():
            yield self.value()

    def document(self, depth: int) -> Any:
        """Decode the next value. Down to `depth` levels, its long lists go to scratch files."""
        opening = self.peek()
        value = self.value(only_short=opening == "[" or (opening == "{" and depth > 0))
        if value is not UNFINISHED:
            self.held_characters += self.at - self.start
            self.held_items += count_items(self.text, self.start, self.at) + 1
            check_size(self.held_characters, self.held_items)
            return value
        self.accept(opening)
        return self._long_list() if opening == "[" else keep_repeats(list(self._members(depth)))

    def _long_list(self) -> LongList:
        path, length = scratch_file(self.scratch), 0
        with path.open("w", encoding="utf-8") as file:
            for _ in self.items():
                print(json.dumps(self.text[self.start : self.at]), file=file)
                length += 1
        return LongList(path, length)

    def _members(self, depth: int) -> Iterator[tuple[str, Any]]:
        while not self.accept("}"):
            if not isinstance(key := self.value(), str) or not self.accept(":"):
                raise self.fault("a name and a colon are expected", self.at)
            yield key, self.document(depth - 1)
            if not self.accept(",") and self.peek() != "}":
                raise self.fault("the object is not closed", self.at)
