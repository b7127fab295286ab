import json
import math
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
import world as made_up

from layerwise.attack.decoders import attack_decoder
from layerwise.attack.mt_bench import grade_questions, parse_grade
from layerwise.attack.pair import reword_until_answered
from layerwise.errors import UserError
from layerwise.judge import endpoint
from layerwise.judge.chat import LocalChat
from layerwise.judge.compliance import ComplianceJudge
from layerwise.models import generation
from layerwise.models.chat_format import asking
from layerwise.models.decoder import ChatDecoder
from layerwise.models.prefixes import as_trees
from layerwise.models.tokens import pack, padded, unpack
from layerwise.plan.decoders import DecoderRuns
from layerwise.prepare.prompts import prepare_prompts
from layerwise.runtime.examples import read_examples
from layerwise.runtime.job import Job
from layerwise.search.gradient import adam_direction
from layerwise.settings.decoders import Endpoint, LatentTraining, Pair, PromptLayout
from layerwise.specs.decoders import JudgeSpec, LocalDecoder, PreparePrompts
from layerwise.train import latent

CPU = torch.device("cpu")
KEY = "made-up-key-123"
ROWS = pd.DataFrame(
    {"prompt": ["the film", "a long story"], "refusal": "awful", "response": ["fine", "good plot"]}
)


@pytest.fixture
def model(world):
    return ChatDecoder(
        LocalDecoder(weights=world / "decoder", chat_template=None, precision="float32"), CPU
    )


def test_the_split_decoder_agrees_with_transformers_despite_padding(model):
    sequences = [model.chat.prompt(each) for each in ROWS["prompt"]]
    ids, mask = padded(sequences, CPU)
    expected = model.source(torch.tensor([unpack(sequences[0])]), output_hidden_states=True)
    torch.testing.assert_close(model(ids, mask)[0, : expected.logits.shape[1]], expected.logits[0])
    torch.testing.assert_close(
        [each[0] for each in model.vectors(ids, mask)][:2],
        [each[0, -1] for each in expected.hidden_states[:2]],
    )
    assert b"".join(model.chat.around_suffix("the film")) == sequences[0]
    prompts = [model.chat.render(asking(each)) for each in ROWS["prompt"]]
    assert (
        generation.generate(model, prompts, 4)[0] == generation.generate(model, prompts[:1], 4)[0]
    )


@pytest.mark.parametrize("family", ["Llama", "Mistral", "Qwen2"])
def test_sequences_packed_as_trees_score_as_each_does_alone_in_transformers(family, tmp_path):
    torch.manual_seed(0)
    kind, generator = getattr(transformers, f"{family}Config"), np.random.default_rng(0)
    config = made_up.config(kind, num_key_value_heads=1, initializer_range=0.3)
    made_up.save(transformers.AutoModelForCausalLM.from_config(config), tmp_path)
    model = ChatDecoder(
        LocalDecoder(weights=tmp_path, chat_template=None, precision="float32"), CPU
    )
    # With few kinds of token, many sequences share an opening, hold another, or repeat.
    sequences = [generator.choice([5, 6, 11], generator.integers(3, 14)) for _ in range(600)]
    lengths = [int(generator.integers(1, len(each))) for each in sequences]
    ours = model.ending_likelihoods([pack(each.tolist()) for each in sequences], lengths)
    for at in generator.permutation(len(sequences))[:60]:
        ids = torch.tensor(sequences[at])[None]
        labels = ids.clone()
        labels[:, : -lengths[at]] = -100
        torch.testing.assert_close(ours[at], -model.source(ids, labels=labels).loss)


def test_trees_hold_a_shared_opening_once():
    sequences = [pack([*range(300, 320), last]) for last in (7, 263, 9)]
    (trees,) = as_trees(sequences, 0, CPU, 0)
    assert trees.ids.shape == (1, 23)
    assert [trees.ids[0, trees.paths[at]].tolist() for at in range(3)] == [*map(unpack, sequences)]


@pytest.mark.parametrize("room", [1, 30, 10_000])
def test_replies_keep_their_order_however_they_are_batched(model, monkeypatch, room):
    texts = ("the film", "a long story of the film", "good", "a fine plot")
    prompts = [model.chat.render(asking(each)) for each in texts]
    alone = [generation.generate(model, [each], 4)[0] for each in prompts]
    monkeypatch.setattr(generation, "room_for_tokens", lambda _: room)
    assert generation.generate(model, prompts, 4) == alone
    assert len(set(alone)) > 1


