"""Decide what a cause is worth: a note, a warning or a quarantine, and whether later deliveries are held to it.

The rows of a new period are other rows than the known ones, and the world changes between periods. So a difference
there is a warning only if a broken feed explains it better than the world does. Rows that were rewritten have no such
excuse.
"""

from dataclasses import replace

from dlorg.feeds.column_causes import Cause
from dlorg.feeds.deliveries import WHOLE, Baseline, Delivery
from dlorg.feeds.learning import RECENT, grows, is_replaced
from dlorg.settings.quality import Rules

LIMITS = {
    "row_loss": "max_row_loss",
    "row_growth": "max_row_growth",
    "null_share": "max_null_rise",
    "value_range": "max_range_growth",
}


def graded(cause: Cause, baseline: Baseline, new: Delivery, rules: Rules) -> Cause:
    """Return a cause with what the evidence and the settings allow. Who has set a limit is warned when it is passed."""
    sets_aside = (one.action == getattr(rules, one.rule) == "quarantine" for one in (cause, *cause.replaces))
    if baseline.may_set_aside and any(sets_aside):
        return replace(cause, action="quarantine", is_note=False)
    limit = LIMITS.get(cause.rule)
    has_own_limit = bool(limit and getattr(rules, limit) != Rules.model_fields[limit].default)
    is_note = cause.is_note and _has_new_period(baseline, new) and not has_own_limit
    # One or two periods may be the odd ones themselves, and must not condemn all that follow.
    is_young = baseline.kind != "versions" and len(baseline.deliveries) < RECENT and cause.rule != "missing_column"
    is_lasting = cause.is_lasting and (cause.column == WHOLE or not (is_young or is_note))
    return replace(cause, action="warn", is_note=is_note, is_lasting=is_lasting)


def _has_new_period(baseline: Baseline, new: Delivery) -> bool:
    if baseline.kind != "versions" or is_replaced(baseline, new):
        return True
    return grows(baseline, new) and new.rows > baseline.last.rows
