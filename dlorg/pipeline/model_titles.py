"""Have a language model write a title and a one-line description for the tables that lack one."""

import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from dlorg.llm import Llm
from dlorg.parallel import batched
from dlorg.pipeline.context import RunContext
from dlorg.pipeline.describing import MODEL_NOTES, with_notes
from dlorg.records.base import digest
from dlorg.records.datasets import Dataset, Notes
from dlorg.records.documentation import Origin
from dlorg.records.runs import ChangeSet
from dlorg.settings.llm import LlmSettings
from dlorg.store.snapshot import Draft
from dlorg.store.versioned import CHUNK

ASKED, WAITING = "model questions", "awaiting the model"  # by dataset id: a digest of what was asked, and the queue
MODEL = "model of the titles"
CALL_LOG = "title-calls.log"  # the times of recent calls, so that the hourly limit holds across runs
COLUMNS_SENT, VALUES_SENT, VALUE_CHARACTERS = 30, 4, 40


def titles_are_due(context: RunContext) -> bool:
    """Return whether the published run left tables for the model, and calls may be made now."""
    is_waiting = context.previous and context.settings.llm.url and context.previous.records(WAITING, str)
    return bool(is_waiting) and len(_recent_calls(context.workspace.models)) < context.settings.llm.calls_per_hour


def write_titles(draft: Draft, changes: ChangeSet, settings: LlmSettings, folder: Path) -> ChangeSet:
    """Return the changes, with the datasets added whose notes have gained or lost a model's words."""
    model = digest(settings.url, settings.model) if settings.url else ""
    is_other_model = (draft.value(MODEL, str) or "") != model
    if not model and not is_other_model:
        return changes
    draft.set_value(MODEL, model)
    touched: list[str] = []
    for ids in batched(list(draft.paths) if is_other_model else [*changes.changed, *changes.removed], CHUNK):
        touched += _queue(draft, ids, model)
    if draft.records(WAITING, str):
        touched += _ask(draft, settings, folder)
    for ids in batched(sorted(set(touched)), CHUNK):
        changes = changes.plus(draft.put_datasets(with_notes(draft, list(draft.datasets.many(ids).values()))))
    return changes


def _queue(draft: Draft, ids: list[str], model: str) -> list[str]:
    """Queue the tables that need an answer, and return the ids of those whose old answer no longer holds.

    New rows alone keep a title. A column that has become personal drops it, since it may quote that column.
    """
    asked, waiting = draft.records(ASKED, str), draft.records(WAITING, str)
    wanted = {
        key: digest(model, d.as_listed.path, [c.name for c in d.columns], d.personal_columns, bool(d.public_caption))
        for key, d in draft.datasets.many(ids).items()
        if model and _lacks_words(d)
    }
    before = asked.many(ids)
    outdated = [key for key in ids if before.get(key) != wanted.get(key)]
    for records in (asked, waiting):
        records.delete(key for key in outdated if key not in wanted)
    asked.write(wanted)
    waiting.write({key: "" for key in outdated if key in wanted})
    return draft.records(MODEL_NOTES, Notes).delete(outdated)


def _lacks_words(dataset: Dataset) -> bool:
    """Of a collection only the lead is asked about, so that a year of daily files costs one call."""
    if not (dataset.is_searched and dataset.profile) or (dataset.collection and not dataset.collection.is_lead):
        return False
    notes = dataset.notes
    return not all(getattr(notes, field) and not notes.is_by_model(field) for field in ("title", "description"))


def _ask(draft: Draft, settings: LlmSettings, folder: Path) -> list[str]:
    """Work through the queue until the calls run out or the model fails, and return the ids that got notes."""
    earlier, waiting = _recent_calls(folder), draft.records(WAITING, str)
    llm = Llm(settings.model_copy(update={"calls_per_hour": max(0, settings.calls_per_hour - len(earlier))}), folder)
    done, written = [], {}
    try:
        for key, dataset in draft.datasets.stream(sorted(waiting)):
            if (answer := llm.write_title(_question(dataset))) is None:
                break
            done.append(key)
            if all(answer):
                written[key] = Notes(title=answer[0], description=answer[1]).by(Origin(kind="model"))
    finally:
        _log_calls(folder, [*earlier, *[time.time()] * llm.calls_made("title")])
    waiting.delete(done)
    return draft.records(MODEL_NOTES, Notes).write(written)


def _question(dataset: Dataset) -> str:
    """Describe a table by itself alone. Documentation is left out, since its readers may be fewer than the table's."""
    assert dataset.profile
    lines = [f"Path: {dataset.as_listed.path}"]
    if dataset.collection:
        lines.append("It is a series of files, with * for what differs. Describe the whole series.")
    elif dataset.coverage.start:
        lines.append(f"Rows from: {dataset.coverage.years_text}")
    if caption := " ".join(dataset.public_caption.split()):
        lines.append(f"Caption: {caption[:300]}")
    for column, profile in zip(dataset.columns[:COLUMNS_SENT], dataset.profile.columns, strict=False):
        values = profile.top_values[:VALUES_SENT] if column.type == "text" and not profile.personal else ()
        examples = ", ".join(" ".join(value[:VALUE_CHARACTERS].split()) for value, _ in values)
        lines.append(f"- {column.name}: {examples}".removesuffix(": "))
    return "\n".join(lines)


def _recent_calls(folder: Path) -> list[float]:
    with suppress(OSError, ValueError):
        return [at for at in map(float, (folder / CALL_LOG).read_bytes().split()) if abs(time.time() - at) < 3600]
    return []


def _log_calls(folder: Path, times: Iterable[float]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / CALL_LOG).write_text("".join(f"{at}\n" for at in times), encoding="ascii")
