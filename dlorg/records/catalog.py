"""The labelled pages that people browse, as they are shown and as they are stored."""

from typing import Literal

from dlorg.records.base import Record

ROOT, ROOT_LABEL = "root", "All tables"

# A subject's page gathers what its heading is true of, and a project's what its owners keep together. The others hold
# what no sibling's heading fits, working files and old copies, and a run of tables that only their names tell apart.
PageKind = Literal["subject", "project", "other", "working", "run"]


class Page(Record):
    label: str
    children: tuple[str, ...] = ()
    tables: tuple[str, ...] = ()  # dataset paths: its own, then the cross-listed ones
    cross_listed: tuple[str, ...] = ()  # those of `tables` that live on another page and are listed here as well
    of_copies: bool = False  # it lists the copies of tables above it, and is no topic
    outdated: bool = False  # its tables have changed since the label was written

    @property
    def own_tables(self) -> tuple[str, ...]:
        """The tables that live here. Every table lives on exactly one page."""
        return tuple(path for path in self.tables if path not in self.cross_listed)


class Catalog(Record):
    root: str
    pages: dict[str, Page]
    digests: dict[str, str] = {}  # by dataset id: tells the next update which tables have changed


class StoredPage(Record):
    """A page as a run stores it, by dataset ids."""

    label: str
    parent: str = ""
    children: tuple[str, ...] = ()
    tables: tuple[str, ...] = ()  # those that live here
    cross_listed: tuple[str, ...] = ()


class Description(Record):
    """What the catalog knows of one table. It depends on that table alone, so it tells nothing of any other."""

    path: str
    terms: dict[str, float]  # what a label may say of it, and how true each is, from 0 to 1
