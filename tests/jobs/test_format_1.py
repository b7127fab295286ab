"""What commit 2ee6103 stored opens whole, and nothing that it trained is trained again."""

import json
import os
import shutil
import subprocess
import sys

import pytest
import yaml
from clones import LAYERWISE
from conftest import ROOT, Lab
from outputs import outputs

from layerwise.jobs.records import read_record
from layerwise.jobs.unused import unused

FORMAT_1 = "2ee6103"
OLD_RUN = """
import sys
from pathlib import Path
from conftest import Lab

lab = Lab(Path(sys.argv[1]))
plan = lab.plan()
lab.run(plan, plan.page("lotos_fig2").folder)
lab.summary(plan, "smaat_table1")
for folder, run in plan.runs.items():
    if run.rule.startswith("train_"):
        lab.run(plan, folder)
"""
PLUGIN = """
def train(settings, task):
    task.model.logit_layer.bias.data += settings.options["shift"]
"""


@pytest.fixture(scope="module")
def stored(world, tmp_path_factory):
    """A working directory, with the study beside it, as that commit's own code left it."""
    home = tmp_path_factory.mktemp("format 1")
    archive = subprocess.run(["git", "-C", ROOT, "archive", FORMAT_1], capture_output=True)
    if archive.returncode:
        pytest.skip("needs the repository's history")
    (code := home / "code").mkdir()
    subprocess.run(["tar", "-x", "-C", code], input=archive.stdout, check=True)
    work = home / "work"
    shutil.copytree(world, work / "world")
    study = yaml.safe_load((code / "tests/tiny.yaml").read_text().replace("WORLD", "world"))
    today = yaml.safe_load((world / "tiny.yaml").read_text())["text"]
    study["text"] |= {name: today[name] for name in ("stop_words", "tagger", "lexicons")}
    study["text"]["defences"]["Mine"] = {
        "use": "plugin",
        "function": "mine.py:train",
        "options": {"shift": 1},
    }
    targets = study["targets"]
    targets["smaat_table1"] |= {
        "methods": ["Standard", "SMAAT", "TMD", "Mine"],
        "attacks": ["pwws"],
        "window_keeps": [],
    }
    targets["smaat_table4"]["methods"] = {"Standard": {"use": "standard", "epochs": 1}}
    study["targets"] = {
        name: targets[name] for name in ("smaat_table1", "smaat_table4", "smaat_fig4", "lotos_fig2")
    }
    study["extends"] = None
    (work / "mine.py").write_text(PLUGIN)
    (work / "tiny.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    environment = os.environ | {"PYTHONPATH": f"{code}/src:{code}/tests"}
    subprocess.run([sys.executable, "-c", OLD_RUN, work], cwd=work, env=environment, check=True)
    return work


@pytest.fixture
def work(stored, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(stored, tmp_path / "work"))
    return tmp_path / "work"


def contents(folder):
    runs = [each.parent for each in folder.glob("re*/**/record.json")]
    return {
        file.relative_to(folder): file.read_bytes()
        for run in runs
        # Pages are drawn anew, and take their paths.
        if run.parent.name != "render"
        for file in run.rglob("*")
        if file.is_file()
    }


def pending_training(work, **changes):
    plan = Lab(work).plan(**changes)
    return sorted(run.trains for run in plan.pending(plan.needed()) if run.trains)


def test_nothing_is_trained_again_and_every_stored_file_stays_at_its_path(work):
    before = contents(work)
    plan = Lab(work).plan()
    rules = {run.rule for run in plan.runs.values() if run.trains}
    assert rules == {
        f"train_{kind}" for kind in ("classifier", "ensemble", "retriever", "decoder", "probe")
    }
    assert pending_training(work) == []
    assert not (work / "results/_runs").exists()

    options = ["--cores", "2", "--config", "study=tiny.yaml"]
    said = subprocess.run(
        [*LAYERWISE, "run", "smaat_table1", "lotos_fig2", *options],
        stderr=subprocess.PIPE,
        text=True,
        check=True,
    ).stderr
    assert "rule train_" not in said
    assert "rule attack_" not in said
    assert (work / "results/tiny/tables/smaat_table1.csv").exists()
    assert all((work / file).read_bytes() == content for file, content in before.items())
    assert pending_training(work) == pending_training(work, name="another") == []


def test_the_models_of_format_1_load_in_todays_steps(work):
    lab = Lab(work)
    (plan := lab.plan(text={"examples": 4})).move_in()
    for rule in ("attack_texts", "embed_corpus", "represent_images", "represent_prompts"):
        for run in (run for run in plan.runs.values() if run.rule == rule):
            assert outputs(lab.run(plan, run.folder))
    assert {
        read_record(run.folder)["format_version"] for run in plan.runs.values() if run.trains
    } == {1}


def test_models_are_found_without_their_deleted_intermediates(work):
    for folder in work.glob("results/tiny/runs/prepare_*"):
        shutil.rmtree(folder)
    assert pending_training(work) == []


def test_a_model_whose_inputs_have_changed_since_is_not_taken_over(work):
    config = work / "world/classifier/config.json"
    times = config.stat()
    config.write_text(json.dumps(json.loads(config.read_text()) | {"layer_norm_eps": 0.1}))
    os.utime(config, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert pending_training(work) == [
        f"tiny, {name}, seed 0" for name in ("Mine", "SMAAT", "Standard", "TMD")
    ]


def test_a_model_whose_plugin_was_edited_since_is_not_taken_over(work):
    (work / "mine.py").write_text(PLUGIN.replace("+=", "-="))
    assert pending_training(work) == ["tiny, Mine, seed 0"]


def test_clean_spares_the_models_of_a_target_that_cannot_be_planned(work):
    (plan := Lab(work).plan(targets={"lotos_fig2": {"setup": "misspelt"}})).move_in()
    assert not [folder for folder in unused(plan) if "train_" in folder.parent.name]
