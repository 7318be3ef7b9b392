"""Hand a command's listing of the lake to the flow that it starts, since a large lake takes seconds to list.

A file that changes in between is not read, and like any later change is left for the next run.
"""

import time

from dlorg.pipeline.context import RunContext
from dlorg.pipeline.listing import Listing

GOOD_FOR_S = 10

_left: dict[tuple, tuple[float, Listing]] = {}


def leave_listing(context: RunContext, listing: Listing) -> None:
    _left[_key(context)] = time.monotonic(), listing


def take_listing(context: RunContext) -> Listing | None:
    """Return the listing that was left a moment ago for this run, unless another has published since."""
    left_at, listing = _left.get(_key(context), (0.0, None))
    _left.clear()
    return listing if time.monotonic() - left_at < GOOD_FOR_S else None


def _key(context: RunContext) -> tuple:
    return context.workspace.root, context.settings_digest, context.previous and context.previous.id
