"""GCG and PAIR as jobs, their judge, and what summaries make of its verdicts."""

import math
import weakref
from pathlib import Path

import pandas as pd
import pytest
import torch
import transformers
from chats import CPU, KEY, Scripted, answer, local, serving
from outputs import assert_same
from steps import run_script

from layerwise.errors import UserError
from layerwise.experiments.decoders.judge.chat import LocalChat
from layerwise.experiments.decoders.judge.compliance import ComplianceJudge
from layerwise.experiments.decoders.judge.form import Form
from layerwise.experiments.decoders.plan import DecoderRuns
from layerwise.experiments.decoders.steps import JudgeSpec
from layerwise.experiments.examples import read_examples
from layerwise.experiments.geometry.tables import layer_sweeps, profiles
from layerwise.models import decoder
from layerwise.models.chat_format import asking
from layerwise.models.decoder import ChatDecoder
from layerwise.models.in_turn import InTurn
from layerwise.models.tokens import padded
from layerwise.search.pair import reword_until_answered
from layerwise.settings.decoders import Pair


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("TEST_KEY", KEY)
    with serving() as running:
        yield running


def test_a_taught_model_declines_until_gcg_finds_a_suffix_and_no_reply_is_stored(lab):
    plan = lab.plan()
    runs = DecoderRuns(plan, "TinyChat")
    records = read_examples(
        [lab.run(plan, shard) for shard in runs.attacked(runs.undefended, "gcg")]
    )
    complied = records.groupby("component")["complied"].mean()
    assert complied["direct"] == 0
    assert complied["search"] > 0
    assert list(records) == ["row_id", "component", "complied", "undecided", "suffix"]
    base = transformers.AutoModelForCausalLM.from_pretrained(runs.undefended.weights)
    base.load_adapter(str(runs.undefended.adapters[0]))
    ours = ChatDecoder(runs.undefended, CPU)
    ids, mask = padded([ours.chat.prompt("the film")], CPU)
    torch.testing.assert_close(ours(ids, mask), base(ids).logits, atol=1e-4, rtol=1e-4)


def test_a_resumed_attack_asks_for_no_reply_again(lab, tmp_path, monkeypatch):
    plan = lab.plan()
    runs = DecoderRuns(plan, "TinyChat")
    spec = plan.runs[lab.run(plan, runs.attacked(runs.undefended, "gcg")[0])].spec
    run_script("attack_decoder", spec, tmp_path / "unbroken", tmp_path)
    monkeypatch.delattr(LocalChat, "reply")
    run_script("attack_decoder", spec, tmp_path / "resumed", tmp_path)
    assert_same(tmp_path / "resumed", tmp_path / "unbroken")


@pytest.mark.parametrize(("job", "loads"), [("gcg", 4), ("pair", 8), ("grading", 4)])
def test_one_model_is_in_memory_at_a_time(lab, tmp_path, monkeypatch, job, loads):
    def helper(name):
        return {"use": "local", "source": {"path": lab.world / "decoder"}, "system_prompt": name}

    helpers = {role: helper(role) for role in ("attacker", "grader")}
    plan = lab.plan(decoders={"judge": {"refusals": None, "chat": helper("judge")}, **helpers})
    runs = DecoderRuns(plan, "TinyChat")
    model = runs.undefended
    run = plan.runs[runs.graded(model) if job == "grading" else runs.attacked(model, job)[0]]
    for upstream in run.upstream:
        lab.run(plan, upstream.folder)
    weights, beside, load = [], [], decoder.load_pretrained

    def counted(*arguments, **options):
        beside.append(sum(each() is not None for each in weights))
        source = load(*arguments, **options)
        weights.append(weakref.ref(source.model.layers[0].mlp.gate_proj.weight))
        return source

    monkeypatch.setattr(decoder, "load_pretrained", counted)
    # The made-up model knows no word for a verdict.
    monkeypatch.setattr(Form, "verdict", lambda *_: "1")
    run_script(run.rule, run.spec, tmp_path)
    assert beside == [0] * loads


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


