import shutil

import pytest

from dlorg.errors import DlorgError
from dlorg.experiments.runs import Budget, Experiment, best_so_far, make_budget, plan_trials, run_trial
from dlorg.optimizer.solution import Restart, Solution
from dlorg.parallel import in_threads


def plan(*paths, methods=("fast-sa",), runs=1):
    return plan_trials(Experiment(instances=paths, methods=methods, runs=runs, seed=5, budget=Budget(restarts=4)))


def test_methods_take_turns_and_unseeded_ones_run_once(instances):
    trials = plan(instances, instances / "roads.txt", methods=("upgma", "sa", "fast-sa", "sa"), runs=2)
    searches = ["upgma-5", "sa-5", "fast-sa-5", "sa-6", "fast-sa-6"]
    assert [trial.name for trial in trials] == [
        *(f"parks-{name}" for name in ["flat-5", "tags-5", *searches]),
        *(f"roads-{name}" for name in ["flat-5", *searches]),
    ]


def test_mistakes_are_refused_before_any_run(instances, tmp_path):
    with pytest.raises(DlorgError, match="no method 'tabu'; choose from anneal"):
        plan(instances, methods=("sa", "tabu"))
    with pytest.raises(DlorgError, match=r"missing\.txt: no instance there"):
        plan(tmp_path / "missing.txt")
    with pytest.raises(DlorgError, match="no instance there"):
        plan(tmp_path)
    with pytest.raises(DlorgError, match="two instances are named parks"):
        plan(instances, shutil.copy(instances / "parks.txt", tmp_path))
    (instances / "roads.txt").write_text("2 0 3\n")
    with pytest.raises(DlorgError, match=r"roads\.txt.*ends too soon"):
        plan(instances)
    with pytest.raises(DlorgError, match="time limit is nan"):
        make_budget(float("nan"), None, None)


def test_the_default_time_limit_yields_to_any_other_budget():
    assert make_budget(None, None, None) == Budget(time_limit_s=2)
    assert make_budget(None, 3, None) == Budget(restarts=3)


def test_a_run_is_made_again_only_if_its_input_changed(instances, tmp_path):
    searches = []

    def run(trial):
        return run_trial(trial, tmp_path / "out", lambda *call: searches.append(trial) or in_threads(*call))

    trial = plan(instances / "roads.txt")[-1]
    first = run(trial)
    assert (first.restarts, len(first.success)) == (4, 30)
    assert first.trace[-1][1] == pytest.approx(first.effectiveness, abs=1e-6)
    assert run(trial) == first and len(searches) == 1
    assert run(trial.replace(budget=Budget(restarts=2))).restarts == 2
    shutil.copy(instances / "parks.txt", instances / "roads.txt")
    assert run(plan(instances / "roads.txt")[-1]).effectiveness != first.effectiveness


def test_traces_merge_into_the_best_so_far():
    traces = [((0.0, 0.1), (2.0, 0.4)), ((0.5, 0.1), (1.0, 0.3), (3.0, 0.35))]
    solution = Solution(None, 0.5, tuple(Restart(0, 0, 0, 0, trace) for trace in traces))
    assert best_so_far(solution, 4.0) == ((0.0, 0.1), (1.0, 0.3), (2.0, 0.4), (4.0, 0.5))
