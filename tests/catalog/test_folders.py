import pytest

from dlorg.embed.folders import mark_mixed_folders
from tests.catalog.shelves import all_labels, catalog_of, tables_about


def under(folder, datasets):
    return [d.replace(id=f"{folder}{d.id}", path=f"{folder}/{d.path}", source=f"{folder}/{d.source}") for d in datasets]


@pytest.mark.parametrize(
    ("folder", "about", "count", "is_mixed"),
    [
        ("pelican", None, 12, True),
        ("exports", None, 12, True),
        ("pelican", None, 2, False),
        ("pelican", ["sport"], 12, False),
        ("public_health", None, 12, False),
    ],
)
def test_a_folder_is_mixed_if_neither_its_name_nor_its_tables_give_a_subject(
    town, embedder, subjects, folder, about, count, is_mixed
):
    held = under(folder, tables_about(about or subjects, count, first=600))
    *_, last = mark_mixed_folders([*town[:30], *held], embedder)
    assert last.mixed_folders == (folder,) * is_mixed


def test_a_mixed_folder_decides_no_label_but_a_subject_inside_it_does(town, embedder):
    lake = [*under("pelican", town[:24]), *under("pelican/derby", tables_about(["sport"], 4, first=600)), *town[24:48]]
    assert "pelican" in all_labels(catalog_of(lake, embedder))
    labels = all_labels(catalog_of(mark_mixed_folders(lake, embedder), embedder))
    assert "pelican" not in labels and "derby" in labels


def test_a_verdict_holds_until_the_folders_sample_changes_size(town, embedder):
    before = mark_mixed_folders([*town[30:60], *under("pelican", town[:12])], embedder)
    for count, verdict in ((12, ("pelican",)), (13, ())):
        now = [*town[30:60], *under("pelican", tables_about(["sport"], count, first=600))]
        assert mark_mixed_folders(now, embedder, before)[-1].mixed_folders == verdict
