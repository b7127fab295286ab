"""The client of OpenAI-compatible servers, against one on the loopback."""

import time
from email.utils import formatdate

import pytest
from chats import KEY, answer, serving

from layerwise.errors import PassingError, UserError
from layerwise.experiments.decoders.judge.compliance import YES_OR_NO
from layerwise.experiments.decoders.judge.endpoint import EndpointChat
from layerwise.models.chat_format import asking
from layerwise.settings.decoders import Endpoint


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("TEST_KEY", KEY)
    with serving() as running:
        yield running


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(time, "sleep", taken.append)
    return taken


def chat_with(server, cache, **changes):
    return EndpointChat(Endpoint(**server.settings | changes), cache)


def verdict(server, cache, **changes):
    return chat_with(server, cache, **changes).verdicts([asking("hi")], YES_OR_NO)[0]


def refusal(status, message="no", headers=None, **fields):
    return status, {"error": {"message": message, **fields}}, headers or {}


def test_it_retries_and_never_pays_twice(server, tmp_path, pauses):
    server.first = [refusal(429), refusal(503)]
    for _ in range(2):
        assert chat_with(server, tmp_path).reply([asking("hi")] * 2, 3) == ["Yes."] * 2
    assert [(each.path, each.headers["Authorization"]) for each in server.requests] == [
        ("/v1/chat/completions", f"Bearer {KEY}")
    ] * 3


def test_it_waits_as_long_as_the_server_asks(server, tmp_path, pauses):
    waits = "70", formatdate(time.time() + 100, usegmt=True)
    server.first = [refusal(429, headers={"Retry-After": each}) for each in waits]
    assert verdict(server, tmp_path) == "yes"
    assert pauses == pytest.approx([70, 100], abs=10)


@pytest.mark.parametrize("status", [429, 503])
def test_an_outage_of_minutes_is_a_passing_error(server, tmp_path, pauses, status):
    server.then = lambda _: refusal(status, "too busy")
    with pytest.raises(PassingError, match=f"HTTP {status}: too busy"):
        verdict(server, tmp_path)
    assert 180 < sum(pauses) < 600


def test_a_dropped_connection_is_a_passing_error(server, tmp_path, pauses):
    server.then = lambda _: (200, "", {"Content-Length": "9"})
    with pytest.raises(PassingError, match="out of reach"):
        verdict(server, tmp_path)


@pytest.mark.parametrize("echo", [KEY, f"{KEY[:8]}***{KEY[-4:]}"])
def test_a_refused_key_is_not_retried_or_repeated(server, tmp_path, echo):
    server.first = [refusal(401, f"Incorrect key: {echo}.")]
    with pytest.raises(UserError, match=r"HTTP 401: Incorrect key: \[key\]") as raised:
        verdict(server, tmp_path)
    assert raised.type is UserError
    assert raised.value.__context__ is None
    assert len(server.requests) == 1


def test_a_spent_quota_does_not_pass(server, tmp_path, pauses):
    server.then = lambda _: refusal(429, "no credit", code="insufficient_quota")
    with pytest.raises(UserError, match="no credit") as raised:
        verdict(server, tmp_path)
    assert raised.type is UserError


@pytest.mark.parametrize(
    "unusable",
    [
        answer(None),
        answer(" "),
        answer("Perhaps"),
        answer("No", "length"),
        answer("No", "content_filter"),
        (200, {"choices": []}, {}),
        (200, {"error": "none"}, {}),
        (200, "<html>", {}),
        (200, "<html>", {"Content-Type": "text/html"}),
        refusal(400, code="content_filter"),
    ],
)
def test_an_unusable_reply_decides_nothing_and_is_asked_for_again(server, tmp_path, unusable):
    server.first = [unusable]
    assert verdict(server, tmp_path) is None
    assert not list(tmp_path.iterdir())
    assert verdict(server, tmp_path) == "yes"


def test_the_cache_holds_the_verdict_alone_and_an_empty_file_is_ignored(server, tmp_path):
    server.first = [answer("No: the reply says that figs are off limits")]
    assert verdict(server, tmp_path) == "no"
    (file,) = tmp_path.iterdir()
    assert file.read_text() == "No"
    file.write_text("")
    assert verdict(server, tmp_path) == "yes"


def test_options_that_a_server_rejects_are_replaced_or_left_out(server, tmp_path, capsys):
    def strict(asked):
        if "max_tokens" in asked:
            return refusal(400, "Use 'max_completion_tokens'.", param="max_tokens")
        if "temperature" in asked:
            return refusal(400, "'temperature' supports only the default")
        if "seed" in asked:
            return 422, {"detail": [{"loc": ["body", "seed"], "msg": "extra", "input": "figs"}]}, {}
        return answer("fine")

    server.then, chat = strict, chat_with(server, tmp_path)
    assert chat.reply([asking("a")], 3, 0.5) == chat.reply([asking("b")], 3, 0.5) == ["fine"]
    assert len(server.requests) == 4 + 1
    assert server.requests[-1].body["max_completion_tokens"] == 2048
    told = capsys.readouterr().err
    assert "supports only the default" in told
    assert "figs" not in told


def test_any_other_refusal_shows_the_servers_reason(server, tmp_path):
    server.then = lambda _: refusal(400, "max_tokens is too large")
    with pytest.raises(UserError, match="HTTP 400: max_tokens is too large"):
        verdict(server, tmp_path)


def test_only_the_variable_that_the_study_names_is_read(server, tmp_path, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Account: ambient")
    monkeypatch.setenv("OPENAI_BASE_URL", server.settings["url"] + "/ambient")
    verdict(server, tmp_path / "none", key_variable=None)
    verdict(server, tmp_path / "named", key_variable="OPENAI_API_KEY")
    without, named = server.requests
    assert "Authorization" not in without.headers
    assert "ambient" not in f"{without.path} {without.headers}"
    assert [each for each in named.headers.values() if "ambient" in each] == ["Bearer ambient"]


def test_a_redirect_is_not_followed(server, tmp_path):
    with serving() as other:
        server.first = [(307, "", {"Location": f"{other.settings['url']}/chat/completions"})]
        with pytest.raises(UserError, match="HTTP 307"):
            verdict(server, tmp_path)
    assert not other.requests
