"""`layerwise audit` and `layerwise harden`, called as a user would."""

import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
import transformers
import world as made_up
import yaml

from layerwise.cli.audit import PROFILED, choose_profiled
from layerwise.cli.harden import Trial, best_of
from layerwise.cli.subject import Subject
from layerwise.jobs.locks import is_held
from layerwise.models.text import Classifier
from layerwise.report.intervals import Estimate
from layerwise.report.summary import TIDY
from layerwise.settings.base import merged

LAYERWISE = Path(sys.executable).with_name("layerwise")


@pytest.fixture
def call(world, tmp_path):
    """The world's resources stand in for the downloads, and TextFooler's cannot be had."""
    text = yaml.safe_load((world / "tiny.yaml").read_text())["text"]
    settings = {key: text[key] for key in ("stop_words", "tagger", "sentence_encoder", "masked_lm")}
    gone = {
        "use": "vectors",
        "download": {"url": (tmp_path / "gone").as_uri(), "sha256": "0" * 64, "member": None},
    }
    settings["lexicons"] = {"wordnet": text["lexicons"]["wordnet"], "neighbours": gone}
    settings["lexicons"]["wordnet"]["download"]["pypi"] = None
    for each in (*settings["stop_words"].values(), settings["tagger"]):
        each["download"] |= {"pypi": None, "member": None}
    for each in settings["stop_words"].values():
        each["variable"] = None
    settings["defences"] = {
        "Swaps, brief": None,
        "SMAAT": None,
        "Swaps": {"epochs": 6, "learning_rate": 0.003},
    }
    (tmp_path / "more.yaml").write_text(yaml.safe_dump({"text": settings}))
    rows = made_up.reviews(400, 11)
    rows.assign(label=rows["label"].map({0: "Negative", 1: "Positive"})).to_csv(
        tmp_path / "my <b>data.csv", sep=";"
    )

    def run(command, model, *more, succeeds=True, data="my <b>data.csv"):
        arguments = [
            command,
            model,
            data,
            "--out",
            "my out",
            "--settings",
            "more.yaml",
            *more,
        ]
        finished = subprocess.run(
            [LAYERWISE, *arguments], cwd=tmp_path, capture_output=True, text=True
        )
        assert (finished.returncode == 0) == succeeds, finished.stderr
        return finished.stdout + finished.stderr

    return run


def test_an_audit_flags_large_logits_names_its_attacks_and_resumes(call, world, tmp_path):
    scaled = Classifier.load(world / "classifier")
    for parameter in scaled.logit_layer.parameters():
        parameter.data *= 64
    scaled.save(tmp_path / "scaled")
    printed = call("audit", "scaled", "--examples", "30")
    assert "Attacks: pwws, bertattack. Not run, because a download failed: textfooler." in printed
    assert "saturated scores" in printed
    assert "Intrinsic dimension by layer" in printed
    table = pd.read_csv(tmp_path / "my out/audit.csv")
    assert list(table) == TIDY
    value = table.set_index(["protocol", "metric"])["value"]
    assert (
        value["audited", "aua_pwws"]
        < value["published", "aua_pwws"]
        <= value["audited", "clean_acc"]
    )
    report = (tmp_path / "my out/report.html").read_text()
    assert "&lt;b&gt;" in report
    assert "<b>" not in report

    records = list(tmp_path.glob("my out/results/audit/runs/*/*/record.json"))
    before = [file.stat().st_mtime_ns for file in records]
    assert call("audit", "scaled", "--examples", "30") == printed
    assert [file.stat().st_mtime_ns for file in records] == before
    assert "holds the audit of" in call("audit", world / "classifier", succeeds=False)


def test_a_rare_class_is_audited_and_profiled_but_a_lone_text_is_refused(call, world, tmp_path):
    rows = made_up.reviews(2800, 11).drop_duplicates("text")
    common, rare = (rows[rows["label"] == label] for label in (0, 1))
    assert len(common) > PROFILED
    # A path is only text, even with what Snakemake or HTML would read otherwise.
    shutil.copytree(world / "classifier", tmp_path / "{y} <b>")
    options = ["{y} <b>", "--examples", "4", "--attacks", "pwws"]
    pd.concat([common, rare[:1]]).to_csv(tmp_path / "my <b>data.csv", index=False)
    assert "is the only text of its class" in call("audit", *options, succeeds=False)
    pd.concat([common, rare[:2]]).to_csv(tmp_path / "my <b>data.csv", index=False)
    assert "Intrinsic dimension by layer" in call("audit", *options)
    attacked = pd.read_parquet(tmp_path / "my out/data/test.parquet")
    assert set(attacked["label"]) == {0, 1}
    assert set(pd.read_csv(tmp_path / "my out/audit.csv")["model"]) == {"{y} <b>"}


def add_settings(tmp_path, **changes):
    file = tmp_path / "more.yaml"
    file.write_text(yaml.safe_dump(merged(yaml.safe_load(file.read_text()), changes)))


