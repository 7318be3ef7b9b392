"""A restricted reader's requests at scale, through the web application, in CPU time.

Usage: python -m benchmarks.reader_scale FOLDER WORKSPACE

FOLDER is that of `benchmarks.index_scale build`. Its tables are published in WORKSPACE, unless they are there already,
on pages of eight in the order of their paths. Every third folder is restricted. Queries use the real model.
"""

import os
import random
import resource
import shutil
import sys
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from fastapi.testclient import TestClient

from benchmarks.index_scale import copies, cpu_ms, question
from benchmarks.indexes import cache_in
from benchmarks.lakes import DATASETS
from dlorg import Lake
from dlorg.lake.access import Access
from dlorg.lake.gateway import Gateway
from dlorg.parallel import batched
from dlorg.records.catalog import ROOT, StoredPage
from dlorg.records.datasets import Dataset
from dlorg.records.discovery import IndexManifest
from dlorg.records.people import User
from dlorg.records.runs import Request, Run
from dlorg.settings import Settings
from dlorg.store.accounts import Accounts
from dlorg.store.history import begin_draft, publish_draft
from dlorg.store.restrictions import restrict
from dlorg.store.workspace import Workspace
from dlorg.web.app import create_app
from dlorg.web.site import Site

REQUESTS, PAGE_SIZE = 60, 8


def pages_of(ids: Iterable[str]) -> dict[str, StoredPage]:
    level = [StoredPage(label="Tables", tables=tuple(batch)) for batch in batched(ids, PAGE_SIZE)]
    pages: dict[str, StoredPage] = {}
    while len(level) > 1:
        named = {f"p{number}": page for number, page in enumerate(level, len(pages))}
        pages |= named
        level = [StoredPage(label="Pages", children=tuple(batch)) for batch in batched(named, PAGE_SIZE)]
    return pages | {ROOT: level[0]}


def publish(folder: Path, models: list[Dataset], workspace: Workspace) -> None:
    index = IndexManifest.model_validate_json((folder / "manifest.json").read_bytes())
    workspace.create()
    for name in index.entries:
        shutil.copytree(cache_in(folder).root / name, workspace.cache.root / name, copy_function=os.link)
    publish_datasets(copies(models, range(sum(part.live for part in index.parts))), workspace, {"index": index})


def publish_datasets(datasets: Iterable[Dataset], workspace: Workspace, values: dict[str, object]) -> None:
    """Publish a run of these datasets without reading any, restrict every third folder, and add a viewer."""
    draft = begin_draft(workspace, None)
    draft.put_datasets(datasets)
    paths = draft.paths.load()
    draft.records("pages", StoredPage).update(pages_of(sorted(paths, key=paths.__getitem__)))
    unmeasured = {
        name: field.annotation() for name, field in Run.model_fields.items() if field.annotation in (str, int, float)
    }
    request = Request(lake="lake", workspace=workspace.root)
    run = Run(**unmeasured | {"id": draft.id}, published=datetime.now(UTC), request=request, kind="fresh")
    for name, value in (values | {"settings": Settings(), "run": run}).items():
        draft.set_value(name, value)
    publish_draft(workspace, draft, keep=1)
    with workspace.registry.write() as db:
        columns = "id, path, source, checksum, layout, present"
        db.executemany(f"INSERT INTO datasets ({columns}) VALUES (?1, ?2, ?2, ?1, '', true)", paths.items())
        for path in sorted({path.partition("/")[0] for path in paths.values()})[::3]:
            restrict(db, path, ["others"])
    Accounts(workspace.registry).add(User(name="reader"), os.urandom(16).hex(), by="benchmark")


def visit(workspace: Workspace) -> tuple[Site, Access, TestClient]:
    """Return the site, with the viewer's access and client."""
    site = Site(Gateway(workspace, Settings().web), bool)
    secret = Accounts(workspace.registry).issue(User(name="reader"), "benchmark")
    client = TestClient(create_app(site), base_url="http://localhost", headers={"Authorization": f"Bearer {secret}"})
    access = site.gateway.admit(secret)
    assert access
    return site, access, client


def ask(models: list[Dataset], workspace: Workspace) -> None:
    (site, access, client), chance = visit(workspace), random.Random(0)
    print(f"warming up: {cpu_ms(site.warm_up):,.0f} ms")
    paths = dict(access.view.paths)
    print(f"the reader sees {len(paths):,} of {len(workspace.published().paths):,} tables")
    owner = Lake(workspace.root)

    def report(name: str, address: str, count: int = REQUESTS, *, after_edit: bool = False) -> None:
        times = []
        for key in chance.sample(sorted(paths), count):
            if after_edit:
                owner.edit.describe(paths[key], title=f"Table {chance.random()}")
            url = address.format(id=key, q=question(chance.choice(models), chance).replace("#", "").replace("&", ""))
            times.append(cpu_ms(lambda url=url: client.get(url).raise_for_status()))
        median, slow = np.percentile(times, (50, 95))
        print(f"{name}: median {median:.0f} ms, 95th percentile {slow:.0f} ms")

    report("search", "/api/search?q={q}")
    report("related", "/api/datasets/{id}/related")
    report("search with a filter", "/api/search?in=Format%3Dcsv&q={q}", 10)
    report("the search page", "/search?q={q}", 10)
    report("a dataset's columns", "/datasets/{id}/columns", 10)
    report("the home page", "/", 10)
    report("the list", "/search?in=Format%3Dcsv", 10)
    report("the first search after an edit", "/api/search?q={q}", 10, after_edit=True)
    print(f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:,.0f} MB at the peak")


def main(folder: Path, workspace: Workspace) -> None:
    models = DATASETS.validate_json((folder / "models.json").read_bytes())
    if not workspace.root.exists():
        publish(folder, models, workspace)
    ask(models, workspace)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Workspace(sys.argv[2]))
