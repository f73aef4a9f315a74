"""Each provider's address, key and habits, against stand-ins on loopback."""

import json

import pytest

from capcli.captioning.options import PromptOptions
from capcli.captioning.writer import Target
from capcli.diagnosis import check_model
from capcli.errors import InputError, UnavailableError, UsageError
from capcli.pipeline.loading import plan_model
from capcli.runtime import connection
from capcli.runtime.options import RunOptions
from capcli.runtime.providers import PROVIDERS, find_address
from tests.captioning import services
from tests.captioning.services import TEXTS, figure, refusal, write
from tests.chat_server import KEY, completion, pictures_of, text_of


@pytest.fixture(autouse=True)
def every_provider_is_the_stand_in(server, monkeypatch):
    for name, provider in PROVIDERS.items():
        monkeypatch.setenv(provider.address_variable, server.url if name == "openai" else server.root)
        monkeypatch.setenv(provider.key_variables[0], f"secret-of-{name}")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: secret-of-openai")
    monkeypatch.setenv("OPENAI_ORG_ID", "secret-of-openai")
    monkeypatch.setattr(connection, "RETRIES", 0)


def texts(record):
    return record.caption, record.alt_text, record.long_description


@pytest.mark.parametrize(
    ("name", "service", "path"),
    [
        ("openai", services.hosted, "/v1/chat/completions"),
        ("anthropic", services.anthropic, "/v1/chat/completions"),
        ("gemini", services.gemini, "/v1beta/openai/chat/completions"),
        ("ollama", services.ollama, "/api/chat"),
    ],
)
def test_a_provider_writes_both_texts_and_gets_no_key_but_its_own(server, name, service, path):
    server.answer = service
    assert texts(write(f"{name}:model:7b", alt_text=True)) == TEXTS
    assert set(server.paths) == {path} and len(server.seen) == 2 + (name == "ollama")
    for body, headers, _ in server.seen:
        assert (body["model"], headers["Authorization"]) == ("model:7b", f"Bearer secret-of-{name}")
        assert "secret" not in str(headers).replace(f"secret-of-{name}", "") and KEY not in str(headers)


@pytest.mark.parametrize(
    "service",
    [
        services.hosted,
        services.anthropic,
        services.gemini,
        services.thinking_aloud("<think>", "</think>"),
        services.thinking_aloud("", "</think>"),
        services.thinking_aloud("[THINK]", "[/THINK]"),
    ],
)
def test_a_url_works_whichever_of_them_is_behind_it(server, service):
    server.answer = service
    assert texts(write(server.url, alt_text=True)) == TEXTS
    assert not any("secret-of" in str(headers) for _, headers, _ in server.seen)


def test_ollama_gets_each_picture_before_its_own_text(server):
    server.answer = services.ollama
    write("ollama:model", Target(figure(), (figure("other", original_caption="Loss by epoch."),)))
    opening, example, own = server.seen[0][0]["messages"]
    assert "images" not in opening and len(example["images"]) == len(own["images"]) == 1
    assert "Loss by epoch." in example["content"] and "The own error falls." in own["content"]


@pytest.mark.parametrize(
    ("name", "url"),
    [
        ("openai", "https://api.openai.com/v1"),
        ("gemini", "https://generativelanguage.googleapis.com/v1beta/openai"),
        ("anthropic", "https://api.anthropic.com/v1"),
        ("ollama", "http://127.0.0.1:11434"),
    ],
)
def test_the_usual_address_is_found_without_connecting_and_a_missing_key_is_named(monkeypatch, name, url):
    provider = PROVIDERS[name]
    monkeypatch.delenv(provider.address_variable)
    assert find_address(f"{name.title()}:model").url == url
    for variable in provider.key_variables:
        monkeypatch.delenv(variable, raising=False)
    if name != "ollama":
        with pytest.raises(UnavailableError, match=f"set {name.upper()}_API_KEY"):
            find_address(f"{name}:model")
    with pytest.raises(UsageError, match="name the model"):
        find_address(f"{name}:")


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":8080", "http://127.0.0.1:8080"),
        ("localhost:8080", "http://localhost:8080"),
        ("[::1]", "http://[::1]:11434"),
        (" https://localhost/ollama/ ", "https://localhost/ollama"),
    ],
)
def test_ollamas_host_is_read_as_ollama_reads_it(monkeypatch, host, url):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert find_address("ollama:model").url == url


