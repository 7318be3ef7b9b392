"""The run's real steps without Prefect, for tests that are not about the flow."""

from dlorg.pipeline import checking, organizing, publishing, reading, studying
from dlorg.pipeline.build import Build, make_request
from dlorg.pipeline.listing import has_work, list_lake
from dlorg.records.runs import Effort
from dlorg.store.workspace import Workspace


def study(step, build, datasets):
    return [step.reuse(build, dataset) or step(build, dataset) for dataset in datasets]


def run_plainly(lake, workspace, *, mode="update", moves=2_000, method=None, **options):
    """Return the published run's report, or None if nothing had changed."""
    request = make_request(str(lake), workspace, effort=Effort(moves=moves, method=method), **options).replace(
        mode=mode
    )
    Workspace(workspace).create()
    with Workspace(workspace).lock():
        build = Build(request)
        listing = list_lake(build)
        if not has_work(build, listing):
            return None
        build.begin(listing.sources)
        found = (reading.reuse(build, listing, s) or reading.read(build, listing, s) for s in listing.sources)
        readings = list(filter(None, found))
        datasets = checking.validate(build, study(studying.profile, build, reading.collect(build, readings)))
        datasets = studying.group_families(build, study(studying.find_duplicate_rows, build, datasets))
        datasets = organizing.judge_folders(build, study(studying.sketch, build, datasets))
        publishing.index(build, datasets)
        embedding = organizing.embed(build, datasets)
        carried = start = searched = None
        if embedding.old_column is not None:
            carried = organizing.carry_on(build, embedding)
        if carried is None or build.wants_search():
            start = organizing.initialize(build, embedding.topics.problem)
            searched = organizing.search(build, embedding.topics.problem, start)
        outcome = organizing.choose(build, embedding.topics.problem, carried, start, searched)
        catalog = publishing.fold(build, datasets, embedding, outcome)
        return publishing.publish(build, publishing.Results(listing, readings, datasets, embedding, outcome, catalog))
