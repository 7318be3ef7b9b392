"""Keep in the registry what a dataset that is set aside was judged by.

What is learnt about feeds is derived, and in no backup. Without it a broken version would be a first version, and be
published as sound. With it the usual checks come to the same verdict under today's settings, also for the next one.
"""

from collections.abc import Collection

from dlorg.feeds.deliveries import Delivery
from dlorg.feeds.partitions import PartitionState
from dlorg.pipeline.arrivals import Arrivals
from dlorg.pipeline.inspecting import HISTORY
from dlorg.pipeline.partitioning import PARTITIONS
from dlorg.records.base import Record
from dlorg.records.datasets import reason_of
from dlorg.store.registry import Registry


class Evidence(Record):
    history: list[Delivery]
    partitions: dict[str, PartitionState]


class Quarantines:
    def __init__(self, arrivals: Arrivals, registry: Registry) -> None:
        self._arrivals, self._draft, self._registry = arrivals, arrivals.draft, registry
        self._histories = self._draft.records(HISTORY, list[Delivery])
        self._partitions = self._draft.records(PARTITIONS, dict[str, PartitionState])
        with registry.read() as db:
            self._failed: dict[str, str] = dict(db.execute("SELECT dataset, checksum FROM quarantines"))

    def recall(self) -> set[str]:
        """Give the draft back what it lacks about the arrivals that had failed, and return their ids."""
        recalled = set()
        for key in self._failed.keys() & self._arrivals.ids:
            published = self._draft.datasets.get(key)
            # A workspace that was built anew before a backup was restored has judged it without its history.
            has_passed = bool(published and published.status == "ok" and not published.held_partitions)
            is_known = key in self._histories or key in self._partitions
            if is_known and not (has_passed and self._arrivals.datasets[key].checksum == self._failed[key]):
                continue
            with self._registry.read() as db:
                (record,) = db.execute("SELECT record FROM quarantines WHERE dataset = ?", [key]).fetchone()
            evidence = Evidence.model_validate_json(record)
            self._histories[key] = [delivery.replace(id=key) for delivery in evidence.history]
            self._partitions[key] = evidence.partitions
            recalled.add(key)
        return recalled

    def remember(self, checked: Collection[str], doubtful: Collection[str]) -> None:
        """Note which of the `checked` datasets are set aside by a check. Only the `doubtful` ones can be."""
        failed, released = [], []
        for key, dataset in self._arrivals.datasets.stream({*doubtful, *self._failed.keys() & checked}):
            if dataset.held_partitions or (dataset.status != "ok" and reason_of(dataset.checks)):
                evidence = Evidence(history=self._histories.get(key, []), partitions=self._partitions.get(key, {}))
                checksum = self._draft.readings[dataset.source].checksum  # the dataset may be a last good version
                failed.append((key, checksum, evidence.model_dump_json(exclude_defaults=True)))
            elif dataset.status == "ok" and key in self._failed:
                released.append((key,))
        if failed or released:
            with self._registry.write() as db:
                db.executemany("REPLACE INTO quarantines VALUES (?, ?, ?)", failed)
                db.executemany("DELETE FROM quarantines WHERE dataset = ?", released)
