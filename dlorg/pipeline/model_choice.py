"""Choose the embedding model by the lake's language, where the settings name none."""

import heapq
import zlib

from dlorg.embed.lake_language import is_foreign
from dlorg.embed.load import check_embedder
from dlorg.errors import DlorgError
from dlorg.records.base import Record
from dlorg.records.runs import ChangeSet
from dlorg.settings import AUTOMATIC, Settings
from dlorg.store.snapshot import Draft

ENGLISH = "minilm"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2@e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
SAMPLED_TABLES = 200
# The shares of foreign tables at which the multilingual model is taken, and below which it is given up. They lie apart
# because a change of model makes the catalog anew.
TAKE_AT, KEEP_AT = 0.4, 0.2
CHANGED_SHARE = 0.1  # of the lake, after which its language is judged again
LANGUAGE, USED = "lake language", "embedder used"  # values of a snapshot


class LakeLanguage(Record):
    is_foreign: bool = False
    datasets: int = 0  # when it was judged
    changes: int = 0  # since then


class UsedEmbedder(Record):
    spec: str  # loads the weights that the run used
    warnings: tuple[str, ...] = ()


def choose_embedder(setting: str, draft: Draft, changes: ChangeSet) -> UsedEmbedder:
    if setting != AUTOMATIC:
        draft.set_value(LANGUAGE, LakeLanguage())
        return UsedEmbedder(spec=setting)
    if not _is_foreign_lake(draft, changes):
        return UsedEmbedder(spec=ENGLISH)
    try:
        check_embedder(MULTILINGUAL)
    except DlorgError as error:
        warning = f"Much of this lake is not in English, but the English model was used, because {error}"
        return UsedEmbedder(spec=ENGLISH, warnings=(warning,))
    return UsedEmbedder(spec=MULTILINGUAL)


def used_embedder(draft: Draft) -> UsedEmbedder:
    used = draft.value(USED, UsedEmbedder)
    assert used, "the embedder is opened before a run is published"
    return used


def settings_used(settings: Settings, draft: Draft) -> Settings:
    """Return the settings to publish. They name the model itself, so that every reader loads that one."""
    return settings.model_copy(update={"embedder": used_embedder(draft).spec})


def _is_foreign_lake(draft: Draft, changes: ChangeSet) -> bool:
    known = draft.value(LANGUAGE, LakeLanguage) or LakeLanguage()
    known = known.replace(changes=known.changes + len(changes.changed) + len(changes.removed))
    if known.changes >= CHANGED_SHARE * known.datasets:
        paths = draft.paths.load()
        sample = heapq.nsmallest(SAMPLED_TABLES, paths, key=lambda key: zlib.crc32(ascii(paths[key]).encode()))
        tables = [dataset for dataset in draft.datasets.many(sample).values() if dataset.usable]
        foreign = is_foreign(tables, KEEP_AT if known.is_foreign else TAKE_AT)
        known = LakeLanguage(is_foreign=foreign, datasets=len(paths))
    draft.set_value(LANGUAGE, known)
    return known.is_foreign
