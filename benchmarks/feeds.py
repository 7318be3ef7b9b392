"""Replay real series delivery by delivery, and count the false alarms and the planted faults that are caught.

    python -m benchmarks.feeds DATA [--half 2] [--form growing] [--sound-only] [--cache DIR] [--verbose]

Each delivery goes through reading, profiling and the pipeline's own checking and collecting steps, without the
embedding model or Prefect. Nothing is ever accepted. The first delivery of a series has nothing to be judged by, and
is not counted. Faults are planted in one delivery of each replay, the second, the fourth or the last but one, and
then taken back. One is caught if it fails a check that the sound delivery does not. A note fails no check.
"""

import argparse
import csv
import io
import random
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.feed_faults import FAULTS, Victim
from benchmarks.feed_series import FORMS, LISTING, File, Series, all_series
from dlorg.ingest.read import VERSION, read_source
from dlorg.pipeline.arrivals import open_arrivals
from dlorg.pipeline.checking import validate
from dlorg.pipeline.collecting import update_collections
from dlorg.quality.profile import profile_table
from dlorg.records.base import digest
from dlorg.records.datasets import Dataset
from dlorg.records.profiles import Check, TableProfile
from dlorg.records.runs import ChangeSet, Reading
from dlorg.records.tables import Table
from dlorg.settings import Settings
from dlorg.store.cache import Cache
from dlorg.store.database import Database
from dlorg.store.snapshot import Draft

SETTINGS = Settings()
PLANTED_AT = (1, 3, -2)


class TakenBackError(Exception):
    pass


class Replay:
    """One series' lake, as a draft that is never published."""

    def __init__(self, folder: Path, cache: Cache) -> None:
        database = Database(Path(tempfile.mkdtemp(dir=folder), "records.sqlite"))
        database.create()
        self.draft, self.seconds = Draft("1", database, cache), 0.0
        self.of_earlier: list[Check] = []  # the failures that the last delivery brought on earlier files
        self.notes: list[Check] = []  # that the last delivery got

    def deliver(self, file: File) -> list[Check]:
        """Return the checks that the file fails. An earlier partition's failures count once, when they are new."""
        draft, dataset = self.draft, self._read(file)
        before = draft.datasets.get(dataset.id)
        known = {_subject(check) for check in before.checks if check.member} if before else ()
        draft.readings[dataset.path] = Reading(path=dataset.path, stamp="", size=0, modified=0)
        arrivals = open_arrivals(draft, (dataset.id,), ())
        arrivals.store([dataset])
        start = time.process_time()
        arrivals = validate(arrivals, SETTINGS.quality, SETTINGS.read, {}, {})
        self.seconds += time.process_time() - start
        # A delivery may also bring a warning on an earlier file, such as one that now proves to be incomplete.
        earlier = [one for batch in arrivals.batches() for one in batch if one.id != dataset.id]
        self.of_earlier = [check for one in earlier for check in _newly_failed(one, draft.datasets[one.id])]
        changed = draft.put_datasets(one for batch in arrivals.batches() for one in batch)
        update_collections(draft, ChangeSet(tuple(changed)), {})
        unread = [Check(rule="unreadable", passed=False, action="quarantine")] * (dataset.status != "ok")
        news = [check for check in draft.datasets[dataset.id].checks if _subject(check) not in known]
        self.notes = [check for check in news if check.is_note]
        return [*unread, *(check for check in news if not check.passed)]

    @contextmanager
    def taken_back(self) -> Iterator[None]:
        with suppress(TakenBackError), self.draft.transaction():
            yield
            raise TakenBackError

    def _read(self, file: File) -> Dataset:
        cache, is_partition = self.draft.cache, "=" in file.path
        texts = {one.path if is_partition else "delivery.csv": _as_text(one) for one in (*file.beside, file)}
        checksum, path = (digest(texts), "feed") if is_partition else (digest(*texts.values()), file.path)

        def read(out: Path) -> tuple[Table, TableProfile | None]:
            with tempfile.TemporaryDirectory(dir=cache.scratch) as folder:
                for name, text in texts.items():
                    Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                    Path(folder, name).write_text(text, encoding="utf-8")
                source = Path(folder, path if is_partition else "delivery.csv")
                table = read_source(source, source.name, out, SETTINGS.read)[0]
            return table, profile_table(out / table.parquet, table) if table.parquet else None

        entry = cache.entry("read", checksum, VERSION)
        table, profile = cache.fill(entry, tuple[Table, TableProfile | None], read)
        names = dict.fromkeys(("id", "path", "source"), path)
        studied = {"table": table, "folder": entry, "profile": profile, "profile_folder": entry}
        status = "ok" if table.status == "ok" else "quarantined"
        return Dataset(**names, **studied, size=0, modified=0, checksum=checksum, status=status)


