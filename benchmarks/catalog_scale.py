"""The CPU time and memory of the catalog's steps after classifying.

    python benchmarks/catalog_scale.py WORKSPACE TABLES

The lake is the workspace's tables again and again, with their vectors and chances shaken, in one folder.
"""

import argparse
import base64
import resource
import time
from collections import UserDict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dlorg import Lake
from dlorg.discovery.catalog import show_catalog
from dlorg.discovery.catalog.context import weigh_by_context
from dlorg.discovery.catalog.describing import vector_of
from dlorg.discovery.catalog.dividing import Annealer
from dlorg.discovery.catalog.evaluation import chances_of_finding
from dlorg.discovery.catalog.hierarchy import EXACT_LIMIT, Hierarchy, problem_of
from dlorg.discovery.catalog.items import Items
from dlorg.discovery.catalog.labels import label_pages
from dlorg.discovery.catalog.paging import Pager
from dlorg.discovery.catalog.projects import group_projects
from dlorg.discovery.catalog.stored import StoredCatalog, replace_catalog
from dlorg.discovery.catalog.update import Update
from dlorg.optimizer.linkage import upgma
from dlorg.records.catalog import Description
from dlorg.settings.catalog import CatalogSettings


class AsJson(UserDict):
    """Holds descriptions as the store does, as text that is parsed at each look."""

    def __getitem__(self, key: str) -> Description:
        return Description.model_validate_json(self.data[key])


def shaken(models: Sequence[Description], count: int) -> Iterator[tuple[str, str]]:
    rng = np.random.default_rng(0)
    for number in range(count):
        model, path = models[number % len(models)], f"t{number}.csv"
        vector = (vector_of(model) + rng.normal(0, 25, len(vector_of(model)))).clip(-127, 127).astype(np.int8)
        scale = rng.uniform(0.7, 1)
        terms = {
            term: round(truth * scale, 2) for term, truth in model.terms.items() if term[0] == "/" or rng.random() < 0.7
        }
        found = model.replace(path=path, source=path, terms=terms, vector=base64.b64encode(vector).decode())
        yield f"{number:016x}", found.model_dump_json()


def measure(models: Sequence[Description], count: int) -> None:
    def timed(step: str, work: Callable[[], Any]) -> Any:
        began, result = time.process_time(), work()
        spent, peak = time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{step}: {spent:.2f} s, {1000 * spent / count:.2f} ms a table, peak {peak:,.0f} MB", flush=True)
        return result

    settings, descriptions = CatalogSettings(), AsJson()
    descriptions.data = dict(shaken(models, count + 10))
    ids, stored = list(descriptions), StoredCatalog(descriptions=descriptions)
    tables = ((key, descriptions[key]) for key in ids[:count])
    items = timed("group", lambda: weigh_by_context(group_projects(Items.of(tables))))
    start = timed("UPGMA", lambda: Hierarchy.of(upgma(problem := problem_of(items), EXACT_LIMIT), problem))
    layout = timed("one restart", Pager(items, Annealer(items, 10, start), 10).lay_out_lake)
    timed("label", lambda: label_pages(layout.pages, list(layout.pages), descriptions, settings.label_chars))
    timed("evaluate", lambda: chances_of_finding(layout.pages, items))
    timed("cross-list and store", lambda: replace_catalog(stored, layout, items, settings))
    timed("update ten tables", lambda: Update(stored, settings).apply(ids[count:], ids[:5], {}))
    paths = {key: key for key in ids[5:] if int(key, 16) % 10}
    timed("hide a tenth", lambda: show_catalog(stored.pages, descriptions, paths, settings, restricted=True))
    print(f"{len(stored.pages):,} pages, {sum(page.size for page in stored.pages.values()) / count - 1:.1f} clicks")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("tables", type=int)
    options = parser.parse_args()
    measure(list(Lake(options.workspace).snapshot.descriptions.values()), options.tables)
