"""Bring a model's cosines to the default model's scale, for which search, relations and the catalog set thresholds.

Models differ most in how much all their vectors have in common: some give unrelated texts a cosine of 0.1, and others
0.8. Taking the right amount of that common part off every vector adapts all the thresholds at once.
"""

import numpy as np

from dlorg.embed.base import Vectors, unit

# They are on unrelated subjects, and of the kinds that are embedded: words, names of tables, and lists of headers.
UNRELATED_TEXTS = (
    "salary", "glacier", "violin", "vaccine", "tractor", "verdict", "airport", "recipe", "password", "museum",
    "mortgage", "goalkeeper", "sewer", "novel", "galaxy", "ballot",
    "school enrollment", "wind turbines", "customer complaints", "bird sightings", "film ratings", "parking fines",
    "export tariffs", "hotel bookings", "gene expression", "fire stations", "coal mines", "chess openings",
    "child adoption", "phone calls", "ocean salinity", "military ranks",
    "orders product quantity price discount", "patients ward diagnosis admitted discharged",
    "weather station rainfall humidity pressure", "trees species height trunk street",
    "songs artist album genre duration", "servers host memory uptime errors",
    "arrests offence precinct officer weapon", "ships port cargo tonnage flag",
    "marathon runner finish pace medal", "census households language religion ancestry",
    "permits building contractor floors zoning", "stocks ticker open close dividend",
    "cattle breed herd milk feed", "library loans borrower shelf overdue",
    "earthquakes magnitude depth epicentre fault", "donations charity donor campaign pledge",
)  # fmt: skip
DEFAULT_COSINE = 0.088  # the mean over all pairs of those texts, with the default model


def mean_cosine(vectors: Vectors) -> float:
    """Return the mean over all pairs of different rows."""
    count, total = len(vectors), unit(vectors).sum(axis=0)
    return float((total @ total - count) / (count * (count - 1)))


def common_part(unrelated: Vectors) -> Vectors:
    """Return what to subtract from a model's unit vectors, given its vectors of `UNRELATED_TEXTS`."""
    vectors = unit(unrelated)
    parts = np.linspace(-1, 1, 401, dtype=np.float32)[:, None] * vectors.mean(axis=0)
    return min(parts, key=lambda part: abs(mean_cosine(vectors - part) - DEFAULT_COSINE))
