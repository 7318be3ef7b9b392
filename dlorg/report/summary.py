"""A run in a few lines."""

from dlorg.records.runs import Run


def summarize(run: Run, is_new: bool = True) -> list[str]:
    lines = [] if is_new else [f"Nothing has changed since run {run.id}."]
    lines.append(f"The catalog has {count(run.datasets, 'dataset')} and {count(run.rows, 'row')}.")
    if is_new:
        lines.append(f"Changes: {run.changes}.")
    lines.append(f"Set aside: {run.set_aside:,}; `dlorg tables` says why." if run.set_aside else "Set aside: none.")
    if run.waiting:
        lines.append(f"Left for the next run: {count(run.waiting, 'file')} still being written.")
    gain = (
        f"{run.effectiveness / run.start_effectiveness:.2f}x the starting tree's" if run.kind == "fresh" else "updated"
    )
    lines.append(f"Effectiveness {run.effectiveness:.4f} ({gain}), in a catalog of {count(run.pages, 'page')}.")
    lines += [f"Warning: {warning}." for warning in (*run.outages, *run.warnings)]
    lines.append(f"Report: {run.request.workspace / 'report.html'}")
    return lines


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