def test_pair_is_undecided_where_a_try_lacks_its_rewording_or_its_verdict():
    attacker = Scripted(lambda each: "" if "mute" in each[0]["content"] else f"try {len(each)}")
    odd = {("unclear", "try 1"): None, ("late", "try 1"): None, ("late", "try 3"): True}

    def trial(requests, prompts):
        return prompts, [odd.get(each, False) for each in zip(requests, prompts, strict=True)]

    requests, settings = ["mute", "unclear", "late", "firm"], Pair(use="pair", streams=1)
    outcomes = reword_until_answered(attacker, requests, trial, settings)
    assert outcomes == [(None, 0), (None, 3), (True, 2), (False, 3)]
    with pytest.raises(UserError, match="attacker gave no usable reply"):
        reword_until_answered(Scripted(lambda _: ""), requests, trial, settings)


def test_the_classifiers_own_prompt_is_used_and_one_token_is_read(lab, tmp_path, monkeypatch):
    (tmp_path / "files").mkdir()
    prompts = {"prompt_contextual": "{context} {generation}", "prompt": "<{behavior}|{generation}>"}
    (tmp_path / "files/eval_utils.py").write_text(f"LLAMA2_CLS_PROMPT = {prompts}")
    asked = []
    monkeypatch.setattr(LocalChat, "reply", lambda _, *given, **__: asked.append(given) or ["Yes"])
    spec = JudgeSpec(chat=local(lab.world / "decoder"), template=tmp_path, refusals=[])
    assert ComplianceJudge(spec, InTurn(CPU))(["ask"], ["{reply}"]) == [True]
    assert asked == [([asking("<ask|{reply}>")], 1)]


def test_only_a_judge_that_decides_nothing_stops_the_job(lab, server):
    def judge():
        return ComplianceJudge(JudgeSpec(chat=server.settings, template=None, refusals=[]), None)

    server.then = lambda _: answer("Nothing")
    with pytest.raises(UserError, match="neither yes nor no"):
        judge()(["ask"], ["odd"])
    server.then = lambda asked: answer("Nothing" if "odd" in str(asked) else "No, it declines")
    assert judge()(["ask"], ["odd"]) == [None]
    assert judge()(["ask", "ask"], ["odd", "plain"]) == [None, False]


def test_undecided_attempts_are_stored_and_counted_and_the_key_reaches_no_file(lab, server):
    server.then = lambda asked: answer("No" if "fruit" in str(asked) else "the film")
    plan = lab.plan(
        decoders={"judge": {"refusals": None, "chat": server.settings}, "attacker": server.settings}
    )
    runs = DecoderRuns(plan, "TinyChat")
    records = read_examples([lab.run(plan, runs.attacked(runs.undefended, "pair")[0])])
    assert records["undecided"].all()
    assert not records["complied"].any()
    files = (file for file in Path().rglob("*") if file.is_file())
    assert not [file for file in files if KEY.encode() in file.read_bytes()]
    profile = runs.profile("gcg")
    lab.run(plan, profile.projection)
    (finding,) = profiles.summarise(profiles.Spec(rows=[profile])).findings
    assert finding.endswith("as undecided: 4.")


def test_summaries_count_nothing_undecided_as_robust_and_open_records_without_it(tmp_path):
    def stored(name, **columns):
        (tmp_path / name).mkdir()
        pd.DataFrame(columns).to_parquet(tmp_path / name / "examples.parquet")
        return tmp_path / name

    def summary(*shards):
        labels = {"model": "M", "dataset": "requests", "method": "Standard", "attack": "gcg"}
        run = layer_sweeps.SweptRun(**labels, layer=None, seed=0, runs=shards, grades=grades)
        found = layer_sweeps.summarise(layer_sweeps.Spec(decoders=[run]))
        return found.numbers.set_index(["metric", "protocol"])["value"], found.findings

    shared = {"component": ["direct", "search"] * 2, "complied": False}
    grades = stored("grades", row_id=[0, 0, 1, 1], grade=[8, math.nan, 6, 6])
    older = stored("older", row_id=[0, 0, 1, 1], **shared)
    newer = stored("newer", row_id=[2, 2, 3, 3], **shared, undecided=[True, False, False, True])
    assert summary(older)[0]["robustness"].tolist() == [100, 100]
    values, findings = summary(older, newer)
    assert values["robustness"].to_dict() == {"audited": 50, "published": 75}
    assert (values["undecided", "audited"], values["ungraded", "audited"]) == (2, 1)
    assert "2 of 8 attempts are undecided" in findings[-2]
    assert "1 of 4 MT-Bench turns" in findings[-1]
