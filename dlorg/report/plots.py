"""The report's plots."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from dlorg import plots
from dlorg.records.runs import Plot


def draw(
    traces: Sequence[Sequence[tuple[float, float]]], chances: Mapping[str, np.ndarray], title: str
) -> dict[str, Plot]:
    """Plot each restart's progress, and under `title` each table's chance of being found in each named tree."""
    drawn = {}
    if named := {f"Restart {number}": trace for number, trace in enumerate(traces, 1) if trace}:
        drawn["convergence"] = _plot("Convergence of the search", plots.convergence(named))
    return drawn | {"success-probability": _plot(title, plots.success(chances))}


def _plot(title: str, figure: Figure) -> Plot:
    return Plot(title=title, url=plots.to_url(plots.to_svg(figure)))
