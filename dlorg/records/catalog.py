"""The labelled pages that people browse, as they are shown and as they are stored."""

from collections.abc import Mapping
from typing import Literal

from dlorg.records.base import Record

ROOT, ROOT_LABEL = "root", "All tables"

# A subject's page gathers what its heading is true of, and a project's what its owners keep together. The others hold
# what no sibling's heading fits, tables that tell no subject, working files and old copies, and a run of tables that
# only their names tell apart.
PageKind = Literal["subject", "project", "other", "unclear", "working", "run"]


class Page(Record):
    label: str
    children: tuple[str, ...] = ()
    tables: tuple[str, ...] = ()  # dataset paths: its own, then the cross-listed ones
    cross_listed: tuple[str, ...] = ()  # those of `tables` that live on another page and are listed here as well
    of_copies: bool = False  # it lists the copies of tables above it, and is no topic

    @property
    def own_tables(self) -> tuple[str, ...]:
        """The tables that live here. Every table lives on exactly one page."""
        return tuple(path for path in self.tables if path not in self.cross_listed)


class Catalog(Record):
    root: str
    pages: dict[str, Page]
    members: dict[str, tuple[str, ...]] = {}  # the paths of the tables in each collection that a page lists


class StoredPage(Record):
    """A page as a run stores it, by dataset ids. discovery/catalog/terms.py says what a term is."""

    label: str
    kind: PageKind = "subject"
    parent: str = ""
    children: tuple[str, ...] = ()
    tables: tuple[str, ...] = ()  # those that live here
    cross_listed: tuple[str, ...] = ()
    sole_tables: tuple[str, ...] = ()  # those of `tables` that have a folder to themselves, whose name describes them
    size: int = 0  # the number of tables that live here or below
    heading: tuple[str, ...] = ()  # the terms before the label's colon, which lead a new table here
    name: str = ""  # the term for a project's folder or file
    evidence: dict[str, str] = {}  # each term of the built-in label, with a table here or below that bears it out
    reworded: bool = False  # a plug-in or a language model wrote the label, so it may owe any word to any table
    outdated: bool = False  # a table has changed or left since the label was reworded

    def shown(self, paths: Mapping[str, str]) -> Page:
        """Return the page with the paths that `paths` gives for its ids."""
        twice = tuple(paths[table] for table in self.cross_listed)
        tables = (*(paths[table] for table in self.tables), *twice)
        return Page(label=self.label, children=self.children, tables=tables, cross_listed=twice)


class Description(Record):
    """What the catalog knows of one table. It depends on that table alone, so it tells nothing of any other."""

    path: str
    source: str
    terms: dict[str, float]  # what a label may say of it, and how true each is, from 0 to 1
    personal: int = 0  # the number of its personal columns
    breakdown: str = ""  # the term for what its rows are broken down by, for when it tells no subject
    links: tuple[str, ...] = ()  # the things that it holds keys of, or is named after
    vector: str = ""  # its direction as int8 values, in base 64


class FolderPlace(Record):
    """Where a folder's next table belongs. With neither field set, its tables are placed one by one."""

    page: str = ""
    table: str = ""  # the folder's only table so far