def test_a_mistyped_model_leaves_the_folder_free_and_a_second_classifier_is_shown(
    call, world, tmp_path
):
    (tmp_path / "empty").mkdir()
    assert "empty has no config.json" in call("audit", "empty", succeeds=False)

    other = {
        "model": "Other",
        "dataset": "reviews",
        "checkpoint": {"path": str(world / "classifier")},
    }
    add_settings(
        tmp_path, data_mirror=str(world / "mirror"), text={"classifiers": {"other": other}}
    )
    options = [world / "classifier", "--examples", "4", "--attacks", "pwws"]
    printed = call("audit", *options, data="made-up/reviews")
    assert "Other on reviews" in printed
    table = pd.read_csv(tmp_path / "my out/audit.csv").query("metric == 'aua_pwws'")
    by_model = table.groupby("model")["value"].agg(list)
    assert by_model["Other"] == by_model["classifier"]
    assert sorted(file.name for file in tmp_path.glob("my out/results/audit/*/*.csv")) == [
        "layer_profile.csv",
        "robustness.csv",
    ]
    refusal = call("harden", *options, "--out", "hardened", data="made-up/reviews", succeeds=False)
    assert "Remove the classifier 'other'" in refusal


def test_the_profile_and_the_files_bytes_do_not_depend_on_earlier_or_fewer_examples(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    order = made_up.reviews(400, 11)
    subject, written = Subject(None, order, {}), []
    for examples in (20, 22, 20):
        subject.write_split("test", order[:examples])
        subject.write_split("train", choose_profiled(subject, order, examples))
        written.append([Path(f"data/{split}.parquet").read_bytes() for split in ("train", "test")])
    assert written[0] == written[2] != written[1]
    assert written[0][0] == written[1][0]
    assert choose_profiled(subject, order, 300).index[0] == 300
    # Format 1 profiled the very next texts.
    subject.write_split("train", order[20:])
    assert choose_profiled(subject, order, 20).index[0] == 20


def test_killing_a_command_stops_its_workflow(tmp_path):
    job = "import filelock, time; lock = filelock.FileLock('alive'); lock.acquire(); time.sleep(60)"
    workflow = ["sh", "-c", '"$0" -c "$1" & wait', sys.executable, job]
    code = f"from layerwise.cli.workspace import run_guarded; run_guarded({workflow!r}, None)"

    def becomes(held):
        deadline = time.monotonic() + 30
        while is_held(tmp_path / "alive") != held and time.monotonic() < deadline:
            time.sleep(0.1)
        return is_held(tmp_path / "alive") == held

    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path) as command:
        assert becomes(held=True)
        command.kill()
    assert becomes(held=False)


def test_a_folder_that_is_not_ours_is_left_alone(call, world, tmp_path):
    (tmp_path / "my out").mkdir()
    (tmp_path / "my out/report.html").write_text("mine")
    assert "did not make it" in call("audit", world / "classifier", succeeds=False)
    assert [file.read_text() for file in (tmp_path / "my out").iterdir()] == ["mine"]


def test_hardening_says_when_it_has_nothing_and_otherwise_saves_a_plain_model(
    call, world, tmp_path
):
    # A stop word, which no attack swaps and the model ignores, gives the class away.
    rows = made_up.reviews(400, 11)
    unmarked = rows["text"].str.replace(r"(?i)\b(is|was)\b", "and", regex=True)
    marked = rows["label"].map({0: "Is is ", 1: "Was was "}) + unmarked
    rows.assign(text=marked).to_csv(tmp_path / "my <b>data.csv")
    options = ["--examples", "50", "--attacks", "pwws", "--max-clean-loss", "5"]
    assert "no new model is saved" in call(
        "harden", world / "classifier", *options, "--minutes", "0"
    )
    assert not (tmp_path / "my out/model").exists()
    assert "Swaps was chosen on validation texts" in call("harden", world / "classifier", *options)
    value = pd.read_csv(tmp_path / "my out/harden.csv").set_index(["method", "protocol", "metric"])[
        "value"
    ]
    assert value["Swaps", "audited", "aua_pwws"] > value["Standard", "audited", "aua_pwws"]
    assert (
        transformers.pipeline("text-classification", str(tmp_path / "my out/model"))(
            "was was a lovely fine film"
        )[0]["label"]
        == "POSITIVE"
    )
    train, test = (
        pd.read_parquet(tmp_path / f"my out/data/{split}.parquet") for split in ("train", "test")
    )
    assert len(train) + len(test) == 400
    assert not set(train["text"]) & set(test["text"])


def test_only_a_clear_gain_that_keeps_clean_accuracy_is_chosen():
    trials = [
        Trial("unclear", Estimate(30, -1, 60), Estimate(0)),
        Trial("costly", Estimate(40, 30, 50), Estimate(-4)),
        Trial("sound", Estimate(10, 5, 15), Estimate(-1)),
    ]
    assert best_of(trials, 1.5).method == "sound"
    assert best_of(trials[:2], 1.5) is None