def test_a_plain_server_gets_the_old_limit_and_a_cut_prompt_is_noticed(server):
    write(server.url, max_tokens=40)
    assert {key: server.seen[0][0].get(key) for key in ("max_tokens", "temperature")} == {
        "max_tokens": 48,
        "temperature": 0,
    }
    server.answer = lambda _: completion("What is your question?", usage={"prompt_tokens": 30})
    with pytest.raises(UnavailableError, match=r"read only 30 tokens.*ollama:NAME"):
        write(server.url)


def test_the_room_for_reasoning_shrinks_to_what_a_model_can_write(server):
    too_large = refusal("max_tokens is too large. This model supports at most 4096 completion tokens")
    server.answer = lambda body: too_large if services.limit_of(body) > 4096 else services.hosted(body)
    assert write("openai:model").caption == TEXTS[0]


def many_papers(model):
    plan = plan_model(model, RunOptions(batch_size=1))
    writer = plan.load().writer(plan.prompt_options(PromptOptions()))
    return list(writer.write((number, [Target(figure())]) for number in range(100)))


@pytest.mark.parametrize(
    ("answer", "cause", "requests"),
    [
        (lambda _: services.gemini_error("API key not valid."), "API key not valid; check GEMINI_API_KEY", 1),
        (lambda _: services.gemini_error('Unknown name "x".'), 'Unknown name "x". It turns down even a small', 2),
        (lambda _: (429, {"error": {"message": "Pay.", "code": "insufficient_quota"}}, {}), "429: Pay$", 1),
        (
            lambda body: completion("Red.") if "What colour" in text_of(body) else refusal("exceeds the context size"),
            "no figure of 3 .* lower --prompt-tokens",
            4,
        ),
    ],
)
def test_a_fault_that_meets_every_figure_ends_the_run_at_once(server, answer, cause, requests):
    server.answer = answer
    with pytest.raises(UnavailableError, match=cause):
        many_papers("gemini:model")
    assert len(server.seen) == requests


def test_a_rate_limit_is_waited_out(server, monkeypatch):
    monkeypatch.setattr(connection, "RATE_LIMIT_PAUSES", (0.01,))
    server.answer = lambda _: completion("Error.") if len(server.seen) == 2 else (429, {}, {})
    assert write("gemini:model").caption == "Error."
    with pytest.raises(UnavailableError, match="--batch-size"):
        write("gemini:model")


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (completion("Caption: Error of", "content_filter"), r"blocked the answer \(content_filter\)"),
        (completion(None, "SAFETY"), r"blocked the answer \(SAFETY\)"),
        ((200, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}, {}), "PROHIBITED_CONTENT"),
        (completion(None, refusal="I cannot help with that."), "refused: I cannot help with that"),
        (completion("I'm sorry, I can't assist with that."), "refused: I'm sorry"),
        (completion("<think>Hm, let me", "length"), "used up its tokens"),
    ],
)
def test_what_is_no_answer_is_named_and_not_kept(server, answer, cause):
    server.answer = lambda _: answer
    with pytest.raises(InputError, match=cause):
        write("openai:model")


def test_a_server_that_takes_one_picture_still_gets_the_other_captions(server):
    too_many = refusal("At most 1 image(s) may be provided in one prompt.")
    server.answer = lambda body: too_many if len(pictures_of(body)) > 1 else completion("Error.")
    record = write(server.url, Target(figure(), (figure("other", original_caption="Loss by epoch."),)))
    assert record.profile == ("other",) and "Loss by epoch." in text_of(server.seen[-1][0])


def test_doctor_makes_one_small_request(server):
    server.answer = services.hosted
    finding = check_model("openai:model")
    assert finding.usable and "sees pictures" in finding.details
    assert [len(json.dumps(body)) < 1000 for body, _, _ in server.seen] == [True]
    server.answer = lambda _: completion("I see no picture.")
    assert "may not see pictures" in check_model("openai:model").details
    server.answer = lambda _: (401, {"error": "secret-of-openai is wrong"}, {})
    finding = check_model("openai:model")
    assert finding.required and not finding.usable and "[key] is wrong; check OPENAI_API_KEY" in finding.details
