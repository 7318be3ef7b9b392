import numpy as np
import pytest

from dlorg import Lake
from dlorg.discovery.catalog.dividing import Annealer, Cutter
from dlorg.optimizer.evaluate import evaluate
from dlorg.pipeline.columns import lake_problem, published_organization
from dlorg.pipeline.embedding import default_embedder
from tests.catalog.lakes import HEADERS
from tests.pipeline.running import run_plainly


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "lake").mkdir()
    rng = np.random.default_rng(0)
    for number in range(16):
        words = list(HEADERS.values())[number % 4].split()
        rows = [rng.choice(words, 3, replace=False), *([f"{rng.choice(words)} {number} {n}"] * 3 for n in range(3))]
        (tmp_path / "lake" / f"{rng.choice(words)}_{number}.csv").write_text("\n".join(map(",".join, rows)))
    return tmp_path


@pytest.mark.parametrize(("method", "objective"), [("upgma", "findability"), (None, "effectiveness")])
def test_a_run_that_shows_an_organization_reports_and_exports_that_one(folder, method, objective):
    (config := folder / "dlorg.toml").write_text(f"catalog.objective = '{objective}'")
    run = run_plainly(folder / "lake", folder / "workspace", method=method, moves=200, config=config).run
    lake = Lake(folder / "workspace")
    problem = lake_problem(lake.snapshot, lake.snapshot.settings, default_embedder(), lake.workspace)
    exported = evaluate(problem, published_organization(lake.snapshot, problem))
    assert exported.effectiveness == pytest.approx(run.effectiveness, abs=1e-4)
    assert len(lake.catalog().pages) > 2


def test_a_deep_run_replaces_the_pages_only_for_a_clear_gain(folder, monkeypatch):
    lake, workspace = folder / "lake", folder / "workspace"
    with monkeypatch.context() as poorly:
        poorly.setattr(Annealer, "divide", lambda self, *given: Cutter(self.items, 10, None).divide(*given))
        run_plainly(lake, workspace, moves=None)
    assert run_plainly(lake, workspace, moves=None, mode="deep").run.kind == "fresh"
    before = Lake(workspace).catalog()
    deep = run_plainly(lake, workspace, moves=None, mode="deep")
    assert (deep.run.kind, Lake(workspace).catalog()) == ("update", before) and deep.organizing.restarts
