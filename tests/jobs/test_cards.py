"""Checks of the machine, and how local jobs get their GPUs."""

import itertools
import os
import re
import shutil
import threading
from datetime import datetime

import pytest
import torch
from clones import QUICK, Clone
from conftest import ROOT

from layerwise.checks.findings import Work
from layerwise.checks.preflight import cheap_findings, preflight
from layerwise.errors import UserError
from layerwise.experiments.study import StudyPlan
from layerwise.jobs import gpus, start
from layerwise.jobs.job import Job
from layerwise.jobs.site import Site
from layerwise.runtime import precision as devices
from layerwise.settings.load import load_study

H100 = "H100, 580.95.05, 9.0, 81559, 81000"
TWO_ENSEMBLES = {"lotos_fig3": QUICK["lotos_fig3"]}


@pytest.fixture
def nvidia_smi(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(gpus, "LOCKS", tmp_path)

    def answers(*cards, status=0):
        rows = "\n".join(f"GPU-{number}, {card}" for number, card in enumerate(cards))
        (tmp_path / "new").write_text(f"#!/bin/sh\necho '{rows}'; exit {status}")
        (tmp_path / "new").chmod(0o755)
        (tmp_path / "new").replace(tmp_path / "nvidia-smi")

    return answers


def work(target, **compute):
    plan = StudyPlan(load_study({"compute": compute}, ROOT / "config"), ROOT)
    return Work(plan, Site(uses_conda=True), plan.needed([target]))


def failures(work):
    return {each.check: each.text for each in cheap_findings(work) if each.verdict == "FAIL"}


@pytest.mark.parametrize(
    ("card", "cuda", "remedy"),
    [
        (H100, 13, None),
        ("A100, 535.104.05, 8.0, 40960, 40000", 13, "Take the CUDA 12 build"),
        ("A100, 535.104.05, 8.0, 40960, 40000", 12, None),
        ("V100, 580.95.05, 7.0, 16384, 16000", 13, "Take the CUDA 12 build"),
        ("V100, 470.82.01, 7.0, 16384, 16000", 12, "Update the driver"),
        ("B200, 580.95.05, 10.0, 183359, 183000", 12, "Take the CUDA 13 build"),
        ("GB10, 580.95.05, 12.1, [N/A], [N/A]", 13, None),
    ],
)
def test_the_driver_and_the_card_are_held_against_torchs_build(nvidia_smi, card, cuda, remedy):
    nvidia_smi(card)
    found = failures(work("lotos_table4", cuda=cuda))
    assert remedy in found.pop("driver") if remedy else not found


def test_a_broken_driver_is_no_reason_to_use_the_cpu(nvidia_smi):
    nvidia_smi("Driver/library version mismatch", status=18)
    assert "version mismatch" in failures(work("lotos_table4", needs_gpu=False))["driver"]


@pytest.mark.parametrize(
    ("target", "fits"), [("smaat_table4", True), ("lotos_table2", True), ("smaat_fig4", False)]
)
def test_only_decoders_need_more_than_16_gb(nvidia_smi, target, fits):
    nvidia_smi("T4, 580.95.05, 7.5, 15360, 15000")
    assert ("card memory" not in failures(work(target))) == fits


def test_a_full_disk_stops_the_run_unless_the_check_is_skipped(nvidia_smi, monkeypatch):
    nvidia_smi(H100)
    usage = shutil.disk_usage(".")._replace(free=2**30)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(UserError, match=r"1\.0 GiB free.*--directory"):
        preflight(work("lotos_fig3"))
    assert "1.0 GiB free" in preflight(work("lotos_fig3", skip_checks=["disk"]))[0]


def test_a_file_system_without_locks_is_named(nvidia_smi, monkeypatch):
    def refuse(*_):
        raise OSError(38, "Function not implemented")

    nvidia_smi(H100)
    monkeypatch.setattr("fcntl.flock", refuse)
    assert "mount option `flock`" in failures(work("lotos_table4"))["locks"]


def test_runs_on_one_host_never_share_a_card_and_avoid_busy_ones(nvidia_smi, monkeypatch, tmp_path):
    busy = "H100, 580.95.05, 9.0, 81559, 900"
    nvidia_smi(busy, H100, H100)
    first, _held = gpus.claim_gpu(8)
    # Another run, in another folder, that names the cards by number.
    (tmp_path / "other").mkdir()
    monkeypatch.chdir(tmp_path / "other")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0,1,2")
    second, _also_held = gpus.claim_gpu(8)
    assert (first.visible_as, second.visible_as) == ("GPU-1", "2")
    threading.Timer(0.3, nvidia_smi, [H100] * 3).start()
    assert gpus.claim_gpu(8)[0].free_mib == 81000


def test_a_resumed_job_keeps_the_precision_that_it_began_in(monkeypatch, tmp_path):
    monkeypatch.setattr(start, "best_device", lambda _: torch.device("cpu"))
    monkeypatch.setitem(devices.AUTO_DTYPE, "cpu", None)
    for hardware in (torch.float32, torch.bfloat16):
        monkeypatch.setattr(start, "fastest_dtype", lambda _, dtype=hardware: dtype)
        device = start.start_device(Job(tmp_path, tmp_path))
        assert devices.compute_dtype("auto", device) == torch.float32


def with_cards(clone, names):
    lines = "".join(f"GPU-{clone.folder.parent.name}-{name}, {H100}\\n" for name in names)
    clone.stand_in("nvidia-smi", f"printf '{lines}'")


@pytest.mark.skipif(torch.cuda.is_available(), reason="torch can use this machine's GPU")
def test_a_gpu_that_torch_cannot_use_stops_the_run_with_the_cause(world, tmp_path):
    clone = Clone(tmp_path, world, TWO_ENSEMBLES)
    del clone.environment["CUDA_VISIBLE_DEVICES"]
    with_cards(clone, "z")
    output = clone.run("--cores", "1", "--retries", "2", succeeds=False)
    assert re.search(r"torch \S+ cannot use the GPU: \w", output)
    assert len(list(clone.results.glob("logs/train_ensemble/*.tries/*.log"))) == 1
    assert not clone.records("train_ensemble")


def test_local_jobs_take_the_cuda_path_each_on_one_of_the_users_own_cards(world, tmp_path):
    clone = Clone(tmp_path, world, TWO_ENSEMBLES)
    clone.use_stand_in_device()
    with_cards(clone, "abcd")
    clone.environment["CUDA_VISIBLE_DEVICES"] = "2,3"
    config = ["compute={threads: 4}", "ensembles={setups: {narrow: {epochs: 2}}}"]
    clone.run("--cores", "2", "--resources", "gpu=4", "--until", "train_ensemble", config=config)
    records = clone.records("train_ensemble")
    assert {(each["notes"]["device"], each["threads"]) for each in records} == {("simulated", 1)}
    assert {each["gpu"] for each in records} <= {"2", "3"}
    ends = [datetime.fromisoformat(each["finished"]).timestamp() for each in records]
    for (one, end), (other, other_end) in itertools.combinations(
        zip(records, ends, strict=True), 2
    ):
        overlap = min(end, other_end) - max(end - one["seconds"], other_end - other["seconds"])
        assert one["gpu"] != other["gpu"] or overlap < 0.02
