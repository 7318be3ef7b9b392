"""A real model behind a real server. docs/catalog.md says how to install it; then run `pytest -m llm`."""

import os
import socket
import subprocess
import time

import pytest

from dlorg.llm import connect_llm
from dlorg.settings.llm import LlmSettings
from tests.catalog.lakes import catalog_of, tables_about

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SERVER = os.environ.get("DLORG_TEST_TRANSFORMERS")

pytestmark = [pytest.mark.llm, pytest.mark.skipif(not SERVER, reason="DLORG_TEST_TRANSFORMERS is not set")]


@pytest.fixture(scope="module")
def llm(tmp_path_factory):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [SERVER, "serve", MODEL, "--host", "127.0.0.1", "--port", str(port), "--dtype", "float32"]
    # With one thread, because PyTorch's threads wait for each other on a busy machine.
    env = {**os.environ, "HF_HUB_DISABLE_TELEMETRY": "1", "OMP_NUM_THREADS": "1"}
    with subprocess.Popen(command, env=env) as server:
        try:
            while not is_listening(port):
                assert server.poll() is None
                time.sleep(0.5)
            settings = LlmSettings(url=f"http://127.0.0.1:{port}/v1", model=MODEL, timeout_s=300)
            yield connect_llm(settings, tmp_path_factory.mktemp("answers"))
        finally:
            server.terminate()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_the_model_rephrases_summarizes_and_describes(llm):
    assert len(llm.rephrase("where do buses run late").split()) > 5
    assert llm.summarize_column("trees. species, height", "species: oak, maple, birch")
    assert llm.describe_relation("flights (carrier, delay)", "airlines (carrier, name)", "Join") != "Join"


def test_the_model_writes_labels(llm, embedder):
    lake = tables_about(["weather", "school"], 12)
    built_in, written = (catalog_of(lake, embedder, llm=writer, page_size=6) for writer in (None, llm))
    print(*((page.label, written.pages[key].label) for key, page in built_in.pages.items()), sep="\n")
    assert any(page.label != written.pages[key].label for key, page in built_in.pages.items())
