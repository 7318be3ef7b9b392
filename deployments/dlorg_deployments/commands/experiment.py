"""`dlorg experiment`."""

import importlib
from pathlib import Path
from typing import Annotated

import typer

from dlorg.cli.options import JsonOption, print_json
from dlorg.cli.tune import InstancesArgument, MovesOption, RestartsOption, SeedOption, TimeLimitOption

commands = typer.Typer()

DEFAULT_METHODS = ["organize", "sa", "fast-sa", "anneal"]


@commands.command()
def experiment(
    instances: InstancesArgument,
    methods: Annotated[
        list[str], typer.Option("--method", metavar="NAME", help="Repeat it for each. The first is the reference.")
    ] = DEFAULT_METHODS,
    runs: Annotated[int, typer.Option(min=1, metavar="N", help="Runs of each method on each instance.")] = 15,
    time_limit: TimeLimitOption = None,
    restarts: RestartsOption = None,
    moves: MovesOption = None,
    seed: SeedOption = 0,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="For the report. Runs that it holds are not made again.")
    ] = Path("experiment"),
    as_json: JsonOption = False,
) -> None:
    """Compare the optimizer's methods, with significance tests and plots.

    Example: dlorg experiment instances/ --method fast-sa --method anneal --runs 5
    """
    from dlorg.experiments.runs import Experiment, make_budget, plan_trials
    from dlorg_deployments.foreground import in_foreground

    budget = make_budget(time_limit, restarts, moves)
    design = Experiment(instances=tuple(instances), methods=tuple(methods), runs=runs, seed=seed, budget=budget)
    # A Prefect server takes seconds to start, so mistakes are found first.
    plan_trials(design)
    out.mkdir(parents=True, exist_ok=True)
    with in_foreground(lambda: importlib.import_module("dlorg_flows.experiment")):
        from dlorg.experiments.report import describe
        from dlorg_flows.experiment import experiment as flow

        comparison = flow(design, out)
    if as_json:
        print_json(comparison.model_dump(mode="json"))
    else:
        print(describe(comparison))
