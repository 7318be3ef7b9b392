"""A tiny lake with people who use it. Its runs are quick, since the embedder only counts words."""

import csv
import io
import json
import random
import shutil
import zlib

import numpy as np
import openpyxl

from dlorg import Lake
from dlorg.lake.access import Access
from dlorg.lake.views import Views
from dlorg.records.people import User
from dlorg.store.backup import restore_backup, write_backup
from dlorg.store.history import roll_back
from dlorg.store.workspace import Workspace
from tests.pipeline.running import run_plainly

STATES = ["Ohio", "Iowa", "Utah", "Texas", "Maine", "Idaho", "Oregon", "Nevada"]


class WordCounts:
    name = "word-counts"

    def embed(self, texts):
        vectors = np.zeros((len(texts), 32))
        for vector, text in zip(vectors, texts, strict=True):
            for word in text.lower().split():
                vector[zlib.crc32(word.encode()) % 32] += 1
        return vectors


def records(word, count=8, start=0):
    """Return rows that each have the word in an identifier, beside a state, a year and an amount."""
    rows = []
    for number in range(start, start + count):
        rng = random.Random(f"{word} {number}")
        rows.append([f"{word}-{number:03}", rng.choice(STATES), rng.randint(2019, 2024), rng.randint(10_000, 99_999)])
    return rows


def table(word, count=8, header=("case", "state", "year", "amount")):
    return [list(header), *records(word, count)]


def encode(name, content):
    """Return the bytes of a file. `content` is bytes, a table with its header, or a workbook's tables by name."""
    if isinstance(content, bytes):
        return content
    if name.endswith(".xlsx"):
        book, out = openpyxl.Workbook(), io.BytesIO()
        book.remove(book.active)
        for title, rows in (content if isinstance(content, dict) else {"Sheet": content}).items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        book.save(out)
        return out.getvalue()
    if name.endswith(".json"):
        return json.dumps([dict(zip(content[0], row, strict=False)) for row in content[1:]]).encode()
    text = io.StringIO()
    csv.writer(text).writerows(content)
    return text.getvalue().encode()


class Office:
    def __init__(self, folder):
        self.folder, self.files, self.workspace = folder, folder / "lake", Workspace(folder / "workspace")
        self.config = folder / "dlorg.toml"
        self.config.write_text('embedder = "tests.store.office:WordCounts"\n[watch]\nsettle_s = 0\n')
        self.write("parks.csv", table("park", header=("park", "region", "opened", "acres")))

    def write(self, path, content):
        (self.files / path).parent.mkdir(parents=True, exist_ok=True)
        (self.files / path).write_bytes(encode(path, content))

    def move(self, path, new):
        (self.files / new).parent.mkdir(parents=True, exist_ok=True)
        (self.files / path).rename(self.files / new)

    def delete(self, path):
        (self.files / path).unlink()

    def upload(self, name, content, **options):
        (self.folder / "upload").write_bytes(encode(name, content))
        return self.edit.upload(self.folder / "upload", name, **options)

    def run(self):
        run_plainly(self.files, self.workspace.root, moves=20, config=self.config)

    def rebuild(self):
        shutil.rmtree(self.workspace.derived)
        self.run()

    def roll_back(self, runs=1):
        with self.workspace.lock():
            roll_back(self.workspace, self.workspace.run_ids()[-1 - runs])

    def back_up(self):
        file = self.folder / f"backup{len(list(self.folder.glob('backup*')))}.zip"
        write_backup(self.workspace, file)
        return file

    def restore(self, file):
        restore_backup(self.workspace, file, "test", replace=True)

    @property
    def lake(self):
        return Lake(self.workspace.root)

    @property
    def edit(self):
        return self.person("administrator").edit

    def person(self, role="editor", teams=()):
        user = User(name=role, role=role, teams=teams)
        return Access(Views(self.workspace), user, mask_personal=False, sandbox=None)

    def hidden(self, teams=()):
        """Return the paths that an administrator sees, and somebody in these teams does not."""
        return set(self.person("administrator").view.ids) - set(self.person(teams=teams).view.ids)

    def shown_by_dataset(self):
        """Return, as text, every record, row and file that somebody in no team can get."""
        access, shown = self.person(), {}
        for key in access.view.paths:
            dataset = access.view.dataset(key)
            texts = [dataset.model_dump_json()]
            if dataset.usable and dataset.parquet:
                texts.append(str(access.preview(key, 1000)))
            for version in access.versions(key):
                if version.download:
                    texts.append(_as_text(b"".join(access.download(key, "original", version.download).content)))
            shown[key] = "\n".join(texts)
        return shown

    def everything_shown(self):
        return "\n".join(self.shown_by_dataset().values())


def _as_text(content):
    if not content.startswith(b"PK"):
        return content.decode()
    return str([list(sheet.values) for sheet in openpyxl.load_workbook(io.BytesIO(content))])
