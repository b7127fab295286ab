"""`layerwise plan`, `fetch`, `doctor` and `status`, and what a rehearsal teaches them."""

import json
import re
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from clones import Clone
from conftest import ROOT

from layerwise.cli import main
from layerwise.experiments.study import StudyPlan
from layerwise.jobs.costs import Cost, Measurements
from layerwise.jobs.locks import lock_on, take
from layerwise.jobs.records import read_record, write_record
from layerwise.jobs.retries import memory_mb_for, minutes_for
from layerwise.jobs.slurm.limits import Limits
from layerwise.jobs.tries import begin_try
from layerwise.settings.load import load_study

LICENCE = "licences=[meta-llama/Llama-2-7b-chat-hf]"


@pytest.fixture
def layerwise(monkeypatch, capsys):
    """The command's output, with the message of a failure at its end."""
    monkeypatch.setenv("HF_TOKEN", "made-up")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["layerwise", *map(str, arguments)])
        capsys.readouterr()
        try:
            main()
        except SystemExit as failure:
            return f"{capsys.readouterr().out}FAILED {failure.code}"
        return capsys.readouterr().out

    return call


@pytest.fixture
def empty(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_plan_counts_shared_runs_once_and_writes_nothing(layerwise, empty):
    plan = json.loads(layerwise("plan", "lotos_fig2", "lotos_fig3", "--json", "--gpus", "2"))
    hours = [each["gpu_hours"] for each in plan["targets"].values()]
    assert max(hours) < plan["gpu_hours"] < sum(hours)
    assert plan["gpu_hours"] / 2 < plan["wall_hours"] < plan["gpu_hours"]
    assert plan["downloads"] == 1
    assert not list(empty.iterdir())


def test_the_paper_fits_40_gb_and_16_without_its_decoders(layerwise, empty):
    plan = json.loads(layerwise("plan", "--json", "--config", LICENCE))
    large = {rule for rule, needs in plan["rules"].items() if (needs["card_gb"] or 0) > 16}
    profile = (ROOT / "profiles/slurm/config.yaml").read_text()
    assert plan["card_gb"] == 40
    assert large == set(re.findall(r"(\w+): [&*]large", profile))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["plan", "lotos_fig33"], "Did you mean 'lotos_fig3'"),
        (["fetch", "lotos_fig33"], "Did you mean 'lotos_fig3'"),
        (["status", "--config", "study=smal"], "Did you mean 'small'"),
        (["doctor", "--config", "study"], "name=value"),
        (["plan", "--jsn"], "unrecognized arguments: --jsn"),
        (["plan", "smaat_fig1", "--config", "study=demo"], "has no smaat_fig1"),
    ],
)
def test_a_mistake_is_named(layerwise, empty, arguments, message):
    assert re.search(f"FAILED .*{message}", layerwise(*arguments))


def test_doctor_fails_with_each_remedy_and_passes_what_can_run(layerwise, empty, monkeypatch):
    monkeypatch.setenv("PATH", str(empty))
    said = " ".join(layerwise("doctor", "smaat_fig1", "lotos_fig2", "--use-conda").split())
    for remedy in ("Install Miniforge", "--profile profiles/slurm", "list it in `licences`"):
        assert remedy in said
    assert "FAILED layerwise: The study 'paper' is not ready: access, conda, driver." in said
    assert "can run here" in layerwise("doctor", "lotos_fig2", "--config", "study=small")


def test_fetch_gets_only_what_its_targets_need(world, tmp_path):
    clone = Clone(tmp_path, world)
    clone.layerwise("fetch", "lotos_fig3")
    fetched = [folder.name for folder in tmp_path.glob("resources/fetch*/*")]
    assert [name.partition("-")[0] for name in fetched] == ["pictures"]
    assert not clone.records()


