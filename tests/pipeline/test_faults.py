import errno
import multiprocessing
import os
import signal
import threading
import time

import pytest

from dlorg.pipeline import item_reader, listing
from dlorg.pipeline.context import RunContext, make_request
from dlorg.pipeline.planning import list_lake
from dlorg.pipeline.reporting import restore_run
from dlorg.pipeline.turns import take_turn
from dlorg.pipeline.watching import attempting, look
from dlorg.store.database import Database
from tests.pipeline.running import run_plainly


def build_for(site):
    return RunContext.open(make_request(str(site.lake), site.workspace, site.config))


def test_a_file_that_grows_while_it_is_read_waits_for_the_next_run(site, monkeypatch):
    site.write("pay.csv", "id,amount\n1,500\n2,12")
    in_worker = item_reader.in_worker

    def read_then_grow(*arguments):
        tables = in_worker(*arguments)
        if [column.name for column in tables[0].columns] == ["id", "amount"]:
            site.append("pay.csv", "50")
        return tables

    with monkeypatch.context() as patch:
        patch.setattr(item_reader, "in_worker", read_then_grow)
        assert site.run().run.waiting == 1
    assert "pay.csv" not in site.listed()
    site.run()
    assert site.open().read("pay.csv")["amount"].tolist() == [500, 1250]


def test_the_check_waits_for_a_half_copied_file(site, monkeypatch):
    site.run()
    site.write("pay.csv", "id,amount\n1,500\n2,12")
    monkeypatch.setattr(listing, "sleep", lambda _: site.append("pay.csv", "50"))
    assert not look(build_for(site)).due
    monkeypatch.setattr(listing, "sleep", lambda _: None)
    assert look(build_for(site)).due


def test_the_check_is_quiet_during_a_run_after_a_failure_and_after_a_rollback(site):
    site.config.write_text("watch.settle_s = 0")
    site.run()
    assert not look(build_for(site)).due
    site.write("a.csv", "fruit\napple\n")
    build = build_for(site)
    with build.workspace.lock():
        assert not look(build).due
    assert look(build).due
    assert not look(build).due  # its run is starting
    with attempting(build, list_lake(build)):
        assert look(build).due  # as if that run had been killed

    with pytest.raises(KeyError), attempting(build, list_lake(build)):
        raise KeyError
    assert not look(build_for(site)).due
    site.append("a.csv", "pear\n")
    assert look(build_for(site)).due

    site.run()
    restore_run(build.workspace, "1")
    assert not look(build_for(site)).due
    site.append("a.csv", "plum\n")
    assert look(build_for(site)).due


def test_many_ticks_during_a_run_make_one_catch_up_run(site):
    request, turns, said = build_for(site).request, [], []

    def tick():
        with take_turn(request, may_yield=True, say=said.append) as build:
            turns.append(build is not None)

    with take_turn(request, may_yield=True, say=said.append):
        ticks = [threading.Thread(target=tick) for _ in range(4)]
        for thread in ticks:
            thread.start()
        while len(said) < 4:
            time.sleep(0.01)
        assert True not in turns
    for thread in ticks:
        thread.join()
    assert sorted(turns) == [False, False, False, True]


def run_until_killed(lake, workspace, config, step):
    owner, name = {
        "reading": (item_reader, "in_worker"),
        "before the pointer moves": (Database, "publish"),
        "after it": (Database, "keep_runs"),
    }[step]
    setattr(owner, name, lambda *_: os.kill(os.getpid(), signal.SIGKILL))
    run_plainly(lake, workspace, config=config)


@pytest.mark.parametrize("step", ["reading", "before the pointer moves", "after it"])
def test_a_killed_run_leaves_a_whole_catalog_and_nothing_to_clear(site, step):
    site.config.write_text("watch.settle_s = 0")
    site.run()
    before = site.listed()
    site.write("a.csv", "fruit\napple\n")
    arguments = (site.lake, site.workspace, site.config, step)
    process = multiprocessing.get_context("spawn").Process(target=run_until_killed, args=arguments)
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
    assert site.listed() == (before | {"a.csv"} if step == "after it" else before)
    assert site.open().search("rents")
    assert look(build_for(site)).due
    site.run()
    assert site.listed() == before | {"a.csv"}


def test_a_full_disk_leaves_the_last_catalog(site, monkeypatch):
    site.run()
    before = site.open().tables()
    site.write("a.csv", "fruit\napple\n")

    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(Database, "publish", full)
        with pytest.raises(OSError, match="No space"):
            site.run()
    assert site.open().tables() == before
    assert site.run().changes.added == ("a.csv",)
