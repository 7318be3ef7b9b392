"""Keep the joins that have held, and check them whenever a table at either end changes."""

from collections.abc import Callable, Collection, Iterable, Mapping

from dlorg.feeds.references import Link, LinkFinder, is_whole
from dlorg.records.datasets import Dataset
from dlorg.records.expectations import SUITE_EDITS, VALIDATIONS, Outcome, SuiteEdits, Validation
from dlorg.records.profiles import Check
from dlorg.settings.quality import QualitySettings
from dlorg.store.snapshot import Draft

LINKS, LINKS_BY_END = "links", "links by dataset"


class Links:
    """`current` returns a dataset as this run will publish it."""

    def __init__(self, draft: Draft, settings: QualitySettings, current: Callable[[str], Dataset | None]) -> None:
        self._draft, self._settings, self._current = draft, settings, current
        self._records, self._ends, self._finder = (
            draft.records(LINKS, Link),
            draft.lookup(LINKS_BY_END),
            LinkFinder(draft),
        )

    def learn(self, predecessors: Mapping[str, str]) -> None:
        """Learn the links of tables from their published versions or, for new members, from siblings; all by id."""
        for key, earlier in predecessors.items():
            if not (old := self._draft.datasets.get(earlier)):
                continue
            links = list(self._finder.held(old, lambda link: link.key in self._records))
            if key != earlier:
                links = [*links, *self._of([earlier]).values()]
                links = [link.replace(id=key, blamed="", orphans=0) for link in links if link.id == earlier]
            self._records.write({link.key: link for link in links})
            self._ends.put_many({link.key: [link.id, link.reference.id] for link in links})

    def check(self, passed: Collection[str], accepted: Collection[str]) -> dict[str, list[Check]]:
        """Test the links of these datasets. Return the failures of each dataset that may have any, or has had."""
        links = self._of(passed) if self._records else {}
        affected = {link.blamed for link in links.values()}
        links = {key: self._test(link, accepted) for key, link in links.items()}
        self._records.write(links)
        failures: dict[str, list[Check]] = {
            key: [] for key in affected.union(one.blamed for one in links.values()) if key
        }
        for link in self._of(failures).values():
            table, other = self._current(link.id), self._current(link.reference.id)
            if link.blamed in failures and table and other:
                failures[link.blamed].append(link.failure(table, other))
        return failures

    def _of(self, ids: Iterable[str]) -> dict[str, Link]:
        return self._records.many(sorted({key for keys in self._ends.find(ids).values() for key in keys}))

    def _test(self, link: Link, accepted: Collection[str]) -> Link:
        table, other = self._current(link.id), self._current(link.reference.id)
        sound = link.replace(blamed="", orphans=0)
        if not (table and other and all(is_whole(one, self._draft.cache) for one in (table, other))):
            return sound
        edits = self._draft.records(SUITE_EDITS, SuiteEdits).get(link.id) or SuiteEdits()
        is_off = any(self._settings.rules_for(one.path, one.source).orphans == "off" for one in (table, other))
        is_declared = any(one.columns == link.reference.columns for one in table.declared.references)
        if is_off or is_declared or link.expectation.key in edits.removed:
            return sound
        outcome = link.test(table, other)
        result = outcome.result
        if link.blamed in accepted and result.unexpected_count:
            sound = sound.replace(tolerated=min(1, result.unexpected_count / result.considered + 0.005))
            result = (outcome := sound.test(table, other)).result
        self._add_to_suite(link, outcome)
        if result.success or result.error:
            return sound
        blamed = link.blamed or self._culprit(link, table)
        return link.replace(blamed=blamed, orphans=result.unexpected_count, rows=result.considered)

    def _culprit(self, link: Link, table: Dataset) -> str:
        """Blame the referred table if the rows all have a partner in its published version."""
        before = self._draft.datasets.get(link.reference.id)
        did_hold = before and is_whole(before, self._draft.cache) and link.test(table, before).result.success
        return link.reference.id if did_hold else link.id

    def _add_to_suite(self, link: Link, outcome: Outcome) -> None:
        records = self._draft.records(VALIDATIONS, Validation)
        validation = records.get(link.id) or Validation()
        others = [one for one in validation.outcomes if one.expectation.key != outcome.expectation.key]
        records[link.id] = validation.replace(outcomes=(*others, outcome))
