"""How a person finds a table by the labels: the model that the annealer improves.

It extends the thesis's model. The need is vague: not a column's exact vector, but any term that is true of the table.
The person reads headings and not centroids, pays for each entry and each click, and is put off by a table that does
not belong under its heading. Arrays end in the axes [entries, items].
"""

import numpy as np

from dlorg.embed.base import Vectors

BELONGS = 0.25  # the truth of a heading from which an item goes under it, and not under "Other"
ELIMINATION = 0.18  # the chance that a person whose need no heading names opens "Other"
STRAY_COST = 0.15  # of an item that its heading is not true of, beside 1 for an item that is found
READING, CLICK = 0.005, 0.04  # the chance of going wrong or giving up, for each entry that is read and each click
FURTHER_PAGE = 0.09  # the same, for each further choice between headings
TYPICAL_ENTRIES = 6  # on such a further page


def heading_truths(truths: Vectors, uses: np.ndarray) -> Vectors:
    """Return how true each heading is of each item, from `truths` [items, terms] and `uses` [..., entries, terms]."""
    return 1 - np.exp(uses.astype(np.float32) @ np.log1p(-0.999 * truths).T)


def chance_of_heading(own: Vectors, all_headings: Vectors) -> Vectors:
    """Return the chance of opening an item's own entry, from its heading's truth and the sum over all headings."""
    return own / all_headings.clip(min=1)


def chance_of_other(all_headings: Vectors) -> Vectors:
    """Return the chance of opening "Other", which a person does only if no heading seems right."""
    return ELIMINATION * (1 - all_headings).clip(min=0)


def cost_below(counts: np.ndarray, page_size: int) -> Vectors:
    """Return what is still lost behind an entry of so many items. A single item is listed in the entry's place."""
    further = np.log(np.maximum(counts, page_size) / page_size) / np.log(TYPICAL_ENTRIES) + 0.5 * (counts > page_size)
    return (counts > 1) * (CLICK + READING * np.minimum(counts, page_size)) + FURTHER_PAGE * further
