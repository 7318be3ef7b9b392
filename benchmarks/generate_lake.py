"""Write a large lake of varied tables, with real lakes' headers and values as its vocabulary.

Usage: python benchmarks/generate_lake.py OUT TABLES REAL_LAKE... [--rows 100]

Each table takes its subject from one real table and is no copy of it: its columns are a sample, often renamed; its
values are drawn column by column, often altered; and it gets ids, years and places, which recur across the lake.
Widths average 7 columns, and lengths run from 10 to 20,000 rows around a median of `--rows`.
"""

import argparse
import csv
import random
import re
from pathlib import Path

Column = tuple[str, list[str]]


def read_subjects(lakes: list[Path]) -> list[list[Column]]:
    subjects = []
    for file in sorted(file for lake in lakes for file in lake.rglob("*.csv")):
        with file.open(encoding="utf-8", errors="ignore", newline="") as lines:
            header, *rows = [row for row, _ in zip(csv.reader(lines), range(200), strict=False)] or [[]]
        rows = [row for row in rows if len(row) == len(header)]
        columns = [(name, [row[at][:80] for row in rows if row[at]]) for at, name in enumerate(header) if name]
        if columns := [(name[:40], values) for name, values in columns if values]:
            subjects.append(columns)
    return subjects


def vary(column: Column, rows: int, words: list[str], chance: random.Random) -> Column:
    name, values = column
    if chance.random() < 0.4:
        name = f"{chance.choice(words)}_{name}"
    if all(re.fullmatch(r"-?[\d.]+", value) for value in values):
        scale = 10 ** chance.randint(1, 6)
        return name, [f"{chance.random() * scale:.{scale < 1000:d}f}" for _ in range(rows)]
    if chance.random() < 0.5:
        values = [f"{chance.choice(values)} {chance.choice(words)}" for _ in range(chance.randint(5, 5 + rows))]
    return name, chance.choices(values, k=rows)


def make_table(subjects: list[list[Column]], words: list[str], median: int, chance: random.Random) -> list[Column]:
    rows = min(20_000, max(10, round(median / 100 * chance.lognormvariate(4.6, 1.2))))
    width = min(60, max(1, round(chance.lognormvariate(1.62, 0.55))))
    first = chance.randrange(1, 10 ** chance.randint(1, 7))
    recurring = [
        ("id", [str(first + row) for row in range(rows)]),
        ("year", [str(chance.randint(2005, 2026)) for _ in range(rows)]),
        ("state", chance.choices(["Ohio", "Texas", "Utah", "Maine", "Oregon", "Georgia", "Iowa", "Nevada"], k=rows)),
    ]
    subject = chance.choice(subjects)
    while len(subject) < width:
        subject = subject + chance.choice(subjects)[:3]
    own = [vary(column, rows, words, chance) for column in chance.sample(subject, width)]
    return [column for column in recurring if chance.random() < 0.38] + own


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("tables", type=int)
    parser.add_argument("lakes", type=Path, nargs="+")
    parser.add_argument("--rows", type=int, default=100)
    options, chance = parser.parse_args(), random.Random(0)
    subjects = read_subjects(options.lakes)
    text = " ".join(" ".join([name, *values[:5]]) for subject in subjects for name, values in subject)
    words = sorted(set(re.findall(r"\b[a-z]{4,12}\b", text.lower())))
    columns = 0
    for number in range(options.tables):
        names, values = zip(*make_table(subjects, words, options.rows, chance), strict=True)
        file = options.out / f"source{number % 40}" / f"t{number}.csv"
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("w", encoding="utf-8", newline="") as out:
            csv.writer(out).writerows([names, *zip(*values, strict=True)])
        columns += len(names)
    print(f"{options.tables:,} tables, {columns:,} columns")


if __name__ == "__main__":
    main()
