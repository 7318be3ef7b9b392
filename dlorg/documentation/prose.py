"""Cut descriptions out of running text."""

import re
from collections.abc import Iterable

DESCRIPTION_CHARACTERS = 700  # of one that is cut out of a longer text
SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b\w\.)(?<!\b(?:vs|Dr|St|Nr|No|ca|al)\.)(?<!\b(?:bzw|Abs|etc)\.)\s+(?![a-zà-ÿ]+\s)|(?<=[。！？])|\n"
)
MARKUP = re.compile(r"\]\(|\*\*|^\s*(?:[#|]|[-*] )", re.M)
UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f]")


def sentences(text: str) -> list[str]:
    return [sentence for piece in SENTENCE_END.split(text) if (sentence := piece.strip())]


def one_line(text: str) -> str:
    return " ".join(text.split())


def count_words(text: str) -> int:
    """Count the words of a text. In scripts without spaces, two characters make one."""
    return len(re.findall(r"[^\W\d_]{2,}", text)) + len(UNSPACED.findall(text)) // 2


def shorten(found: Iterable[str], limit: int) -> str:
    """Join as many whole sentences as fit. A first one that does not fit is cut."""
    text = ""
    for sentence in found:
        if text and len(text) + len(sentence) >= limit:
            break
        text = f"{text}{'' if text[-1] in '.!?:;,。！？' else '.'} {sentence}" if text else sentence
    return text if len(text) <= limit else text[: limit - 1] + "…"


def without_markup(text: str) -> str:
    """Return the plain text of a description that may be written in Markdown."""
    if not MARKUP.search(text):
        return one_line(text)
    from dlorg.documentation.blocks import flatten, markdown_blocks

    return shorten(flatten(markdown_blocks(text)).splitlines(), 2 * len(text))
