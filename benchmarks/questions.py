"""Search quality on questions: how often every table that a question needs is among the first k hits.

Usage: python -m benchmarks.questions LAKE K CACHE QUERIES... [--embedder MODEL]
Each of QUERIES is a CSV that starts with the columns query and table. The ranking was designed on the even half of the
questions, which are split by a checksum of their database or else of their text.
"""

import argparse
import zlib
from pathlib import Path
from statistics import fmean

from benchmarks.indexes import as_owner, cached_embedder, open_index, read_answers
from benchmarks.lakes import load_datasets
from dlorg.settings.search import SearchSettings


def is_held_out(query: str, tables: set[str]) -> bool:
    source, is_part, _ = min(tables).partition("#")
    return zlib.crc32((Path(source).stem if is_part else query).encode()) % 2 == 1


def main(lake: Path, k: int, cache: Path, files: list[Path], embedder: str) -> None:
    index = as_owner(open_index(load_datasets(lake, cache), cached_embedder(cache, embedder), SearchSettings()))
    for file in files:
        answers = read_answers(file)
        found = {query: tables <= {hit.path for hit in index.search(query, k)} for query, tables in answers.items()}
        for kind, least_tables in (("questions", 1), ("that need a join", 2)):
            asked = [query for query, tables in answers.items() if len(tables) >= least_tables]
            if held_out := [query for query in asked if is_held_out(query, answers[query])]:
                shares = [f"{fmean(map(found.__getitem__, part)):.3f} of {len(part)}" for part in (asked, held_out)]
                print(f"{file.name}, {kind}: {shares[0]}; held out {shares[1]}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("lake", type=Path)
    parser.add_argument("k", type=int)
    parser.add_argument("cache", type=Path)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--embedder", default="minilm")
    main(**vars(parser.parse_args()))
