"""Who has the last word on a label: a language model, or a user's plug-in."""

from collections.abc import Callable, Iterable, MutableMapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Protocol, runtime_checkable

from dlorg.discovery.catalog.cross_listing import pages_up_from
from dlorg.discovery.catalog.labels import shorten, tables_below
from dlorg.embed.facets import Facets, facets_of
from dlorg.errors import DlorgError
from dlorg.llm import Llm
from dlorg.plugins import load_plugin
from dlorg.records.catalog import StoredPage
from dlorg.records.datasets import Dataset
from dlorg.settings.catalog import CatalogSettings

PAGE_SAMPLE = 120


@dataclass(frozen=True)
class Draft:
    """What a labeller is told about a page. It holds no values of personal columns.

    Nor does it hold anything of other pages: their tables may be hidden from someone who sees this one.
    """

    label: str  # the built-in one
    paths: tuple[str, ...]  # of the tables that live on or below the page; a sample where there are many
    tables: tuple[Facets, ...]  # of the same tables


@runtime_checkable
class Labeller(Protocol):
    def label(self, draft: Draft) -> str:
        """Return the page's label, or an empty text to keep the built-in one."""


class LlmLabeller:
    def __init__(self, llm: Llm) -> None:
        self._llm = llm

    def label(self, draft: Draft) -> str:
        entries = list(dict.fromkeys(facets.content[:140] for facets in draft.tables))
        answer = self._llm.write_label([draft.label, *entries[:14]])
        heading, _, examples = answer.partition(":")
        return answer if 0 < len(heading.split()) <= 6 and examples.strip() else ""


def load_labeller(settings: CatalogSettings, llm: Llm | None) -> Labeller | None:
    if not settings.labeller:
        return LlmLabeller(llm) if llm else None
    labeller = load_plugin(settings.labeller)
    if not isinstance(labeller, Labeller):
        raise DlorgError(f"the labeller {settings.labeller!r} needs a `label(draft)` method; see docs/catalog.md")
    return labeller


@dataclass(frozen=True)
class Rewording:
    """Offers new labels to a labeller. `load` gives the datasets of some ids."""

    labeller: Labeller
    load: Callable[[Sequence[str]], Iterable[Dataset]]
    room: int

    def apply(self, pages: MutableMapping[str, StoredPage], page_ids: Iterable[str]) -> None:
        """Go from the top down, so that a language model's limited calls go to the pages that everybody sees."""
        for page_id in sorted(page_ids, key=lambda page_id: len(list(pages_up_from(pages, page_id)))):
            page = pages[page_id]
            datasets = list(self.load(list(islice(tables_below(pages, page), PAGE_SAMPLE))))
            draft = Draft(page.label, tuple(dataset.path for dataset in datasets), tuple(map(facets_of, datasets)))
            answer = shorten(" ".join(str(self.labeller.label(draft) or "").split()), self.room)
            neighbours = (page.parent, *pages[page.parent].children)
            if answer and answer not in (pages[other].label for other in neighbours):
                pages[page_id] = page.replace(label=answer, reworded=True)
