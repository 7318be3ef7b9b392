import pytest

from dlorg import Lake
from dlorg.errors import DlorgError
from tests.manual.pages import blocks
from tests.pipeline.running import run_plainly


@pytest.fixture
def config(tmp_path, monkeypatch):
    (_, module), (_, settings) = blocks("docs/plugins.md", "python", "toml")
    (tmp_path / "my_plugins.py").write_text(module)
    (tmp_path / "dlorg.toml").write_text(settings)
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path / "dlorg.toml"


def test_each_example_takes_effect(config, sample_lake, tmp_path):
    run = run_plainly(sample_lake, tmp_path / "workspace", config=config).run
    lake = Lake(tmp_path / "workspace")
    catalog = lake.catalog()

    assert (lake.table("/calendar/holidays.csv").notes.title, len(lake.read("/calendar/holidays.csv"))) == (
        "Public holidays",
        2,
    )
    assert run.embedder.endswith("word-counts-1")
    config.write_text(config.read_text().replace("my_plugins:ByTable", "upgma"))
    assert (
        run.start_effectiveness != run_plainly(sample_lake, tmp_path / "other", config=config).run.start_effectiveness
    )
    assert run.effectiveness >= run.start_effectiveness
    assert {catalog.pages[child].label.isupper() for child in catalog.pages[catalog.root].children} == {True}
    assert lake.related("finance/invoices.csv").joinable
    assert not lake.related("education/enrollment_2024.csv").unionable
    groups = lake.duplicates("finance/suppliers.csv")
    assert {len({row.cells[1].lower().split()[0] for row in group.rows}) for group in groups} == {1}
    assert {group.why for group in groups} == {"Same: company_name."}


@pytest.mark.parametrize("name", ["my_plugins:Capitals", "my_plugins:Missing"])
def test_a_wrong_initializer_is_named(config, sample_lake, tmp_path, name):
    config.write_text(f"embedder = 'my_plugins:WordCounts'\noptimizer.initializer = '{name}'")
    with pytest.raises(DlorgError, match=name):
        run_plainly(sample_lake / "culture", tmp_path / "workspace", config=config)
