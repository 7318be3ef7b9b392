import pytest

from tests.pipeline.conftest import Site
from tests.word_counts import SPEC


def make_site(folder, files):
    site = Site(folder)
    site.config.write_text(f"embedder = '{SPEC}'\n")
    for path, content in files.items():
        site.write(path, "")
        (site.lake / path).write_bytes(content if isinstance(content, bytes) else content.encode())
    return site


def rows(header, count=3):
    """A table with these columns, whose cells differ from those of any other header."""
    names = header.split(",")
    lines = (",".join(str(7 * n + len(header) * (at + 1)) for at in range(len(names))) for n in range(count))
    return "\n".join([header, *lines]) + "\n"


@pytest.fixture(scope="module")
def lake(request, tmp_path_factory):
    """The published `FILES` of the test's module."""
    site = make_site(tmp_path_factory.mktemp("documented"), request.module.FILES)
    site.run(moves=10)
    return site.open()
