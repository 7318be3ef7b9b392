"""An optional language model behind an OpenAI-compatible endpoint.

Every method returns something usable when the model fails, so callers keep their built-in text.
Callers pass no values of personal columns.
"""

import hashlib
import json
import logging
import os
import re
import threading
import time
from collections import defaultdict, deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from dlorg.settings.llm import LlmSettings

logger = logging.getLogger(__name__)

VERSION = 2  # of cached answers
PAUSE_S = 300  # after a failure, so that a dead server costs one timeout and not one for each page
PROMPT_CHARS = 3_000
TITLE_CHARS, DESCRIPTION_CHARS = 120, 400
ANSWER_TOKENS, REASONING_TOKENS = 200, 8_000  # the second is for a model whose reply the first cut off
LOOPBACK = ("localhost", "127.0.0.1", "::1")
# Some servers put the opening tag into the prompt, so that the reply has only the closing one.
REASONING_START = re.compile(r"[<\[](think|thinking|thought|reasoning)[>\]]", re.IGNORECASE)
REASONING_END = re.compile(r"[<\[]/(?:think|thinking|thought|reasoning)[>\]]", re.IGNORECASE)

# For each purpose: the instruction, then one worked example, without which small models ramble.
PROMPTS = {
    "label": (
        "You name shelves in a data catalog. Reply with one line: a short heading, a colon, and up to four examples "
        "of what the tables are about. Use plain words.",
        "Tables:\n- school name, grade, enrollment\n- district, math score, reading score\n- cohort, graduation rate",
        "Schools: enrollment, test scores, graduation",
    ),
    "subject": (
        "Say in at most eight plain words what a table is about, and then its field of knowledge.",
        "permit no. work type: roofing, demolition. contractor. est cost",
        "Building permits; housing and construction",
    ),
    "title": (
        "You describe tables for a data catalog. Reply with one line: a title of at most ten plain words, a vertical "
        "bar, and one sentence that says what the rows are. State only what the table shows.",
        "Path: t41.csv\nRows from: 2019 to 2023\n- permit_no\n- work_type: roofing, demolition\n- ward\n- est_cost",
        "Building permits by ward | Permits for building work, each with its type, ward and estimated cost.",
    ),
    "column": (
        "Say in one short sentence what a column of a table holds.",
        "Table: fleet. vehicle, fuel, mileage\nColumn: fuel: diesel, petrol, electric",
        "The kind of fuel that each vehicle of a fleet runs on.",
    ),
    "query": (
        "Rewrite a search for data tables as one line of the words that a matching table would use.",
        "how much do teachers make",
        "teacher salaries, annual pay, wages",
    ),
    "relation": (
        "Say in one short sentence what an analyst gains by combining two tables.",
        "First: orders (order id, customer id, total)\nSecond: customers (customer id, city)\nJoin on customer id",
        "Joining them adds the customer's city to each order.",
    ),
}


