import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

# Prefect reads its settings at import, and tests must not reach the developer's own server or records.
PREFECT_HOME = tempfile.TemporaryDirectory(prefix="dlorg-prefect-")
for name in [name for name in os.environ if name.startswith("PREFECT_")]:
    del os.environ[name]
os.environ["PREFECT_HOME"] = PREFECT_HOME.name

pytest_plugins = ["tests.endpoint"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


def pytest_unconfigure():
    PREFECT_HOME.cleanup()


@pytest.fixture(scope="session")
def dlorg():
    """Run the console script, and return the finished process."""

    def run(*arguments, check=True, **options):
        command = [Path(sys.executable).with_name("dlorg"), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert "Traceback" not in done.stderr, done.stderr
        assert not check or done.returncode == 0, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def sample_lake():
    return Path(__file__).parent.parent / "data" / "lake"


@pytest.fixture(scope="session", autouse=True)
def files_settle_at_once():
    """Runs in this process need not wait for the files that a test has just written."""
    from dlorg.pipeline import listing

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(listing, "sleep", lambda _: None)
        yield
