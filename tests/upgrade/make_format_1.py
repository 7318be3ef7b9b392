"""Write format_1.tar.xz: a lake, and the workspace and backup that commit 99d6528 makes of it.

Run it in a clone of that commit, with tests/word_counts.py copied in:
PYTHONPATH=. python make_format_1.py /srv/town format_1.tar.xz
"""

import shutil
import sys
import tarfile
from pathlib import Path

from dlorg import Lake
from dlorg.records.people import User
from dlorg.store.accounts import Accounts
from dlorg.store.backup import write_backup
from tests.pipeline.running import run_plainly
from tests.word_counts import SPEC

folder = Path(sys.argv[1])
files, workspace = folder / "lake", folder / "workspace"
for name in ("housing", "safety", "culture", "health", "transport/ridership"):
    shutil.copytree(Path("data/lake", name), files / name)
(files / "finance").mkdir()
for name in ("payroll.xlsx", "tax_revenue.csv"):
    shutil.copy(Path("data/lake/finance", name), files / "finance")


def run():
    run_plainly(files, workspace, embedder=SPEC)
    return Lake(workspace)


lake = run()
Accounts(lake.workspace.registry).add(
    User(name="analyst", role="editor", teams=("police",)), "a long test password", by="owner"
)
lake.edit.describe("housing/rents.csv", title="Zeppelin rents", tags=["lets"], columns={"bedrooms": "How many"})
lake.edit.group(["housing/rents.csv", "culture/library_loans.csv"], "Zone", "raw")
lake.edit.restrict("safety", ["police"])
lake.edit.restrict("finance/payroll.xlsx#Salaries", ["treasury"])
page = next(key for key, page in lake.catalog().pages.items() if "health/vaccinations.csv" in page.residents)
lake.edit.rename_page(page, "Our own name")
for rows in (3, 5):
    lake.save(lake.read("housing/rents.csv").head(rows), "cheapest.csv", "Take the first rows", script="head()")
(files / "safety/fire_callouts.csv").rename(files / "callouts.csv")
run()
(files / "housing/house_prices.csv").write_text("district\nOld Town\n")
write_backup(run().workspace, folder / "backup.zip")
with tarfile.open(sys.argv[2], "w:xz") as archive:
    for name in ("lake", "workspace", "backup.zip"):
        archive.add(folder / name, name)
