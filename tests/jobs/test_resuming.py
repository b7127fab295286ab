"""Each kind of long job saves in the middle of its work, and goes on from there."""

import errno
from pathlib import Path

import pytest
from conftest import run_job
from gpu_jobs import JOBS, RANDOMISED, STUDY, evaluation
from outputs import assert_same

from layerwise.experiments.text.words import WordEngine
from layerwise.jobs.orders import write_order
from layerwise.jobs.records import notes_of
from layerwise.search import victim
from layerwise.search.engine import at_once
from layerwise.settings.defences import Safer
from layerwise.train.text import safer

KINDS = {"evaluate SAFER": evaluation("SAFER")} | {
    name: JOBS[name]
    for name in (
        *(f"pwws on {defence}" for defence in RANDOMISED),
        *("bertattack on Standard", "gcg on Standard", "textfooler on SMAAT", "train Swaps"),
        *("represent_texts", "represent_images vit", "measure_geometry vit", "train_probe"),
        *("embed_corpus", "search_corpus", "poison_corpus", "AutoAttack", "time_defences"),
    )
}
MOST_TRIES = 40


class OneByOne(WordEngine):
    """Works as TextAttack's engine does, which cannot run in this process."""

    is_sequential = True

    def attack(self, texts, labels, score):
        self.victim.confirm = lambda *_: at_once(True)
        return super().attack(texts, labels, score)


class Killed(BaseException):
    pass


@pytest.fixture
def unbroken(lab, request):
    plan = lab.plan(**STUDY)
    return plan.runs[lab.run(plan, KINDS[request.param](plan))]


def tries_to_finish(run, out, monkeypatch):
    """The first two tries are killed after one save, and each later one after one more."""
    replace, allowed = Path.replace, 0

    def counted(partial, file):
        nonlocal allowed
        replace(partial, file)
        if "checkpoints" in file.parts and not (allowed := allowed - 1):
            raise Killed

    monkeypatch.setenv("LAYERWISE_CHECKPOINT_SECONDS", "0")
    monkeypatch.setattr(Path, "replace", counted)
    for tries in range(1, MOST_TRIES):
        allowed = max(tries - 1, 1)
        try:
            run_job(write_order(run), out)
        except Killed:
            continue
        return tries
    pytest.fail("The job makes no progress from try to try.")


@pytest.mark.parametrize("unbroken", KINDS, indirect=True)
def test_a_job_killed_again_and_again_ends_as_an_unbroken_one_does(unbroken, tmp_path, monkeypatch):
    out = tmp_path / unbroken.rule / "again"
    assert tries_to_finish(unbroken, out, monkeypatch) > 2
    assert notes_of(out).keys() & {"resumed_at_step", "resumed_parts"}
    assert_same(out, unbroken.folder)


@pytest.mark.parametrize(
    ("unbroken", "name", "value"),
    [
        ("represent_texts", "layerwise.experiments.geometry.texts.PART", 30),
        ("embed_corpus", "layerwise.data.prepare.questions.PART", 7),
        ("pwws on Noisy", "layerwise.experiments.text.words.WordEngine", OneByOne),
        ("AutoAttack", "layerwise.search.autoattack.images_at_once", lambda *_: 2),
    ],
    indirect=["unbroken"],
)
def test_so_does_one_that_works_in_smaller_steps(unbroken, name, value, tmp_path, monkeypatch):
    whole, out = (tmp_path / unbroken.rule / each for each in ("whole", "again"))
    monkeypatch.setattr(name, value)
    run_job(write_order(unbroken), whole)
    assert tries_to_finish(unbroken, out, monkeypatch) > 3
    assert_same(out, whole)


@pytest.mark.parametrize("unbroken", ["pwws on SAFER"], indirect=True)
def test_a_slow_defence_saves_within_a_question_and_answers_nothing_twice(
    unbroken, tmp_path, monkeypatch
):
    batches, answer = [], safer.Answer.__call__

    def noted(self, sequences, noises):
        batches.append(sequences)
        return answer(self, sequences, noises)

    monkeypatch.setattr(safer.Answer, "__call__", noted)
    monkeypatch.setattr(victim, "AT_ONCE", 10 * Safer.query_cost)
    run_job(write_order(unbroken), tmp_path / unbroken.rule / "whole")
    whole, batches[:] = batches[:], []
    tries_to_finish(unbroken, tmp_path / unbroken.rule / "again", monkeypatch)
    assert max(map(len, whole)) == 10
    assert batches == whole


@pytest.mark.parametrize("unbroken", ["bertattack on Standard", "represent_texts"], indirect=True)
def test_a_file_system_may_refuse_hard_links(unbroken, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    monkeypatch.setattr(Path, "hardlink_to", refuse)
    run_job(write_order(unbroken), out := tmp_path / unbroken.rule / "again")
    assert_same(out, unbroken.folder)
