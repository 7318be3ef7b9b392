import json
import os
import subprocess
import sys

import pytest

from dlorg.embed import sentence_model
from dlorg.embed.load import check_embedder
from dlorg.errors import DlorgError
from dlorg.pipeline.model_choice import MULTILINGUAL
from dlorg.store.workspace import Workspace

GERMAN = {
    "a.csv": "Krankenhaus,Patienten,Ärzte\nNord,120,31\nSüd,340,77\n",
    "b.csv": "Schule,Schüler,Lehrkräfte\nOst,410,28\nWest,260,19\n",
    "c.csv": "Messstelle,Niederschlag,Windgeschwindigkeit\nBerg,12,40\nTal,7,15\n",
}
ENGLISH = [
    "price,shop", "river,depth", "team,goals", "film,rating", "ship,cargo", "tree,height", "song,length", "crop,yield",
    "bank,loans", "road,width", "hotel,rooms", "bird,count", "mine,output",
]  # fmt: skip


def write_english(site, numbers):
    for number in numbers:
        first = ENGLISH[number].partition(",")[0]
        site.write(f"{first}.csv", f"{ENGLISH[number]}\n{first} one,{number}\n{first} two,{number + 50}\n")


@pytest.fixture
def german_site(empty_site):
    for path, text in GERMAN.items():
        empty_site.write(path, text)
    return empty_site


def test_a_german_lake_answers_questions_in_other_languages(german_site):
    assert german_site.run().run.warnings == ()
    assert Workspace(german_site.workspace).current().settings.embedder == MULTILINGUAL
    lake = german_site.open()
    for question, path in {"hospitals": "a.csv", "écoles et élèves": "b.csv", "осадки и ветер": "c.csv"}.items():
        assert lake.search(question)[0].path == path
    assert german_site.run() is None

    search = "import sys, dlorg; print(dlorg.Lake(sys.argv[1]).search('hospitals')[0].path, 'torch' in sys.modules)"
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    printed = subprocess.check_output([sys.executable, "-c", search, german_site.workspace], env=offline, text=True)
    assert printed.split() == ["a.csv", "False"]


def test_without_the_extra_the_run_says_what_to_install_until_the_lake_is_clearly_english(german_site, monkeypatch):
    monkeypatch.setattr(sentence_model, "is_installed", lambda: False)
    (warning,) = german_site.run().run.warnings
    assert "dlorg[models]" in warning
    assert german_site.open().search("Krankenhaus")[0].path == "a.csv"
    write_english(german_site, range(6))  # a third is German, which at a first run would be too little
    assert german_site.run().run.warnings == (warning,)
    write_english(german_site, range(6, 13))
    assert german_site.run().run.warnings == ()


def test_a_named_embedder_is_kept_whatever_the_language(german_site):
    run = german_site.run(embedder="minilm").run
    assert run.embedder.startswith("minilm-") and not run.warnings


def test_code_that_comes_with_a_model_is_not_run(tmp_path):
    (tmp_path / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()\nclass Layer: ...\n")
    (tmp_path / "modules.json").write_text(json.dumps([{"idx": 0, "name": "0", "path": "", "type": "custom.Layer"}]))
    with pytest.raises(DlorgError, match="cannot load the model"):
        check_embedder(f"sentence-transformers:{tmp_path}")
    assert not (tmp_path / "ran").exists()
