import pytest

from tests.lake.town import town
from tests.store.office import Office, table

__all__ = ["town"]


@pytest.fixture
def office(tmp_path):
    """A lake whose folder `secret` is restricted to the team `board`."""
    office = Office(tmp_path)
    office.write("secret/deals.csv", table("walrus"))
    office.run()
    office.edit.restrict("secret", ["board"])
    return office
