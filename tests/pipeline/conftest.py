import shutil

import pytest

from dlorg import Lake
from tests.pipeline.running import run_plainly


class Site:
    """A small lake that a test may change, and its workspace."""

    def __init__(self, folder):
        self.lake, self.workspace = folder / "lake", folder / "workspace"
        self.config = folder / "dlorg.toml"
        self.config.write_text("")
        self.lake.mkdir()

    def write(self, path, text):
        (self.lake / path).parent.mkdir(parents=True, exist_ok=True)
        (self.lake / path).write_text(text)

    def append(self, path, text):
        self.write(path, (self.lake / path).read_text() + text)

    def run(self, **options):
        return run_plainly(self.lake, self.workspace, config=self.config, **options)

    def move_workspace(self, place):
        self.workspace = shutil.copytree(self.workspace, place)

    def open(self):
        return Lake(self.workspace)

    def listed(self):
        return {path for page in self.open().catalog().pages.values() for path in page.tables}


@pytest.fixture
def empty_site(tmp_path):
    return Site(tmp_path)


@pytest.fixture
def site(empty_site, sample_lake):
    for folder in ("housing", "safety", "culture"):
        shutil.copytree(sample_lake / folder, empty_site.lake / folder)
    return empty_site
