"""Jobs that are killed, or that run out of disk."""

import os
import resource
import signal
import subprocess
import sys

import pandas as pd
import pytest
from conftest import job_arguments

from layerwise.experiments.ensembles.plan import EnsembleRuns
from layerwise.experiments.text.plan import ClassifierRuns
from layerwise.jobs.orders import write_order
from layerwise.jobs.records import notes_of

STUDY = {
    "text": {
        "concurrent_texts": 2,
        "classifiers": {
            "tiny": {"checkpoint": None, "fine_tuning": {"epochs": 8, "learning_rate": 5e-3}}
        },
        "defences": {
            "SMAAT": {"layer": 1, "optimiser": "adam", "learning_rate": 1e-3, "epochs": 6}
        },
    },
    "ensembles": {"setups": {"narrow": {"batch_norm": True}}},
}
JOBS = {
    "ensemble": lambda plan: EnsembleRuns(plan, "narrow").trained("LOTOS", 1),
    "fine-tuning": lambda plan: ClassifierRuns(plan, "tiny", 0).method("Standard"),
    "smaat": lambda plan: ClassifierRuns(plan, "tiny", 0).method("SMAAT"),
    "attack": lambda plan: (runs := ClassifierRuns(plan, "tiny", 0)).attacked(
        runs.method("Standard"), "textfooler"
    )[0],
}


# The job counts its own checkpoints: a watcher on a busy machine could miss so short a job.
KILLED_AFTER = """
import os, pathlib, signal
from layerwise.jobs import launch

replace, saved = pathlib.Path.replace, []

def counted(partial, file):
    replace(partial, file)
    saved.append("checkpoints" in file.parts and file.parent.name != "out")
    if sum(saved) == {}:
        os.kill(os.getpid(), signal.SIGKILL)

pathlib.Path.replace = counted
launch.main()
"""


def start(run, out, program=("-m", "layerwise.jobs.launch"), **options):
    command = [sys.executable, *program, *job_arguments(write_order(run), out)]
    environment = os.environ | {"LAYERWISE_CHECKPOINT_SECONDS": "0"}
    return subprocess.Popen(command, env=environment, **options)


@pytest.mark.parametrize("job", JOBS)
def test_a_job_killed_twice_ends_as_an_unbroken_one_does(lab, tmp_path, job):
    plan = lab.plan(**STUDY)
    unbroken = lab.run(plan, JOBS[job](plan))
    run, out = plan.runs[unbroken], tmp_path / unbroken.parent.name / "again"
    work = tmp_path / "checkpoints" / run.rule / "again"
    for checkpoints in (2, 5):
        assert start(run, out, ("-c", KILLED_AFTER.format(checkpoints))).wait() == -signal.SIGKILL
        assert not out.exists()
    assert start(run, out).wait() == 0
    assert notes_of(out).get("resumed_at_step", notes_of(out).get("resumed_parts")) >= 3
    assert not work.exists()
    for file in unbroken.glob("*.safetensors"):
        assert (out / file.name).read_bytes() == file.read_bytes(), file.name
    for file in unbroken.glob("*.parquet"):
        pd.testing.assert_frame_equal(
            pd.read_parquet(out / file.name), pd.read_parquet(file), check_exact=True
        )


def test_a_full_disk_leaves_no_result(lab, tmp_path):
    plan = lab.plan()
    run = plan.runs[lab.run(plan, JOBS["ensemble"](plan))]
    out = tmp_path / run.rule / "again"
    process = start(
        run,
        out,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
        stderr=subprocess.PIPE,
    )
    assert b"File too large" in process.communicate()[1]
    assert process.returncode == 1
    assert not out.exists()
    assert not list(tmp_path.rglob("*.safetensors"))


def test_two_live_copies_of_a_job_take_turns(lab, tmp_path):
    plan = lab.plan()
    run = plan.runs[lab.run(plan, JOBS["ensemble"](plan))]
    out = tmp_path / run.rule / "again"
    assert [copy.wait() for copy in (start(run, out), start(run, out))] == [0, 0]
    assert (out / "epoch-4.safetensors").read_bytes() == (
        run.folder / "epoch-4.safetensors"
    ).read_bytes()