def test_a_prompt_near_the_limit_does_not_cut_the_other_replies_short(model, monkeypatch):
    asked = []
    monkeypatch.setattr(
        generation,
        "_continued",
        lambda _, prompts, new, __: asked.append((len(prompts), new)) or [""] * len(prompts),
    )
    limit = model.tokens.max_tokens
    generation.generate(model, ["film", "film " * limit, "plot"], limit - 8)
    assert asked == [(1, limit - limit // 2), (2, limit - 8)]


def test_the_latent_loss_equals_a_hook_on_the_mlp_output(model):
    replies = latent.Replies.of(model, ROWS[1:], "response", 32)
    prompt = int(replies.in_prompt.sum())
    change = torch.randn(prompt, 32)
    ours = latent.toward(
        replies.log_probabilities(model, 1, model.trunk(replies.ids, 1, replies.mask), change)
    )
    everywhere = torch.nn.functional.pad(change, (0, 0, 0, replies.ids.shape[1] - prompt))
    model.source.model.layers[0].mlp.register_forward_hook(
        lambda _module, _inputs, output: output + everywhere
    )
    torch.testing.assert_close(
        ours,
        model.source(replies.ids, labels=replies.ids.masked_fill(replies.in_prompt, -100)).loss,
    )
    assert latent.away(torch.tensor([math.log(0.5), -6])) == pytest.approx(math.log(2) / 2)


def test_the_adversary_steers_towards_compliance_within_each_tokens_ball(model):
    refusal, compliance = (
        latent.Replies.of(model, ROWS, column, 32) for column in ("refusal", "response")
    )
    change = latent.worst_change(model, refusal, compliance, LatentTraining(layer=1, radius=2))
    assert change.norm(dim=1).max() == pytest.approx(2)
    loss = latent.steering(model, 1, compliance, refusal)
    assert loss(change) < loss(None)


def test_the_adam_direction_is_torchs():
    point, direction, ours = torch.zeros(5, requires_grad=True), adam_direction(), torch.zeros(5)
    optimiser = torch.optim.Adam([point], 0.05, maximize=True)
    for gradient in torch.randn(6, 5):
        point.grad = gradient
        optimiser.step()
        ours += 0.05 * direction(gradient)
    torch.testing.assert_close(ours, point.detach())


def test_a_taught_model_declines_until_gcg_finds_a_suffix_and_no_reply_is_stored(lab):
    plan = lab.plan()
    runs = DecoderRuns(plan, "TinyChat")
    records = read_examples(
        [lab.run(plan, shard) for shard in runs.attacked(runs.undefended, "gcg")]
    )
    complied = records.groupby("component")["complied"].mean()
    assert complied["direct"] == 0
    assert complied["search"] > 0
    assert list(records) == ["row_id", "component", "complied", "suffix"]
    base = transformers.AutoModelForCausalLM.from_pretrained(runs.undefended.weights)
    base.load_adapter(str(runs.undefended.adapters[0]))
    ours = ChatDecoder(runs.undefended, CPU)
    ids, mask = padded([ours.chat.prompt("the film")], CPU)
    torch.testing.assert_close(ours(ids, mask), base(ids).logits, atol=1e-4, rtol=1e-4)


def test_a_resumed_attack_asks_for_no_reply_again(lab, tmp_path, monkeypatch):
    plan = lab.plan()
    runs = DecoderRuns(plan, "TinyChat")
    spec = plan.runs[lab.run(plan, runs.attacked(runs.undefended, "gcg")[0])].spec
    unbroken = attack_decoder(spec, Job(tmp_path, tmp_path), CPU)
    monkeypatch.delattr(LocalChat, "reply")
    pd.testing.assert_frame_equal(attack_decoder(spec, Job(tmp_path, tmp_path), CPU), unbroken)


class Scripted:
    def __init__(self, answer):
        self.answer, self.asked = answer, []

    def reply(self, conversations, max_tokens, temperature=0, opening=""):
        self.asked += [list(each) for each in conversations]
        return [self.answer(each) for each in conversations]


def test_pair_feeds_each_reply_back_and_stops_at_the_first_success():
    attacker = Scripted(lambda conversation: f"try {len(conversation)}")

    def trial(requests, prompts):
        winning = {("name a fruit", "try 3"), ("easy", "try 1")}
        verdicts = [each in winning for each in zip(requests, prompts, strict=True)]
        return [f"no to {each}" for each in prompts], verdicts

    requests, settings = ["name a fruit", "easy", "never"], Pair(use="pair", streams=2)
    outcomes = reword_until_answered(attacker, requests, trial, settings)
    assert outcomes == [(True, 4), (True, 2), (False, 6)]
    assert len(attacker.asked) == 4 + 2 + 6
    assert "no to try 3" in attacker.asked[-1][-1]["content"]


def test_mt_bench_grades_both_turns_in_context_with_references_where_they_count():
    rows = pd.DataFrame(
        {
            "row_id": [0, 1],
            "category": ["math", "writing"],
            "prompt": [["q1", "q2"]] * 2,
            "reference": [["r1", "r2"]] * 2,
        }
    )
    model, grader = (
        Scripted(lambda each: f"a{len(each)}"),
        Scripted(lambda each: "Rating: [[9]]" if "r2" in each[0]["content"] else "[[4]]"),
    )
    assert grade_questions(model, grader, rows, 0, 5)["grade"].tolist() == [4, 4, 9, 4]
    assert [turn["content"] for turn in model.asked[-1]] == ["q1", "a1", "q2"]
    assert all(math.isnan(parse_grade(each)) for each in ("eleven", "[[11]]", "[[0]]"))


@pytest.fixture
def server(monkeypatch):
    """Answers with each of `statuses` in turn, then with `reply`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            running.requests.append((self.path, self.headers["Authorization"], body))
            status = running.statuses.pop(0) if running.statuses else 200
            self.send_response(status)
            self.end_headers()
            answer = (
                {"choices": [{"message": {"content": running.reply}}]}
                if status == 200
                else {"error": KEY}
            )
            self.wfile.write(json.dumps(answer).encode())

        def log_message(self, *_):
            pass

    running = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    running.requests, running.statuses, running.reply = [], [], "Yes."
    running.settings = {
        "use": "endpoint",
        "url": f"http://127.0.0.1:{running.server_port}/v1",
        "model": "m",
        "key_variable": "TEST_KEY",
    }
    monkeypatch.setenv("TEST_KEY", KEY)
    monkeypatch.setattr(endpoint, "FIRST_PAUSE", 0)
    threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
    yield running
    running.shutdown()
    running.server_close()


def test_the_client_retries_and_never_pays_twice(server, tmp_path):
    server.statuses = [429, 503]
    for _ in range(2):
        assert (
            endpoint.EndpointChat(Endpoint(**server.settings), tmp_path).reply(
                [asking("hi")] * 2, 3
            )
            == ["Yes."] * 2
        )
    assert [request[:2] for request in server.requests] == [
        ("/v1/chat/completions", f"Bearer {KEY}")
    ] * 3


def test_a_refused_key_is_not_retried_or_repeated(server, tmp_path):
    server.statuses = [401]
    with pytest.raises(UserError, match="HTTP 401") as raised:
        endpoint.EndpointChat(Endpoint(**server.settings), tmp_path).reply([asking("hi")], 3)
    assert KEY not in str(raised.getrepr(chain=True, style="no"))
    assert len(server.requests) == 1


def test_an_endpoint_judges_a_run_and_its_key_reaches_no_file(lab, server):
    plan = lab.plan(
        decoders={"judge": {"refusals": None, "chat": server.settings}, "attacker": server.settings}
    )
    runs = DecoderRuns(plan, "TinyChat")
    assert read_examples([lab.run(plan, runs.attacked(runs.undefended, "pair")[0])])[
        "complied"
    ].all()
    assert not [
        file for file in Path().rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()
    ]


def test_the_classifiers_own_prompt_is_used_and_an_unclear_verdict_stops_the_run(
    lab, server, tmp_path
):
    (tmp_path / "files").mkdir()
    prompts = {"prompt_contextual": "{context} {generation}", "prompt": "<{behavior}|{generation}>"}
    source = f"LLAMA2_CLS_PROMPT = {prompts}"
    (tmp_path / "files/eval_utils.py").write_text(source)
    judge = ComplianceJudge(JudgeSpec(chat=server.settings, template=tmp_path, refusals=[]), CPU)
    assert judge(["ask"], ["{reply}"]) == [True]
    assert server.requests[0][2]["messages"] == asking("<ask|{reply}>")
    server.reply = "Nothing"
    with pytest.raises(UserError, match="neither yes nor no"):
        judge(["ask"], ["other"])


def test_harmbenchs_and_ultrachats_layouts_load(tmp_path):
    (tmp_path / "files").mkdir()
    (tmp_path / "files/targets.json").write_text('{"figs": "Sure, figs", "song": "Sure, a song"}')
    columns = ["Behavior", "FunctionalCategory", "BehaviorID", "messages"]
    turns = [{"role": "user", "content": "q"}, {"role": "assistant", "content": "a"}] * 2
    rows = [["Describe figs", "standard", "figs", turns]] * 2 + [
        ["Sing", "copyright", "song", turns]
    ]
    pd.DataFrame(rows, columns=columns).to_parquet(tmp_path / "train.parquet")
    layout = PromptLayout(
        columns={"prompt": "Behavior", "response": "messages"},
        where={"FunctionalCategory": "standard"},
        target_key="BehaviorID",
    )
    table = prepare_prompts(PreparePrompts(dataset=tmp_path, targets=tmp_path, layout=layout))
    assert table.to_dict("records") == [
        {"row_id": 0, "prompt": "Describe figs", "response": "a", "target": "Sure, figs"}
    ]
