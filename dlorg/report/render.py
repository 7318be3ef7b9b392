"""The report as one HTML file."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from dlorg.dedup.table import read_groups
from dlorg.records.datasets import Dataset
from dlorg.records.duplicates import Family, Group
from dlorg.report.advice import HEADINGS, split_code
from dlorg.report.content import Report
from dlorg.report.summary import count

# The report must open quickly; the web catalog has every group.
TABLES_WITH_GROUPS = 20
GROUPS_FOR_A_TABLE = 5


def write_report(report: Report, file: Path) -> None:
    environment = Environment(
        loader=ChoiceLoader([PackageLoader("dlorg.report"), PackageLoader("dlorg.dedup")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    numbers = {dataset.path: number for number, dataset in enumerate(report.datasets)}
    repeating = [d for d in report.datasets if d.duplicates and d.duplicates.groups and not d.is_copy]
    page = environment.get_template("report.html").render(
        report=report,
        summary=report.summary[:-1],
        tables=report.tables(),
        numbers=numbers,
        count=count,
        headings=HEADINGS,
        split_code=split_code,
        members=Counter(dataset.collection.id for dataset in report.datasets if dataset.collection),
        families=_families(report.datasets, numbers),
        repeating=repeating,
        groups={dataset.path: _masked_groups(dataset) for dataset in repeating[:TABLES_WITH_GROUPS]},
    )
    file.write_text(page, encoding="utf-8")


def _families(datasets: Sequence[Dataset], shown: dict[str, int]) -> list[Family]:
    families = [dataset.family for dataset in datasets if dataset.family and not dataset.is_copy]
    return [family for family in families if all(member.path in shown for member in family.members)]


def _masked_groups(dataset: Dataset) -> list[Group]:
    assert dataset.profile and dataset.duplicates_folder
    personal = [column.name for column in dataset.profile.columns if column.personal]
    return [group.mask(personal) for group in read_groups(dataset, dataset.duplicates_folder, GROUPS_FOR_A_TABLE)]
