"""Split Markdown or HTML into headings, paragraphs, list items and tables of plain text."""

import re
from dataclasses import dataclass, field
from html.parser import HTMLParser
from typing import Literal
from urllib.parse import unquote

from dlorg.documentation.names import files_in, is_file, written_path

BlockKind = Literal["heading", "paragraph", "item", "code", "table"]

MARKED = {"code", "strong", "b", "a", "em", "dt"}
CONTAINERS = {"p", "div", "section", "details", "summary", "dl", "ul", "ol", "li", "dt", "pre", "blockquote", "hr"}
HEADINGS = {f"h{level}": level for level in range(1, 7)}
# Any other name in angle brackets is text, as in `sales_<year>.csv`.
SILENT = {"img", "span", "i", "u", "s", "sup", "sub", "small", "center", "font", "thead", "tbody", "picture", "kbd"}
UNSHOWN = {"script", "style"}
FRONT_MATTER = re.compile(r"\A---\n\w[\w-]*:.*?\n---\n", re.S)


@dataclass
class Block:
    kind: BlockKind
    level: int = 0  # of a heading, or how deep in lists it lies
    is_quoted: bool = False
    is_program: bool = False  # code in a named language
    text: str = ""  # with its line breaks
    marked: list[str] = field(default_factory=list)  # its pieces in code, bold, italics or links
    links: dict[str, str] = field(default_factory=dict)  # the texts of links, with their addresses
    rows: list[list["Block"]] = field(default_factory=list)

    def files(self, text: str | None = None) -> list[str]:
        """Return the data files that the block, or a piece of its text, names or links to."""
        text = self.text if text is None else text
        spaced = [name for name in self.marked if " " in name and is_file(name) and name in text]
        linked = [to for label, to in self.links.items() if label in text and is_file(to) and not is_file(label)]
        for name in spaced:
            text = text.replace(name, " ")
        return list(dict.fromkeys(map(written_path, [*spaced, *files_in(text), *linked])))


def markdown_blocks(text: str) -> list[Block]:
    from markdown_it import MarkdownIt

    return html_blocks(MarkdownIt("commonmark").enable("table").render(FRONT_MATTER.sub("", text)))


def html_blocks(html: str) -> list[Block]:
    parser = _BlockParser()
    parser.feed(html)
    parser.close()
    for block in parser.blocks:
        block.text = block.text.strip("\n") if block.kind == "code" else re.sub(r"\s*\n\s*", "\n", block.text.strip())
    return [block for block in parser.blocks if block.text or block.rows]


def flatten(blocks: list[Block]) -> str:
    """Return the blocks' text, with a line for each block and for each row of a table."""
    lines: list[str] = []
    for block in blocks:
        rows = (": ".join(filter(None, (cell.text.strip() for cell in row))) for row in block.rows)
        lines += rows if block.rows else [block.text if block.kind == "code" else " ".join(block.text.split())]
    return "\n".join(lines)


class _BlockParser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.blocks = [Block("paragraph")]
        self._current = self.blocks[0]
        self._table: Block | None = None
        self._marks: list[tuple[Block, int, str]] = []  # where each open mark began, and its address
        self._lists = self._quotes = 0
        self._is_shown = True

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._lists += tag in ("ul", "ol")
        self._quotes += tag == "blockquote"
        if tag in UNSHOWN:
            self._is_shown = False
        elif tag == "code" and (language := dict(attrs).get("class")) and self._current.kind == "code":
            self._current.is_program = language.removeprefix("language-") not in ("text", "txt", "plain", "plaintext")
        elif tag == "br":
            self._current.text += "\n"
        elif tag == "dd":
            self._current.text = self._current.text.rstrip() + ": "
        elif tag == "table":
            self._table = self._begin("table")
        elif tag in ("tr", "td", "th"):
            self._begin_cell(tag)
        elif tag in HEADINGS or tag in CONTAINERS:
            self._begin_block(tag)
        elif tag not in MARKED and tag not in SILENT:
            self._current.text += self.get_starttag_text() or ""
        if tag in MARKED:
            self._marks.append((self._current, len(self._current.text), dict(attrs).get("href") or ""))

    def handle_endtag(self, tag: str) -> None:
        self._lists = max(0, self._lists - (tag in ("ul", "ol")))
        self._quotes = max(0, self._quotes - (tag == "blockquote"))
        if tag in UNSHOWN:
            self._is_shown = True
        elif tag in MARKED and self._marks:
            block, start, address = self._marks.pop()
            if (text := block.text[start:].strip()) and block.kind != "code":
                block.marked.append(text)
                block.links.update({text: unquote(address.partition("?")[0])} if address else {})
        elif tag == "table" or (not self._table and (tag in HEADINGS or tag in CONTAINERS)):
            self._table = None
            self._begin("paragraph", self._lists)

    def handle_data(self, data: str) -> None:
        if self._is_shown:
            self._current.text += data

    def _begin_block(self, tag: str) -> None:
        if self._table:
            self._current.text += " "
        elif tag in HEADINGS:
            self._begin("heading", HEADINGS[tag])
        elif tag != "p" or self._current.kind != "item" or self._current.text.strip():
            self._begin("item" if tag in ("li", "dt") else "code" if tag == "pre" else "paragraph", self._lists)

    def _begin_cell(self, tag: str) -> None:
        if self._table and (tag == "tr" or not self._table.rows):
            self._table.rows.append([])
        if self._table and tag != "tr":
            self._current = Block("paragraph")
            self._table.rows[-1].append(self._current)

    def _begin(self, kind: BlockKind, level: int = 0) -> Block:
        self._current = Block(kind, level, self._quotes > 0)
        self.blocks.append(self._current)
        return self._current
