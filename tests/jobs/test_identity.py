"""What names a run, and what a job refuses to make."""

import hashlib
import json
import os
import re
import shutil
import stat
from pathlib import Path

import pytest
from conftest import ROOT, Lab, run_job

from layerwise.errors import UserError
from layerwise.experiments.study import StudyPlan
from layerwise.experiments.text.plan import ClassifierRuns
from layerwise.jobs.code import RELEASED, Code
from layerwise.jobs.content import checksum
from layerwise.jobs.digest import parse
from layerwise.jobs.orders import write_order
from layerwise.jobs.records import is_intact
from layerwise.jobs.unused import unused
from layerwise.models.text import Classifier
from layerwise.runtime.plugins import load_entry
from layerwise.settings.load import load_study


def paper(**config):
    return StudyPlan(load_study(config, ROOT / "config"), ROOT)


def folders(plan, rule=""):
    return {folder for folder, run in plan.runs.items() if run.rule.startswith(rule)}


@pytest.fixture
def here(world, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Lab(world)


def test_the_digests_of_the_released_code_are_current():
    remedy = "Raise the version of each step whose numbers you moved, then run `make released`."
    assert (ROOT / RELEASED).read_text() == Code(ROOT).release(), remedy
    assert not [run.rule for run in paper().runs.values() if run.cost.gpu and run.edits]


@pytest.mark.parametrize(
    ("target", "rule", "expected"),
    [
        ("lotos_fig2", "train_ensemble", "65753e2609"),
        ("smaat_table1", "train_classifier", "331d97e5f4"),
    ],
)
def test_the_papers_models_keep_their_names(here, target, rule, expected):
    """A new setting must be None, False or empty by default, or every user trains again."""
    names = sorted(run.identity for run in paper().needed([target]) if run.rule == rule)
    assert hashlib.sha256("".join(names).encode()).hexdigest()[:10] == expected


def test_a_name_a_spelt_out_default_and_compute_are_no_part_of_a_run(here):
    spelt = {
        "defences": {"SMAAT": {"steps": 5, "cache_gib": 16.0, "layer": "last"}, "RSMI": {"push": 1}}
    }
    other = paper(
        name="other", text=spelt, compute={"threads": 9}, decoders={"training": {"micro_batch": 1}}
    )
    assert folders(other, "train") == folders(paper(), "train")
    assert folders(other, "attack") == folders(paper(), "attack")


def test_more_examples_only_add_shards(here):
    fewer, more = (folders(paper(text={"examples": n}), "attack_texts") for n in (500, 1000))
    assert fewer < more


@pytest.mark.parametrize(
    ("edit", "counts"),
    [
        (("too few", "not enough"), False),
        (('"reading"', '"loading"'), False),
        (("    return", "    print(rows)  # why\n    return"), False),
        (("< 3", "< 4"), True),
        (("UserError", "PassingError"), True),
        (('"label"', '"class"'), True),
    ],
)
def test_messages_are_in_no_digest(edit, counts):
    source = (
        'def f(rows):\n    if len(rows) < 3:\n        raise UserError("too few")\n'
        '    return progress(rows["label"], "reading")'
    )
    before, after = (
        parse("f.py", each.encode()).digest for each in (source, source.replace(*edit))
    )
    assert (before != after) == counts


def test_a_model_is_named_by_the_files_that_loading_reads_wherever_they_lie(here, world):
    def standard(path):
        plan = here.plan(text={"classifiers": {"tiny": {"checkpoint": {"path": path}}}})
        return ClassifierRuns(plan, "tiny", 0).method("Standard")

    model = Path(shutil.copytree(world / "classifier", "moved"))
    for name in ("README.md", "notes.txt", "trainer_state.json"):
        (model / name).write_text("new")
    assert standard(model) == standard(world / "classifier")
    shutil.copy2(world / "untrained/model.safetensors", model)
    assert standard(model) != standard(world / "classifier")


def test_an_unchanged_large_file_is_read_once(here, monkeypatch):
    reads, read = [], hashlib.file_digest
    monkeypatch.setattr(hashlib, "file_digest", lambda *how: reads.append(1) or read(*how))
    (file := Path("large")).write_bytes(bytes(2**21))
    assert checksum(file) == checksum(file) == hashlib.sha256(bytes(2**21)).hexdigest()
    assert len(reads) == 1
    times = file.stat()
    file.write_bytes(b"1" * 2**21)
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert checksum(file) == hashlib.sha256(b"1" * 2**21).hexdigest()


def test_options_on_the_command_line_have_the_types_of_a_file():
    given = {"share": "0.1", "on": "true", "sizes": ["2", "a b"], "none": "null", "file": "a.txt"}
    plugin = {"use": "plugin", "function": "a.py:f", "options": given}
    study = load_study({"text": {"defences": {"Mine": plugin}}}, ROOT / "config")
    expected = {"share": 0.1, "on": True, "sizes": [2, "a b"], "none": None, "file": "a.txt"}
    assert study.text.defences["Mine"].options == expected


def trained_by(lab, source, function="train", **options):
    # A name of its own, since this process remembers the modules that it has loaded.
    file = Path(f"plugin_{hashlib.sha256(source.encode()).hexdigest()[:8]}.py")
    file.write_text(f"from pathlib import Path\ndef train(settings, task):\n    {source}\n")
    defence = {"use": "plugin", "function": f"{file}:{function}", "options": options}
    plan = lab.plan(text={"defences": {"Mine": defence}})
    return plan, ClassifierRuns(plan, "tiny", 0).method("Mine")


def test_a_misspelt_plugin_fails_at_planning(here):
    with pytest.raises(UserError, match="Did you mean 'train'"):
        trained_by(here, "pass", function="trian")


@pytest.mark.parametrize(
    ("source", "unread"),
    [
        ("settings.options.get('share', 0.1)", True),
        ("settings.options['shaer']", False),
        ("dict(**settings.options)", False),
        ("import json; json.dumps(settings.options)", False),
    ],
)
def test_an_option_that_is_never_read_is_an_error(here, source, unread):
    plan, model = trained_by(here, source, shaer=0.5)
    if unread:
        with pytest.raises(UserError, match="never read its option 'shaer'"):
            here.run(plan, model)
    else:
        here.run(plan, model)
    assert model.exists() != unread


def test_a_file_that_is_edited_before_or_during_a_job_makes_no_result(here):
    (file := Path("value.txt")).write_text("1")
    edit_and_undo = "[Path(settings.options['file']).write_text(each) for each in '21']"
    plan, model = trained_by(here, edit_and_undo, file="value.txt")
    with pytest.raises(UserError, match=r"value\.txt changed while this job ran"):
        here.run(plan, model)
    file.write_text("2")
    with pytest.raises(UserError, match="changed after this job was planned"):
        here.run(plan, model)
    assert not model.exists()


@pytest.mark.parametrize("name", ["model.safetensors", "record.json"])
@pytest.mark.parametrize(
    "damage", [lambda old: old[:-9], lambda old: old[:-64] + bytes(64), lambda _: b""]
)
def test_a_damaged_run_is_not_done_and_is_read_by_no_job(here, name, damage):
    plan = here.plan()
    runs = ClassifierRuns(plan, "tiny", 0)
    file = here.run(plan, standard := runs.method("Standard")) / name
    assert is_intact(standard)
    file.write_bytes(damage(file.read_bytes()))
    plan = here.plan()
    assert plan.runs[standard] in plan.pending(plan.needed(["smaat_table1"]))
    with pytest.raises(UserError, match="missing or damaged"):
        here.run(plan, ClassifierRuns(plan, "tiny", 0).method("Scaled"))


def test_the_group_can_read_what_the_umask_allows(here):
    plan, before = here.plan(), os.umask(0o027)
    try:
        model = here.run(plan, ClassifierRuns(plan, "tiny", 0).method("Standard"))
    finally:
        os.umask(before)
    assert {stat.S_IMODE(file.stat().st_mode) for file in model.iterdir()} == {0o640}


def test_a_download_that_is_fetched_again_is_the_revision_that_the_results_read(here, monkeypatch):
    asked = []

    def fetch(source, *_):
        asked.append(source.revision)
        return {"revision": source.revision or f"commit{len(asked)}"}

    monkeypatch.setattr("layerwise.data.fetch.models.fetch_model", fetch)
    run = next(run for run in paper().runs.values() if run.rule == "fetch_model")
    for _ in range(2):
        run_job(write_order(run), run.folder)
        shutil.rmtree("resources")
    assert asked == [None, "commit1"]


def test_each_rule_names_its_script_its_gpu_and_every_input(here, monkeypatch):
    text = "".join(file.read_text() for file in (ROOT / "workflow/rules").glob("*.smk"))
    rules = dict(re.findall(r"^rule (\w+):\n((?:    .*\n)+)", text, re.MULTILINE))
    monkeypatch.setattr("layerwise.experiments.downloads.plan.has_hub_token", lambda: True)
    plans = here.plan(), paper(licences=["meta-llama/Llama-2-7b-chat-hf"])
    for run in (run for plan in plans for run in plan.runs.values()):
        rule = rules[run.rule]
        assert f'launch("scripts/{run.rule}.py")' in rule
        assert f"gpu={int(run.cost.gpu)}," in rule
        named = json.dumps(
            run.spec.model_dump(mode="json", include={*re.findall(r'reads\("(\w+)"', rule)})
        )
        assert "reads_all" in rule or all(str(each.folder) in named for each in run.upstream), (
            run.rule
        )


def test_models_with_one_frozen_trunk_keep_one_copy_of_it(here, monkeypatch):
    monkeypatch.setattr("layerwise.models.text.SHARD_BYTES", 10_000)
    monkeypatch.setattr("layerwise.jobs.store.SHARED_FROM_BYTES", 1)
    plan = here.plan()
    runs = ClassifierRuns(plan, "tiny", 0)
    models = [here.run(plan, runs.method("Head", radius=radius)) for radius in (0, 1)]
    first, second = (sorted(model.glob("*.safetensors")) for model in models)
    shared = [one.samefile(other) for one, other in zip(first, second, strict=True)]
    assert len(shared) > 5
    assert shared.count(False) == 1
    shutil.rmtree(models[0])
    assert is_intact(models[1])
    standard, hardened = (Classifier.load(each) for each in (runs.method("Standard"), models[1]))
    assert standard.trunk_digest() == hardened.trunk_digest()


def test_an_attack_on_weights_that_were_since_replaced_is_not_done(here):
    source = "import time; task.model.logit_layer.bias.data[0] += time.time() % 1"
    plan, model = trained_by(here, source)
    scores = ClassifierRuns(plan, "tiny", 0).evaluated(model, 4)
    here.run(plan, scores)
    plan, model = trained_by(here, source)
    run_job(write_order(plan.runs[model], again=True), model)
    plan, model = trained_by(here, source)
    run = plan.runs[ClassifierRuns(plan, "tiny", 0).evaluated(model, 4)]
    assert plan.runs[model].is_done
    assert not run.is_done
    run_job(write_order(run), scores)
    plan, model = trained_by(here, source)
    assert plan.runs[ClassifierRuns(plan, "tiny", 0).evaluated(model, 4)].is_done
    assert len(list(model.parent.glob("*.replaced-*/model.safetensors"))) == 1


def test_plugins_of_one_name_in_two_folders_stay_apart(tmp_path):
    for number in (1, 2):
        (folder := tmp_path / f"v{number}").mkdir()
        (folder / "twin_helper.py").write_text(f"VALUE = {number}")
        (folder / "twin.py").write_text("from twin_helper import VALUE\ntrain = lambda: VALUE")
    assert [load_entry(f"{tmp_path}/v{n}/twin.py:train")() for n in (1, 2, 1)] == [1, 2, 1]


def test_clean_keeps_what_a_fetched_study_or_a_broken_target_owns(here):
    plan = here.plan(name="mine")
    plan.move_in()
    download = next(run.folder for run in plan.needed(["lotos_fig2"]) if run.online)
    run_job(write_order(plan.runs[download]), download)
    assert unused(paper()) == []
    broken = here.plan(
        name="mine", ensembles={"datasets": {"Colours": {"source": {"mirror": "gone"}}}}
    )
    assert download not in broken.runs
    broken.move_in()
    assert unused(paper()) == []
    shutil.rmtree("results/mine")
    assert unused(paper()) == [download]
