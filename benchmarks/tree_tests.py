"""Compare finished tree tests of two catalogs, task by task.

Usage: python -m benchmarks.tree_tests OURS THEIRS [OURS THEIRS ...]
Each argument is the state file of a tree test. The two of a pair had the same tasks.
"""

import json
import sys
from itertools import pairwise
from pathlib import Path
from statistics import fmean

from benchmarks.comparing import lead


def done_directly(file: Path) -> dict[str, bool]:
    """Tell for each task whether its table was found with every click on the page that the last one opened."""
    state = json.loads(file.read_text(encoding="utf-8"))
    below = {name: entry.get("below", ()) for name, entry in state["entries"].items()}
    return {
        task["query"]: task["found"] and all(b in below[a] for a, b in pairwise([state["root"], *task["clicks"]]))
        for task in state["tasks"]
    }


def main(files: list[Path]) -> None:
    results = {}
    for our_file, their_file in zip(files[::2], files[1::2], strict=True):
        ours, theirs = done_directly(our_file), done_directly(their_file)
        results[our_file.stem] = [(ours[query], theirs[query]) for query in ours]
    results["all"] = [pair for pairs in results.values() for pair in pairs]
    for name, pairs in results.items():
        first, second = zip(*pairs, strict=True)
        print(f"{name}: {fmean(first):.3f} against {fmean(second):.3f} on {len(pairs)} tasks, {lead(first, second)}")


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])
