"""The lake as one reader sees it: a published run, under people's edits, less what the reader may not see.

Every surface answers from a view, so that a restriction is enforced in one place.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property

from dlorg.errors import DlorgError, NotFoundError
from dlorg.lake.groups import Groups, classify
from dlorg.lake.loaded import LoadedSnapshot
from dlorg.lake.masking import masked, personal_columns
from dlorg.records.catalog import Catalog
from dlorg.records.datasets import Dataset, Notes, Summary
from dlorg.records.discovery import Hit, Joinable, Related
from dlorg.records.duplicates import Family, Group
from dlorg.records.people import Claim, Clearance, PageName, Process
from dlorg.store.copy_pages import with_copies
from dlorg.store.curated import Curation
from dlorg.store.page_names import place_names, tables_under, with_names
from dlorg.store.uploads import table_path

SQL_WORDS = re.compile(r"""--[^\n]*|/\*(?s:.*?)(?:\*/|$)|"((?:[^"]|"")*+)"|'((?:[^']|'')*+)'|(\w+)""")
JOINS_OFFERED = 50  # the most that anyone was shown, and so may have confirmed


class View:
    def __init__(self, loaded: LoadedSnapshot, curation: Curation, clearance: Clearance) -> None:
        self.loaded, self.curation, self.clearance = loaded, curation, clearance
        self.pending = self._unpublished_uploads()
        everything = loaded.paths | {dataset.id: path for path, dataset in self.pending.items()}
        self._is_limited = not all(map(self.allows, curation.restrictions.teams))
        # After a rollback, a dataset may be published under a path that it has since left for a restricted one.
        self.hidden = frozenset(
            path
            for key, path in (everything.items() if self._is_limited else ())
            if not all(map(self.allows, {path, curation.paths.get(key, path)}))
        )
        self.paths = {key: path for key, path in everything.items() if path not in self.hidden}  # by dataset id
        self.ids = {path: key for key, path in self.paths.items()}
        self._visible = frozenset(self.ids) if self.hidden else None
        self._tables: dict[str, Dataset] = {}

    def allows(self, path: str) -> bool:
        return self.curation.restrictions.allows(path, self.clearance.teams)

    def sees_whole(self, source: str) -> bool:
        """Whether neither a file nor any sheet of it is hidden."""
        return self.allows(source) and not any(path.startswith(f"{source}#") for path in self.hidden)

    def known_path(self, dataset_id: str) -> str | None:
        """The path of a dataset that the reader may see, also if it has left the lake."""
        if path := self.paths.get(dataset_id):
            return path
        path = None if dataset_id in self.loaded.paths else self.curation.paths.get(dataset_id)
        return path if path and self.allows(path) else None

    def table(self, path: str) -> Dataset:
        if path not in self.ids:
            raise NotFoundError(f"no table {path!r} in the catalog; `dlorg tables` lists the paths")
        if path not in self._tables:
            dataset = self._published(path)
            dataset = dataset.replace(notes=self._notes(dataset), family=self._family(dataset))
            self._tables[path] = dataset if self.clearance.personal else masked(dataset)
        return self._tables[path]

    @cached_property
    def tables(self) -> list[Dataset]:
        """By path; uploads that no run has seen yet come last."""
        self.loaded.load_datasets()
        return [self.table(path) for path in self.ids]

    @cached_property
    def summaries(self) -> list[Summary]:
        published, edited = self.loaded.summaries, self.curation.notes
        found = (published.get(path) or self.pending[path].summary for path in self.ids)
        return [
            d.replace(notes=self._notes(d), family=self._family(d)) if d.family or d.id in edited else d for d in found
        ]

    @cached_property
    def rows(self) -> int:
        return sum(summary.rows for summary in self.summaries if summary.usable)

    def readable(self, path: str) -> Dataset:
        """The dataset, if it has rows to read."""
        dataset = self.table(path)
        if not dataset.usable:
            raise DlorgError(f"{path} was set aside: {dataset.reason}")
        if path in self.pending:
            raise DlorgError(f"{path} can be read once a run has published it; `dlorg run` starts one")
        if not dataset.parquet:
            raise DlorgError(f"{path} is not a table")
        return dataset

    def named_in(self, query: str) -> list[Dataset]:
        """The tables whose paths an SQL query holds as names or strings, as DuckDB takes either after FROM."""
        names = [
            (name.replace('""', '"'), True) if name else (text.replace("''", "'") or word, False)
            for name, text, word in SQL_WORDS.findall(query)
        ]
        # An unreadable dataset gets its explanation only where the query surely means it.
        paths = [path for path, quoted in names if path in self.ids and (quoted or self.table(path).parquet)]
        return [self.readable(path) for path in dict.fromkeys(paths)]

    def masked_columns(self, path: str) -> frozenset[str]:
        return frozenset() if self.clearance.personal else personal_columns(self.table(path))

    @cached_property
    def catalog(self) -> Catalog:
        readers = (self._is_limited, self.hidden.difference(self.pending), frozenset(self.curation.not_copies))
        size = self.loaded.snapshot.settings.catalog.page_size
        generated = self.loaded.catalog_for(readers, lambda: with_copies(self._own_catalog(), self.summaries, size))
        return with_names(
            generated, [(key, name) for key, name in self.page_names if not self._leaks_hidden_words(name)]
        )

    @cached_property
    def page_names(self) -> list[tuple[str, PageName]]:
        return place_names(self.curation.page_names, self.loaded.snapshot.catalog, self.loaded.paths)

    @cached_property
    def under(self) -> dict[str, frozenset[str]]:
        """The paths on each page or below it."""
        return tables_under(self.catalog)

    @cached_property
    def groups(self) -> Groups:
        return classify(self.summaries, self.curation.groupings.values())

    def search(self, query: str, k: int = 10, within: Collection[str] | None = None) -> list[Hit]:
        visible = self._visible if within is None else self.ids.keys() & within
        queries = [query]
        if len(query.split()) > 1 and (llm := self.loaded.llm):  # one word is a name or a value, meant as it stands
            queries.append(llm.rephrase(query))
        index, personal = self.loaded.index, self.clearance.personal
        found = [
            hit
            for text in dict.fromkeys(queries)
            for folded in index.search(text, k, visible=visible, personal=personal, edited=self._edited_notes)
            for hit in self._unfold(folded)
        ]
        hits, seen = [], set[str]()
        for hit in sorted(found, key=lambda hit: -hit.score):
            if hit.path not in seen:
                hits.append(hit)
                seen.update((hit.path, *hit.copies))
        return hits[:k]

    def arrange(self, hits: Sequence[Hit]) -> Catalog:
        from dlorg.discovery.catalog import arrange

        loaded = self.loaded
        return arrange([self.table(hit.path) for hit in hits], loaded.describer, loaded.snapshot.settings.catalog)

    def related(self, path: str, k: int = 10) -> Related:
        """Confirmed joins come first. Rejected ones are left out, and masked columns' values count for nothing."""
        dataset = self.table(path)
        if not dataset.usable:
            raise DlorgError(f"{path} was set aside: {dataset.reason}")
        if path in self.pending:
            return Related()
        verdicts = self.curation.verdicts
        judged = sum(claim.kind == "join" and claim.dataset == dataset.id for claim in verdicts)
        wanted = max(k, JOINS_OFFERED) + judged if judged else k
        found = self.loaded.related(path, wanted, self._visible, self.clearance.personal)
        joins = [join for join in found.joinable if verdicts.get(self.join_claim(path, join), True)]
        joins.sort(key=lambda join: self.join_claim(path, join) not in verdicts)
        return Related(joinable=tuple(joins[:k]), unionable=found.unionable[:k])

    def join_claim(self, path: str, join: Joinable) -> Claim:
        return Claim("join", self.ids[path], join.column, self.ids[join.path], join.other_column)

    def duplicates(self, path: str, limit: int, offset: int = 0) -> list[tuple[Group, bool | None]]:
        """A page of the groups of duplicate rows, each with its verdict, if it has one."""
        from dlorg.dedup.table import read_groups

        dataset, hidden = self.table(path), self.masked_columns(path)
        groups = read_groups(dataset, dataset.duplicates_folder, limit, offset) if dataset.duplicates_folder else []
        return [
            # A key is a hash of the values, against which guesses could be checked.
            (
                group.mask(hidden).replace(key="") if hidden else group,
                self.curation.verdicts.get(Claim("rows", dataset.id, group.key, dataset.id)),
            )
            for group in groups
        ]

    @cached_property
    def processes(self) -> dict[int, Process]:
        """Those whose datasets the reader may all see."""
        return {
            process.id: process if self._may_read_script(process) else process.replace(script="")
            for process in self.curation.processes
            if all(map(self.known_path, process.inputs + process.outputs))
        }

    def _may_read_script(self, process: Process) -> bool:
        """A script can name tables besides its inputs, and quote values of those that it reads."""
        paths = [self.paths.get(key) for key in process.inputs + process.outputs]
        if not self.clearance.personal and any(path is None or self.masked_columns(path) for path in paths):
            return False
        return not any(path.partition("#")[0].rpartition("/")[2] in process.script for path in self.hidden)

    def _leaks_hidden_words(self, name: PageName) -> bool:
        """Whether a page's name has a word that, among its tables, only hidden ones have."""
        paths = {self.loaded.paths.get(key) for key in name.datasets}
        if self.hidden.isdisjoint(paths):
            return False
        open_words, hidden_words = set[str](), set[str]()
        for dataset in map(self._published, filter(None, paths)):
            notes = self._notes(dataset)
            texts = (dataset.path, notes.title, notes.description, *notes.tags, *(c.name for c in dataset.columns))
            (hidden_words if dataset.path in self.hidden else open_words).update(_words(" ".join(texts)))
        return not _words(name.name).isdisjoint(hidden_words - open_words)

    def _published(self, path: str) -> Dataset:
        return self.loaded.dataset(path) or self.pending[path]

    def _unpublished_uploads(self) -> dict[str, Dataset]:
        uploads = [upload for upload in self.curation.uploads if upload.path not in self.loaded.snapshot.stamps]
        ids = {path: key for key, path in self.curation.paths.items()} if uploads else {}
        return {
            path: Dataset(
                id=ids[path],
                path=path,
                source=upload.path,
                size=upload.size,
                modified=upload.at.timestamp(),
                checksum=upload.checksum,
                status="ok" if table.status == "ok" else "quarantined",
                reason=table.reason,
                table=table.replace(parquet=""),
                folder=self.loaded.workspace.files,
            )
            for upload in uploads
            for table in upload.tables
            if (path := table_path(upload.path, table)) in ids
        }

    def _notes(self, dataset: Dataset | Summary) -> Notes:
        typed = self.curation.notes.get(dataset.id)
        if typed is None:
            return dataset.notes
        return dataset.notes.replace(**{field: getattr(typed, field) for field in typed.model_fields_set})

    @cached_property
    def _edited_notes(self) -> dict[str, Notes]:
        """Those that differ from what the index was built with, by path."""
        paths = [path for key in self.curation.notes if (path := self.paths.get(key)) and path not in self.pending]
        annotated = [self.loaded.summaries[path] for path in paths]
        return {d.path: notes for d in annotated if dict(notes := self._notes(d)) != dict(d.notes)}

    def _stands_alone(self, path: str) -> bool:
        return self.ids[path] in self.curation.not_copies

    def _family(self, dataset: Dataset | Summary) -> Family | None:
        family = dataset.family
        if not family or self._stands_alone(dataset.path):
            return None
        members = {m.path: m for m in family.members if m.path in self.ids and not self._stands_alone(m.path)}
        if len(members) < 2:
            return None
        if family.lead not in members:  # the differences describe the lead
            members = {path: member.replace(difference="") for path, member in members.items()}
        return Family(
            lead=family.lead if family.lead in members else next(iter(members)),
            newest=family.newest if family.newest in members else "",
            fullest=family.fullest if family.fullest in members else "",
            members=tuple(members.values()),
        )

    def _unfold(self, hit: Hit) -> list[Hit]:
        """Give a hit of its own to each dataset that people said is no copy."""
        alone = [path for path in (hit.path, *hit.copies) if self._stands_alone(path)]
        folded = [path for path in (hit.path, *hit.copies) if path not in alone]
        hits = [hit.replace(path=path, copies=()) for path in alone]
        if folded:
            hits.append(hit.replace(path=folded[0], copies=tuple(folded[1:])))
        return sorted(hits, key=lambda found: found.path != hit.path)

    def _own_catalog(self) -> Catalog:
        snapshot = self.loaded.snapshot
        catalog = snapshot.catalog
        if not self._is_limited and not self.curation.not_copies:
            return catalog
        # A copy is listed once it stands alone, or stands in for a hidden lead.
        listed = [
            summary.path
            for summary in self.summaries
            if summary.usable and summary.path not in self.pending
            if not summary.family or summary.family.lead == summary.path
        ]
        beside = defaultdict(list)
        for path in listed:
            if (family := self.loaded.summaries[path].family) and family.lead != path:
                beside[family.lead].append(path)
        pages = {
            key: page.replace(
                tables=(*(path for lead in page.own_tables for path in (lead, *beside[lead])), *page.cross_listed)
            )
            for key, page in catalog.pages.items()
        }
        # Even with nothing hidden today, a label may still tell of a restricted table that has left the lake.
        if not self._is_limited:
            return catalog.replace(pages=pages)
        from dlorg.discovery.catalog import restrict_catalog

        # Not through `table`, which would keep them all in memory.
        datasets = [found.replace(notes=self._notes(found)) for found in filter(None, map(snapshot.dataset, listed))]
        return restrict_catalog(
            catalog.replace(pages=pages), datasets, self.loaded.describer, snapshot.settings.catalog
        )


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[^\W_]{4,}", text.casefold())}
