"""From an organization, or from a list of search hits, to a catalog."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from dlorg.discovery.catalog.fold import fold_by_meaning, fold_organization
from dlorg.discovery.catalog.guests import Readers, invite_guests
from dlorg.discovery.catalog.labellers import Writer
from dlorg.discovery.catalog.terms import Descriptions
from dlorg.discovery.catalog.tree import Node, assign_ids, inherit_ids
from dlorg.discovery.catalog.update import Update
from dlorg.embed.base import Embedder
from dlorg.embed.facets import fingerprint
from dlorg.llm import Llm
from dlorg.records.catalog import Catalog
from dlorg.records.datasets import Dataset
from dlorg.settings.catalog import CatalogSettings

if TYPE_CHECKING:  # these load Numba, which a search has no time for
    from dlorg.embed.topics import Topics
    from dlorg.optimizer.organization import Organization

HITS_ON_A_PAGE = 4  # fewer than in the catalog, or ten hits would stay one list
KEPT_SHARE = 0.7  # of the tables, before and after: with fewer in common, the old pages no longer suit the lake


def build_catalog(
    datasets: Sequence[Dataset],
    topics: "Topics",
    organization: "Organization",
    embedder: Embedder,
    settings: CatalogSettings,
    previous: Catalog | None = None,
    llm: Llm | None = None,
    *,
    refold: bool = False,
) -> Catalog:
    """`datasets` are those that the topics were built from, in the same order.

    With `previous`, its pages stay and only the changes are worked in. If `refold` is set, or much of the lake has
    changed, the organization is folded anew, and pages that hold mostly the same tables keep their ids.
    """
    descriptions = Descriptions(datasets, embedder)
    writer = Writer(descriptions, settings, llm)
    digests = {dataset.id: fingerprint(dataset) for dataset in datasets}
    old = Node()
    if previous is not None:
        old = Node.from_catalog(previous, {dataset.path: number for number, dataset in enumerate(datasets)})
        kept = set(old.members())
        changed = {
            table
            for table, dataset in enumerate(datasets)
            if table not in kept or previous.digests.get(dataset.id) != digests[dataset.id]
        }
        before = sum(len(page.own_tables) for page in previous.pages.values())
        if not refold and len(kept) >= KEPT_SHARE * max(before, len(datasets)):
            if changed or len(kept) < before:
                Update(old, descriptions, writer, settings).apply(changed, before - len(kept))
            return old.to_catalog(datasets).replace(digests=digests)
    root = fold_organization(organization, topics.problem, descriptions, settings)
    inherit_ids(root, old)
    assign_ids(root, datasets)
    writer.label_new_pages(root)
    if settings.cross_list:
        invite_guests(Readers(root, descriptions), range(len(datasets)), settings.page_size)
    return root.to_catalog(datasets).replace(digests=digests)


def arrange(datasets: Sequence[Dataset], embedder: Embedder, settings: CatalogSettings) -> Catalog:
    """Group search hits into labelled pages. Each is listed once, and within a page they keep their order."""
    descriptions = Descriptions(datasets, embedder)
    page_size = min(settings.page_size, max(HITS_ON_A_PAGE, len(datasets) // 3))
    root = fold_by_meaning(range(len(datasets)), descriptions, page_size)
    assign_ids(root, datasets)
    Writer(descriptions, settings).label_new_pages(root)
    return root.to_catalog(datasets)
