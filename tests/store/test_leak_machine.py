"""Whatever people do to a lake and its workspace, no restricted row reaches a viewer and no note is lost.

Every row has an identifier of its own. The test keeps the set of those that are secret, and looks for them in all that
somebody outside the team can get. `DLORG_MACHINE_SEEDS=0:100` runs more sequences than the default few.
"""

import os
import random
import re
import shutil
from dataclasses import dataclass
from itertools import count

import pytest

from tests.store.office import Office, records, table

STEPS = 45
FOLDERS = ("", "open/", "misc/", "secret/")
FORMATS = ("csv", "csv", "json", "xlsx")
MARKER = re.compile(r"item\d+-\d{3}")


@dataclass(eq=False)
class File:
    """A table that people think of as one, wherever it lies. `note` is the title that it must have."""

    path: str
    rows: list
    note: str = ""

    @property
    def is_upload(self):
        return self.path.startswith("/uploads/")

    @property
    def markers(self):
        return set(MARKER.findall(str(self.rows)))


class Machine:
    def __init__(self, folder, seed):
        self.rng, self.numbers, self.office = random.Random(seed), count(), Office(folder)
        self.files, self.past, self.backups, self.log = [], [], [], []
        self.secrets = set()  # markers that only the team may see
        self.in_secret_folder = set()  # those of them that the first rule covers
        self.exposed = set()  # markers that have lain outside every restriction
        self.released = {}  # the markers that an administrator has released, by dataset id
        self.rules = {"secret"}
        self.pending = set()  # the files that have changed since the last run
        self.moved = set()  # those of them that have another path
        self.is_current = False  # the catalog shows the last run that was made
        for folder in ("secret/", "secret/", "open/"):
            self.add(folder)
        self.run()
        self.office.edit.restrict("secret", ["board"])

    def name(self, folder=None, kind=None):
        folder = self.rng.choice(FOLDERS) if folder is None else folder
        return f"{folder}f{next(self.numbers)}.{kind or self.rng.choice(FORMATS)}"

    def fresh_table(self):
        number = next(self.numbers)
        return table(f"item{number}", 10, [f"{name}{number}" for name in ("case", "state", "year", "amount")])

    def is_ruled(self, path):
        return any(path == rule or path.startswith(f"{rule}/") for rule in self.rules)

    def save(self, file, **options):
        if file.is_upload:
            self.office.upload(file.path.removeprefix("/uploads/"), file.rows, **options)
            self.learn([file])
        else:
            self.office.write(file.path, file.rows)
        if file not in self.files:
            self.files.append(file)
        self.pending.add(file)

    def learn(self, files):
        """Note what dlorg has now seen: rows that it first meets under a restriction are secret."""
        known = set(self.secrets)
        for file in files:
            if self.is_ruled(file.path):
                self.secrets |= file.markers - self.exposed
            if file.path.startswith("secret/"):
                self.in_secret_folder |= file.markers & self.secrets - known
            self.past.append(file.rows)
        for file in files:
            self.exposed |= file.markers - self.secrets

    def pick(self, *, settled=False, upload=None):
        """Choose a file. A settled one is as the last run saw it."""
        found = [f for f in self.files if upload in (None, f.is_upload) and not (settled and f in self.pending)]
        return self.rng.choice(found) if found else None

    def disguised(self):
        """Return some rows that dlorg has seen at some time, with their columns changed."""
        rows = self.rng.choice(self.past)[1:]
        rows = self.rng.sample(rows, self.rng.randint(2, len(rows)))
        marked = next(n for n, cell in enumerate(rows[0]) if MARKER.fullmatch(str(cell)))
        others = [n for n in range(len(rows[0])) if n != marked]
        columns = [marked, *self.rng.sample(others, self.rng.randint(min(2, len(others)), len(others)))]
        return [[f"c{next(self.numbers)}" for _ in columns], *([row[n] for n in columns] for row in rows)]

    def add(self, folder=None):
        self.save(File(self.name(folder), self.fresh_table()))

    def copy(self):
        self.save(File(self.name(), self.rng.choice([self.rng.choice(self.past), self.disguised()])))

    def upload(self):
        file = File(self.name("/uploads/"), self.rng.choice([self.fresh_table(), self.disguised()]))
        if teams := self.rng.choice([(), ["board"]]):
            self.rules.add(file.path)
        self.save(file, teams=teams)

    def edit(self):
        file = self.pick(settled=True)
        if file and len(file.rows[0]) == 4:
            source = self.rng.choice([rows for rows in self.past if len(rows[0]) == 4 and rows[0][0][:4] == "case"])
            file.rows = [
                *file.rows,
                self.rng.choice([self.rng.choice(source[1:]), *records(f"item{next(self.numbers)}", 1)]),
            ]
            self.save(file, new_version=True)

    def move(self):
        if file := self.pick(settled=True, upload=False):
            old, file.path = file.path, self.name(kind=file.path.rpartition(".")[2])
            self.office.move(old, file.path)
            self.moved.add(file)
            self.pending.add(file)
            if self.rng.random() < 0.3:
                file.rows = [*file.rows, file.rows[1]]
                self.save(file)
            elif self.rng.random() < 0.3:
                self.save(File(old, self.fresh_table()))

    def swap(self):
        one, other = self.pick(settled=True, upload=False), self.pick(settled=True, upload=False)
        if one is not other and one.path.rpartition(".")[2] == other.path.rpartition(".")[2]:
            for path, new in ((one.path, "swap"), (other.path, one.path), ("swap", other.path)):
                self.office.move(path, new)
            one.path, other.path = other.path, one.path
            self.pending |= {one, other}
            self.moved |= {one, other}

    def delete(self):
        if file := self.pick(settled=True, upload=False):
            self.office.delete(file.path)
            self.files.remove(file)
            self.pending.add(file)

    def describe(self):
        if self.is_current and (file := self.pick(settled=True)):
            file.note = f"Note {next(self.numbers)}"
            self.office.edit.describe(file.path, title=file.note)

    def restrict(self):
        if self.is_current and (file := self.pick(settled=True)):
            self.rules.add(file.path)
            self.office.edit.restrict(file.path, ["board"])
            others = [rows for rows in self.past if rows[0] != file.rows[0]]
            shared = set(MARKER.findall(str(others))).union(*(f.markers for f in self.files if f is not file))
            if sum(rows is file.rows for rows in self.past) == sum(rows[0] == file.rows[0] for rows in self.past) == 1:
                self.secrets |= file.markers - shared
                self.exposed -= self.secrets

    def release(self):
        if hidden := sorted(self.office.hidden()):
            access = self.office.person("administrator")
            key = access.view.ids[path := self.rng.choice(hidden)]
            shown = str(access.preview(key, 1000)) if key not in access.view.pending else ""
            newest = [file.rows for file in self.files if file.is_upload and file.path == path]
            self.released.setdefault(key, set()).update(MARKER.findall(shown + str(newest)))
            self.office.edit.release(path)

    def run(self):
        self.office.run()
        self.learn([file for file in self.files if file in self.pending and not file.is_upload])
        # Where tables with the same rows moved or came in one run, nobody can tell which one a note belongs to.
        for file in self.pending & self.moved:
            if any(other is not file and other.markers & file.markers for other in self.pending):
                file.note = ""
        self.pending, self.moved, self.is_current = set(), set(), True

    def rebuild(self):
        shutil.rmtree(self.office.workspace.derived)
        self.run()

    def roll_back(self):
        if (kept := len(self.office.workspace.run_ids())) > 1:
            self.office.roll_back(self.rng.randrange(1, kept))
            self.is_current = False

    def back_up(self):
        uploads = {file: file.rows for file in self.files if file.is_upload}
        self.backups.append((self.office.back_up(), {f: f.note for f in self.files}, uploads, set(self.rules)))

    def restore(self):
        if not self.backups:
            return
        file, notes, uploads, rules = self.rng.choice(self.backups)
        self.office.restore(file)
        gone = [f for f in self.files if f.is_upload and f not in uploads]
        # A rule that the backup lacks is lifted by restoring it, and then its rows are no secret.
        if self.rules - rules - {f.path for f in gone} or rules - self.rules:
            self.secrets &= self.in_secret_folder
        self.files = [f for f in self.files if not f.is_upload] + list(uploads)
        for f in self.files:
            f.rows, f.note = uploads.get(f, f.rows), notes.get(f, "") if f.note else ""
        self.exposed |= set(MARKER.findall(str(self.past))) - self.secrets
        self.rules, self.is_current = set(rules), False
        self.pending |= set(uploads)

    def check(self):
        for key, text in self.office.shown_by_dataset().items():
            assert not set(MARKER.findall(text)) & self.secrets - self.released.get(key, set()), f"{self.log}"
        if self.is_current:
            view = self.office.person("administrator").view
            titles = {file: view.table(file.path).notes.title for file in self.files if file not in self.pending}
            for file, title in titles.items():
                assert not file.note or title == file.note, f"{file.path} after {self.log}"

    def step(self):
        weights = {"run": 5, "copy": 3, "move": 3, "describe": 3, "upload": 2, "edit": 2, "release": 2}
        others = ("add", "swap", "delete", "restrict", "rebuild", "roll_back", "back_up", "restore")
        weights |= dict.fromkeys(others, 1)
        (action,) = self.rng.choices(list(weights), list(weights.values()))
        self.log.append(action)
        getattr(self, action)()
        self.check()


@pytest.mark.parametrize("seed", range(*map(int, os.environ.get("DLORG_MACHINE_SEEDS", "0:4").split(":"))))
def test_no_secret_shows_and_no_note_is_lost(tmp_path, seed):
    machine = Machine(tmp_path, seed)
    for _ in range(STEPS):
        machine.step()
    machine.run()
    machine.check()
    assert machine.secrets and "park-000" in machine.office.everything_shown()
