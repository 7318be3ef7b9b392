"""The thesis's evaluation: repeated runs of several methods on several instances, with tables, tests and plots."""

from pathlib import Path

from prefect.task_runners import ThreadPoolTaskRunner

from dlorg.cores import cores
from dlorg.experiments.runs import Experiment, plan_trials
from dlorg.experiments.statistics import Comparison
from dlorg_flows.recorded import flow
from dlorg_tasks.base import Progress
from dlorg_tasks.experiment import compare_methods, run_trial


@flow(
    name="dlorg-experiment",
    flow_run_name="Compare methods",
    task_runner=ThreadPoolTaskRunner(max_workers=cores()),
)
def experiment(design: Experiment, out: Path) -> Comparison:
    """Compare the optimizer's methods.

    Args:
        design: The instances, the methods (the first is the reference), the number of runs and each run's budget.
        out: The folder for the report. Runs that it already holds are not made again.
    """
    trials = plan_trials(design)
    progress = Progress()
    finished = []
    # One run at a time: each maps its restarts over all cores, and two at once would spoil each other's timings.
    for number, trial in enumerate(trials):
        progress(100 * number // len(trials), f"{trial.instance.stem}: {trial.method}, seed {trial.seed}")
        finished.append(run_trial(trial, out))
    comparison = compare_methods(finished, design.methods, out)
    progress(100, f"Wrote {out / 'report.md'}")
    return comparison
