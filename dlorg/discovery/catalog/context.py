"""Read each table in the light of its lake: a doubtful table is likely about what the tables most like it are about."""

import math
from collections.abc import Mapping

import numpy as np

from dlorg.discovery.catalog.items import Items
from dlorg.discovery.catalog.terms import NAME_WORD, broader, depth_of

NEIGHBOURS, LEAST_COSINE = 8, 0.3
COMPARED, BATCH = 2_000, 1_000  # tables that each is compared with, and that are worked on at a time
LAKE_WEIGHT = 1.0  # of the whole lake's subjects, beside the neighbours' cosines above the least
# The powers of the context's odds, for a field and for a subject, that multiply a table's own. Neighbours tell the
# field far better: a lake full of basketball makes a doubtful table likelier to be sport, but hardly basketball.
FIELD_TRUST, SUBJECT_TRUST = 0.55, 0.15
LEAST_SUPPORT = 0.8  # a table may be the only one of its kind, so having no like counts little against it
BORROWED = 0.5  # the share of its neighbours' chances that a table takes on
LEAST_CHANCE = 0.04
CLEAR, OWN_EVIDENCE = 0.3, 0.11  # the chance of its likeliest field that a table needs, with its context and without
LEAST_UNCLEAR = 2  # tables, for a page of their own


def weigh_by_context(items: Items) -> Items:
    """Revise the outermost items' chances for each concept, and return `items`. Stored descriptions stay as they are.

    The tables inside a project keep theirs, which are needed to tell them apart. Those that still tell no subject are
    set apart, since a guess would put most of them where they do not belong.
    """
    subjects = [term for term in items.terms if depth_of(term) == 2]
    tables = [item for item in items.outermost() if item not in items.groups or items.groups[item].kind != "working"]
    if len(subjects) < 2 or not tables:
        return items
    step = math.ceil(len(tables) / COMPARED)
    known, directions = items.truths(tables[::step], subjects), items.directions(tables[::step])
    usual = (known.sum(axis=0) + 0.3) / (known.sum() + 0.3 * len(subjects))
    fields = np.array([broader(subject)[0] for subject in subjects])
    same_field, field_count = fields[:, None] == fields, len(set(fields))
    unclear = []
    for first in range(0, len(tables), BATCH):
        batch = tables[first : first + BATCH]
        cosines = items.directions(batch) @ directions.T
        cosines[np.array(batch)[:, None] == np.array(tables[::step])] = -1
        nearest = np.sort(cosines, axis=1)[:, -min(NEIGHBOURS, len(known)), None]
        weights = np.maximum(cosines - LEAST_COSINE, 0) * (cosines >= nearest)
        weights /= np.maximum(1, (weights > 0).sum(axis=1, keepdims=True) / NEIGHBOURS)  # ties
        nearby, own = weights @ known, items.truths(batch, subjects)
        context = (nearby + LAKE_WEIGHT * usual) / (nearby.sum(axis=1, keepdims=True) + LAKE_WEIGHT)
        # A table borrows only as far as it is in doubt itself.
        doubt = 1 - own.max(axis=1, keepdims=True)
        odds = own + BORROWED * doubt * nearby / (weights.sum(axis=1, keepdims=True) + 0.5)
        support = (context @ same_field * field_count) ** FIELD_TRUST * (context / usual.mean()) ** SUBJECT_TRUST
        odds *= support.clip(min=LEAST_SUPPORT)
        chances = odds / (odds.sum(axis=1, keepdims=True) + (1 - own.sum(axis=1, keepdims=True)).clip(min=0.01))
        for table, row in zip(batch, chances, strict=True):
            revised = {subjects[place]: float(row[place]) for place in np.flatnonzero(row >= LEAST_CHANCE)}
            own_terms = items.terms_of(table)
            terms = _revised(own_terms, revised)
            if table not in items.groups and (is_unclear(terms) or is_unclear(own_terms, OWN_EVIDENCE)):
                unclear.append(table)
                terms = {term: truth for term, truth in terms.items() if not depth_of(term)}
            items.set_terms(table, terms)
    if LEAST_UNCLEAR <= len(unclear) < len(tables):
        items.set_apart(unclear, "unclear")
    return items


def is_unclear(terms: Mapping[str, float], least: float = CLEAR) -> bool:
    """Return whether a table has neither a name that says something nor a likely subject."""
    told = ((term, truth) for term, truth in terms.items() if not term.startswith("#"))
    return not any(truth >= (least if depth_of(term) else NAME_WORD - 0.01) for term, truth in told)


def _revised(terms: dict[str, float], subjects: dict[str, float]) -> dict[str, float]:
    """Return the terms with these chances of subjects, which their topics and fields follow."""
    found = dict(subjects)
    for subject, chance in subjects.items():
        field = broader(subject)[0]
        found[field] = min(1.0, found.get(field, 0) + chance)
    for term, truth in terms.items():
        if not depth_of(term):
            found[term] = truth
        elif depth_of(term) == 3 and (subject := broader(term)[1]) in subjects.keys() & terms:
            found[term] = truth * subjects[subject] / terms[subject]
    return found
