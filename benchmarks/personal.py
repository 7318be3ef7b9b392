"""Count the personal columns that are found in made-up lists of people, and list those found in real lakes.

    python benchmarks/personal.py [LAKE...]

Each list has 40 rows in one of Faker's locales, and no header. Faker also supplies the names that dlorg knows, so the
surnames are counted a second time with their letters changed.
"""

import csv
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from faker import Faker
from lakes import load_datasets

from dlorg.ingest.read import read_source
from dlorg.quality.profile import profile_table
from dlorg.settings.read import ReadSettings

LOCALES = (
    "en_US en_GB en_IN de_DE fr_FR es_ES es_MX pt_BR it_IT nl_NL pl_PL cs_CZ hu_HU ro_RO sv_SE fi_FI tr_TR el_GR "
    "ru_RU uk_UA he_IL fa_IR hi_IN th_TH id_ID vi_VN zh_CN ja_JP ko_KR"
)
SETTINGS = ReadSettings(corrections=[{"header_rows": 0, "skip_rows": 0, "delimiter": ","}])


def find_personal(fake: Faker, folder: Path, *, known_surnames: bool) -> dict[str, bool]:
    makers = {
        "given name": fake.first_name,
        "surname" if known_surnames else "unknown surname": lambda: (
            fake.last_name() if known_surnames else fake.last_name() + fake.last_name()[-2:]
        ),
        "birth date": lambda: fake.date_of_birth(minimum_age=18, maximum_age=80),
        "address": lambda: fake.street_address().replace("\n", ", "),
        "phone": fake.phone_number,
        "identity number": fake.ssn,
    }
    with (folder / "people.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([make() for make in makers.values()] for _ in range(40))
    [table] = read_source(folder / "people.csv", "people.csv", folder, SETTINGS)
    columns = profile_table(folder / table.parquet, table).columns
    return {kind: column.personal for kind, column in zip(makers, columns, strict=True)}


if __name__ == "__main__":
    missed = defaultdict(set)
    for locale in LOCALES.split():
        for known in (True, False):
            fake = Faker(locale)
            fake.seed_instance(1)
            with tempfile.TemporaryDirectory() as out:
                for kind, found in find_personal(fake, Path(out), known_surnames=known).items():
                    missed[kind] |= set() if found else {locale}
    for kind, locales in missed.items():
        print(f"{kind}: {len(LOCALES.split()) - len(locales)} of {len(LOCALES.split())}; missed", *sorted(locales))
    for lake in sys.argv[1:]:
        counts: Counter[bool] = Counter()
        with tempfile.TemporaryDirectory() as cache:
            for dataset in load_datasets(Path(lake), Path(cache)):
                for column in dataset.profile.columns if dataset.profile else ():
                    counts[column.personal] += 1
                    if column.personal:
                        print(dataset.path, column.name, column.meaning or "free text", sep="\t")
        print(f"{lake}: {counts[True]:,} of {counts.total():,} columns are personal")
