"""What is told, and when."""

import os
import threading
import time
from types import SimpleNamespace

import pytest

from dlorg.alerts import outbox as outboxes
from dlorg.alerts import runs, sending
from dlorg.alerts.gate import objections
from dlorg.alerts.notices import RESTRICTED
from dlorg.errors import DlorgError
from dlorg.feeds import lateness
from dlorg.pipeline.reporting import restore_run
from dlorg.store.versioned import Records
from dlorg.store.workspace import Workspace
from tests.alerts.loopback import TOKEN, free_port

WEEK = 7 * lateness.DAY
ORDERS = "shop/orders.csv"
QUARANTINED, FAILED, RECOVERED = (f"dlorg.dataset.{end}" for end in ("quarantined", "check-failed", "recovered"))


def test_a_problem_is_told_once_and_so_is_its_end(site, hook):
    assert hook.take() == []
    site.deliver(ORDERS, rows=2)
    site.write("gaps.csv", "town,mayor\nAlder,\nBirch,\n")
    site.run_and_send()
    (message,) = hook.take()
    assert message["subject"] == "dlorg, lake: 1 set aside, 1 failed a check"
    assert all(words in message["text"] for words in (ORDERS, "from 40 to 2", f"dlorg accept {ORDERS}", "mayor"))
    assert [check["rule"] for check in message["events"][1]["checks"]] == ["empty_column"]

    site.deliver(ORDERS, rows=3)  # the same fault, with other figures
    site.run_and_send()
    site.send()
    assert hook.take() == []

    site.write("gaps.csv", "town,mayor,deputy\nAlder,,\nBirch,,\n")  # a further fault
    site.deliver(ORDERS)
    site.run_and_send()
    assert hook.events() == [[(FAILED, "gaps.csv"), (RECOVERED, ORDERS)]]
    (site.lake / "gaps.csv").unlink()
    site.run_and_send()
    assert "`gaps.csv`: it has left the catalog" in hook.take()[0]["text"]


def test_a_partition_that_is_held_out_is_a_quarantine(site, hook):
    def deliver(month, header="day,shop,amount"):
        rows = (f"2024-0{month}-{day:02},shop {day % 3},{day * month % 17}" for day in range(1, 29))
        lines = [",".join(line.split(",")[: header.count(",") + 1]) for line in (header, *rows)]
        site.write(f"sales/month={month}/part.csv", "\n".join(lines))

    for month in range(1, 6):
        deliver(month)
    site.run_and_send()
    deliver(6, header="day,shop")
    site.run_and_send()
    ((event,),) = (message["events"] for message in hook.take())
    assert (event["event"], event["path"], event["checks"][0]["member"]) == (QUARANTINED, "sales", "month=6")
    assert objections(site.open().snapshot, with_warnings=False) == ["1 set aside"]
    assert "Set aside: 1;" in (site.workspace / "report.html").read_text()
    deliver(6)
    site.run_and_send()
    ((event,),) = (message["events"] for message in hook.take())
    assert (event["event"], event["why"]) == (RECOVERED, "a partition of it was set aside, and none is now")
    assert site.open().snapshot.run.set_aside == 0


def test_a_feed_becomes_late_without_a_run_and_recovers_with_its_delivery(site, hook, monkeypatch):
    def deliver(number):
        path = f"stock/stock_{number:02}.csv"
        site.write(path, "item,left\n" + "".join(f"item {n},{(n + 1) * (number + 3) % 23}\n" for n in range(20)))
        os.utime(site.lake / path, (moment := now - (6 - number) * WEEK, moment))

    now = time.time()
    for number in range(1, 7):
        deliver(number)
    site.run_and_send()
    assert hook.take() == []
    monkeypatch.setattr(lateness, "time", SimpleNamespace(time=lambda: now + 1.8 * WEEK))
    site.send(), site.send()
    assert hook.events() == [[("dlorg.feed.late", "stock/stock_06.csv")]]
    deliver(7)
    site.run_and_send()
    assert hook.events() == [[("dlorg.feed.recovered", "stock/stock_06.csv")]]


