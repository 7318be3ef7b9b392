"""Keep, for each feed that delivers at regular times, when its next delivery is due."""

import time
from collections.abc import Collection, Sequence

from dlorg.feeds.calendar import Named
from dlorg.feeds.lateness import ARRIVALS_KEPT, DUE, Due, due_by_name, learn_due
from dlorg.records.datasets import Dataset
from dlorg.store.snapshot import Draft

ARRIVALS = "arrival times"  # the kind of the records with the times at which a dataset's file was written


class Schedule:
    def __init__(self, draft: Draft) -> None:
        self._due, self._times, self._now = draft.records(DUE, Due), draft.records(ARRIVALS, list[float]), time.time()

    def forget(self, ids: Collection[str]) -> None:
        self._due.delete(self._due.many(ids))

    def note_version(
        self, dataset: Dataset, published: Dataset, names: Sequence[Named | None], *, is_accepted: bool
    ) -> None:
        """A file that is written again with the same rows has arrived too. `names` are those of its partitions."""
        times = self._times.get(dataset.id) or [published.modified]
        if dataset.modified not in times:
            self._times[dataset.id] = times = [*times, dataset.modified][-ARRIVALS_KEPT:]
        if len(times) > 1:
            due = learn_due(times, is_watched=True, now=self._now) or due_by_name(names, dataset.modified)
            self._set(dataset.id, due, is_accepted)

    def note_series(
        self,
        ids: Sequence[str],
        times: Sequence[float],
        names: Sequence[Named | None],
        *,
        is_watched: bool,
        is_accepted: bool,
    ) -> None:
        """`times` are those of the last members. The other flags are about the very last, which bears the warning."""
        due = learn_due(times, is_watched=is_watched, now=self._now)
        due = due or (due_by_name(names, times[-1]) if is_watched else None)
        self.forget(ids[:-1])
        self._set(ids[-1], due and due.replace(others=tuple(ids[-len(times) : -1])), is_accepted)

    def _set(self, key: str, due: Due | None, is_accepted: bool) -> None:
        """To accept a feed while it is late says that it has ended. Another delivery would start it again."""
        if not due:
            self.forget([key])
            return
        old = self._due.get(key)
        has_ended = bool(
            old and old.last == due.last and (old.has_ended or (is_accepted and self._now > old.late_after))
        )
        self._due[key] = due.replace(has_ended=has_ended)
