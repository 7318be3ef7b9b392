"""From the `embedder` setting to an embedder. Each kind imports its libraries only when it is chosen."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from dlorg.embed.base import Embedder, Vectors, arbitrary_vector
from dlorg.embed.sentence_model import SentenceModel
from dlorg.errors import DlorgError
from dlorg.plugins import load_plugin
from dlorg.records.datasets import Dataset

CHOICES = "auto, minilm, minilm:FOLDER, OWNER/MODEL, sentence-transformers:FOLDER, fasttext, fasttext:PATH"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(@[\w.-]+)?")


def load_embedder(spec: str, folder: Path, datasets: Sequence[Dataset] | None = None) -> Embedder:
    """`fasttext` alone is trained on the datasets into the folder once, and loaded from there ever after."""
    kind, _, place = spec.partition(":")
    if kind == "minilm":
        from dlorg.embed.minilm import MiniLm, model_files

        return MiniLm(*model_files(place))
    if kind == "fasttext":
        from dlorg.embed.word_vectors import WordVectors, trained_on_lake

        return WordVectors(Path(place).expanduser()) if place else trained_on_lake(folder, datasets)
    if kind == "sentence-transformers" and place:
        return SentenceModel(Path(place).expanduser())
    if _HUB_NAME.fullmatch(spec):
        return SentenceModel(spec)
    if not place:
        raise DlorgError(f"there is no embedder {spec!r}; choose {CHOICES} or module:attribute")
    return PluginEmbedder(spec)


def check_embedder(spec: str) -> None:
    """Fetch the model if need be, so that a run that cannot embed fails before it reads the lake."""
    kind, _, place = spec.partition(":")
    if kind != "fasttext":
        if isinstance(embedder := load_embedder(spec, Path()), SentenceModel):
            embedder.prepare()
    elif place:
        from dlorg.embed.word_vectors import check_file

        check_file(Path(place).expanduser())


class PluginEmbedder:
    """Holds a user's embedder to the contract that the built-in ones keep."""

    def __init__(self, spec: str) -> None:
        self._spec, self._plugin = spec, load_plugin(spec)
        if not isinstance(self._plugin, Embedder):
            raise DlorgError(
                f"the embedder {spec!r} needs a `name` and an `embed(texts)` method; see docs/embedding.md"
            )
        self.name = f"plugin-{spec}-{self._plugin.name}"

    def embed(self, texts: Sequence[str]) -> Vectors:
        if not texts:
            return self.embed(["table"])[:0]
        vectors = np.array(self._plugin.embed(texts), np.float32)
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size:
            raise DlorgError(
                f"the embedder {self._spec!r} gave shape {vectors.shape} for {len(texts)} texts; return one row a text"
            )
        for row in np.flatnonzero(~(np.isfinite(vectors).all(axis=1) & vectors.any(axis=1))).tolist():
            vectors[row] = arbitrary_vector(texts[row], vectors.shape[1])
        return vectors
