"""Arrange a text's blocks as sections, each with its prose and its lists of names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain

from dlorg.documentation import vocabulary as words
from dlorg.documentation.blocks import Block
from dlorg.documentation.field_lists import field_in, field_in_line, guess_layout
from dlorg.documentation.names import is_file, name_key
from dlorg.documentation.passages import Field
from dlorg.documentation.prose import count_words

LABEL_LEVEL = 7  # of a line that serves as a heading without being one
LABEL_WORDS = 5


@dataclass
class NameList:
    """Names with their descriptions. They may be columns, files or anything else."""

    entries: list[Field]
    before: Block | None  # the paragraph that leads to it
    header: str = ""  # of the names, in a table
    table: str = ""  # the one that its rows name, in a table of several tables' columns


@dataclass
class Section:
    heading: Block
    parent: "Section | None" = None
    blocks: list[Block] = field(default_factory=list)  # all but its tables and runs of entries
    lists: list[NameList] = field(default_factory=list)

    def ancestry(self) -> Iterator["Section"]:
        """Yield the section, then those that hold it."""
        section: Section | None = self
        while section:
            yield section
            section = section.parent


def outline(blocks: list[Block]) -> list[Section]:
    """Return the sections in order. The first has no heading."""
    sections, bodies = [Section(Block("heading"))], [list[Block]()]
    for block in chain.from_iterable(map(_with_labels, blocks)):
        if block.kind == "heading":
            parent = next(s for s in sections[-1].ancestry() if s.heading.level < block.level)
            sections.append(Section(block, parent))
            bodies.append([])
        else:
            bodies[-1].append(block)
    for section, body in zip(sections, bodies, strict=True):
        _fill(section, body)
    return sections


def _with_labels(block: Block) -> Iterator[Block]:
    """Make a heading of a paragraph's first line, if that is only a file's name or words in bold."""
    first, _, rest = block.text.partition("\n")
    label = first.rstrip(": ")
    if block.kind == "paragraph" and not block.level and not block.is_quoted:
        files = block.files(first)
        before, _, after = label.rpartition(files[0]) if len(files) == 1 else ("", "", label)
        is_introduced = not before or (before.rstrip().endswith(":") and not words.has_word(before, words.ASIDE))
        is_bold = label in (text.rstrip(": ") for text in block.marked) and label not in block.links
        if count_words(before) <= LABEL_WORDS and ((is_introduced and not after) or (is_bold and len(label) < 80)):
            yield replace(block, kind="heading", text=label, level=LABEL_LEVEL + (not files))
            block = replace(block, text=rest)
    if block.text or block.rows:
        yield block


def _fill(section: Section, body: list[Block]) -> None:
    before: Block | None = None
    run: NameList | None = None
    level = 0
    for block in body:
        if block.rows:
            section.lists += _table_lists(block, before)
            run = None
        elif run and block.level > level and not is_file(run.entries[-1].name) and level:
            continue  # the values of a column, or remarks on it
        elif not block.is_program and (entries := _entries(block)):
            if not run or block.level != level:
                section.lists.append(run := NameList([], before))
            run.entries += entries
            level = block.level
            if block.kind == "paragraph" and len(entries) == 1:  # it may as well be a sentence with a colon
                section.blocks.append(block)
            if is_file(entries[-1].name):
                before = replace(block, text=entries[-1].name)
        else:
            section.blocks.append(block)
            if block.kind != "item" or block.files():
                run, before = None, block


def _entries(block: Block) -> list[Field]:
    """Return a block's entries, if it consists of such. A line that is none continues the one before."""
    lines = [line for line in block.text.splitlines() if re.search(r"\w", line)]
    found = [field_in_line(line, block.marked) for line in lines]
    is_list = 2 * sum(map(bool, found)) >= len(found) > 1 and sum(map(bool, found)) > 1
    if not is_list and not (found and found[0]):
        return []
    entries: list[Field] = []
    for line, entry in zip(lines, found, strict=True):
        if entry and (is_list or not entries):
            entries.append(entry.replace(name=_linked(block, entry.name)))
        elif entries:
            entries[-1] = entries[-1].replace(description=f"{entries[-1].description} {line.strip()}")
    return entries


def _linked(block: Block, name: str) -> str:
    """Return the file that a name links to, or else the name."""
    return next(iter(block.files(name)), name) if name in block.links else name


def _table_lists(block: Block, before: Block | None) -> list[NameList]:
    header, *rows = ([cell.text.strip() for cell in row] for row in block.rows)
    if not rows or not (layout := guess_layout(header, rows)):
        return []
    lists: dict[str, NameList] = {}
    table = ""
    for row, cells in zip(rows, block.rows[1:], strict=True):
        if entry := field_in(row, layout):
            if name_key(source := header[layout.description]) in words.SOURCE:
                entry = entry.replace(
                    description=f"{source}: {entry.description}" * (count_words(entry.description) > 0)
                )
            table = "".join(row[layout.table : layout.table + 1]) or table if layout.table is not None else ""
            found = lists.setdefault(table, NameList([], before, header[layout.name], table))
            found.entries.append(entry.replace(name=_linked(cells[layout.name], entry.name)))
    return list(lists.values())
