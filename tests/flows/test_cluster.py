import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from distributed import Client, LocalCluster

from dlorg import Lake
from tests.catalog.lakes import labelled_tables
from tests.flows.servers import eventually
from tests.pipeline.running import run_plainly


def test_a_cluster_gives_the_local_result_though_a_worker_is_killed(dlorg, sample_lake, tmp_path):
    config = tmp_path / "dlorg.toml"
    config.write_text("optimizer.restarts = 2\n")
    run_plainly(sample_lake, tmp_path / "local", config=config, moves=5_000)

    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster) as client,
    ):
        config.write_text(f"cluster = '{cluster.scheduler_address}'\noptimizer.restarts = 2\n")
        start = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address, "--nthreads", "1"]
        options = ["--no-nanny", "--no-dashboard", "--host", "127.0.0.1"]
        workers = {name: subprocess.Popen([*start, *options, "--name", name]) for name in ("kept", "killed")}
        try:
            client.wait_for_workers(2)
            (doomed,) = [address for address, w in cluster.scheduler.workers.items() if w.name == "killed"]
            with ThreadPoolExecutor() as pool:
                run = pool.submit(dlorg, "run", sample_lake, "--moves", 5_000, cwd=tmp_path)
                eventually(lambda: run.done() or client.processing().get(doomed))
                assert not run.done(), run.result().stderr
                workers["killed"].kill()
                run.result()
            done_there = {name.partition("-")[0] for name in cluster.scheduler.task_prefixes}
        finally:
            for worker in workers.values():
                worker.kill()
                worker.wait()

    assert {"Read batch", "Embed texts", "Annealing restart"} <= done_there
    local, spread = Lake(tmp_path / "local"), Lake(tmp_path / ".dlorg")
    assert labelled_tables(spread.catalog()) == labelled_tables(local.catalog())
    hits = [[(hit.path, hit.score) for hit in lake.search("late buses")] for lake in (spread, local)]
    assert hits[0] == hits[1]
