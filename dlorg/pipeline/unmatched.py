"""Find the settings whose path names no dataset, since a mistyped one does nothing in silence."""

from dlorg.settings import Settings
from dlorg.settings.read import matches
from dlorg.store.snapshot import Snapshot


def unmatched_settings(settings: Settings, snapshot: Snapshot) -> list[str]:
    """Return a warning for each."""
    patterns = {
        "read.corrections": [correction.path for correction in settings.read.corrections],
        "quality.overrides": [override.path for override in settings.quality.overrides],
        "quality.suites": [suite.path for suite in settings.quality.suites],
        "dedup.tables": list(settings.dedup.tables),
    }
    if not any(patterns.values()):
        return []
    paths = sorted({*snapshot.paths.load().values(), *snapshot.stamps})
    return [
        f"the path {pattern!r} in {section} matches no dataset, so it has no effect; `dlorg tables` lists the paths"
        for section, given in patterns.items()
        for pattern in given
        if not any(matches(pattern, path) for path in paths)
    ]
