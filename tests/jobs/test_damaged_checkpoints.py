"""A checkpoint that is cut short or partly zeroed is never resumed, and never blocks its job."""

from pathlib import Path

import pytest
from gpu_jobs import JOBS, STUDY
from outputs import assert_same
from steps import run_script

from layerwise.runtime.checkpoints import Checkpoints


def cut(file):
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])


def zero(file):
    data = file.read_bytes()
    third = len(data) // 3
    file.write_bytes(data[:third] + bytes(third) + data[2 * third :])


def save(checkpoints, name, text):
    with checkpoints.saving(file := checkpoints.folder / name) as partial:
        partial.write_text(text)
    return file


@pytest.mark.parametrize("damage", [cut, zero, Path.unlink])
def test_one_damaged_file_drops_all_that_were_saved_and_no_other(tmp_path, damage):
    files = [save(Checkpoints(tmp_path), name, "some progress") for name in ("a", "parts/b")]
    (tmp_path / "download").touch()
    assert all(map(Checkpoints(tmp_path).has, files))
    damage(files[1])
    assert not any(map(Checkpoints(tmp_path).has, files))
    assert (tmp_path / "download").exists()


@pytest.mark.parametrize(("killed_at", "left"), [("replace", "old"), ("rename", "new")])
def test_a_kill_within_a_save_loses_nothing_else(tmp_path, monkeypatch, killed_at, left):
    def kill(*_):
        raise KeyboardInterrupt

    file = save(Checkpoints(tmp_path), "state", "old")
    monkeypatch.setattr(Path, killed_at, kill)
    for name in ("state", "first of its name"):
        with pytest.raises(KeyboardInterrupt):
            save(Checkpoints(tmp_path), name, "new")
    assert Checkpoints(tmp_path).has(file)
    assert file.read_text() == left


@pytest.mark.parametrize("damage", [cut, zero])
@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("train SMAAT", "precision"),
        ("train SMAAT", "smaat.safetensors"),
        ("train TRS+LOTOS", "epoch-1.*"),
        ("represent_texts", "train/layer-1.npy"),
        ("measure_geometry vit", "layer-1.*"),
        ("search_corpus", "*.snapshot"),
        ("pwws on Standard", "shared-0.*"),
        ("targeted on members", "*.parquet"),
        ("attack_surrogates", "slice*"),
    ],
)
def test_a_job_starts_afresh_and_ends_as_an_unbroken_one(lab, tmp_path, name, pattern, damage):
    plan = lab.plan(**STUDY)
    run = plan.runs[lab.run(plan, JOBS[name](plan))]
    saved = tmp_path / "saved"
    run_script(run.rule, run.spec, tmp_path / "first", saved, checkpoint_seconds=0)
    damage(min(saved.glob(pattern)))
    notes = run_script(run.rule, run.spec, tmp_path / "second", saved)
    assert not notes.keys() & {"resumed_at_step", "resumed_parts"}
    assert_same(tmp_path / "second", run.folder)