def _subject(check: Check) -> tuple[str, str, str, bool]:
    return check.member, check.rule, check.column, check.passed


def _newly_failed(now: Dataset, before: Dataset) -> list[Check]:
    known = set(map(_subject, before.checks))
    return [check for check in now.checks if not check.passed and _subject(check) not in known]


def _as_text(file: File) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([file.header, *file.rows])
    return text.getvalue()


def victims(series: Series, place: int) -> Iterator[tuple[str, File]]:
    """Yield a random half of the faults that a delivery can have. In a growing file, some touch only the new rows."""
    for number, fault in enumerate(FAULTS):
        chance, file = random.Random(f"{series.name} {place} {fault.__name__}"), series.files[place]
        if chance.random() < 0.5:
            continue
        for first in (file.old_rows, 0) if (number + place // 2) % 2 else (0,):
            if (broken := fault(Victim(series, place, first, chance))) and broken != file:
                yield fault.__name__.replace("_", " ") + " (new rows)" * bool(first), broken
                break


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help=f"a folder with {LISTING}, or with fivethirtyeight/ and mixed/")
    parser.add_argument("--half", type=int, choices=(1, 2), help="replay half of the series, by a hash of their names")
    parser.add_argument("--form", action="append", choices=FORMS, help="replay only in this form; may be repeated")
    parser.add_argument("--sound-only", action="store_true", help="plant no faults")
    parser.add_argument("--cache", type=Path, help="keep what was read here, for the next time")
    parser.add_argument("--verbose", action="store_true", help="list the false alarms, the notes and the misses")
    options = parser.parse_args()
    sound, faults, seconds = defaultdict(Counter), defaultdict(Counter), 0.0
    with tempfile.TemporaryDirectory() as scratch:
        cache = Cache(options.cache or Path(scratch, "cache"), Path(scratch))
        cache.root.mkdir(parents=True, exist_ok=True)
        for series in all_series(options.data, options.half):
            if series.form not in (options.form or FORMS):
                continue
            replay, chance = Replay(Path(scratch), cache), random.Random(f"{series.name} {series.files[0].path}")
            places = () if options.sound_only else {chance.choice(PLANTED_AT) % len(series.files)} - {0}
            for place, file in enumerate(series.files):
                planted = []
                for name, broken in victims(series, place) if place in places else ():
                    with replay.taken_back():
                        planted.append((name, replay.deliver(broken)))
                failed, where = replay.deliver(file), f"{series.name} ({series.form}) {place} {file.path}"
                if place:
                    raised = [*failed, *replay.of_earlier]
                    is_set_aside = any(check.action == "quarantine" for check in raised)
                    sound[series.form].update(deliveries=1, warned=bool(raised), quarantined=is_set_aside)
                    sound[series.form].update(noted=bool(replay.notes and not raised))
                    for check in (raised or replay.notes)[:3] if options.verbose else ():
                        kind = "NOTE" if check.is_note else "ALARM"
                        print(f"{kind} {where}: {check.action} {check.rule}: {check.message}")
                usual = {(check.rule, check.column) for check in failed}
                for name, checks in planted:
                    news = [check for check in checks if (check.rule, check.column) not in usual]
                    for row in (name.removesuffix(" (new rows)"), "all", f"all, {series.form}"):
                        faults[row].update(planted=1, caught=bool(news), once=len(news) == 1)
                    if options.verbose:
                        verdict = {0: "MISS", 1: "CAUGHT"}.get(len(news), "SEVERAL")
                        print(f"{verdict} {where} {name}: {' | '.join(check.message for check in news)}")
            seconds += replay.seconds
    print("| Sound deliveries | Replayed | Raised a warning | Quarantined | Only a note |\n|---|---|---|---|---|")
    for form, counts in (*sound.items(), ("all", total := sum(sound.values(), Counter()))):
        warned, noted = (f"{counts[name]} ({counts[name] / counts['deliveries']:.1%})" for name in ("warned", "noted"))
        print(f"| {form} | {counts['deliveries']} | {warned} | {counts['quarantined']} | {noted} |")
    print("\n| Fault | Planted | Caught | With one message |\n|---|---|---|---|")
    for name, counts in sorted(faults.items(), key=lambda item: (item[0].startswith("all"), item[0])):
        share = counts["caught"] / counts["planted"]
        print(f"| {name} | {counts['planted']} | {counts['caught']} ({share:.1%}) | {counts['once']} |")
    judged = total["deliveries"] + faults["all"]["planted"]
    print(f"\nChecking took {1000 * seconds / judged:.1f} CPU-ms for each delivery.")


if __name__ == "__main__":
    main()