def test_a_gap_is_told_although_the_file_after_it_is_set_aside(site, hook):
    def month(number):
        return "day,rate\n" + "".join(f"2024-0{number}-{day:02},{day * number % 19}\n" for day in range(1, 21))

    for number in range(1, 7):
        site.write(f"fx/fx_2024-0{number}.csv", month(number))
    site.run_and_send()
    site.write("fx/fx_2024-08.csv", month(6))
    site.run_and_send()
    resent, gap = hook.take()[0]["events"]
    assert (resent["event"], gap["event"], "2024-07" in gap["why"]) == (QUARANTINED, FAILED, True)


def test_a_rollback_is_surveyed_like_a_run(site, hook):
    site.deliver(ORDERS, rows=2)
    site.run_and_send()
    restore_run(Workspace(site.workspace), "1")
    site.send()
    assert hook.events() == [[(QUARANTINED, ORDERS)], [(RECOVERED, ORDERS)]]


def test_a_new_receiver_hears_of_what_stands_and_not_of_what_is_over(site, hook):
    site.configure("")
    site.write("empty.csv", "")
    site.deliver(ORDERS, rows=2)
    site.run_and_send()
    site.deliver(ORDERS)
    site.run_and_send()
    assert hook.paths == []  # nothing is sent unless asked
    site.configure(f"to = '{hook.url}/new'")
    assert site.run() is None  # the setting is no reason for a run
    site.send()
    assert hook.events() == [[(QUARANTINED, "empty.csv")]]


def test_a_receiver_that_is_down_is_tried_again_and_holds_up_no_other(site, hook, monkeypatch):
    site.configure(f"to = ['{hook.url}', 'http://127.0.0.1:{free_port()}/{TOKEN}']")
    site.deliver(ORDERS, rows=2)
    hook.refusals = [503, 429]
    assert site.run_and_send() == ["there is no connection to it (ConnectError)"]
    assert hook.events() == [[(QUARANTINED, ORDERS)]]

    site.configure(f"to = '{hook.url}'")
    site.write("empty.csv", "")
    hook.status, hook.paths = 404, []
    assert site.run_and_send() == ["it answered with status 404"]
    hook.status = 200
    site.send(is_patient=True)
    assert len(hook.paths) == 1  # neither the run nor a check tries that again at once
    site.deliver(ORDERS)
    site.run()
    monkeypatch.setattr(outboxes, "FIRST_PAUSE_S", 0)
    site.send(is_patient=True)
    assert hook.events() == [[(QUARANTINED, "empty.csv"), (RECOVERED, ORDERS)]]


def test_a_receiver_that_hangs_is_left_behind(site, hook, monkeypatch):
    monkeypatch.setattr(sending, "PATIENCE_S", 0.5)
    hook.meanwhile, hook.status = (released := threading.Event()).wait, 500
    site.deliver(ORDERS, rows=2)
    assert site.run_and_send() == [sending.NO_ANSWER]
    released.set()
    assert len(site.outbox.deliveries()) == 1


def test_a_restriction_that_is_set_between_two_tries_holds_for_digests_and_events(site, hook):
    site.deliver(ORDERS, rows=2)
    site.write("empty.csv", "")
    hook.refusals, hook.meanwhile = [503], lambda: hook.refusals and site.open().edit.restrict("shop", ["sales"])
    site.run_and_send()
    (message,) = hook.take()
    assert ("empty.csv" in str(message), "shop" in str(message), "1 set aside" in str(message)) == (True, False, True)
    assert [notice.path for notice in site.events()] == ["empty.csv", ""]
    (site.lake / ORDERS).unlink()
    site.run_and_send()
    assert (hook.take(), site.events()) == ([], [])


