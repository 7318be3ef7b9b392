"""What a run's report says. Reports get passed around, so they leave out restricted datasets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from dlorg.records.catalog import Catalog
from dlorg.records.datasets import Dataset
from dlorg.records.runs import CatalogResult, Changes, Run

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

    def tables(self) -> dict[str, ReportTable]:
        """Return the lists that both the HTML file and the Prefect artifacts show."""
        set_aside = [
            {
                "path": d.path,
                "reason": d.reason,
                "in the catalog": "its last good version" if d.stale else "no",
                "next step": d.next_step,
            }
            for d in self.datasets
            if d.status != "ok"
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
            {"path": d.path, "rule": check.rule, "action": check.action, "message": check.message}
            for d in self.datasets
            for check in d.checks
            if not check.passed
        ]
