import pytest

from dlorg.embed.cache import CachedEmbedder
from dlorg.embed.load import load_embedder
from tests.catalog.lakes import Library, catalog_of, tables_about


@pytest.fixture(scope="session")
def embedder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vectors")
    return CachedEmbedder(load_embedder("minilm", folder), folder / "vectors.sqlite")


@pytest.fixture(scope="session")
def subjects():
    return ["school", "crime", "weather", "money", "transit", "health"]


@pytest.fixture(scope="session")
def town(subjects):
    return tables_about(subjects, 120)


@pytest.fixture(scope="session")
def catalog(town, embedder):
    return catalog_of(town, embedder)


@pytest.fixture
def library(town, embedder):
    library = Library(embedder)
    library.make(town)
    return library
