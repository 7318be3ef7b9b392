"""The `[optimizer]` and `[watch]` sections."""

from pydantic import Field

from dlorg.settings.base import Section


class OptimizerSettings(Section):
    initializer: str = "upgma"  # or module:attribute
    restarts: int | None = Field(default=None, ge=1)  # side by side; by default the optimizer chooses
    clear_gain: float = Field(default=0.1, ge=0)  # the share by which a deep run must beat the published catalog


class WatchSettings(Section):
    interval_s: float = Field(default=15, ge=1)
    settle_s: float = Field(default=3, ge=0)  # a file must stand still this long before it is read
    deep_cron: str = "0 3 * * 0"
    deep_time_limit_s: float = Field(default=300, gt=0)
    keep_flow_runs_days: float = Field(default=30, gt=0)
