"""The run's embedder: cached in the workspace, and shared out among a cluster's workers if there is one."""

from collections.abc import Sequence
from functools import cache, lru_cache, partial
from itertools import islice
from pathlib import Path

import numpy as np

from dlorg.embed.base import Embedder, Vectors
from dlorg.embed.cache import CachedEmbedder
from dlorg.embed.load import check_embedder, load_embedder
from dlorg.embed.sentence_model import SentenceModel
from dlorg.errors import DlorgError
from dlorg.llm import prune_answers
from dlorg.parallel import Parallel
from dlorg.pipeline.model_choice import ENGLISH, USED, choose_embedder
from dlorg.records.runs import ChangeSet
from dlorg.settings import AUTOMATIC
from dlorg.store.snapshot import Draft
from dlorg.store.workspace import Workspace

TEXTS_FOR_A_JOB = 125  # about half a second's work
UNUSED_DAYS = 30
TRAINING_TABLES = 5_000  # for an embedder that learns from the lake


@cache
def default_embedder() -> Embedder:
    """Load the default model once for a process, which may do so before it has a run to make."""
    return load_embedder(ENGLISH, Path())


def check_model(spec: str) -> None:
    """Fetch the model if need be, so that a run that cannot embed fails before it reads the lake."""
    if spec in (AUTOMATIC, ENGLISH):
        default_embedder()
    else:
        check_embedder(spec)


def forget_unused(embedder: CachedEmbedder, workspace: Workspace) -> None:
    """Drop the cached vectors, and a language model's answers, that nobody has asked for in a long time."""
    embedder.prune(UNUSED_DAYS)
    prune_answers(workspace.models, UNUSED_DAYS)


def open_embedder(
    setting: str, workspace: Workspace, draft: Draft, changes: ChangeSet, cluster: Parallel | None
) -> CachedEmbedder:
    """Load the embedder that the setting or the lake's language calls for, and note in the draft which it is."""
    used = choose_embedder(setting, draft, changes)
    if (spec := used.spec) == ENGLISH:
        embedder = default_embedder()
    else:
        listed = (dataset for dataset in draft.datasets.values() if dataset.is_listed)
        training = sorted(islice(listed, TRAINING_TABLES), key=lambda d: d.path) if spec == "fasttext" else []
        embedder = load_embedder(spec, workspace.models, training)
    if isinstance(embedder, SentenceModel):
        spec = embedder.spec
    draft.set_value(USED, used.replace(spec=spec))
    if cluster:
        embedder = SpreadEmbedder(embedder, spec, workspace.models, cluster)
    return CachedEmbedder(embedder, workspace.vectors)


class SpreadEmbedder:
    """It stands below the cache, so workers get only new texts, and one process alone writes the cache's file."""

    def __init__(self, embedder: Embedder, spec: str, models: Path, spread: Parallel) -> None:
        self.name, self._local, self._spread = embedder.name, embedder, spread
        self._remote = partial(_embed, spec, models, embedder.name)

    def embed(self, texts: Sequence[str]) -> Vectors:
        if len(texts) <= TEXTS_FOR_A_JOB:
            return self._local.embed(texts)
        jobs = [texts[first : first + TEXTS_FOR_A_JOB] for first in range(0, len(texts), TEXTS_FOR_A_JOB)]
        return np.concatenate(self._spread(self._remote, jobs))


def _embed(spec: str, models: Path, name: str, texts: Sequence[str]) -> Vectors:
    return _workers_embedder(spec, models, name).embed(texts)


@lru_cache(maxsize=1)
def _workers_embedder(spec: str, models: Path, name: str) -> Embedder:
    embedder = load_embedder(spec, models)
    if embedder.name != name:
        raise DlorgError(f"a worker has other weights for the embedder {spec}; give every worker the same model")
    return embedder
