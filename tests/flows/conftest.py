import pytest


@pytest.fixture(scope="module", autouse=True)
def own_prefect_home(tmp_path_factory):
    """A module's servers list only its own flow runs, whichever modules ran before it in the same process."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PREFECT_HOME", str(tmp_path_factory.mktemp("prefect")))
        yield
