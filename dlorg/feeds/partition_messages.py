"""Give one message for a cause that both a partition and its whole table show."""

from collections.abc import Collection, Sequence

from dlorg.feeds.deliveries import WHOLE
from dlorg.feeds.resending import PAUSE
from dlorg.feeds.wording import named
from dlorg.records.datasets import Dataset
from dlorg.records.profiles import Check

# What lost or repeated rows in a partition do to the table's columns.
FOLLOWING_FROM_ROWS = ("lost_category", "null_share", "emptied_column", "value_range", "repeated_key")


def with_partitions(
    dataset: Dataset, of_table: Sequence[Check], of_parts: Sequence[Check], published: Collection[Check]
) -> list[Check]:
    """Return a table's checks and its partitions', less the table's warnings for which a partition is the reason.

    Where that reason sets the whole table aside, the table's check stays instead, and names the partition.
    """
    told = [check for check in of_parts if check.action == "warn" and check.rule != "missing_delivery"]
    failed = [check for check in told if not check.passed]
    new = [check for check in failed if check not in published]  # a standing fault must not hide a later one
    noted, faulty = ({name for check in checks for name in check.columns} for checks in (told, failed))
    lacks_one = any(check.action == "quarantine" or check.rule == "missing_delivery" for check in of_parts)
    has_odd_rows = any(check.column == WHOLE for check in new)

    def is_explained(check: Check) -> bool:
        return (
            (noted if check.passed else faulty).issuperset(check.columns)
            or any(named(check.column) in one.message for one in new)  # the other side of a rename or a swap
            or (has_odd_rows and check.rule in FOLLOWING_FROM_ROWS)
            or (lacks_one and check.rule == "period" and PAUSE in check.message)
            or (check.rule == "new_category" and check.column in dataset.table.partition_columns)
        )

    checks, rest = [], list(of_parts)
    for check in of_table:
        same = [one for one in failed if (one.rule, one.columns) == (check.rule, check.columns)]
        if not check.passed and check.action == "quarantine" and len(same) == 1 and same[0] in rest:
            checks.append(check.replace(message=f"{check.message}, because of {same[0].member}"))
            rest.remove(same[0])
        elif not (check.message and check.action == "warn" and is_explained(check)):
            checks.append(check)
    return [*checks, *rest]
