"""A private one-node Slurm with four fake GPUs, and stand-ins for what that cannot show."""

import math
import re
import shutil
import subprocess
import sys

import pytest
from clones import LAYERWISE, ONE_ENSEMBLE, SNAKEMAKE, Clone
from conftest import ROOT

from layerwise.jobs.slurm.limits import Limits, Queue, limits_of, minutes_in
from layerwise.jobs.slurm.relay import relay

PRIVATE = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
# The test cluster has no accounting database for the default `sacct` to ask.
PROFILE = ["--profile", "profiles/slurm", "--slurm-status-command=squeue"]


@pytest.fixture
def cluster():
    if missing := [n for n in ("slurmctld", "slurmd", "munged", "unshare") if not shutil.which(n)]:
        pytest.skip(f"not installed: {', '.join(missing)}")
    mount = [*PRIVATE, "mount", "-t", "tmpfs", "tmpfs", "/etc/slurm"]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("a private Slurm needs root and mount namespaces")
    return [*PRIVATE, str(ROOT / "tests/cluster.sh")]


def test_a_study_goes_through_a_full_queue_a_time_out_and_a_pre_emption(cluster, world, tmp_path):
    table = {"classifiers": ["tiny"], "methods": ["Held"], "attacks": ["pwws"]}
    clone = Clone(tmp_path, world, {"smaat_table1": table})
    clone.use_stand_in_device()
    clone.stand_in(
        "sbatch",
        f"""if [[ $* != *--test-only* && ! -e refused ]]; then
            touch refused; echo "sbatch: error: QOSMaxSubmitJobPerUserLimit" >&2; exit 1
        fi
        exec {shutil.which("sbatch")} "$@" """,
    )
    shutil.copy(ROOT / "tests/interruptions.py", tmp_path)
    config = [
        "compute={checkpoint_seconds: 0}",
        "text={examples: 4, attacks: {pwws: {family: textattack}}, "
        "defences: {Held: {use: plugin, function: 'interruptions.py:train'}}}",
    ]
    polling = ["--slurm-init-seconds-before-status-checks=2", "--seconds-between-status-checks=2"]
    command = [*cluster, sys.executable, "interruptions.py", *SNAKEMAKE]
    output = clone.run(*PROFILE, *polling, "--retries=0", config=config, command=command)

    assert (clone.results / "report.html").exists()
    assert (tmp_path / "refused").exists()
    endings = re.findall(r"ended as (\w+) after asking (\S+)", output)
    assert {("TIMEOUT", "1:00"), ("PREEMPTED", "8:00"), ("COMPLETED", "8:00")} <= set(endings)
    assert sorted(map(int, (tmp_path / "trained_rows.txt").read_text().split())) == [*range(180)]
    assert len(list(clone.results.glob("logs/train_classifier/*Held*.tries/*.log"))) == 3
    devices = {record["notes"]["device"] for record in clone.records("[at]*")}
    assert devices == {"simulated"}


def test_doctor_names_a_wrong_partition_and_a_gpu_that_torch_cannot_use(cluster, world, tmp_path):
    clone, command = Clone(tmp_path, world, ONE_ENSEMBLE), [*cluster, *LAYERWISE, "doctor"]
    wrong = ["--profile", "profiles/slurm", "--default-resources", "slurm_partition=a100"]
    said = " ".join(clone.run(*wrong, command=command, succeeds=False).split())
    assert re.search("FAIL slurm The partition 'a100' refuses .* partitions are: .*gpu", said)
    assert "Add `slurm-status-command: squeue`" in said

    said = " ".join(clone.run(*PROFILE, command=command, succeeds=False).split())
    assert "ok slurm The partition 'gpu' takes its 2 jobs, for up to 8 minutes" in said
    assert re.search("FAIL kernel On 'gpu': torch .* cannot use the GPU", said)


@pytest.mark.parametrize(
    ("limit", "minutes"),
    [("2-00:00:00", 2880), ("04:30:00", 270), ("8:00", 8), ("UNLIMITED", math.inf), ("", math.inf)],
)
def test_slurms_times_are_read(limit, minutes):
    assert minutes_in(limit) == minutes


@pytest.mark.parametrize(
    ("queue", "expected"),
    [
        (Queue(), Limits(12 * 60, 64_000)),
        (Queue("gpu"), Limits(6 * 60, 90_000)),
        (Queue("gpu", qos="debug"), Limits(30, 90_000)),
        (Queue("elsewhere"), Limits()),
    ],
)
def test_the_tightest_limit_of_partition_account_and_qos_counts(monkeypatch, queue, expected):
    answers = {
        "partition": "PartitionName=cpu Default=YES MaxTime=2-00:00:00 MaxMemPerNode=64000\n"
        "PartitionName=gpu Default=NO QoS=cards MaxTime=UNLIMITED MaxMemPerNode=UNLIMITED\n",
        "assoc": "|12:00:00|\nother|00:05:00|\n",
        "qos": "normal|\ncards|06:00:00\ndebug|00:30:00\n",
        "sinfo": "90000\n45000\n",
    }
    monkeypatch.setattr(
        "layerwise.jobs.slurm.limits.ask",
        lambda *words: next(answers[word] for word in words if word in answers),
    )
    assert limits_of.__wrapped__(queue) == expected


def test_final_states_that_the_plugin_would_wait_on_read_as_cancelled(capsys):
    assert relay(["printf", r"1|PREEMPTED\n2|CANCELLED by 1001\n3|RUNNING\n"]) == 0
    assert capsys.readouterr().out == "1|CANCELLED\n2|CANCELLED\n3|RUNNING\n"


def test_a_refusal_that_would_repeat_is_passed_on_at_once(tmp_path, capsys):
    (sbatch := tmp_path / "sbatch").write_text("#!/bin/sh\necho Invalid account >&2; exit 1")
    sbatch.chmod(0o755)
    assert relay([str(sbatch)]) == 1
    assert capsys.readouterr().err == "Invalid account\n"
