"""A copy of a sentence-transformers model for ONNX Runtime, so that a search need not wait for PyTorch to load."""

import hashlib
import logging
import tempfile
import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from dlorg.embed.base import Vectors, unit
from dlorg.embed.casing import with_capitals

logger = logging.getLogger(__name__)

TOKENIZER, WEIGHTS, COMMON = "tokenizer.json", "model.onnx", "common.npy"
TRIAL_TEXTS = ("", "Größe", " Total Sales, 2019 ", "東京の人口 जनसंख्या", "many words " * 300)


class OnnxCopy:
    def __init__(self, folder: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self._session = onnxruntime.InferenceSession(folder / WEIGHTS, options, providers=["CPUExecutionProvider"])
        self.common: Vectors = np.load(folder / COMMON)  # see `calibration`

    def encode(self, texts: Sequence[str]) -> Vectors:
        texts = with_capitals(texts, self._tokenizer.encode)
        inputs = ({"ids": np.array([self._tokenizer.encode(text).ids], np.int64)} for text in texts)
        return unit(np.array([self._session.run(None, given)[0][0] for given in inputs]))


def folder_for(name: str) -> Path:
    """Return the place of a model's copy, in the hub's cache, where workspaces share it."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    return Path(HF_ASSETS_CACHE, "dlorg", hashlib.sha256(name.encode()).hexdigest()[:16])


def open_copy(folder: Path) -> OnnxCopy | None:
    """Return None if the copy is missing or damaged. The model itself gives the same vectors."""
    try:
        return OnnxCopy(folder)
    except Exception:  # neither library has a base class for its errors
        return None


def write_copy(model: Any, common: Vectors, folder: Path) -> None:
    """Write the copy, if it gives the model's vectors. Otherwise leave the folder empty, as a note not to try again."""
    with suppress(OSError):  # a read-only or full cache, or another process was quicker
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            (made := Path(scratch, "copy")).mkdir()
            try:
                _export(model, common, made)
            except OSError:
                raise
            except Exception as error:  # not every architecture can be exported
                logger.info("Searches will load PyTorch, because the model has no ONNX form: %s", error)
                folder.mkdir()
            else:
                made.rename(folder)


def _export(model: Any, common: Vectors, folder: Path) -> None:
    import torch
    from tokenizers import Tokenizer

    class OneText(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, ids: torch.Tensor) -> torch.Tensor:
            return self.model({"input_ids": ids, "attention_mask": torch.ones_like(ids)})["sentence_embedding"]

    tokenizer = Tokenizer.from_str(model.tokenizer.backend_tokenizer.to_str())
    tokenizer.no_padding()
    tokenizer.enable_truncation(model.max_seq_length)
    tokenizer.save(str(folder / TOKENIZER), pretty=False)
    np.save(folder / COMMON, common)
    example = torch.tensor([tokenizer.encode("a few words").ids], device=model.device)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        axes = {"ids": {1: "tokens"}}
        torch.onnx.export(
            OneText().eval(), (example,), str(folder / WEIGHTS), input_names=["ids"], dynamic_axes=axes, dynamo=False
        )
    wanted = unit(model.encode(with_capitals(TRIAL_TEXTS, model.tokenizer.tokenize), show_progress_bar=False))
    if not np.allclose(OnnxCopy(folder).encode(TRIAL_TEXTS), wanted, atol=1e-4):
        raise ValueError("the exported model gives other vectors")