class Llm:
    """A language model whose good answers are cached. It is safe to share between threads."""

    def __init__(self, settings: LlmSettings, cache_folder: Path) -> None:
        import openai

        self._settings, self._folder = settings, cache_folder
        self._key = os.environ.get(settings.api_key_env) or "none"
        # The client retries timeouts, 408, 409, 429 and 5xx with backoff, and honours Retry-After.
        self._client = openai.OpenAI(
            base_url=settings.url,
            api_key=self._key,
            timeout=settings.timeout_s,
            max_retries=settings.retries,
            http_client=openai.DefaultHttpxClient(
                event_hooks={"request": [self._replace_headers]},
                trust_env=urlsplit(settings.url).hostname not in LOOPBACK,  # a proxy has no business with those
            ),
        )
        self._options: dict[str, Any] = {"temperature": 0, "max_completion_tokens": ANSWER_TOKENS}  # what last worked
        self._answers_directly = False  # whether it has finished a reply that had no reasoning
        self._lock = threading.Lock()
        self._calls: defaultdict[str, deque[float]] = defaultdict(deque)
        self._paused_until = 0.0

    def write_label(self, entries: Sequence[str]) -> str:
        """Name a page from a line about each of its entries; empty on failure."""
        return self._ask("label", "Tables:\n" + "\n".join(f"- {entry}" for entry in entries))

    def name_subject(self, table: str) -> str:
        """Say what a table, given by its names, columns and values, is about; empty on failure."""
        return self._ask("subject", table)

    def write_title(self, table: str) -> tuple[str, str] | None:
        """Return a table's title and description, two empty texts for a useless answer, or None to ask again later."""
        answer = self._ask("title", table)
        if not answer and not self._has_calls_left("title"):
            return None
        title, _, description = (part.strip(" \"'*") for part in answer.partition("|"))
        title, description = (re.sub(r"(?i)^(title|description):\W*", "", text) for text in (title, description))
        fits = 0 < len(title) <= TITLE_CHARS and 0 < len(description) <= DESCRIPTION_CHARS
        return (title.removesuffix("."), description) if fits and answer != PROMPTS["title"][2] else ("", "")

    def calls_made(self, purpose: str) -> int:
        """Return the number of calls for a purpose that count towards the hourly limit."""
        return len(self._calls[purpose])

    def summarize_column(self, table: str, column: str) -> str:
        """Say in a sentence what a column holds; empty on failure."""
        return self._ask("column", f"Table: {table}\nColumn: {column}")

    def rephrase(self, query: str) -> str:
        """Return the query followed by the words that a matching table might use."""
        return f"{query} {self._ask('query', query)}".strip()

    def describe_relation(self, first: str, second: str, relation: str) -> str:
        """Explain `relation`, such as "Join on customer id", between two tables given by name and columns.

        On failure the answer is `relation` itself.
        """
        return self._ask("relation", f"First: {first}\nSecond: {second}\n{relation}") or relation

    def _replace_headers(self, request: Any) -> None:
        """Send only our own headers. The client adds others from OPENAI_* variables, which are meant for OpenAI."""
        request.headers.clear()
        request.headers.update(
            {
                "Host": request.url.netloc.decode(),
                "Content-Length": str(len(request.read())),
                "Content-Type": "application/json",
                "Accept": "application/json",
                "User-Agent": "dlorg",
            }
        )
        if request.url.netloc == self._client.base_url.netloc:  # a redirect may lead elsewhere
            request.headers["Authorization"] = f"Bearer {self._key}"

    def _ask(self, purpose: str, question: str) -> str:
        texts = (*PROMPTS[purpose], question[:PROMPT_CHARS])
        roles = ("system", "user", "assistant", "user")
        messages = [{"role": role, "content": text} for role, text in zip(roles, texts, strict=True)]
        asked = json.dumps([VERSION, self._settings.url, self._settings.model, messages])
        file = self._folder / f"{hashlib.sha256(asked.encode()).hexdigest()}.txt"
        if answer := _read_answer(file):
            return answer
        if answer := self._complete(messages) if self._may_call(purpose) else "":
            _write_answer(file, answer)
        return answer

    def _may_call(self, purpose: str) -> bool:
        with self._lock:
            now, calls = time.monotonic(), self._calls[purpose]
            while calls and calls[0] < now - 3600:
                calls.popleft()
            if allowed := self._has_calls_left(purpose):
                calls.append(now)
            return allowed

    def _has_calls_left(self, purpose: str) -> bool:
        return time.monotonic() >= self._paused_until and self.calls_made(purpose) < self._settings.calls_per_hour

    def _complete(self, messages: list) -> str:
        """Return the first line of the model's answer, or an empty text if it gave no whole answer."""
        import openai

        try:
            choice = self._request(messages)
            return _first_line(choice.message.content or "") if _is_finished(choice) else ""
        except (openai.OpenAIError, ValueError, AttributeError, LookupError, TypeError) as error:
            # The client does not validate replies. Their text is not logged: a server may echo the key.
            self._paused_until = time.monotonic() + PAUSE_S
            logger.warning(
                "The LLM failed (%s); built-in text is used. Check [llm] url and model.", type(error).__name__
            )
            return ""

    def _request(self, messages: list) -> Any:
        """Return the model's reply. Ask again without an option that it refuses, or with room to reason."""
        import openai

        options = self._options
        while True:
            try:
                reply = self._client.chat.completions.create(model=self._settings.model, messages=messages, **options)
            except (openai.BadRequestError, openai.UnprocessableEntityError) as refusal:
                if not options:
                    raise
                options = _without_refused(options, str(refusal))
                continue
            choice = reply.choices[0]
            if choice.finish_reason != "length":
                self._options = options
                self._answers_directly |= _is_plain_text(choice)
                return choice
            roomier = {name: REASONING_TOKENS for name, value in options.items() if value == ANSWER_TOKENS}
            is_rambling = self._answers_directly and _is_plain_text(choice)  # it would only fill the room, for minutes
            if not roomier or is_rambling:
                logger.warning("The LLM's reply was cut off; built-in text is used.")
                return choice
            options = options | roomier


def _without_refused(options: dict[str, Any], refusal: str) -> dict[str, Any]:
    """Drop the options that a refusal names, or all if it names none. Older servers know only `max_tokens`."""
    kept = {name: value for name, value in options.items() if name not in refusal}
    if kept == options:
        return {}
    if "max_completion_tokens" in options.keys() - kept.keys():
        kept["max_tokens"] = options["max_completion_tokens"]
    return kept


def _is_finished(choice: Any) -> bool:
    return choice.finish_reason not in ("length", "content_filter", "error", "abort")


def _is_plain_text(choice: Any) -> bool:
    text = choice.message.content or ""
    return bool(text) and not REASONING_START.search(text) and not REASONING_END.search(text)


def _first_line(reply: str) -> str:
    """Return the first line after the model's reasoning, or an empty text if the reasoning never ends."""
    answer = REASONING_END.split(reply)[-1].strip()
    if REASONING_START.search(answer):
        return ""
    return "".join(filter(str.isprintable, answer.partition("\n")[0])).strip(" \"'*#`")


def _read_answer(file: Path) -> str:
    """Return a cached answer, or an empty text if the file is absent or damaged."""
    try:
        checksum, _, answer = file.read_text(encoding="utf-8").partition("\n")
        os.utime(file)  # it is in use, so it must not be pruned
    except (OSError, UnicodeError):
        return ""
    return answer if checksum == _checksum(answer) else ""


def _write_answer(file: Path, answer: str) -> None:
    """Cache an answer. A write that is cut short fails the checksum, and so does no harm."""
    with suppress(OSError):  # someone who only reads the workspace still gets the answer
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{_checksum(answer)}\n{answer}", encoding="utf-8")


def _checksum(answer: str) -> str:
    return hashlib.sha256(answer.encode()).hexdigest()


def prune_answers(cache_folder: Path, unused_for_days: float) -> None:
    """Delete the cached answers that nobody has asked for."""
    for file in cache_folder.glob("*.txt"):
        if time.time() - file.stat().st_mtime > unused_for_days * 86_400:
            file.unlink()


def connect_llm(settings: LlmSettings, cache_folder: Path) -> Llm | None:
    return Llm(settings, cache_folder) if settings.url else None
