"""Compare the names of files, tables and columns as people write them."""

import posixpath
import re
import unicodedata
from functools import lru_cache
from urllib.parse import unquote

from dlorg.ingest.formats import FORMATS

NAMED_SOURCES = "/"  # as a folder, it holds all sources but the lake

_EXTENSIONS = sorted(FORMATS.keys() - {"html", "htm", "txt"}, key=lambda extension: (-len(extension), extension))
_EXTENSION = rf"\.(?:{'|'.join(_EXTENSIONS)})(?:\.gz)?"
_FILE = re.compile(rf"(?<![\w*{{}}<>%./\\+-])[\w*{{}}<>%./\\+-]{{1,200}}{_EXTENSION}(?![A-Za-z0-9_]|\.\w)", re.I)
_WHOLE_FILE = re.compile(rf"[^\n]{{1,300}}{_EXTENSION}", re.I)
_SUFFIX = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,7}(?:\.gz)?$")
_PLACEHOLDER = re.compile(r"\*+|\{[^}]*\}|<[^>]*>|\[[^]]*\]|(?<![A-Za-z])(?:YYYY|JJJJ|AAAA|yyyy|MM|DD|X{2,}|N{2,})+")
_UNSPACED = re.compile(r"^[\u3040-\u30ff\u3400-\u9fff]+(?=[A-Za-z])")
_CAMEL_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


@lru_cache(maxsize=50_000)
def name_words(text: str) -> tuple[str, ...]:
    """Return the words and numbers of a name, in lower case and without accents."""
    text = unicodedata.normalize("NFC", _CAMEL_JOINT.sub(" ", text)).casefold().translate(_UMLAUTS)
    letters = "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    return tuple(re.findall(r"[^\W\d_]+|\d+", letters))


def name_key(name: str) -> str:
    """Return what `Order ID`, `order_id` and `orderId` have in common."""
    return "".join(name_words(name))


def file_stem(path: str) -> str:
    return _SUFFIX.sub("", path.rpartition("/")[2])


def stem_key(name: str) -> str:
    """Return the key of a file's name without its folder and extension, or of a table's without its schema."""
    return name_key(file_stem(name) if is_file(name) else name.rpartition(".")[2])


def is_file(name: str) -> bool:
    return bool(_WHOLE_FILE.fullmatch(name))


def files_in(text: str) -> list[str]:
    """Return the names of the data files in a text. Chinese and Japanese put no space before one."""
    return [_UNSPACED.sub("", found) for found in _FILE.findall(text)] if "." in text else []


def written_path(name: str) -> str:
    """Return the path that a link or a mention stands for. Of an address, only the file's name says anything here."""
    name = unquote(name).replace("\\", "/")
    return name.rpartition("/")[2] if "//" in name else re.sub(r"^(\.{0,2}/)+", "", name)


def pattern_of(name: str) -> re.Pattern[str] | None:
    """Return what matches the paths that `sales_YYYY.csv`, `{state}.csv` or `raw/` stand for, if the name is such."""
    pieces = _PLACEHOLDER.split(name + "*" if name.endswith("/") else name)
    if not 1 < len(pieces) <= 4:
        return None
    return re.compile("(?:^|/)" + "[^/]+".join(map(re.escape, pieces)) + "$", re.I)


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def folders_above(source: str) -> list[str]:
    """Return the folders that hold a file, the nearest first. The last is the lake itself, or the plug-in's root."""
    folders = [source[:end] for end in range(len(source) - 1, 0, -1) if source[end] == "/"]
    return folders if source.startswith("/") else [*folders, ""]


def relative_to(folder: str, path: str) -> str:
    return path[len(folder) + 1 :] if folder else path


def resolve(folder: str, written: str) -> str:
    """Return the lake's path for one that is written relative to a folder."""
    return posixpath.normpath(posixpath.join(folder, unquote(written).replace("\\", "/").lstrip("/")))
