"""Tell from a file's content what it is, since its name may be wrong or say too little."""

import re
from pathlib import Path

from dlorg.ingest.delimited import is_plainly_table
from dlorg.ingest.formats import TEXT_FORMATS, UNCERTAIN_FORMATS, WORKBOOK_FORMATS
from dlorg.ingest.limits import Empty, Unreadable
from dlorg.ingest.text import OLD_OFFICE, START_BYTES, read_start, zip_members

SIGNATURES = {
    "sqlite": rb"SQLite format 3\0",
    "duckdb": rb"(?s:.{8})DUCK[\0-\xff]\0\0\0",
    "parquet": rb"PAR1[\x00-\x1f]",
    "arrow": rb"ARROW1\0\0",
    "avro": rb"Obj\x01",
    "spss": rb"\$FL[23]@",
}
SIGNATURE = re.compile(b"|".join(b"(?P<%s>%s)" % (kind.encode(), start) for kind, start in SIGNATURES.items()))
WORKBOOK_MEMBERS = {"xl/workbook.xml": "xlsx", "xl/workbook.bin": "xlsx", "content.xml": "ods"}
HTML = rb"(?is:(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(!doctype html|html|head|body|table|meta|style|div)[\s>])"
PART_OF_PAGE = rb"(?is:MIME-Version:|<(?!\?xml).*<table[\s>])"  # or a page saved as one file, which Excel opens too
JSON = rb'(\[\s*)?\{\s*"[^"\n]*"\s*:'
IMPOSTORS = {
    rb"version https://git-lfs": "is a Git LFS pointer, not the data; run git lfs pull",
    rb"(/annex/objects/|(\.\./)*\.git/annex/)": "is a git-annex pointer, not the data; run git annex get",
    HTML: "is an HTML page, not a table; download or export it again",
    rb"<\?xml|<Error>": "is an XML document, not a table; download or export it again",
    rb"%PDF-": "is a PDF document; rename it",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "is an image; rename it",
    rb"(?i:40[0-4]|50[0-4]):? [A-Za-z ]{5,25}\s*\Z": "is a web server's error message; download it again",
}
IMPOSTOR = re.compile(b"|".join(IMPOSTORS))


def true_format(path: Path, named: str, scratch: Path) -> str:
    """Return the format in which to read a file that is `named` as one, or "" if it holds no table after all."""
    start = read_start(path)
    if named not in ("html", "xml", "zip") and (found := SIGNATURE.match(start)):
        return str(found.lastgroup)
    if named in (*TEXT_FORMATS, "zip") and start.startswith(b"PK\x03\x04"):
        members = zip_members(path)
        return next((kind for member, kind in WORKBOOK_MEMBERS.items() if member in members), "zip")
    if named in TEXT_FORMATS and start.startswith(OLD_OFFICE):
        return "xls"
    text = start.removeprefix(b"\xef\xbb\xbf").lstrip()
    markup = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")  # in UTF-8 or UTF-16
    if named in (*WORKBOOK_FORMATS, "xml") and not start.startswith((b"PK", OLD_OFFICE)):
        if re.match(HTML, markup) and named != "xml":
            return "html"
        if markup.startswith(b"<") and b"urn:schemas-microsoft-com:office:spreadsheet" in markup:
            return "xml"
        if re.match(PART_OF_PAGE, markup) and named != "xml":
            return "html"
        if named != "xml" and text and not IMPOSTOR.match(text) and is_plainly_table(path, scratch):
            return "csv"
    if named in ("txt", "dat"):
        if re.match(JSON, text):
            return "json"
        return "csv" if text and not IMPOSTOR.match(text) and is_plainly_table(path, scratch) else ""
    if named in UNCERTAIN_FORMATS:
        return named if named == "html" else ""
    if not text and path.stat().st_size <= START_BYTES:
        raise Empty("is empty; export it again, or remove it")
    if IMPOSTOR.match(text):
        raise Unreadable(next(reason for signature, reason in IMPOSTORS.items() if re.match(signature, text)))
    return named
