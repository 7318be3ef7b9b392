"""What every method returns."""

from dataclasses import dataclass

from dlorg.optimizer.organization import Organization


@dataclass(frozen=True)
class Restart:
    seed: int
    effectiveness: float
    moves: int
    runtime_s: float
    trace: tuple[tuple[float, float], ...]  # (seconds since the search began, effectiveness)


@dataclass(frozen=True)
class Solution:
    organization: Organization
    effectiveness: float
    restarts: tuple[Restart, ...] = ()
