"""A database under the real commands, Prefect and Dask, where its password could most easily get out."""

import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path
from urllib.parse import quote

import httpx
import pytest
from distributed import Client, LocalCluster

from dlorg.errors import DlorgError
from tests.databases.servers import PASSWORD, READER
from tests.flows.servers import DLORG, eventually, serving
from tests.flows.tiny import environment, recorded
from tests.web.servers import free_port, listening

EMBEDDER = "tests.flows.tiny:WordCounts"
MARKER = "Zq7x"  # in the right password and in the wrong one
WRONG = "wrong-Zq7x-9"
SAVE_BLOCK = """
import os
from prefect.blocks.system import Secret
from dlorg_flows.server.connect import prefect_api
with prefect_api():
    Secret(value=os.environ["SHOP_PASSWORD"]).save("shop-password")
"""


def files_with_password(*folders):
    secrets = [spelling.encode() for text in (PASSWORD, WRONG) for spelling in (text, quote(text, safe=""))]
    files = [file for folder in folders for file in Path(folder).rglob("*") if file.is_file()]
    assert len(files) > 10
    return [file for file in files if any(secret in file.read_bytes() for secret in secrets)]


def test_a_password_from_a_block_or_the_environment_turns_up_nowhere(postgresql, mysql_server, dlorg):
    shop, home, said = postgresql, postgresql.folder / "prefect", []
    shop.execute(f"create table visits as select n as id, n % 7 as till from {shop.numbers(300)}")
    mysql_server.create("stockroom")
    mysql_server.execute("stockroom", "create table shelves as select 'flour' as goods")

    def variables(password):
        url = mysql_server.url("stockroom").replace("@", f":{quote(password, safe='')}@")
        return environment(PREFECT_HOME=home, STOCK_URL=url, SHOP_PASSWORD="", PREFECT_LOGGING_LEVEL="DEBUG")

    def command(*arguments, password=PASSWORD):
        done = dlorg(*arguments, cwd=shop.folder, env=variables(password))
        said.append(done.stdout + done.stderr)
        return done

    subprocess.run([sys.executable, "-c", SAVE_BLOCK], env=environment(PREFECT_HOME=home), check=True)
    sources = "password_block = 'shop-password'\n[sources.stock]\ndatabase_env = 'STOCK_URL'"
    shop.configure(sources, "read.copy_max_rows = 100\nweb.guests = true\nweb.sql_time_limit_s = 120", EMBEDDER)
    assert "2 added" in command("run", "--moves", 100).stdout
    [outage] = json.loads(command("run", "--json", password=WRONG).stdout)["outages"]
    shop.execute("delete from visits where id = 150")  # which only a query in place can know
    assert command("sql", "select sum(id) from shop.visits").stdout.split()[-1] == "45000"
    assert outage["source"] == "stock" and "Access denied" in outage["reason"]
    command("tables", "--json")
    command("backup", shop.folder / "backup.zip")
    zipfile.ZipFile(shop.folder / "backup.zip").extractall(shop.folder / "unpacked")

    port = free_port()
    with (
        listening(
            [DLORG, "serve", "--port", str(port)], port, shop.folder / "log", cwd=shop.folder, env=variables(PASSWORD)
        ),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=180) as web,
    ):
        answer = web.post("/api/sql", json={"query": "select sum(id) from shop.visits"})
        assert answer.json()["rows"] == [[45000]], answer.text
        for table in shop.open().tables():
            pages = [f"/datasets/{table.id}{tab}" for tab in ("", "/columns", "/lineage", "/use")]
            said += [web.get(page).raise_for_status().text for page in ("/", f"/api/datasets/{table.id}", *pages)]
            assert f">{table.origin}</a>" in said[-1]
            assert ("out of reach" in said[-1], "Access denied" in said[-1]) == (table.origin == "stock", False)

    assert not re.search(f"{MARKER}(/|%2F|-9)", "".join(said))  # pages hold random tokens
    assert recorded("select count(*) from log where message like '%stock is out of reach%'", home) != [(0,)]
    assert files_with_password(shop.folder) == []


@pytest.mark.parametrize("is_in_url", [False, True])
def test_a_failed_login_does_not_repeat_the_password(shop, monkeypatch, is_in_url):
    monkeypatch.setenv("SHOP_PASSWORD", WRONG)
    if is_in_url:  # and not escaped
        monkeypatch.setenv("SHOP", shop.server.url(shop.database).replace("@", f":a@{MARKER}/{MARKER}?{MARKER}@"))
        shop.config.write_text("sources.shop.database_env = 'SHOP'")
    with pytest.raises(DlorgError, match=f"shop is out of reach.*{READER}") as refusal:
        shop.run()
    assert MARKER not in str(refusal.value)


def test_a_cluster_reads_a_database_though_its_workers_lack_the_password(postgresql, dlorg):
    shop = postgresql
    shop.execute(*(f"create table {name} as select n as {name}_id from {shop.numbers(50)}" for name in ("ab", "cd")))
    (lake := shop.folder / "lake").mkdir()
    (lake / "fruit.csv").write_text("fruit,colour\napple,green\n")
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster) as client,
    ):
        shop.configure(general=f"cluster = '{cluster.scheduler_address}'", embedder=EMBEDDER)
        start = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address, "--nthreads", "1"]
        options = ["--no-nanny", "--no-dashboard", "--host", "127.0.0.1"]
        worker = subprocess.Popen([*start, *options], env=environment(SHOP_PASSWORD=""))
        try:
            client.wait_for_workers(1)
            dlorg("run", lake, "--moves", 100, cwd=shop.folder, env=environment())
            assert "Read batch" in {name.partition("-")[0] for name in cluster.scheduler.task_prefixes}
        finally:
            worker.kill()
            worker.wait()
    rows = {table.path: table.rows for table in shop.open().tables()}
    assert rows == {"fruit.csv": 1, shop.path("ab"): 50, shop.path("cd"): 50}


def test_a_watch_without_a_lake_follows_a_database_and_a_named_folder(mysql):
    shop, files = mysql, mysql.folder / "files"
    shop.execute("create table tills as select 1 as cash")
    files.mkdir()
    (files / "fruit.csv").write_text("fruit\napple\n")
    sources = "password_env = 'SHOP_PASSWORD'\n[sources.files]\nfolder = 'files'"
    shop.configure(sources, "watch.settle_s = 0.2\nwatch.interval_s = 15", EMBEDDER)
    with serving(
        "watch", "--time-limit", 1, cwd=shop.folder, env=environment(PREFECT_HOME=shop.folder / "p")
    ) as server:
        assert server.process.stdout.readline().startswith("Watching shop, files.")
        eventually((shop.workspace / "report.html").exists)
        (files / "fruit.csv").write_text("fruit\napple\nplum\n")
        eventually(lambda: shop.open().table("/files/fruit.csv").rows == 2)
        shop.execute("update tills set cash = 2")
        eventually(lambda: shop.rows("tills") == [{"cash": 2}])
        assert not server.interrupt()
    assert files_with_password(shop.folder) == []
