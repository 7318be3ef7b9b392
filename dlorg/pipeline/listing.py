"""What the sources hold now, and how that differs from what a run read."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from time import sleep, time
from types import MappingProxyType

from dlorg.errors import DamagedError, DlorgError
from dlorg.records.base import digest
from dlorg.records.datasets import LAKE, UPLOADS, origin_of, source_label
from dlorg.sources.base import Item, Source, prefix
from dlorg.sources.folder import Folder, without_secrets
from dlorg.store.snapshot import Snapshot

REASON_CHARACTERS = 400


@dataclass(frozen=True)
class Listing:
    """Paths are those of the catalog, with their source's prefix. Prefect would walk through a plain dict."""

    items: Mapping[str, Item]
    outages: Mapping[str, str] = field(default_factory=dict)  # why a source could not be listed, by its name
    changed: tuple[str, ...] = ()  # new, or of another version than was read
    gone: tuple[str, ...] = ()
    moving: frozenset[str] = frozenset()  # those of `changed` that are still being written
    kept: frozenset[str] = frozenset()  # what stays as it was read, as in an outage, and is not in `items`

    def origin(self, path: str) -> str:
        return origin_of(path)

    def against(self, snapshot: Snapshot | None) -> "Listing":
        """Return the listing with its differences from what that run read."""
        stamps: dict[str, str] = {}
        with suppress(DamagedError):  # the run then starts from nothing
            stamps = snapshot.stamps.load() if snapshot else {}
        changed = tuple(path for path, item in self.items.items() if stamps.get(path) != item.version)
        missing = stamps.keys() - self.items.keys()
        kept = frozenset(path for path in missing if origin_of(path) in self.outages)
        return replace(self, changed=changed, gone=tuple(sorted(missing - kept)), kept=kept)

    @property
    def settled(self) -> list[str]:
        """The changed items that are ready to be read."""
        return [path for path in self.changed if path not in self.moving]

    @property
    def digest(self) -> str:
        return digest([(path, self.items[path].version) for path in self.changed], self.gone, sorted(self.outages))


def list_sources(lake: str, sources: Mapping[str, Source], previous: Snapshot | None) -> Listing:
    """List every source. One that fails is an outage, unless it is the lake alone or a lake that is new here."""
    is_known_lake = previous is not None and previous.run.request.lake == lake
    must_answer = {UPLOADS} if is_known_lake and set(sources) != {LAKE, UPLOADS} else {LAKE, UPLOADS}
    items, outages = dict[str, Item](), {}
    for name in sources:
        try:
            start = prefix(name)
            found = {start + item.path: item for item in sources[name].list()}
            if not found and isinstance(folder := sources[name], Folder):
                kept = "; if it is a share, mount it again. The published catalog is kept" if previous else ""
                raise DlorgError(f"{folder.location} holds no files to organize{kept}")
        except Exception as error:  # each source has errors of its own
            if name in must_answer:
                raise
            outages[name] = outage_reason(error)
        else:
            items |= found
    listing = Listing(MappingProxyType(items), MappingProxyType(outages)).against(previous)
    require_something(listing)
    return listing


def require_something(listing: Listing) -> None:
    """Refuse to go on if the outages leave nothing to publish."""
    if listing.outages and not listing.items and not listing.kept:
        raise DlorgError(
            "; ".join(f"{source_label(name)} is out of reach: {why}" for name, why in listing.outages.items())
        )


def outage_reason(error: Exception) -> str:
    text = str(error) if isinstance(error, DlorgError) else f"{type(error).__name__}: {error}"
    return " ".join(without_secrets(text).split())[:REASON_CHARACTERS].rstrip(".?")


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
