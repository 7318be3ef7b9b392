"""Follow the renames that a Delta or Iceberg table declares, by the ids of its columns."""

from collections.abc import Iterator

from dlorg.feeds.deliveries import Delivery
from dlorg.feeds.wording import named
from dlorg.records.datasets import Dataset
from dlorg.records.profiles import Check


def declared_renames(earlier: Delivery, dataset: Dataset) -> dict[str, str]:
    """Return the dataset's new names for the columns of an earlier delivery.

    A column that its new name would unmask is left out, so that the version waits for somebody to look at it.
    """
    if not (names := {column.field_id: column.name for column in dataset.columns if column.field_id}):
        return {}
    renames = {
        old.name: name
        for old in earlier.columns
        if (name := names.get(old.field_id, old.name)) != old.name
        if not old.personal or name in dataset.personal_columns
    }
    # One that takes the name of a dropped column would hide that loss.
    return renames if len({renames.get(name, name) for name in earlier.by_name}) == len(earlier.columns) else {}


def with_new_names(earlier: Delivery, dataset: Dataset) -> Delivery:
    """Return an earlier delivery as if its columns had had today's names."""
    if not (renames := declared_renames(earlier, dataset)):
        return earlier

    def new(name: str) -> str:
        return renames.get(name, name)

    return earlier.with_columns(column.replace(name=new(column.name)) for column in earlier.columns).replace(
        keys=tuple(tuple(map(new, key)) for key in earlier.keys),
        faults=tuple(map(new, earlier.faults)),
        timeline=earlier.timeline and earlier.timeline.replace(column=new(earlier.timeline.column)),
    )


def rename_warnings(last: Delivery, dataset: Dataset) -> Iterator[Check]:
    """Yield a warning for each column that was renamed since a delivery, since queries of the old name now fail."""
    for old, new in declared_renames(last, dataset).items():
        said = f"{named(old)} was renamed to {named(new)}, as the table itself says"
        yield Check(rule="missing_column", column=old, passed=False, message=said)
