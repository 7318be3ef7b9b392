"""Keep the collections up to date. A newcomer to a collection costs only itself."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import count
from typing import get_args

from dlorg.discovery.collections.judging import (
    COMPARED,
    SHAPES,
    TABLES,
    TAKERS,
    Shape,
    find_series,
    fits,
    header_key,
    shape_of,
    usual_header,
)
from dlorg.discovery.collections.naming import differences, pattern_of
from dlorg.discovery.collections.templates import Kind, Span
from dlorg.feeds.siblings import ORDERED
from dlorg.parallel import batched
from dlorg.pipeline.planning import ACCEPTED
from dlorg.records.base import digest
from dlorg.records.collections import Collection, Membership
from dlorg.records.runs import ChangeSet
from dlorg.store.snapshot import COLLECTION_PATHS, MEMBERS, Draft
from dlorg.store.versioned import CHUNK


def update_collections(draft: Draft, changes: ChangeSet, choices: Mapping[str, str]) -> ChangeSet:
    """Return the changes, with the datasets added that joined or left a collection, or now lead one.

    `choices` has what editors decided, by dataset id: `ALONE`, or a text that the tables of one collection share.
    """
    update = Update(draft, choices)
    rechosen = draft.records("collection choices", str).assign(choices)
    with draft.transaction():
        for ids in batched(dict.fromkeys([*changes.changed, *changes.removed, *rechosen]), CHUNK):
            update.take_in(ids, set(rechosen))
        update.gather_chosen()
        update.take_accepted()
        update.found_new()
        update.take_accepted()  # into the collections that were just founded
        update.tidy()
    return changes.plus(update.write_memberships())


class Update:
    """The state of one update. Lookups lead from a template to its tables, and to the collections that take them."""

    def __init__(self, draft: Draft, choices: Mapping[str, str]) -> None:
        self._draft, self._choices = draft, choices
        self._shapes, self._collections = draft.records(SHAPES, Shape), draft.collections
        self._tables, self._takers = draft.lookup(TABLES), draft.lookup(TAKERS)
        self._members, self._paths = draft.lookup(MEMBERS), draft.lookup(COLLECTION_PATHS)
        self._loose: dict[str, dict[str, None]] = defaultdict(dict)  # by template: the header keys of loose tables
        self._chosen: set[str] = set()  # the choices whose tables have changed
        self._shrunk: set[str] = set()  # collections
        self._moved: set[str] = set()  # datasets

    def take_in(self, ids: list[str], rechosen: set[str]) -> None:
        """Record the shapes of changed datasets, and let each join a collection that it fits."""
        datasets, before = self._draft.brief_datasets.many(ids), self._shapes.many(ids)
        shapes = {key: shape_of(d) for key, d in datasets.items() if d.is_searched and d.columns}
        self._shapes.write(shapes)
        self._shapes.delete(key for key in before if key not in shapes)
        self._moved.update(key for key, dataset in datasets.items() if dataset.collection)
        due = [key for key in ids if key in rechosen or _outline(before.get(key)) != _outline(shapes.get(key))]
        free = {key: shapes[key] for key in due if key in shapes and key not in self._choices}
        self._tables.put_many({key: _keys(free[key]) if key in free else () for key in due})
        for key in due:
            self._shrunk.update(self._members.keys_of(key))
            self._place(key, None)
            if key in shapes and self._choices.get(key):
                self._chosen.add(self._choices[key])
        takers = self._takers.find({template for shape in free.values() for template in shape.templates})
        for shape in free.values():
            for template in () if self._join(shape, takers) else shape.templates:
                self._loose[template][header_key(template, shape)] = None

    def gather_chosen(self) -> None:
        """Make the collections that editors asked for. Each takes newcomers by the templates that its members share."""
        for choice in sorted(self._chosen):
            collection_id = digest(choice)[:12]
            chosen = [key for key, given in self._choices.items() if given == choice] + self._members.ids(collection_id)
            if len(shapes := list(self._shapes.many(chosen).values())) < 2:
                continue
            self._store(collection_id, shapes, None, choice)
            shared = defaultdict(list)
            for shape in shapes:
                for key, template in shape.templates.items():
                    shared[key, template.kind].append(shape)
            series = [key for (key, kind), alike in shared.items() if find_series(key, kind, alike, len(alike))]
            self._takers.put(collection_id, series)

    def take_accepted(self) -> None:
        """Let a delivery that was accepted with other columns join its series, and so those with the same columns."""
        for shape in self._shapes.many(self._draft.records(ACCEPTED, str) if self._loose else ()).values():
            for key, template in shape.templates.items():
                if template.kind in ORDERED and (header := header_key(key, shape)) in self._loose.get(key, ()):
                    takers = self._takers.find([key])
                    free = [one for one in self._tables.ids(header) if not self._members.keys_of(one)]
                    for _, alike in self._shapes.stream(free):
                        self._join(alike, takers, is_meant=True)

    def found_new(self) -> None:
        """Look for new series among the tables that are in none, by the most telling templates first."""
        kinds = get_args(Kind)
        for kind, key in sorted(
            ((_kind(key), key) for key in self._loose), key=lambda pair: (kinds.index(pair[0]), pair)
        ):
            ids = self._tables.ids(key, COMPARED + 1)
            is_large = len(ids) > COMPARED
            groups = self._tables.find(self._loose[key]).values() if is_large else [ids]
            for group in (group for group in groups if len(group) > 1):
                free = list(self._shapes.many(one for one in group if not self._members.keys_of(one)).values())
                tables = len(self._tables.ids(key, 2 * len(group) + 1)) if is_large else len(ids)
                for series in find_series(key, kind, free, tables):
                    collection_id = digest(key, series[0].id, self._draft.id)[:12]
                    self._store(collection_id, series, key)
                    self._takers.put(collection_id, [key])
                    if is_large:
                        self._take_similar(key)

    def tidy(self) -> None:
        """Dissolve the collections that are down to one table, and give a new lead to those that lost theirs."""
        for collection in self._collections.many(sorted(self._shrunk)).values():
            if len(ids := self._members.ids(collection.id, 2)) < 2:
                for key in ids:
                    self._place(key, None)
                del self._collections[collection.id]
                self._takers.remove(collection.id)
                self._paths.remove(collection.id)
            elif self._members.keys_of(collection.lead) != [collection.id]:
                self._collections[collection.id] = collection.replace(lead=ids[0])
                self._moved.add(ids[0])

    def write_memberships(self) -> list[str]:
        """Tell the datasets their collections, and return the ids of those for which that is news."""

        def membership(key: str) -> Membership | None:
            for collection in self._collections.many(self._members.keys_of(key)).values():
                return Membership(id=collection.id, path=collection.path if collection.lead == key else "")
            return None

        datasets = self._draft.datasets.stream(sorted(self._moved))
        return self._draft.put_datasets(dataset.replace(collection=membership(key)) for key, dataset in datasets)

    def _join(self, shape: Shape, takers: Mapping[str, Sequence[str]], *, is_meant: bool = False) -> bool:
        """If the table `is_meant` for its series, one column in common is enough."""
        for key, template in shape.templates.items():
            collections = self._collections.many(takers.get(key, ())).values()
            fitting = [one for one in collections if fits(shape.header, one.header, template.kind)]
            fitting += [one for one in collections if is_meant and {*shape.header} & {*one.header}]
            if not fitting:
                continue
            best = max(fitting, key=lambda one: (not one.choice, len({*shape.header} & {*one.header})))
            if differences(best, shape.path) is not None:
                self._place(shape.id, best.id)
                return True
            # Something differs that the members had in common, such as the year, so the collection's path widens.
            members = list(self._shapes.many(self._members.ids(best.id)).values())
            if template.kind in ("place", "date", "number") and members:
                self._store(best.id, [*members, shape], None if best.choice else key, best.choice)
                return True
        return False

    def _take_similar(self, key: str) -> None:
        """Let a template's tables whose header differs a little join the collections that were just founded."""
        takers = self._takers.find([key])
        free = (one for one in self._tables.ids(key, 50 * COMPARED) if not self._members.keys_of(one))
        for _, shape in self._shapes.stream(free):
            self._join(shape, takers)

    def _store(self, collection_id: str, shapes: Sequence[Shape], key: str | None, choice: str = "") -> None:
        """Write a collection of these tables. Without a template's `key`, any that all have is used."""
        key = key or next((key for key in shapes[0].templates if all(key in s.templates for s in shapes)), None)
        spans: list[tuple[Span, ...]] = [s.templates[key].spans if key else ((0, len(s.path)),) for s in shapes]
        parts, slots = pattern_of([shape.path for shape in shapes], spans)
        header, old = usual_header(shapes), self._collections.get(collection_id)
        names = ("*".join(parts) + f" ({number})" * (number > 1) for number in count(1))
        path = next(name for name in names if self._is_free(name, collection_id))
        lead = old.lead if old else min((s for s in shapes if s.header == header), key=lambda s: s.path).id
        self._collections[collection_id] = Collection(
            id=collection_id, path=path, parts=parts, slots=slots, lead=lead, header=header, choice=choice
        )
        self._paths.put(collection_id, [path])
        self._members.put_many({shape.id: [collection_id] for shape in shapes})
        self._moved.update(shape.id for shape in shapes)

    def _is_free(self, path: str, collection_id: str) -> bool:
        """Return whether no dataset has a path, nor another collection, unless that is about to be dissolved."""
        others = (other for other in self._paths.ids(path) if other != collection_id)
        return not self._draft.id_of(path) and all(len(self._members.ids(other, 2)) < 2 for other in others)

    def _place(self, dataset_id: str, collection_id: str | None) -> None:
        if self._members.keys_of(dataset_id) != (keys := [collection_id] if collection_id else []):
            self._members.put(dataset_id, keys)
            self._moved.add(dataset_id)


def _outline(shape: Shape | None) -> object:
    return shape and (shape.path, shape.header)


def _kind(key: str) -> Kind:
    return next(kind for kind in get_args(Kind) if key.startswith(kind))


def _keys(shape: Shape) -> list[str]:
    return [key for template in shape.templates for key in (template, header_key(template, shape))]
