"""One message about several notices, in the markup of its receiver."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from dlorg.alerts.notices import Notice
from dlorg.report.advice import HEADINGS, split_code

Markup = Literal["text", "html", "chat"]

# By the end of an event's name, the gravest first: a section's heading, and its words in the subject.
SECTIONS = {
    "failed": ("The run failed", "the run failed"),
    "unreachable": ("Out of reach", "{:,} out of reach"),
    **{str(kind): (heading, "{:,} " + heading.lower()) for kind, heading in HEADINGS.items()},
    "needs-attention": ("Restricted", "something restricted needs attention"),
    "recovered": ("Recovered", "{:,} recovered"),
}
MOST_LISTED = 12  # in each section
MOST_EVENTS = 200  # in a webhook's JSON
LONGEST_REASON = 400

# Apprise turns even an escaped `<!channel>` back into a mention, so look-alikes take the place of what is markup.
LOOK_ALIKES = str.maketrans("<>*~_@[`", "‹›∗∼＿＠［ˋ")
CHAT_MARKUP = re.compile(r"[<>*~\[`]|(?<![^\W_])[_@]|_(?![^\W_])")


@dataclass(frozen=True)
class Digest:
    lake: str  # a short name, with only letters, digits, dashes and underscores
    notices: Sequence[Notice]
    footer: Sequence[tuple[str, str]] = ()  # a label, and a link or a path
    is_test: bool = False

    @property
    def subject(self) -> str:
        """It holds nothing that the lake's files wrote, since it ends up in headers."""
        counts = [SECTIONS[kind][1].format(len(found)) for kind, found in self._sections().items()]
        return f"dlorg, {self.lake}: {'a test message' if self.is_test else ', '.join(counts)}"

    def body(self, markup: Markup) -> str:
        write = {"text": _Text, "html": _Html, "chat": _Chat}[markup]()
        blocks = [write.paragraph(["This is a test. Problems with the lake will be reported here."])] * self.is_test
        for kind, found in self._sections().items():
            entries = [_entry(notice, write) for notice in found[:MOST_LISTED]]
            if (more := len(found) - MOST_LISTED) > 0:
                entries.append([f"and {more:,} more"])
            blocks.append(write.section(SECTIONS[kind][0], entries))
        if self.footer:
            blocks.append(write.paragraph([f"{label}: {write.place(place)}" for label, place in self.footer]))
        return "\n\n".join(blocks)

    def events(self) -> list[dict[str, Any]]:
        gravest_first = [notice for found in self._sections().values() for notice in found]
        return [notice.model_dump(mode="json") for notice in gravest_first[:MOST_EVENTS]]

    def _sections(self) -> dict[str, list[Notice]]:
        ordered = sorted(self.notices, key=lambda notice: notice.path)
        found = {kind: [notice for notice in ordered if notice.event.endswith(f".{kind}")] for kind in SECTIONS}
        return {kind: notices for kind, notices in found.items() if notices}


def _entry(notice: Notice, write: "_Text") -> list[str]:
    why = notice.why if len(notice.why) <= LONGEST_REASON else f"{notice.why[:LONGEST_REASON]}…"
    lines = [f"{write.code(notice.path)}: {write.text(why)}" if notice.path else write.text(why)]
    if notice.next_step:
        lines.append(f"Next step: {write.text(notice.next_step)}")
    return [*lines, write.place(notice.link)] if notice.link else lines


class _Text:
    """Writes plain text. Each subclass escapes what is markup to its receiver."""

    def text(self, text: str) -> str:
        return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+", " ", text)

    def code(self, text: str) -> str:
        return self.text(text)

    def link(self, url: str) -> str:
        return url

    def place(self, place: str) -> str:
        return self.link(place) if place.startswith(("http://", "https://")) else self.code(place)

    def paragraph(self, lines: Sequence[str]) -> str:
        return "\n".join(lines)

    def section(self, heading: str, entries: Sequence[Sequence[str]]) -> str:
        return "\n".join([f"{heading}:", *("- " + "\n  ".join(lines) for lines in entries)])


class _Chat(_Text):
    def text(self, text: str) -> str:
        parts = split_code(super().text(text))
        return "".join(self.code(part) if is_code else CHAT_MARKUP.sub(_look_alike, part) for part, is_code in parts)

    def code(self, text: str) -> str:
        return f"`{re.sub('[<>`]', _look_alike, super().text(text))}`"


def _look_alike(found: re.Match[str]) -> str:
    return found[0].translate(LOOK_ALIKES)


class _Html(_Text):
    def text(self, text: str) -> str:
        parts = split_code(html.escape(super().text(text)))
        return "".join(f"<code>{part}</code>" if is_code else part for part, is_code in parts)

    def code(self, text: str) -> str:
        return f"<b>{html.escape(super().text(text))}</b>"

    def link(self, url: str) -> str:
        return f'<a href="{html.escape(url)}">{html.escape(url)}</a>'

    def paragraph(self, lines: Sequence[str]) -> str:
        return f"<p>{'<br>'.join(lines)}</p>"

    def section(self, heading: str, entries: Sequence[Sequence[str]]) -> str:
        return f"<h3>{heading}</h3><ul>{''.join(f'<li>{self.paragraph(lines)}</li>' for lines in entries)}</ul>"
