"""Keep apart what people wrote about a dataset and what their assistants did."""

from dlorg.errors import DlorgError
from dlorg.records.datasets import Dataset, Notes
from dlorg.records.documentation import Origin

PEOPLE = ("person", "metadata")


def attributed(edited: Notes, author: Origin, dataset: Dataset) -> Notes:
    """Return an edit with the origin of each text. A model's edit of what a person wrote is refused.

    A form sends back every field, so a model's text that comes back unchanged stays marked as a model's.
    """
    origins = {}
    for name in _names(edited):
        old = dataset.notes.origins.get(name)
        if old and old.kind in PEOPLE and author.kind == "model":
            raise DlorgError(f"a person wrote {name!r} of {dataset.path}; only a person can change it, in the catalog")
        is_models = old and old.kind == "model" and _text(edited, name) == _text(dataset.notes, name)
        origins[name] = Origin(kind="model") if is_models else author
    return edited.replace(origins=origins) if origins else edited


def _names(notes: Notes) -> list[str]:
    """Name the texts that an edit sets or clears, as `Notes.origins` does."""
    names = []
    for field in sorted(notes.model_fields_set):
        held = getattr(notes, field)
        names += [f"{field}/{column}" for column in held] if isinstance(held, dict) else [field]
    return names


def _text(notes: Notes, name: str) -> object:
    field, is_of_column, column = name.partition("/")
    return getattr(notes, field).get(column) if is_of_column else getattr(notes, field)
