"""Make the runs of an experiment, and report on them."""

from collections.abc import Sequence
from pathlib import Path

from prefect.artifacts import create_image_artifact, create_markdown_artifact

from dlorg.experiments import report, runs
from dlorg.experiments.runs import Run, Trial
from dlorg.experiments.statistics import Comparison
from dlorg.plots import to_url
from dlorg_tasks.base import side_by_side, step


@step("Run a method")
def run_trial(trial: Trial, out: Path) -> Run:
    return runs.run_trial(trial, out, side_by_side("Annealing restart"))


@step("Compare the methods")
def compare_methods(finished: Sequence[Run], methods: Sequence[str], out: Path) -> Comparison:
    comparison = report.write_report(finished, methods, out)
    create_markdown_artifact(report.describe(comparison), key="experiment", description="Tables and tests")
    for instance in dict.fromkeys(run.instance for run in finished):
        for kind, path in report.plot_paths(instance).items():
            url = to_url((out / path).read_text(encoding="utf-8"))
            create_image_artifact(url, key=f"experiment-{kind}", description=report.escape(instance))
    return comparison
