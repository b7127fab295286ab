"""Our stock recipes against real TextAttack, which runs in its own environment."""

import os
import subprocess

import pytest
from conftest import ROOT, job_arguments
from conftest import TEXTATTACK_PYTHON as PYTHON

from layerwise.experiments.examples import read_examples
from layerwise.experiments.text.plan import ClassifierRuns
from layerwise.jobs.orders import write_order

RECIPES = {
    "pwws": "PWWSRen2019",
    "textfooler": "TextFoolerJin2019",
    "bertattack": "BERTAttackLi2020",
}

pytestmark = pytest.mark.skipif(not PYTHON.exists(), reason="run `make textattack` first")


def records(lab, attack, method="Standard"):
    plan = lab.plan(text={"attacks": {"tried": attack}, "precision": "float32", "examples": 16})
    runs = ClassifierRuns(plan, "tiny", 0)
    return read_examples(
        [build(lab, plan, shard) for shard in runs.attacked(runs.method(method), "tried")]
    )


def build(lab, plan, folder):
    run = plan.runs[folder]
    if run.rule != "attack_with_textattack" or folder.exists():
        return lab.run(plan, folder)
    for upstream in run.upstream:
        build(lab, plan, upstream.folder)
    command = [PYTHON, "-m", "layerwise.jobs.launch", *job_arguments(write_order(run), folder)]
    environment = os.environ | {"PYTHONPATH": str(ROOT / "src")}
    subprocess.run(command, env=environment, check=True)
    return folder


@pytest.mark.parametrize("attack", RECIPES)
def test_both_engines_find_the_same_texts(lab, attack):
    ours = records(lab, {"use": attack, "family": "textattack"})
    theirs = records(lab, {"engine": "textattack", "recipe": RECIPES[attack]})
    assert "flipped" in set(ours["outcome"])
    columns = ["row_id", "component", "outcome", "final_text"]
    assert ours[columns].to_dict("records") == theirs[columns].to_dict("records")


def test_a_character_level_recipe_attacks_a_randomised_defence(lab):
    attack = {"engine": "textattack", "recipe": "DeepWordBugGao2018", "uses": []}
    found = records(lab, attack, "Noisy")
    assert set(found["component"]) == {"margin", "published", "transfer"}
    assert "flipped" in set(found["outcome"])