def test_restricted_problems_are_told_once_in_a_line_that_gives_nothing_away(site, hook):
    site.configure(f"to = '{hook.url}'\nowners.Sales = '{hook.url}/own'\ncatalog_url = 'https://catalog.example.org'")
    site.open().edit.restrict("shop", ["sales"])
    site.open().edit.describe(ORDERS, owner="Sales")
    site.deliver(ORDERS, rows=2)
    site.write("shop/empty.csv", "")
    site.run_and_send()
    to_all, to_owner = hook.take()
    assert to_all == to_owner and to_all["subject"] == "dlorg, lake: something restricted needs attention"
    (event,) = site.events()
    assert to_all["events"] == [event.model_dump(mode="json")]
    assert {name for name, value in to_all["events"][0].items() if value} == {
        *("event", "problem", "why", "next_step", "link", "run")
    }
    assert (event.why, event.link) == (RESTRICTED.why, "https://catalog.example.org/attention")
    for rows in (3, 40):  # the same fault again, and then its end
        site.deliver(ORDERS, rows=rows)
        site.run_and_send()
        assert (hook.take(), site.events()) == ([], [])
    site.write("shop/another.csv", "")
    site.run_and_send()
    assert hook.events() == [[(RESTRICTED.event, "")]]


@pytest.mark.parametrize(
    ("error", "why"),
    [
        (DlorgError("the shop is closed"), "the shop is closed"),
        (DlorgError("cannot list /mnt/lake/shop/new"), "an administrator can see why"),
        (KeyError("Ada Lovelace"), "an unexpected KeyError, which the run's log shows"),
        (OSError(28, "No space left on device", "shop/orders.csv"), "No space left on device"),
    ],
)
def test_a_failure_is_told_once_without_cells_or_restricted_paths(site, hook, error, why):
    site.open().edit.restrict("shop", ["sales"])
    for by_check in (False, True, False):
        site.outbox.record_failure(error, by_check=by_check)
        site.send()
    (message,) = hook.take()
    assert (message["subject"], message["events"][0]["why"]) == ("dlorg, lake: the run failed", why)
    for by_check, told in ((True, []), (False, [[("dlorg.run.recovered", "")]])):
        with site.outbox.ledger() as ledger:
            runs.record_success(ledger, by_check=by_check)
        site.send()
        assert hook.events() == told


def test_no_personal_value_is_told(site, hook):
    def people(salary):
        rows = (f"Ada{chr(97 + n)} Byron,ada{n}@example.org,{salary + n}\n" for n in range(20))
        return "full_name,email,salary\n" + "".join(rows)

    personal = "[[read.corrections]]\npath = 'staff.csv'\npersonal.salary = true\n"
    site.config.write_text(site.config.read_text() + personal)
    site.write("staff.csv", people(51_000))
    site.run_and_send()
    for version in (people(7_654_000), people(51_000).replace("51003", "ask Byron")):
        site.write("staff.csv", version)
        site.run_and_send()
    told = str(hook.take()) + str([(notice.why, notice.checks) for notice in site.events()])
    assert "salary" in told
    assert not any(value in told.replace(",", "") for value in ("Byron", "@example", "51000", "7654000"))


def test_a_source_that_is_out_of_reach(site, hook, tmp_path):
    (share := tmp_path / "share").mkdir()
    (share / "fruit.csv").write_text("fruit,colour\napple,green\nplum,purple\n")
    site.config.write_text(site.config.read_text() + "[sources.farm]\nfolder = 'share'\n")
    site.run_and_send()
    for old, new in ((share, tmp_path / "away"), (tmp_path / "away", share)):
        old.rename(new)
        site.run_and_send()
        site.send()
    assert hook.events() == [[("dlorg.source.unreachable", "/farm")], [("dlorg.source.recovered", "/farm")]]


def test_an_update_loads_no_dataset_whose_problem_stands(site, monkeypatch):
    for number in range(10):
        site.write(f"empty {number}.csv", "")
    site.run_and_send()
    site.events()
    site.deliver(ORDERS, rows=41)
    site.run()
    loaded, decode = [], Records._decode
    monkeypatch.setattr(Records, "_decode", lambda self, value: loaded.append(self._kind) or decode(self, value))
    assert (site.send(), site.events()) == ([], [])
    assert loaded and "datasets" not in loaded
