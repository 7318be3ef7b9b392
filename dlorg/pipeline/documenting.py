"""Give tables what the lake's documentation says about them. It costs the documents and tables that changed."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, partial
from typing import NamedTuple

from dlorg.documentation.describing import describe_table
from dlorg.documentation.lineage import model_key
from dlorg.documentation.names import folders_above, name_key, stem_key
from dlorg.documentation.passages import Document
from dlorg.documentation.placing import Address, Placed, place
from dlorg.documentation.registered import DOCUMENTED, DOCUMENTS, FEW_FILES, Registered
from dlorg.documentation.screen import Screen, cited_files
from dlorg.documentation.withholding import Hidden
from dlorg.parallel import Parallel, batched, map_in_batches
from dlorg.pipeline.describing import Documented, with_notes
from dlorg.pipeline.planning import Plan
from dlorg.pipeline.workers import Fault, in_worker
from dlorg.quality.expectations import evaluation
from dlorg.quality.expectations.declared import check_declared, declared_expectations
from dlorg.records.base import digest
from dlorg.records.datasets import Dataset, Notes, Summary
from dlorg.records.documentation import Declared
from dlorg.records.expectations import SUITE_EDITS, Expectation, SuiteEdits
from dlorg.records.profiles import Check
from dlorg.records.runs import ChangeSet
from dlorg.settings import Settings
from dlorg.store.curated import Curation
from dlorg.store.registry import Registry
from dlorg.store.snapshot import Draft
from dlorg.store.versioned import CHUNK


class CheckJob(NamedTuple):
    dataset: Dataset
    expectations: list[Expectation]
    others: dict[str, Dataset]


def document_datasets(
    plan: Plan, changes: ChangeSet, registry: Registry, settings: Settings, parallel: Parallel
) -> ChangeSet:
    """Return the changes, with the datasets added whose documentation has changed."""
    draft = plan.draft
    passed = list(draft.paths) if plan.is_whole else changes.changed
    earlier = plan.base.summaries.many([*changes.changed, *changes.removed]) if plan.base and not plan.is_whole else {}
    speaking = [key for key, summary in draft.summaries.stream(passed) if summary.has_documentation]
    documented = draft.records(DOCUMENTED, Documented)
    if not speaking and not documented and not draft.records(DOCUMENTS, Placed):
        return changes
    documents = _register(draft, speaking, [*passed, *changes.removed])
    registered = Registered(draft)
    hidden_from, exposed = _restrictions(draft, Curation(registry))
    places = [*earlier.values(), *(() if plan.is_whole else draft.summaries.many(passed).values())]
    readmes = {d.id: d for s in places for d in registered.documents(f"readme {f}" for f in folders_above(s.source))}
    due = {*speaking, *exposed, *_with_documents(registered, passed), *(key for key in passed if key in documented)}
    if not plan.is_whole:
        due.update(_affected(registered, documents, places, readmes.values()))
    files = {*speaking, *(file for key in (*due, *changes.removed) for file in cited_files(draft, key))}
    documented.delete(changes.removed)
    draft.lookup(DOCUMENTED).put_many(dict.fromkeys(changes.removed, ()))
    changed = []
    paths = draft.paths.many(due)
    for ids in batched(sorted(paths, key=paths.__getitem__), CHUNK):  # neighbours share the documents in memory
        datasets = list(draft.datasets.many(ids).values())
        said = _describe(registered, datasets, hidden_from)
        changed += _store(draft, _checked(draft, datasets, said, settings, parallel))
        files.update(file for key in ids for file in cited_files(draft, key))
    for ids in batched((key for key in sorted(files) if key in draft.records(DOCUMENTS, Placed)), CHUNK):
        said = documented.many(ids)
        roles = {key: _is_descriptor(draft, registered.document(key)) for key in ids}
        changed += _store(draft, {key: said.get(key, Documented()).replace(is_descriptor=roles[key]) for key in ids})
    return changes.plus(changed)


def _register(draft: Draft, speaking: list[str], passed: list[str]) -> list[Placed]:
    """Bring the records of documents up to date, and return those that changed, as they were and as they are."""
    records, lookup = draft.records(DOCUMENTS, Placed), draft.lookup(DOCUMENTS)
    changed, kept = [], set[str]()
    for ids in batched(speaking, CHUNK):
        old = records.many(ids)
        new = {
            key: place(dataset, Document.model_validate_json((dataset.folder / dataset.table.document).read_bytes()))
            for key, dataset in draft.brief_datasets.stream(ids)
            if dataset.usable and dataset.table.document
        }
        written = records.write(new)
        lookup.put_many({key: set(new[key].lookup_keys()) for key in written})
        changed += [version[key] for key in written for version in (old, new) if key in version]
        kept.update(new)
    gone = records.many(key for key in passed if key not in kept)
    records.delete(gone)
    lookup.put_many(dict.fromkeys(gone, ()))
    return [*changed, *gone.values()]


def _with_documents(registered: Registered, ids: Iterable[str]) -> Iterator[str]:
    """Yield those of some datasets that a document may mean."""
    for key, summary in registered.snapshot.summaries.stream(ids):
        address = Address(summary.source, summary.part)
        if registered.has_documents([*address.near_keys(), *address.naming_keys()]):
            yield key


def _affected(
    registered: Registered, documents: list[Placed], places: list[Summary], readmes: Iterable[Placed]
) -> Iterator[str]:
    """Yield the tables whose documentation may differ since these documents changed, and the datasets at `places`."""
    draft = registered.snapshot
    keys = {key for placed in documents for key in (*placed.lookup_keys(), f"cites {placed.id}")}
    for summary in places:
        keys.update(f"table {name}" for name in Address(summary.source, summary.part).names)
        keys.update(f"few {folder}" for folder in folders_above(summary.source))
    yield from (key for ids in draft.lookup(DOCUMENTED).find(keys).values() for key in ids)
    for scope in {placed.scope for placed in (*readmes, *documents)}:
        yield from (table.id for table in registered.few_tables(scope) or ())
    for placed in documents:
        yield from filter(None, map(draft.id_of, set(registered.paths_meant_by(placed))))


def _restrictions(draft: Draft, curation: Curation) -> tuple[Callable[[str], Hidden], set[str]]:
    """Return what may be hidden from some reader of each table, and the tables that new restrictions bear on."""
    rules = curation.restrictions
    paths = curation.paths_of(rules.hidden(frozenset(), draft), draft)
    now = {
        key: [path, *sorted(f"{r} {sorted(rules.teams[r])}" for r in rules.covering(key))]
        for key, path in paths.items()
    }
    records = draft.records("restricted", list[str])
    before = records.load()
    differing = records.assign(now)
    exposed = {
        table
        for state in (before, now)
        for table in Screen(draft, {key: state[key][0] for key in differing if key in state}).exposed()
    }

    @cache
    def hidden_under(own: frozenset[str]) -> Hidden:
        def is_open(key: str) -> bool:
            needed = [rules.teams[rule] for rule in rules.covering(key)]
            return bool(needed) and all(any(rules.teams[rule] <= teams for rule in own) for teams in needed)

        return Hidden({key: path for key, path in paths.items() if not is_open(key)})

    return lambda key: hidden_under(rules.covering(key)), exposed.union(differing)


def _describe(
    registered: Registered, datasets: list[Dataset], hidden_from: Callable[[str], Hidden]
) -> dict[str, Documented]:
    draft, said, keys = registered.snapshot, {}, {}
    assert isinstance(draft, Draft)
    for dataset in datasets:
        notes, declared, keys[dataset.id] = Notes(), Declared(), set[str]()
        if registered.is_table(dataset):
            notes, declared, keys[dataset.id] = describe_table(dataset, registered, hidden_from(dataset.id))
            keys[dataset.id].update([model_key(*declared.model)] if declared.model else ())
            keys[dataset.id].update(f"table {stem_key(reference.path)}" for reference in declared.references)
        is_descriptor = dataset.is_descriptor and bool(dataset.table.document)
        said[dataset.id] = Documented(notes=notes, declared=declared, is_descriptor=is_descriptor)
    draft.lookup(DOCUMENTED).put_many(keys)
    return said


def _checked(
    draft: Draft, datasets: list[Dataset], said: dict[str, Documented], settings: Settings, parallel: Parallel
) -> dict[str, Documented]:
    """Add the checks of what is declared. They run again only when that or the rows have changed."""
    before, jobs = draft.records(DOCUMENTED, Documented).many(said), []
    edits = draft.records(SUITE_EDITS, SuiteEdits).many(said)
    for dataset in datasets:
        key, declared = dataset.id, said[dataset.id].declared
        rules = settings.quality.rules_for(dataset.path, dataset.source)
        if not dataset.parquet or not (expectations := declared_expectations(declared, rules, edits.get(key))):
            continue
        others = draft.brief_datasets.many(reference.id for reference in declared.references)
        rows = [one.parquet.parts[-2:] for one in (dataset, *others.values()) if one.parquet]
        checked = digest(evaluation.VERSION, expectations, rows)
        if key in before and before[key].checked == checked:
            said[key] = said[key].replace(checked=checked, checks=before[key].checks)
        else:
            said[key] = said[key].replace(checked=checked)
            jobs.append(CheckJob(dataset, expectations, others))
    work = partial(_check, settings.worker_memory_mb)
    for job, found in map_in_batches(parallel, work, jobs, lambda job: job.dataset.size):
        key = job.dataset.id
        if isinstance(found, Fault):
            failure = Check(rule="declared_key", passed=False, message=f"its keys were not checked: it {found.reason}")
            said[key] = said[key].replace(checks=(failure,), checked="")
        else:
            said[key] = said[key].replace(checks=found)
    return said


def _check(memory_mb: int, job: CheckJob) -> tuple[Check, ...] | Fault:
    return in_worker(partial(check_declared, *job), memory_mb)


def _store(draft: Draft, said: Mapping[str, Documented]) -> list[str]:
    """Keep what is said, put it into the datasets, and return the ids of those that changed by it."""
    records, nothing = draft.records(DOCUMENTED, Documented), Documented()
    with draft.transaction():
        differing = records.write({key: one for key, one in said.items() if one != nothing})
        differing += records.delete(key for key, one in said.items() if one == nothing)
        return draft.put_datasets(with_notes(draft, list(draft.datasets.many(differing).values())))


def _is_descriptor(draft: Draft, placed: Placed) -> bool:
    if placed.document.is_descriptor in ("yes", "no"):
        return placed.document.is_descriptor == "yes"
    paths = draft.paths.many(draft.lookup(DOCUMENTED).ids(f"cites {placed.id}", FEW_FILES)).values()
    if placed.document.is_descriptor == "if it matches":
        return bool(paths)
    return any(name_key(placed.subject) in Address.of(path).names for path in paths)
