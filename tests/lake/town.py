"""A small published lake with something planted for every surface, of which each test gets a copy."""

import shutil
from functools import cache
from pathlib import Path

import openpyxl
import pytest

from dlorg import Lake
from tests.pipeline.running import run_plainly

SAMPLE = Path(__file__).parents[2] / "data" / "lake"

SECRET, PERSONAL = "walrus", "pelican"  # one only in restricted tables, the other only in personal columns
DEALS, OLD_RENTS, SHEET = "secret/walrus_deals.csv", "secret/walrus_rents.csv", "finance/plans.xlsx#Walrus"
INVOICES, SUPPLIERS, RENTS = "finance/invoices.csv", "finance/suppliers.csv", "housing/rents.csv"
MEMBERS, DONORS, ROUTES = "people/members.csv", "people/donors.csv", "transport/bus_routes.csv"
ENROLLMENT = "education/enrollment_*.csv"  # a collection
HOSTILE = 'odd/<img src=x onerror=alert(1)>"; é.csv'
FROM_SAMPLE = (INVOICES, SUPPLIERS, RENTS, ROUTES, "transport/bus_delays.csv", "exports/empty_download.csv")
FROM_SAMPLE += tuple(f"education/{name}.csv" for name in ("schools", "enrollment_2024", "enrollment_2025"))


class Town:
    def __init__(self, folder):
        self.folder, self.files, self.workspace = folder, folder / "lake", folder / "workspace"

    def write(self, path, *lines):
        (self.files / path).parent.mkdir(parents=True, exist_ok=True)
        (self.files / path).write_text("".join(f"{line}\n" for line in lines))

    def lines(self, path):
        return (self.files / path).read_text().splitlines()

    def move(self, path, new):
        (self.files / new).parent.mkdir(parents=True, exist_ok=True)
        (self.files / path).rename(self.files / new)

    def run(self):
        run_plainly(self.files, self.workspace, moves=200)
        return self.open()

    def open(self):
        return Lake(self.workspace)

    def copy(self, folder):
        return Town(shutil.copytree(self.folder, folder / "town"))


def _plant(town):
    for path in FROM_SAMPLE:
        (town.files / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(SAMPLE / path, town.files / path)
    suppliers = [line.partition(",")[0] for line in town.lines(SUPPLIERS)[1:]]
    deals = [f"{supplier},walrus ivory,{n * 37}" for n, supplier in enumerate(suppliers)]
    town.write(DEALS, "supplier_id,walrus_trade,amount", *deals, deals[0])
    town.write(OLD_RENTS, *town.lines(RENTS), "Walrus Wharf,1,990,2.5")  # the fuller version leads the family

    town.write("education/enrollment_2023.csv", *town.lines("education/enrollment_2024.csv")[:1], "1,walrus,walrus,9,9")

    emails = [f"pelican{n}@example.org" for n in range(30)]
    members = [f"M{100 + n},{email},{('choir', 'chess', 'rowing')[n % 3]}" for n, email in enumerate(emails)]
    town.write(MEMBERS, "member_no,email,club", *members, members[0], "M999,pelican99@example.org,chess,late,again")
    town.write(DONORS, "email,donation", *(f"{email},{n * 5}" for n, email in enumerate(emails)))
    town.write("people/broken.json", '[{"email": "pelican1@example.org"}, {"email": pelican2@example.org')
    town.write(HOSTILE, "<b>name</b>,=header", "<script>alert(2)</script>,=1+1", "@SUM(A1),-5", "plain,+cmd")
    town.write("minutes/council.pdf", "%PDF-1.4", "the minutes")

    book = openpyxl.Workbook()
    for sheet, word in ((book.active, "pavement"), (book.create_sheet(), "walrus")):
        sheet.title = word.title()
        for row in [("project", "cost"), *((f"{word} stage {n}", n * len(word)) for n in range(1, 8))]:
            sheet.append(row)
    book.save(town.files / "finance/plans.xlsx")


@cache
def published(temporary):
    """Two runs, so that there are quality messages that compare versions."""
    town = Town(temporary / "town")
    _plant(town)
    lake = town.run()
    for path in ("secret", SHEET, "education/enrollment_2023.csv"):
        lake.edit.restrict(path, ["treasury"])
    town.write(DONORS, *town.lines(DONORS)[:4])
    town.run()
    return town


@pytest.fixture
def town(tmp_path, tmp_path_factory):
    return published(tmp_path_factory.getbasetemp()).copy(tmp_path)
