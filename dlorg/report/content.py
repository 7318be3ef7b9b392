"""What a run's report says. Reports get passed around, so they leave out restricted datasets."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from dlorg.records.catalog import Catalog
from dlorg.records.datasets import Dataset
from dlorg.records.runs import CatalogResult, Changes, Run
from dlorg.report.advice import HEADINGS, Trouble, TroubleKind, troubles
from dlorg.report.summary import summarize

RUNS_SHOWN = 50
MAX_ROWS = 1_000  # of a list


class ReportTable(NamedTuple):
    title: str
    rows: list[dict[str, Any]]


@dataclass(frozen=True)
class Report:
    run: Run
    datasets: Sequence[Dataset]  # by path
    is_complete: bool  # otherwise the lake is large, and `datasets` are those that changed or need attention
    catalog: Catalog | None
    changes: Changes
    organizing: CatalogResult
    history: Sequence[Run]
    touched: Collection[str] = ()  # the paths of the datasets that this run wrote
    listed_before: Collection[str] = ()  # "set-aside" and "quality-failures", where the run before had any

    @cached_property
    def troubles_by_kind(self) -> dict[TroubleKind, list[Trouble]]:
        """What needs attention: the gravest kind first, and in each first what this run touched."""
        found = sorted((one for d in self.datasets for one in troubles(d)), key=lambda t: t.path not in self.touched)
        by_kind = {kind: [trouble for trouble in found if trouble.kind == kind] for kind in HEADINGS}
        return {kind: some for kind, some in by_kind.items() if some}

    @cached_property
    def troubles(self) -> list[Trouble]:
        return [trouble for found in self.troubles_by_kind.values() for trouble in found]

    @property
    def summary(self) -> list[str]:
        return summarize(self.run)

    def tables(self) -> dict[str, ReportTable]:
        """Return the lists that both the HTML file and the Prefect artifacts show."""
        usable = (dataset for dataset in self.datasets if dataset.usable)
        in_use = {d.path: "its last good version" if d.stale else "its other partitions" for d in usable}
        set_aside = [
            {"path": t.path, "reason": t.why, "in the catalog": in_use.get(t.path, "no"), "next step": t.next_step}
            for t in self.troubles_by_kind.get("quarantined", ())
        ]
        history = [
            {"run": r.id, "kind": r.kind, "datasets": r.datasets, "effectiveness": round(r.effectiveness, 4)}
            for r in reversed(self.history)
        ]
        return {
            "set-aside": ReportTable("Set aside", set_aside),
            "quality": ReportTable("Quality rules", self._rules()),
            "quality-failures": ReportTable("Failed checks", self._failures()),
            "changes": ReportTable("What changed", self.changes.rows(MAX_ROWS)),
            "restarts": ReportTable("Restarts compared", [dict(row) for row in self.organizing.restarts]),
            "effectiveness-over-time": ReportTable("Effectiveness over time", history),
        }

    def _rules(self) -> list[dict[str, Any]]:
        rules: dict[str, dict[str, Any]] = {}
        for check in (check for dataset in self.datasets for check in dataset.checks):
            row = rules.setdefault(check.rule, {"rule": check.rule, "passed": 0, "failed": 0})
            row["passed" if check.passed else "failed"] += 1
        return list(rules.values())

    def _failures(self) -> list[dict[str, Any]]:
        return [
            {"path": d.path, "message": check.message, "rule": check.rule, "action": check.action}
            for d in self.datasets
            for check in d.checks
            if not check.passed
        ]
