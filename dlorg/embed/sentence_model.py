"""Any sentence-transformers model, from the model hub or a folder."""

import hashlib
import os
import threading
from collections.abc import Sequence
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from dlorg.cores import cores
from dlorg.embed.base import Vectors, unit
from dlorg.embed.calibration import UNRELATED_TEXTS, common_part
from dlorg.embed.casing import with_capitals
from dlorg.embed.onnx_copy import OnnxCopy, folder_for, open_copy, write_copy
from dlorg.errors import DlorgError

VERSION = 2  # of what is done to a model's vectors
MAX_TOKENS = 256
MAX_CHARS = 20 * MAX_TOKENS
FEW_TEXTS = 300  # more are worth loading PyTorch for, which embeds them in batches
_IN_USE = threading.Lock()  # the library's tokenizers may not be shared between threads


def is_installed() -> bool:
    return find_spec("sentence_transformers") is not None


class SentenceModel:
    """A model with calibrated cosines. Nothing is loaded until a text is embedded."""

    def __init__(self, model: str | Path) -> None:
        """`model` is a folder, or a name on the hub with an optional `@revision`."""
        os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
        if not is_installed():
            raise DlorgError(f"the model {model} needs the extra `models`: pip install 'dlorg[models]'")
        if isinstance(model, Path):
            self._source, self._revision = str(model), None
            self.spec, weights = f"sentence-transformers:{model}", _digest_of(model)
        else:
            self._source, _, revision = model.partition("@")
            self._revision = _commit(self._source, revision or None)
            self.spec = weights = f"{self._source}@{self._revision}"  # readers get these weights, whatever comes later
        self.name = f"sentence-{VERSION}-{weights}"

    def prepare(self) -> None:
        """Fetch the model if need be, and make the copy that embeds a few texts without PyTorch."""
        with _IN_USE:
            if not (folder := folder_for(self.name)).exists():
                write_copy(*_calibrated(self._source, self._revision, self.name), folder)
                _copy.cache_clear()
        self.embed([])

    def embed(self, texts: Sequence[str]) -> Vectors:
        if not texts:
            return self.embed(["table"])[:0]
        texts = [text[:MAX_CHARS].encode(errors="replace").decode() for text in texts]
        with _IN_USE:
            if len(texts) <= FEW_TEXTS and (copy := _copy(self.name)):
                return unit(copy.encode(texts) - copy.common)
            model, common = _calibrated(self._source, self._revision, self.name)
            return unit(_encode(model, texts) - common)


@lru_cache(maxsize=1)
def _copy(name: str) -> OnnxCopy | None:
    return open_copy(folder_for(name))


@lru_cache(maxsize=1)
def _calibrated(source: str, revision: str | None, _name: str) -> tuple[Any, Vectors]:
    """The name is part of the cache's key, because a folder's weights can change."""
    try:
        model = _load(source, revision, local_files_only=True)
    except DlorgError:
        if revision is None:
            raise
        _ask_hub(source, revision)
        model = _load(source, revision, local_files_only=False)
    return model, common_part(_encode(model, UNRELATED_TEXTS))


def _load(source: str, revision: str | None, *, local_files_only: bool) -> Any:
    try:
        import torch
        from sentence_transformers import SentenceTransformer
        from transformers.utils.logging import disable_progress_bar

        disable_progress_bar()
        torch.set_num_threads(cores())
        model = SentenceTransformer(
            source, revision=revision, local_files_only=local_files_only, trust_remote_code=False
        )
    except Exception as error:  # these libraries have no base class for their errors
        raise DlorgError(f"cannot load the model {source}: {' '.join(str(error).split())[:300]}") from None
    if (model.max_seq_length or 0) > MAX_TOKENS:
        model.max_seq_length = MAX_TOKENS
    return model


def _encode(model: Any, texts: Sequence[str]) -> Vectors:
    if tokenize := getattr(model.tokenizer, "tokenize", None):  # a model of static word vectors has no such method
        texts = with_capitals(texts, tokenize)
    return unit(model.encode(list(texts), show_progress_bar=False))


def _commit(repository: str, revision: str | None) -> str:
    """Return the commit that a revision stands for, without the network if the model is in the hub's cache."""
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(repository, "modules.json", revision=revision)
    return Path(cached).parent.name if isinstance(cached, str) else _ask_hub(repository, revision)


def _ask_hub(repository: str, revision: str | None) -> str:
    """Return the revision's commit. Without a network this fails at once, whereas a download retries for long."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    try:
        get_hf_file_metadata(hf_hub_url(repository, "modules.json", revision=revision))
        return Path(hf_hub_download(repository, "modules.json", revision=revision)).parent.name
    except Exception as error:  # the hub's client passes on its transport's errors as well as its own
        raise DlorgError(
            f"cannot download {repository} as a sentence-transformers model ({type(error).__name__}); "
            "check the name and the network, or use --embedder sentence-transformers:FOLDER"
        ) from None


def _digest_of(folder: Path) -> str:
    if not (folder / "modules.json").is_file():
        raise DlorgError(f"{folder}: no sentence-transformers model here; the folder needs a modules.json")
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*")):
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if path.suffix in (".json", ".safetensors", ".bin") and path.is_file() and not is_hidden:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]
