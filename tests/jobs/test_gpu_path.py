"""Every rule that asks for a GPU, on the stand-in or on a real card, against the CPU's results.

Both read the CPU's inputs, so that rounding does not add up from job to job.
"""

import multiprocessing
import os
import subprocess
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import get_args

import pandas as pd
import pytest
import torch
from conftest import ROOT, job_arguments
from conftest import TEXTATTACK_PYTHON as PYTHON
from gpu_jobs import JOBS, STUDY, TEXTATTACK, text_attack
from gpu_worker import REAL_CARD, run_on_gpu
from outputs import assert_alike, assert_same

from benchmarks import targets
from layerwise.errors import UserError
from layerwise.experiments.examples import read_examples
from layerwise.experiments.study import StudyPlan
from layerwise.jobs.orders import write_order
from layerwise.jobs.records import notes_of
from layerwise.settings.attacks import TextAttack
from layerwise.settings.base import Plugin, merged
from layerwise.settings.defences import Defence
from layerwise.settings.load import load_study
from layerwise.settings.objectives import Objective

TOLERANCE = 1e-2 if REAL_CARD else 2e-3
GRAPHED = {
    "train SMAAT",
    "train TRS+LOTOS",
    "train DVERGE+C=1",
    "train Adv",
    "train LOTOS",
    "time_ensembles",
}
BFLOAT16 = {family: {"precision": "bfloat16"} for family in ("text", "ensembles", "decoders")}

needs_stand_in = pytest.mark.skipif(REAL_CARD, reason="only the stand-in's memory can be set")


@pytest.fixture(autouse=True)
def references_on_the_cpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)


@pytest.fixture(scope="module")
def worker():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        yield process


@pytest.fixture(scope="module")
def finished():
    return {}


@pytest.fixture
def on_gpu(lab, worker, finished, tmp_path_factory):
    """Returns a job's folder from the GPU, its folder from the CPU, and the worker's report."""

    def run(job, changes=frozendict(), **card):
        plan = lab.plan(**merged(STUDY, changes))
        run = plan.runs[lab.run(plan, JOBS[job](plan))]
        if (key := (run.folder, frozendict(card))) not in finished:
            out = tmp_path_factory.mktemp("gpu") / run.rule / run.folder.name
            finished[key] = (
                out,
                worker.submit(run_on_gpu, Path.cwd(), write_order(run), out, **card).result(),
            )
        out, report = finished[key]
        assert notes_of(run.folder)["device"] == "cpu" != notes_of(out)["device"]
        assert not report.early_reuse
        return out, run.folder, report

    return run


def test_no_rule_that_asks_for_a_gpu_is_left_out(lab):
    plan, paper = lab.plan(**STUDY), StudyPlan(load_study({}, ROOT / "config"), ROOT)
    covered = {job(plan).parent.name for job in (*JOBS.values(), TEXTATTACK)}
    runs = (*plan.runs.values(), *paper.runs.values())
    assert covered == {run.rule for run in runs if run.cost.gpu}


def built_in(choice):
    if members := [each for each in get_args(choice) if isinstance(each, type) or get_args(each)]:
        return set().union(*map(built_in, members))
    return set() if issubclass(choice, Plugin) else {choice}


def test_no_defence_attack_or_objective_is_left_out(lab):
    plan = lab.plan(**STUDY)
    specs = [plan.runs[job(plan)].spec for job in (*JOBS.values(), TEXTATTACK)]
    holders = [*specs, *(spec.method for spec in specs if hasattr(spec, "method"))]
    covered = {type(value) for holder in holders for value in vars(holder).values()}
    assert built_in(Defence) | built_in(TextAttack) | built_in(Objective) <= covered


@pytest.mark.parametrize("job", JOBS)
def test_a_job_gives_the_cpus_results(on_gpu, job):
    found, expected, report = on_gpu(job)
    assert report.replays or job not in GRAPHED
    if report.draws_as_the_cpu:
        assert_same(found, expected, TOLERANCE)
    else:
        assert_alike(found, expected)


@pytest.mark.skipif(not PYTHON.exists(), reason="run `make textattack` first")
def test_textattack_finds_on_a_gpu_what_our_engine_finds_on_the_cpu(lab, tmp_path):
    plan = lab.plan(**STUDY)
    run = plan.runs[TEXTATTACK(plan)]
    for upstream in run.upstream:
        lab.run(plan, upstream.folder)
    stand_in = [ROOT / "tests/strict_device/bin/launch.py"]
    launcher = ["-m", "layerwise.jobs.launch"] if REAL_CARD else stand_in
    out = tmp_path / run.rule / "again"
    environment = os.environ | {"PYTHONPATH": str(ROOT / "src")}
    command = [PYTHON, "-P", *launcher, *job_arguments(write_order(run), out), "--gpus", "1"]
    subprocess.run(command, env=environment, check=True)
    assert notes_of(out)["device"] != "cpu"
    ours = lab.run(plan, text_attack("Standard", "like stock")(plan))
    columns = ["row_id", "component", "outcome", "final_text"]
    assert read_examples([out])[columns].equals(read_examples([ours])[columns])


@pytest.mark.parametrize(
    "job",
    [
        *("train ASCC", "train Deep SMAAT", "train TMD", "freelb retriever", "train RSMI"),
        *("bertattack on Standard", "poison_corpus", "train TRS+LOTOS"),
        *("train_decoder", "gcg on a decoder"),
    ],
)
def test_a_job_runs_in_bfloat16(on_gpu, job):
    found, expected, _ = on_gpu(job, BFLOAT16)
    assert_alike(found, expected)


@needs_stand_in
@pytest.mark.parametrize(
    "job",
    [
        *(
            "train ASCC",
            "freelb retriever",
            "train Deep SMAAT",
            "represent_texts",
            "embed_corpus",
        ),
        *("pwws on RSMI", "gcg on Standard", "poison_corpus"),
        *("authors' on members", "AutoAttack", "project_images vit", "train_probe"),
    ],
)
def test_a_job_that_runs_out_of_memory_ends_with_the_same_results(on_gpu, job):
    roomy, _, usual = on_gpu(job)
    found, _, report = on_gpu(job, usable_bytes=int(0.8 * usual.peak_bytes))
    assert report.halvings > usual.halvings == 0
    assert_same(found, roomy, TOLERANCE)


@needs_stand_in
def test_a_small_card_gets_batches_that_fit_at_the_first_try(on_gpu):
    _, _, usual = on_gpu("represent_texts")
    found, expected, report = on_gpu("represent_texts", total_bytes=usual.peak_bytes)
    assert report.halvings == 0
    assert report.peak_bytes < usual.peak_bytes / 2
    assert_same(found, expected, TOLERANCE)


@needs_stand_in
def test_a_job_that_cannot_fit_says_so(on_gpu):
    _, _, usual = on_gpu("train FreeLB++")
    with pytest.raises(UserError, match="out of memory even with the smallest batches"):
        on_gpu("train FreeLB++", usable_bytes=usual.peak_bytes // 8)


def test_each_documented_target_is_printed_beside_its_measurement():
    rows = [("twonn 2000 x 768", 1, 2), ("twonn 20000 x 768", 0.5, 6)]
    timings = pd.DataFrame(rows, columns=["name", "ours_s", "peer_s"]).assign(device="A card")
    printed = {each[2].group: targets.beside_target(*each, timings) for each in targets.targets()}
    assert len(printed) == len(targets.MEASURES)
    assert printed["twonn"].splitlines()[1:] == ["  12.0x  (twonn 20000 x 768; A card)"]
    assert printed["images"].endswith("not measured")
