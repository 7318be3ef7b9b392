"""Profile tables and check them."""

from collections.abc import Mapping

from dlorg.pipeline import checking, studying, versions
from dlorg.pipeline.arrivals import Arrivals
from dlorg.pipeline.quarantines import Quarantines
from dlorg.settings import Settings
from dlorg.store.registry import Registry
from dlorg_tasks.base import side_by_side, step


@step("Profile columns")
def profile_columns(arrivals: Arrivals, memory_mb: int) -> Arrivals:
    return studying.PROFILE.run(arrivals, side_by_side("Profile batch"), memory_mb)


@step("Check quality")
def check_quality(
    arrivals: Arrivals, settings: Settings, accepted: Mapping[str, str], choices: Mapping[str, str], registry: Registry
) -> Arrivals:
    versions.remember_versions(arrivals, settings.keep_versions)
    judged = checking.validate(
        arrivals, settings.quality, settings.read, accepted, choices, Quarantines(arrivals, registry)
    )
    # A last good version that stands in may have been profiled under other corrections, or by an earlier dlorg.
    # A table of which a partition is held out has other rows than were profiled.
    studying.PROFILE.run(judged.only_stale(), side_by_side("Profile batch"), settings.worker_memory_mb)
    return judged
