"""Faults come from a scripted endpoint on loopback; test_llm_server.py uses a real model."""

import os

import numpy as np
import pytest

from dlorg.embed.topics import build_problem
from dlorg.llm import connect_llm, prune_answers
from dlorg.settings.llm import LlmSettings
from tests.catalog.lakes import catalog_of, dataset


def test_it_is_off_by_default(tmp_path):
    assert connect_llm(LlmSettings(), tmp_path) is None


def test_answers_are_cached_and_calls_bounded(endpoint):
    assert endpoint.connect().rephrase("rain") == endpoint.connect().rephrase("rain") == "rain Shelf: number 1"
    llm = endpoint.connect(calls_per_hour=1)
    assert [llm.rephrase("snow"), llm.rephrase("hail")] == ["snow Shelf: number 2", "hail"]
    assert llm.describe_relation("a", "b", "Join on id") == "Shelf: number 3"


def test_answers_that_nobody_asks_for_are_dropped(endpoint, tmp_path):
    llm = endpoint.connect()
    assert [llm.rephrase("rain"), llm.rephrase("snow")] == ["rain Shelf: number 1", "snow Shelf: number 2"]
    for file in tmp_path.iterdir():
        os.utime(file, (0, 0))
    llm.rephrase("rain")
    prune_answers(tmp_path, 30)
    assert [llm.rephrase("rain"), llm.rephrase("snow")] == ["rain Shelf: number 1", "snow Shelf: number 3"]


@pytest.mark.parametrize(("statuses", "answered"), [([429, 503], True), ([500, 500, 500], False), ([401], False)])
def test_only_passing_faults_are_retried(endpoint, statuses, answered):
    endpoint.script += [(status, "{}") for status in statuses]
    assert (endpoint.connect().rephrase("rain") != "rain") == answered
    assert len(endpoint.requests) == len(statuses) + answered


@pytest.mark.parametrize(
    "body", ["<html>", "{}", "[]", '{"choices": []}', '{"choices": [{"message": {"content": 7}}]}']
)
def test_a_failure_leaves_the_built_in_labels_and_is_not_repeated(endpoint, town, embedder, body):
    endpoint.script.append((200, body))
    assert catalog_of(town[:20], embedder, llm=endpoint.connect()) == catalog_of(town[:20], embedder)
    assert len(endpoint.requests) == 1


def test_it_writes_labels_and_summaries_without_personal_values_or_other_keys(endpoint, town, embedder, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-another-service")
    monkeypatch.setenv("OPENAI_ORG_ID", "for-another-service")
    monkeypatch.setenv("DLORG_LLM_API_KEY", "for-this-one")
    lake = [
        dataset("staff.csv", {"employee": ["Marker Person"], "trade": ["plumber"]}, personal=["employee"]),
        *town[:15],
    ]
    llm = endpoint.connect()
    catalog = catalog_of(lake, embedder, llm=llm)
    assert all(page.label.startswith("Shelf: number") for key, page in catalog.pages.items() if key != catalog.root)
    assert not np.allclose(build_problem(lake, embedder, llm=llm).vectors, build_problem(lake, embedder).vectors)
    sent = str(endpoint.requests).lower()
    assert "plumber" in sent and "for-this-one" in sent
    assert "marker" not in sent and "for-another-service" not in sent
