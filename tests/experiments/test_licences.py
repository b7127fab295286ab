"""What a missing licence, token or helper model blocks."""

import pytest
from conftest import ROOT

from layerwise.experiments.study import StudyPlan
from layerwise.settings.load import load_study


def paper(monkeypatch, tmp_path, token, **config):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_TOKEN", token)
    monkeypatch.setenv("HF_TOKEN_PATH", str(tmp_path / "none"))
    return StudyPlan(load_study(config, ROOT / "config"), ROOT)


LICENCE = {"licences": ["meta-llama/Llama-2-7b-chat-hf"]}


@pytest.mark.parametrize(
    ("config", "cause"), [({}, "accept the licence"), (LICENCE, "needs a token")]
)
def test_a_gated_model_blocks_what_needs_it_and_nothing_else(monkeypatch, tmp_path, config, cause):
    plan = paper(monkeypatch, tmp_path, "", **config)
    assert set(plan.not_run) == {"smaat_fig1", "smaat_fig4", "smaat_fig5", "smaat_fig6"}
    assert set(plan.study.targets) - set(plan.pages) == {"smaat_fig1", "smaat_fig6"}
    assert all(cause in notice for notice in plan.report().spec.not_run)
    assert not [run for run in plan.downloads() if "Llama-2-7b" in run.name]


def test_with_a_licence_and_a_token_every_target_resolves_and_no_endpoint_is_named(
    monkeypatch, tmp_path
):
    plan = paper(monkeypatch, tmp_path, "made-up", **LICENCE)
    assert set(plan.pages) == set(plan.study.targets)
    assert len(plan.pages) == 22
    assert '"endpoint"' not in plan.study.model_dump_json()


def test_a_missing_attacker_blocks_pair_alone(lab):
    plan = lab.plan(decoders={"attacker": None})
    assert plan.notices == [
        "smaat_fig6. Not run: TinyChat under pair (name a local model or an endpoint as "
        "`decoders.attacker`)."
    ]
    assert plan.page("smaat_fig6")
