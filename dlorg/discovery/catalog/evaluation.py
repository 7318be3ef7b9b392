"""Score a whole catalog by the navigation model."""

from collections.abc import Mapping

import numpy as np

from dlorg.discovery.catalog import navigation
from dlorg.discovery.catalog.items import Items
from dlorg.embed.base import Vectors
from dlorg.records.catalog import ROOT, StoredPage


def chances_of_finding(pages: Mapping[str, StoredPage], items: Items) -> Vectors:
    """Return, for each table, the chance of reaching the page that it lives on without a wrong click.

    Outside a project, a person looks for the project. A table that the pages lack has no chance.
    """
    number_of = {dataset_id: table for table, dataset_id in enumerate(items.ids)}
    outermost = np.arange(len(items.ids))
    for item in items.outermost():
        outermost[items.tables(item)] = item
    chances = np.zeros(len(items.ids), np.float32)

    def visit(page: StoredPage, in_project: bool) -> list[int]:
        """Multiply in the choice that this page asks for, and return the tables on or below it."""
        own = [number_of[table] for table in page.tables if table in number_of]
        chances[own] = 1
        children = [pages[child] for child in page.children]
        below = [visit(child, in_project or child.kind == "project") for child in children]
        terms = list(dict.fromkeys(term for child in children for term in child.heading))
        uses = np.array([[term in child.heading for term in terms] for child in children], bool)
        for entry, (child, tables) in enumerate(zip(children, below, strict=True)):
            if tables:
                needs = items.truths(tables if in_project else outermost[tables].tolist(), terms)
                truths = navigation.heading_truths(needs, uses)
                chances[tables] *= _chance_of_entry(child, truths[entry], truths.sum(axis=0)) * (1 - navigation.CLICK)
        tables = [*own, *(table for tables in below for table in tables)]
        chances[tables] *= max(0.0, 1 - navigation.READING * (len(children) + len(page.tables)))
        return tables

    visit(pages[ROOT], False)
    return chances


def _chance_of_entry(page: StoredPage, own: Vectors, all_headings: Vectors) -> Vectors:
    if page.kind == "project" and not page.heading:  # known by its name, as a listed table is
        return np.ones_like(own)
    return navigation.chance_of_heading(own, all_headings) if page.heading else navigation.chance_of_other(all_headings)
