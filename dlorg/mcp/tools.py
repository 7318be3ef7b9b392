"""The tools. Their docstrings and parameters are what the assistant is told about them."""

from collections.abc import Callable
from typing import Annotated

from pydantic import Field

from dlorg.errors import DlorgError, NotFoundError
from dlorg.lake.access import Access
from dlorg.lake.joining import MAX_TABLES, plan_join
from dlorg.lake.view import JOINS_OFFERED, View
from dlorg.mcp.datasets import column_lines, facts, heading, hit_text, join_line
from dlorg.mcp.text import csv_line, fitting, line, paged
from dlorg.records.filters import NO_FILTER, SearchFilter
from dlorg.sql import quote

MAX_HITS = 100
ENTRIES_PER_PAGE = 50
JOINS_PER_PAGE = 10
SAMPLE_ROWS, SAMPLE_COLUMNS = 3, 40
NOT_SEARCHED = "(personal columns are masked and were not searched, so a named person may be in a table not listed)"

TablePath = Annotated[str, Field(max_length=4096, description="The path, as a search hit gives it")]
Offset = Annotated[int, Field(ge=0, description="How many to skip, for the next page")]
Title = Annotated[str, Field(max_length=300)]
Description = Annotated[str, Field(max_length=10_000)]


class Tools:
    """Each call takes a new access, and so answers from the newest run, edits and restrictions."""

    def __init__(self, admit: Callable[[], Access]) -> None:
        self._admit = admit

    def search(
        self,
        query: Annotated[str, Field(max_length=1000, description="A whole question, a topic, a name or a value")],
        where: Annotated[SearchFilter | None, Field(description="Narrows the search; seldom needed")] = None,
        limit: Annotated[int, Field(ge=1, le=20)] = 6,
        offset: Annotated[Offset, Field(lt=MAX_HITS)] = 0,
    ) -> str:
        """Find the tables that answer a question, best first. Start here.

        It searches titles, documentation, column names and cells. Each hit has its name for SQL, its columns with their
        types and values, and its joins, which is usually enough to write the query.
        """
        view = self._admit().view
        hits = view.search(query, offset + limit + 1, where=where or NO_FILTER)
        found = {hit.path for hit in hits[: offset + limit]}
        numbered = enumerate(hits[offset : offset + limit], offset + 1)
        if not (page := fitting(f"{number}. {hit_text(view, hit, found)}" for number, hit in numbered)):
            page = ["Nothing more found." if hits else "Nothing found. Try other words, or browse."]
        elif (end := offset + len(page)) < min(len(hits), MAX_HITS):
            page.append(f"(for more hits, repeat with offset={end})")
        return "\n\n".join([*page, *[NOT_SEARCHED] * (not view.clearance.personal)])

    def sql(
        self,
        query: Annotated[str, Field(max_length=50_000, description="One SELECT, in DuckDB's dialect")],
        limit: Annotated[int, Field(ge=1, le=1000, description="The most rows to return")] = 100,
        offset: Offset = 0,
    ) -> str:
        """Run one read-only query, and return its rows as CSV, in which an empty cell is NULL.

        A table's name is its whole path in double quotes: SELECT o.id FROM "shop/db.sqlite#Orders" o.
        Tables from different files can be joined. Time and memory are limited, so filter and aggregate in the query.
        """
        result = self._admit().sql(query)
        rows, total = result.rows[offset : offset + limit], len(result.rows)
        lines = [csv_line(result.columns), *paged(fitting(map(csv_line, rows)), offset, total, "rows")]
        lines += ["(no rows)"] * (not total and not offset)
        lines += [f"(the result was cut at {total:,} rows and has more; filter or aggregate it)"] * result.truncated
        return "\n".join([*lines, *(f"({line(note, 600)})" for note in result.notes)])

    def describe(self, path: TablePath, offset: Annotated[Offset, Field(description="Columns to skip")] = 0) -> str:
        """Describe one dataset in full: its documentation, coverage, quality warnings, every column, and a few rows."""
        access = self._admit()
        view = access.view
        dataset = view.table(_path(view, path))
        lines = [heading(dataset)] if offset else facts(view, dataset)
        columns = fitting(column_lines(view, dataset, dataset.columns[offset:], brief=False))
        lines += paged(columns, offset, len(dataset.columns), "columns")
        if dataset.has_rows and dataset.rows and not offset and len(dataset.columns) <= SAMPLE_COLUMNS:
            sample = access.preview(dataset.id, SAMPLE_ROWS)
            rows = ([line("" if cell is None else str(cell), 60) for cell in row] for row in sample.rows)
            lines += [
                "Some rows:" if dataset.table.is_sampled else "First rows:",
                csv_line(sample.columns),
                *map(csv_line, rows),
            ]
        return "\n".join(lines)

    def find_joins(
        self, paths: Annotated[list[TablePath], Field(min_length=1, max_length=MAX_TABLES)], offset: Offset = 0
    ) -> str:
        """For several tables, give the SQL that joins them, through any tables between. For one, list its joins.

        The list ends with the tables that have the same kind of rows, and so can be stacked with it.
        """
        view = self._admit().view
        paths = list(dict.fromkeys(_path(view, path) for path in paths))
        if len(paths) > 1:
            plan = plan_join(view, paths)
            warning = "\n(this join repeats rows of every table; aggregate before joining, or sums will be too large)"
            return plan.sql + warning * plan.multiplies_rows
        related = view.related(view.id_of(paths[0]), JOINS_OFFERED)
        entries = [*map(join_line, related.joinable), *(f"Stacks with {quote(u.path)}" for u in related.unionable)]
        page = paged(fitting(entries[offset : offset + JOINS_PER_PAGE]), offset, len(entries), "relations")
        return "\n".join(page) or f"No join is known for {quote(paths[0])}."

    def browse(
        self, page: Annotated[str, Field(description="A page's id; empty for the top")] = "", offset: Offset = 0
    ) -> str:
        """Show one page of the catalog, which arranges the tables by subject. Use it to learn what the lake holds."""
        view = self._admit().view
        pages, page = view.catalog.pages, page or view.catalog.root
        if page not in pages:
            raise NotFoundError(f"no page {line(page)!r} in the catalog; leave out the page to start at the top")
        entries = [*((True, key) for key in pages[page].children), *((False, path) for path in pages[page].tables)]
        texts = (
            f"page {key}: {line(pages[key].label)} ({len(view.under[key]):,} tables)"
            if is_page
            else f"table {heading(view.table(key))}"
            for is_page, key in entries[offset : offset + ENTRIES_PER_PAGE]
        )
        return "\n".join([line(pages[page].label), *paged(fitting(texts), offset, len(entries), "entries")])

    def write_notes(
        self,
        path: TablePath,
        title: Title | None = None,
        description: Description | None = None,
        columns: Annotated[dict[str, Description] | None, Field(description="Descriptions, by column name")] = None,
    ) -> str:
        """Give a dataset a title, a description, or descriptions of columns. Do so only when the user asks for it.

        Every reader of the dataset will see them, marked as a model's, so state only what the data bears out, and quote
        neither personal data nor other tables. What a person wrote cannot be replaced. An empty text takes yours back.
        """
        access = self._admit()
        given = {"title": title, "description": description, "columns": columns or None}
        if not (fields := {name: text for name, text in given.items() if text is not None}):
            raise DlorgError("there is nothing to write; give a title, a description or columns")
        path = _path(access.view, path)
        access.edit.describe_as_model(path, **fields)
        return f"Saved for {quote(path)}, marked as written by a model."


def _path(view: View, given: str) -> str:
    """Return the path of a dataset, which may be given in the quotes that replies put around it."""
    for path in (given, given[1:-1].replace('""', '"') if given.startswith('"') else given):
        if path in view.ids:
            return path
    raise NotFoundError(f"no table {line(given)!r} in the catalog; search gives the whole paths")
