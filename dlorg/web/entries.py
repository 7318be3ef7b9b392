"""How datasets and pages appear in lists."""

from typing import Self

from dlorg.lake.view import View
from dlorg.records.base import Record
from dlorg.records.datasets import Dataset
from dlorg.report.advice import split_failures

COLUMNS_LISTED = 12


class Link(Record):
    id: str
    path: str
    title: str

    @classmethod
    def to(cls, dataset: Dataset) -> "Link":
        return Link(id=dataset.id, path=dataset.path, title=dataset.title)


class Entry(Link):
    description: str
    tags: tuple[str, ...]
    by_model: bool  # a language model wrote its title or description
    period: str  # that its rows cover, in words
    places: str
    format: str
    rows: int
    width: int  # its number of columns
    columns: tuple[str, ...]  # the first few, after those that matched a search
    problem: str  # why it was set aside
    warnings: int  # failed quality checks that keep no rows out of use
    held_partitions: int  # that are set aside, while the others are in use
    copies: int
    members: int  # where it is a collection
    is_documentation: bool

    @classmethod
    def of(cls, dataset: Dataset, first: tuple[str, ...] = (), **more: object) -> Self:
        names = dict.fromkeys((*first, *(column.name for column in dataset.columns)))
        return cls(
            id=dataset.id,
            path=dataset.path,
            title=dataset.title,
            description=dataset.notes.description,
            tags=dataset.notes.tags,
            by_model=any(map(dataset.notes.is_by_model, ("title", "description"))),
            period=dataset.coverage.years_text,
            places=dataset.coverage.places_text,
            format=dataset.table.format,
            rows=dataset.rows,
            width=len(dataset.columns),
            columns=tuple(names)[:COLUMNS_LISTED],
            problem=dataset.reason if dataset.status != "ok" else "",
            warnings=len(split_failures(dataset)[1]),
            held_partitions=len(dataset.held_partitions),
            copies=len(dataset.family.members) - 1 if dataset.family else 0,
            members=len(dataset.members),
            is_documentation=dataset.is_descriptor,
            **more,
        )


class PageLink(Record):
    id: str
    label: str
    count: int  # tables on it or below it
    of_copies: bool

    @classmethod
    def to(cls, view: View, page_id: str) -> "PageLink":
        page = view.catalog.pages[page_id]
        return PageLink(id=page_id, label=page.label, count=len(view.under[page_id]), of_copies=page.of_copies)


def trail_to(view: View, path: str) -> list[PageLink]:
    """List the pages from the top down to the one where a table lives."""
    pages, trail, path = view.catalog.pages, [view.catalog.root], view.listed_path(path)
    while below := [child for child in pages[trail[-1]].children if path in view.under[child]]:
        trail.append(below[0])
    return [PageLink.to(view, page_id) for page_id in trail]
