"""What a scripted endpoint on loopback is sent, and which of its replies are kept."""

import hashlib
import json

import pytest

from dlorg.llm import ANSWER_TOKENS, PROMPTS, REASONING_TOKENS


def reply(content, finish_reason="stop"):
    return 200, json.dumps({"choices": [{"message": {"content": content}, "finish_reason": finish_reason}]})


def refusal(message):
    return 400, json.dumps({"error": {"message": message}})


def options_sent(endpoint):
    bodies = [json.loads(body) for _, body in endpoint.requests]
    return [{name: value for name, value in body.items() if name not in ("model", "messages")} for body in bodies]


@pytest.mark.parametrize(
    "replies",
    [
        [reply("")],
        [reply(None)],
        [reply("<think>\nThe user wants")],
        [reply("<think>Rain.</think>\n")],
        [reply("precipi", "content_filter")],
        [reply("precipi", "length")] * 2,
    ],
)
def test_a_bad_reply_is_neither_used_nor_kept(endpoint, replies):
    endpoint.script += [*replies, reply("showers")]
    llm = endpoint.connect()
    assert [llm.rephrase("rain"), llm.rephrase("rain")] == ["rain", "rain showers"]


@pytest.mark.parametrize(
    "content", ["<think>\nHm.\n</think>\n\nshowers", "Hm.\n</think>showers", "[THINK]Hm[/THINK]showers"]
)
def test_a_reasoning_model_gets_room_and_only_its_answer_is_used(endpoint, content):
    endpoint.script += [reply("", "length"), reply(content), reply(content)]
    llm = endpoint.connect()
    assert [llm.rephrase("rain"), llm.rephrase("wet")] == ["rain showers", "wet showers"]
    limits = [options["max_completion_tokens"] for options in options_sent(endpoint)]
    assert limits == [ANSWER_TOKENS, REASONING_TOKENS, REASONING_TOKENS]


def test_a_model_that_rambles_once_gets_no_room_for_it(endpoint):
    endpoint.script += [reply("showers"), reply("wet, wet, wet", "length"), reply("flakes")]
    llm = endpoint.connect()
    assert [llm.rephrase(query) for query in ("rain", "wet", "snow")] == ["rain showers", "wet", "snow flakes"]
    assert [options["max_completion_tokens"] for options in options_sent(endpoint)] == [ANSWER_TOKENS] * 3


@pytest.mark.parametrize(
    ("refusals", "accepted"),
    [
        (["'temperature' does not support 0"], {"max_completion_tokens": ANSWER_TOKENS}),
        (["unknown field max_completion_tokens"], {"temperature": 0, "max_tokens": ANSWER_TOKENS}),
        (["no max_completion_tokens", "no max_tokens"], {"temperature": 0}),
        (["bad request"], {}),
    ],
)
def test_a_refused_option_is_left_out_from_then_on(endpoint, refusals, accepted):
    endpoint.script += map(refusal, refusals)
    llm = endpoint.connect()
    assert "Shelf" in llm.rephrase("rain") and "Shelf" in llm.rephrase("snow")
    assert options_sent(endpoint)[len(refusals) :] == [accepted] * 2


def test_a_model_that_refuses_everything_is_left_alone(endpoint):
    endpoint.script += [refusal("temperature, max_completion_tokens, max_tokens")] * 9
    llm = endpoint.connect()
    assert [llm.rephrase("rain"), llm.rephrase("snow"), len(endpoint.requests)] == ["rain", "snow", 3]


@pytest.mark.parametrize("damage", [lambda _: b"", lambda kept: kept[:-3], lambda _: b"\xff\xfe\0"])
def test_a_damaged_answer_is_asked_for_again(endpoint, tmp_path, damage):
    endpoint.connect().rephrase("rain")
    [file] = tmp_path.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert endpoint.connect().rephrase("rain") == endpoint.connect().rephrase("rain") == "rain Shelf: number 2"


def test_answers_that_were_cached_unchecked_are_not_used(endpoint, tmp_path):
    turns = zip(("system", "user", "assistant", "user"), (*PROMPTS["query"], "rain"), strict=True)
    asked = [f"http://127.0.0.1:{endpoint.server_port}/v1", "small", [{"role": r, "content": c} for r, c in turns]]
    (tmp_path / f"{hashlib.sha256(json.dumps(asked).encode()).hexdigest()}.txt").write_text("<think>")
    assert endpoint.connect().rephrase("rain") == "rain Shelf: number 1"


def test_no_variable_meant_for_openai_reaches_the_endpoint(endpoint, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID", "WEBHOOK_SECRET"):
        monkeypatch.setenv(f"OPENAI_{name}", "marker")
    monkeypatch.setenv(
        "OPENAI_CUSTOM_HEADERS", "X-Gateway-Key: marker\nauthorization: Bearer marker\nUser-Agent: marker"
    )
    monkeypatch.setenv("DLORG_LLM_API_KEY", "ours")
    assert endpoint.connect().rephrase("rain") == "rain Shelf: number 1"
    assert "Bearer ours" in str(endpoint.requests) and "marker" not in str(endpoint.requests)