def test_status_shows_progress_models_and_time_left(layerwise, lab):
    seeded = "ensembles={seeds: [77]}"
    plan = lab.plan(name="watched", ensembles={"seeds": [77]})
    trained, running = [run for run in plan.needed(["lotos_fig2"]) if run.trains]
    lab.run(plan, trained.folder)
    attempt = begin_try(running.log, 10)
    attempt.message, attempt.seconds_left = "training 7/20", 600
    attempt.save()
    call = [
        "status",
        "lotos_fig2",
        "--config",
        f"study={lab.world}/tiny.yaml",
        "name=watched",
        seeded,
    ]
    take(alive := lock_on(attempt.lock_file))
    said = layerwise(*call)
    assert re.search(r"lotos_fig2 +3 +1 +0 +0 +2\n", said)
    assert "training 7/20, 10 min left" in said
    assert f"{trained.trains}: {trained.link}" in said
    assert re.fullmatch("narrow, (C=1|LOTOS), seed 77", trained.trains)
    assert "Time left: about" in said
    alive.release()
    assert "killed at 'training 7/20'" in layerwise(*call)


def test_the_rehearsal_has_every_kind_of_the_papers_jobs_within_an_hour(empty, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "made-up")
    licences = {"licences": ["meta-llama/Llama-2-7b-chat-hf"]}
    paper, rehearsal = (
        StudyPlan(load_study({"study": name} | licences, ROOT / "config"), ROOT).needed()
        for name in ("paper", "rehearsal")
    )

    def kinds(runs):
        return {(run.rule, run.cost.kind) for run in runs if run.cost.gpu}

    assert kinds(rehearsal) == kinds(paper)
    assert {run.folder for run in rehearsal if run.online} <= {run.folder for run in paper}
    assert sum(run.cost.minutes for run in rehearsal if run.cost.gpu) <= 60


def test_a_rehearsals_speed_and_memory_replace_the_guesses(layerwise, lab):
    def training(**changes):
        plan = lab.plan(**changes)
        return plan, next(run for run in plan.needed(["lotos_fig2"]) if run.trains)

    longer = {"ensembles": {"setups": {"narrow": {"epochs": 400_000}}}}
    brief, run = training(name="tried")
    record = read_record(lab.run(brief, run.folder))
    guessed, measured = (
        training(**longer, compute={"measured_by": name})[1] for name in ("none", "tried")
    )
    steady, memory = record["usage"]["steady_seconds"], record["usage"]["memory_gib"]
    assert 0 < steady < record["seconds"]
    assert measured.cost.work_minutes == pytest.approx(steady / 60 * 400_000 / 4)
    assert memory < memory_mb_for(measured, Limits()) / 1024 < 2 * memory + 1
    assert minutes_for(measured, Limits()) != minutes_for(guessed, Limits())
    study = [f"study={lab.world}/tiny.yaml", "compute={measured_by: tried}"]
    assert "A rehearsal on cpu sizes 2 of 2 GPU jobs" in layerwise(
        "plan", "lotos_fig2", "--config", *study
    )


@pytest.mark.parametrize(
    ("peak", "fits_batches", "expected"), [(3, True, 3), (60, True, 6), (9, False, 9)]
)
def test_a_job_that_filled_a_large_card_does_not_need_one(tmp_path, peak, fits_batches, expected):
    guess, folder = Cost(work_minutes=1, card_gib=6), tmp_path / "attack_texts/one"
    folder.mkdir(parents=True)
    usage = {"steady_seconds": 30, "memory_gib": 1, "card_gib": peak, "fits_batches": fits_batches}
    facts = {
        "rule": "attack_texts",
        "seconds": 42,
        "cost": vars(guess),
        "notes": {"device": "A100"},
    }
    write_record(folder, facts | {"usage": usage})
    cost = Measurements(tmp_path, 7).expected("attack_texts", replace(guess, work_minutes=100))
    assert (cost.card_gib, cost.minutes, cost.measured_on) == (expected, 50.2, "A100")


@pytest.mark.parametrize(
    ("status", "said"), [(200, "ok judge m answers at"), (401, "FAIL judge .* bad key")]
)
def test_doctor_asks_an_endpoint_for_one_word(layerwise, lab, status, said):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            choice = {"message": {"content": "yes"}, "finish_reason": "stop"}
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(
                json.dumps({"choices": [choice], "error": {"message": "bad key"}}).encode()
            )

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        grader = f"{{use: endpoint, url: 'http://127.0.0.1:{server.server_port}/v1', model: m}}"
        study = [f"study={lab.world}/tiny.yaml", f"decoders={{grader: {grader}}}"]
        assert re.search(
            said, " ".join(layerwise("doctor", "smaat_fig6", "--config", *study).split())
        )
