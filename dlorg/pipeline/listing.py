"""What the sources hold now, and how that differs from what a run read."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from time import sleep, time
from types import MappingProxyType

from dlorg.errors import DamagedError, DlorgError
from dlorg.records.base import digest
from dlorg.records.datasets import LAKE
from dlorg.sources.base import Item, Source, prefix
from dlorg.store.snapshot import Snapshot


@dataclass(frozen=True)
class Listing:
    """Paths are those of the catalog, with their source's prefix. Prefect would walk through a plain dict."""

    items: Mapping[str, Item]
    origins: Mapping[str, str]  # the source of each item that is not the lake's
    changed: tuple[str, ...] = ()  # new, or of another version than was read
    gone: tuple[str, ...] = ()
    moving: frozenset[str] = frozenset()  # those of `changed` that are still being written

    def origin(self, path: str) -> str:
        return self.origins.get(path, LAKE)

    def against(self, snapshot: Snapshot | None) -> "Listing":
        """Return the listing with its differences from what that run read."""
        stamps: dict[str, str] = {}
        with suppress(DamagedError):  # the run then starts from nothing
            stamps = snapshot.stamps.load() if snapshot else {}
        changed = tuple(path for path, item in self.items.items() if stamps.get(path) != item.version)
        return replace(self, changed=changed, gone=tuple(sorted(stamps.keys() - self.items.keys())))

    @property
    def settled(self) -> list[str]:
        """The changed items that are ready to be read."""
        return [path for path in self.changed if path not in self.moving]

    @property
    def digest(self) -> str:
        return digest([(path, self.items[path].version) for path in self.changed], self.gone)


def list_sources(lake: str, sources: Mapping[str, Source], previous: Snapshot | None) -> Listing:
    items = {item.path: item for item in sources[LAKE].list()}
    if not items:
        kept = "; if it is a share, mount it again. The published catalog is kept" if previous else ""
        raise DlorgError(f"{lake} holds no files to organize{kept}")
    origins = {}
    for name, source in sources.items():
        for item in source.list() if name != LAKE else ():
            items[path := prefix(name) + item.path], origins[path] = item, name
    return Listing(MappingProxyType(items), MappingProxyType(origins)).against(previous)


def settle(listing: Listing, sources: Mapping[str, Source], settle_s: float) -> Listing:
    """If an item was written a moment ago, wait, and see whether it still changes."""
    now = time()
    young = [path for path in listing.changed if listing.items[path].modified > now - settle_s]
    if not young:
        return listing
    sleep(min(max(listing.items[path].modified for path in young) + settle_s - now, settle_s))
    moving = (path for path in young if not is_as_listed(sources[listing.origin(path)], listing.items[path]))
    return replace(listing, moving=frozenset(moving))


def is_as_listed(source: Source, item: Item) -> bool:
    try:
        return bool(item.problem) or source.version(item) == item.version
    except FileNotFoundError:
        return False
    except Exception:  # each source has errors of its own, and reading the item reports them
        return True
