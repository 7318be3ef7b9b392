"""The runs of an experiment. Each is saved as it ends, so an interrupted experiment resumes where it stopped."""

import hashlib
import math
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from pydantic import Field, PositiveInt, field_validator

from dlorg.errors import DlorgError
from dlorg.optimizer.evaluate import evaluate, success_probability
from dlorg.optimizer.files import read_instance
from dlorg.optimizer.solution import Solution
from dlorg.optimizer.solve import METHODS, VERSION, solve, warm_up
from dlorg.parallel import Parallel
from dlorg.records.base import Record, digest

BASELINES = ("flat", "tags")  # always run, for the plots of success probability
_UNSEEDED = (*BASELINES, "upgma")  # every run would be the same
DEFAULT_TIME_LIMIT_S = 2.0


class Budget(Record):
    """What each run may spend, in the terms of `solve`."""

    time_limit_s: float | None = None
    restarts: int | None = None
    moves: int | None = None


class Experiment(Record):
    instances: tuple[Path, ...] = Field(min_length=1)
    methods: tuple[str, ...] = Field(min_length=1)  # the first is the reference
    runs: PositiveInt
    seed: int = 0  # of the first run
    budget: Budget

    @field_validator("methods")
    @classmethod
    def _once_each(cls, methods: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(methods))


class Trial(Record):
    """A run yet to be made."""

    instance: Path
    checksum: str
    method: str
    seed: int
    budget: Budget

    @property
    def name(self) -> str:
        return f"{self.instance.stem}-{self.method}-{self.seed}"


class Run(Record):
    instance: str
    method: str
    seed: int
    effectiveness: float
    restarts: int
    runtime_s: float
    trace: tuple[tuple[float, float], ...]  # (seconds, effectiveness) at each new best
    success: tuple[float, ...]  # the success probability of each table


def make_budget(time_limit_s: float | None, restarts: int | None, moves: int | None) -> Budget:
    if time_limit_s is not None and not 0 < time_limit_s < math.inf:
        raise DlorgError(f"the time limit is {time_limit_s}; give a positive number of seconds")
    if time_limit_s is None and restarts is None and moves is None:
        time_limit_s = DEFAULT_TIME_LIMIT_S
    return Budget(time_limit_s=time_limit_s, restarts=restarts, moves=moves)


def find_instances(paths: Sequence[Path]) -> list[Path]:
    """A folder stands for the .txt files in it."""
    found = []
    for path in paths:
        files = sorted(path.glob("*.txt")) if path.is_dir() else [path]
        if not files or not files[0].is_file():
            raise DlorgError(f"{path}: no instance there; give instance files, or a folder of *.txt instances")
        found += [file.absolute() for file in files]
    found = list(dict.fromkeys(found))
    if twice := [name for name, count in Counter(path.stem for path in found).items() if count > 1]:
        raise DlorgError(f"two instances are named {twice[0]}; rename one, since results are listed by name")
    return found


def plan_trials(design: Experiment) -> list[Trial]:
    """Methods take turns, so a spell of load on the machine hits them alike. Bad input is refused before any run."""
    if unknown := [method for method in design.methods if method not in METHODS]:
        raise DlorgError(f"there is no method {unknown[0]!r}; choose from {', '.join(METHODS)}")
    trials = []
    for path in find_instances(design.instances):
        baselines = BASELINES if any(read_instance(path).tags) else ("flat",)
        checksum = hashlib.sha256(path.read_bytes()).hexdigest()
        trials += [
            Trial(instance=path, checksum=checksum, method=method, seed=design.seed + run, budget=design.budget)
            for run in range(design.runs)
            for method in dict.fromkeys([*baselines, *design.methods])
            if run == 0 or method not in _UNSEEDED
        ]
    return trials


def run_trial(trial: Trial, out: Path, parallel: Parallel | None = None) -> Run:
    """Make the run, unless the folder `out` already holds it."""
    path = out / "runs" / f"{trial.name}-{digest(VERSION, trial.checksum, trial.budget)[:12]}.json"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        partial.write_text(_measure(trial, parallel).model_dump_json(), encoding="utf-8")
        partial.replace(path)
    return Run.model_validate_json(path.read_bytes())


def _measure(trial: Trial, parallel: Parallel | None) -> Run:
    problem = read_instance(trial.instance)
    warm_up(trial.method)
    began = time.perf_counter()
    solution = solve(problem, trial.method, seed=trial.seed, parallel=parallel, **trial.budget.model_dump())
    runtime_s = time.perf_counter() - began
    evaluation = evaluate(problem, solution.organization)
    return Run(
        instance=trial.instance.stem,
        method=trial.method,
        seed=trial.seed,
        effectiveness=evaluation.effectiveness,
        restarts=len(solution.restarts),
        runtime_s=runtime_s,
        trace=best_so_far(solution, runtime_s),
        success=tuple(success_probability(problem, evaluation).tolist()),
    )


def best_so_far(solution: Solution, runtime_s: float) -> tuple[tuple[float, float], ...]:
    """Merge the traces of all restarts into the moments at which the run found a new best."""
    points = sorted(point for restart in solution.restarts for point in restart.trace)
    trace: list[tuple[float, float]] = []
    for seconds, effectiveness in [*points, (runtime_s, solution.effectiveness)]:
        if not trace or effectiveness > trace[-1][1]:
            trace.append((seconds, effectiveness))
    return tuple(trace)
