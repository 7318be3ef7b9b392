"""Load the text or the values of a file that may be documentation, within limits."""

import json
import logging
import re
import zipfile
from pathlib import Path
from typing import Any

from dlorg.documentation.blocks import Block, flatten, html_blocks
from dlorg.ingest.text import detect_encoding, read_start

TEXT_CHARACTERS = 300_000  # of a document, which are searched
PDF_PAGES = 200
DOCUMENT_BYTES = 50_000_000  # of a PDF file, or of a Word file when it is unpacked
DESCRIPTOR_BYTES = 5_000_000
MANIFEST_BYTES = 100_000_000
YAML_VALUES = 1_000_000  # with aliases expanded
# One of these stands in every descriptor, so that other files are not parsed for nothing.
JSON_MARKS = re.compile(rb'"(?:resources|fields|schema|dbt_schema_version)"\s*:|ns\\?/csvw')
YAML_MARKS = re.compile(r"^(?:resources|fields|schema|models|seeds|snapshots|sources|profile)\s*:", re.M)


class TooLarge(Exception):
    """A file is past a limit. The message says which."""


def load_text(path: Path) -> str:
    """Return the start of a text file, or nothing if it is binary."""
    with path.open(encoding=detect_encoding(path), errors="replace") as file:
        text = file.read(DESCRIPTOR_BYTES).removeprefix("\ufeff")
    return "" if "\0" in text else text


def load_json(path: Path) -> Any:
    """Return a JSON object that may be a descriptor, or else None."""
    start, size = read_start(path).removeprefix(b"\xef\xbb\xbf").lstrip(), path.stat().st_size
    if size > (MANIFEST_BYTES if b"dbt_schema_version" in start else DESCRIPTOR_BYTES) or start.startswith(b"["):
        return None
    content = path.read_bytes()
    if not JSON_MARKS.search(content.replace(b"\0", b"")):
        return None
    return json.loads(content.decode(detect_encoding(path)).removeprefix("\ufeff"))


def load_yaml(path: Path) -> Any:
    """Return a YAML mapping that may be a descriptor, or else None."""
    import yaml

    if not YAML_MARKS.search(text := load_text(path)):
        return None
    if path.stat().st_size > DESCRIPTOR_BYTES:
        raise TooLarge(f"it is larger than {DESCRIPTOR_BYTES // 10**6} MB")
    pending = [yaml.compose(text, yaml.SafeLoader)]
    for _ in range(YAML_VALUES):  # aliases let a few lines stand for billions of values
        if not pending:
            return yaml.safe_load(text)
        if isinstance(node := pending.pop(), yaml.MappingNode):
            pending += (value for _, value in node.value)
        elif isinstance(node, yaml.SequenceNode):
            pending += node.value
        if len(pending) > YAML_VALUES:
            break
    raise TooLarge(f"it holds more than {YAML_VALUES:,} values")


def load_pdf(path: Path) -> str:
    from pypdf import PdfReader

    _check_size(path.stat().st_size)
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # its warnings quote the file
    text = ""
    for page in PdfReader(path).pages[:PDF_PAGES]:
        text += page.extract_text() + "\n\n"
        if len(text) > TEXT_CHARACTERS:
            break
    return text


def load_word(path: Path) -> tuple[str, list[Block]]:
    import mammoth

    with zipfile.ZipFile(path) as archive:
        _check_size(sum(member.file_size for member in archive.infolist() if member.filename.endswith(".xml")))
    with path.open("rb") as file:
        options = {"include_embedded_style_map": False, "external_file_access": False}
        html = mammoth.convert_to_html(file, convert_image=lambda _: [], style_map="p.Title => h1", **options).value
    blocks = html_blocks(html[: 3 * TEXT_CHARACTERS])
    return flatten(blocks), blocks


def _check_size(size: int) -> None:
    if size > DOCUMENT_BYTES:
        raise TooLarge(f"it is larger than {DOCUMENT_BYTES // 10**6} MB")
