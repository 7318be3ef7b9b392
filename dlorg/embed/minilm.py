"""all-MiniLM-L6-v2, quantized, through ONNX Runtime."""

import hashlib
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Both libraries read these at import, and otherwise report their use.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

import numpy as np
import onnxruntime
from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
from tokenizers import Tokenizer

from dlorg.cores import cores
from dlorg.embed.base import Vectors, unit
from dlorg.errors import DlorgError

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
TOKENIZER, WEIGHTS = "tokenizer.json", "onnx/model_quantized.onnx"
MAX_TOKENS = 128  # the length that the model was trained on
SLOWER_FUSED = "LayerNormFusionL1;LayerNormFusionL2"  # the fused operator is a scalar loop
MAX_CHARS = 20 * MAX_TOKENS
CHOICES = "--embedder minilm:FOLDER (a copy of that repository), fasttext:PATH (.bin or .vec) or fasttext (no download)"


class MiniLm:
    def __init__(self, tokenizer: Path, weights: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # texts are short: whole texts side by side use the cores better
        # These save a sixth of the time, and change a vector no more than quantizing has.
        options.add_session_config_entry("optimization.enable_gelu_approximation", "1")
        options.add_session_config_entry("optimization.disable_specified_optimizers", SLOWER_FUSED)
        try:
            self._tokenizer = Tokenizer.from_file(str(tokenizer))
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # neither library has a base class for its errors
            reason = " ".join(str(error).split())
            raise DlorgError(f"{tokenizer.parent}: cannot load the model ({reason}); copy it again") from None
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._inputs = [found.name for found in self._session.get_inputs()]
        self._dim = self._session.get_outputs()[0].shape[-1]
        self.name = "minilm-" + hashlib.sha256(weights.read_bytes() + tokenizer.read_bytes()).hexdigest()[:16]

    def embed(self, texts: Sequence[str]) -> Vectors:
        if len(texts) == 1:  # a query, which a pool would only delay
            return unit(self._embed_one(texts[0])[None])
        with ThreadPoolExecutor(cores()) as pool:
            return unit(np.array(list(pool.map(self._embed_one, texts))).reshape(len(texts), self._dim))

    def _embed_one(self, text: str) -> Vectors:
        """A quantized model scales activations over the whole batch, so only a batch of one is repeatable."""
        text = text[:MAX_CHARS].encode(errors="replace").decode()
        ids = np.array([self._tokenizer.encode(text).ids])
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0].mean(axis=0)


def model_files(folder: str = "") -> tuple[Path, Path]:
    """Return the tokenizer and the weights, from the folder or else from the model hub's cache."""
    if not folder:
        return _fetch(TOKENIZER), _fetch(WEIGHTS)
    root = Path(folder).expanduser()
    candidates = [root / name for name in (WEIGHTS, "model_quantized.onnx", "onnx/model.onnx", "model.onnx")]
    weights = next((path for path in candidates if path.is_file()), None)
    if weights is None or not (root / TOKENIZER).is_file():
        raise DlorgError(f"{folder}: no model here; the folder needs {TOKENIZER} and {WEIGHTS} from {REPOSITORY}")
    return root / TOKENIZER, weights


def _fetch(file: str) -> Path:
    cached = try_to_load_from_cache(REPOSITORY, file, revision=REVISION)
    if isinstance(cached, str):
        return Path(cached)
    try:
        # Without a network this fails at once, whereas the download retries for half a minute.
        get_hf_file_metadata(hf_hub_url(REPOSITORY, file, revision=REVISION))
        return Path(hf_hub_download(REPOSITORY, file, revision=REVISION))
    except Exception as error:  # the hub's client passes on its transport's errors as well as its own
        raise DlorgError(
            f"cannot download the embedding model {REPOSITORY} ({type(error).__name__}); "
            f"connect to the network once, or use {CHOICES}"
        ) from None
