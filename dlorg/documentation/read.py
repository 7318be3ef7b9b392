"""Read a source of the lake, and keep beside its tables what it says about others."""

from functools import partial
from pathlib import Path
from typing import Any

from dlorg.documentation import dbt, formats
from dlorg.documentation import vocabulary as words
from dlorg.documentation.blocks import markdown_blocks
from dlorg.documentation.codebooks import read_codebook
from dlorg.documentation.csvw import read_csvw
from dlorg.documentation.frictionless import read_frictionless
from dlorg.documentation.names import file_stem
from dlorg.documentation.passages import Document, Passage
from dlorg.documentation.prose import sentences, shorten
from dlorg.documentation.readme import read_readme
from dlorg.ingest import read as ingest
from dlorg.ingest.formats import format_of
from dlorg.ingest.partition_files import ListedFolder
from dlorg.quality.free_text import holds_personal_data
from dlorg.records.tables import PRIVATE_TEXT, PUBLIC_TEXT, Table
from dlorg.settings.read import ReadSettings

VERSION = 3
MARKDOWN = ("md", "markdown", "mdx", "rst")
TEXT = (*MARKDOWN, "txt", "text")
DOCUMENTS = (*TEXT, "pdf", "docx")
DESCRIPTORS = ("json", "jsonld", "yml", "yaml", "sql")
UNANNOUNCED_CHARACTERS = 20_000  # that are searched for lists of columns, in plain text with no telling name
LONGEST_DESCRIPTION = 2_000
LONGEST_TITLE = 300


def recipe(name: str, settings: ReadSettings) -> str:
    """Return all that decides the result of `read_source`, besides the bytes."""
    said = _is_named_so(name), words.is_readme(name), words.has_word(file_stem(name), words.CODEBOOK_HINTS)
    return f"{ingest.recipe(name, settings)} {VERSION} {_format(name)} {said}"


def read_source(
    local: Path,
    name: str,
    out: Path,
    settings: ReadSettings,
    listed: ListedFolder | None = None,
    proofs: frozenset[str] = frozenset(),
) -> list[Table]:
    """Write a source's tables into `out`, with its text and its passages. A descriptor gives no tables."""
    read_tables = partial(ingest.read_source, local, name, out, settings, listed, proofs)
    if listed:
        return _with_codebooks(read_tables(), name, out)
    kind, problem, tables = _format(name), "", None
    if kind == "txt" and not words.is_readme(name):  # it may hold rows
        tables = read_tables()
    if tables and (tables[0].parquet or tables[0].status != "ok"):
        return _with_codebooks(tables, name, out)
    if local.is_file() and kind in (*DOCUMENTS, *DESCRIPTORS) and not settings.correction(name).format:
        try:
            document, text = _read_document(local, kind, _is_named_so(name))
        except (OSError, MemoryError):
            raise
        except Exception as error:  # each library has errors of its own, and they quote the file
            document, text = None, ""
            problem = str(error) if isinstance(error, formats.TooLarge) else "it is damaged, encrypted or malformed"
        if document:
            table = Table(format=format_of(name), document=_write(document, out / "document.json"))
            return [_with_text(table, text, out)]
    tables = tables or read_tables()
    if problem and kind != "json":  # there, reading it as a table names the fault
        return [table.replace(notes=(*table.notes, f"its text was not read: {problem}")) for table in tables]
    return _with_codebooks(tables, name, out)


def _with_codebooks(tables: list[Table], name: str, out: Path) -> list[Table]:
    for at, table in enumerate(tables):
        if document := read_codebook(table, out, file_stem(name)):
            tables[at] = table.replace(document=_write(document, out / f"document-{at}.json"))
    return tables


def _format(name: str) -> str:
    kind = format_of(name)
    return "txt" if kind == "file" and (words.is_readme(name) or words.is_licence(name)) else kind


def _is_named_so(name: str) -> bool:
    return words.is_named_as_documentation(file_stem(name))


def _read_document(path: Path, kind: str, is_named_so: bool) -> tuple[Document | None, str]:
    """Return what a file says about tables, and the text by which it is searched."""
    if kind == "sql":
        return dbt.read_model(formats.load_text(path)), ""
    if kind in DESCRIPTORS:
        is_yaml = kind in ("yml", "yaml")
        return _read_descriptor(formats.load_yaml(path) if is_yaml else formats.load_json(path), is_yaml), ""
    if kind == "docx":
        text, blocks = formats.load_word(path)
        return read_readme(blocks), text
    text = formats.load_pdf(path) if kind == "pdf" else formats.load_text(path)
    if kind == "md" and (document := dbt.read_blocks(text)):
        return document, ""
    limit = formats.TEXT_CHARACTERS if is_named_so or kind in MARKDOWN else UNANNOUNCED_CHARACTERS
    return read_readme(markdown_blocks(text[:limit])), text


def _read_descriptor(top: Any, is_yaml: bool) -> Document | None:
    readers = (read_csvw, read_frictionless, dbt.read_dbt, *([dbt.read_properties] if is_yaml else []))
    return next(filter(None, (read(top) for read in readers)), None) if isinstance(top, dict) else None


def _write(document: Document, file: Path) -> str:
    document = document.replace(
        passages=tuple(map(_public, document.passages)),
        general=_public(document.general),
        blocks={name: _public_text(text) for name, text in document.blocks.items()},
    )
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(document.model_dump_json(exclude_defaults=True), encoding="utf-8")
    return file.name


def _public(passage: Passage) -> Passage:
    """Return a passage without the sentences that hold personal data, since every reader of a table sees its notes."""
    short = ("title", "heading", "licence", "publisher")
    return passage.replace(
        **{name: _public_text(getattr(passage, name), LONGEST_TITLE) for name in short},
        description=_public_text(passage.description),
        owner=passage.owner[:LONGEST_TITLE],
        fields=tuple(field.replace(description=_public_text(field.description)) for field in passage.fields),
    )


def _public_text(text: str, limit: int = LONGEST_DESCRIPTION) -> str:
    text = text.encode(errors="replace").decode()  # JSON can spell half a character
    if len(text) <= limit and not (text and holds_personal_data([text])):
        return text
    return shorten((s for s in sentences(text[: 2 * limit]) if not holds_personal_data([s])), limit)


def _with_text(table: Table, text: str, out: Path) -> Table:
    """Write a document's paragraphs with personal data apart from the others. Viewers search only the others."""
    if not text.strip():
        return table
    notes = (f"only its first {formats.TEXT_CHARACTERS:,} characters are searched",)
    is_cut, text = len(text) > formats.TEXT_CHARACTERS, text[: formats.TEXT_CHARACTERS]
    parts: dict[bool, list[str]] = {False: [], True: []}
    for paragraph in text.split("\n\n"):
        parts[holds_personal_data([paragraph])].append(paragraph)
    for name, paragraphs in ((PUBLIC_TEXT, parts[False]), (PRIVATE_TEXT, parts[True])):
        (out / name).write_text("\n\n".join(paragraphs), encoding="utf-8", errors="replace")
    return table.replace(has_text=True, notes=notes if is_cut else ())
