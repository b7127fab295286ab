"""What jobs ask for, which go first, and what follows a failure."""

import errno
import re
import subprocess
import sys
import time

import pytest
from clones import ONE_ENSEMBLE, QUICK, Clone
from conftest import ROOT, job_arguments

from layerwise.errors import PassingError, UserError
from layerwise.experiments.study import StudyPlan
from layerwise.experiments.text.plan import ClassifierRuns
from layerwise.jobs.job import Job
from layerwise.jobs.orders import write_order
from layerwise.jobs.retries import Retries, memory_mb_for, minutes_for
from layerwise.jobs.schedule import pilots, wall_minutes
from layerwise.jobs.slurm.limits import Limits
from layerwise.jobs.store import work_folder
from layerwise.jobs.tries import Try, ending_of
from layerwise.runtime.pace import Pace
from layerwise.settings.load import load_study


@pytest.fixture
def paper(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return StudyPlan(load_study({}, ROOT / "config"), ROOT)


def tried(run, ending, seconds=1, **facts):
    log = run.log.with_suffix(".tries") / f"{time.time_ns()}.log"
    attempt = Try(log, minutes_for(run, Limits()), time.time() - seconds, ending=ending, **facts)
    attempt.save()
    return attempt


def test_no_job_asks_for_more_than_a_day_or_the_sites_limit(paper):
    runs = paper.needed()
    assert max(minutes_for(run, Limits()) for run in runs) == 24 * 60
    assert max(minutes_for(run, Limits(minutes=240)) for run in runs) == 240
    assert max(memory_mb_for(run, Limits(memory_mb=9000)) for run in runs) == 9000


@pytest.mark.parametrize(
    ("ending", "seconds", "growth"),
    [
        ("stopped", 3600, (2, 1)),
        ("stopped", 5, (1, 1)),
        ("memory", 5, (1, 2)),
        ("unknown", 5, (1, 2)),
        ("repeats", 3600, (1, 1)),
        ("passing", 3600, (1, 1)),
    ],
)
def test_a_request_grows_only_in_what_the_last_try_lacked(paper, ending, seconds, growth):
    run = next(run for run in paper.needed() if run.rule == "prepare_images")
    minutes, memory = minutes_for(run, Limits()), memory_mb_for(run, Limits())
    tried(run, ending, seconds)
    assert (minutes_for(run, Limits()) / minutes, memory_mb_for(run, Limits()) / memory) == growth


def test_a_job_that_slurm_stops_goes_on_only_while_it_gets_somewhere(paper):
    run, retries = next(run for run in paper.needed() if run.rule == "train_ensemble"), Retries()
    (checkpoints := work_folder(run.folder) / "saved").mkdir(parents=True)
    (checkpoints / "state.safetensors").touch()
    assert all(
        retries.allow_another(run, tried(run, "stopped", slurm_job="1"), 1) for _ in range(5)
    )
    stuck = [tried(run, "stopped", seconds=-5, slurm_job="1") for _ in range(2)]
    assert [retries.allow_another(run, each, 1) for each in stuck] == [True, False]


@pytest.mark.parametrize(
    ("error", "ending"),
    [
        (UserError(), "repeats"),
        (KeyError(), "repeats"),
        (OSError(errno.EDQUOT, ""), "repeats"),
        (OSError(errno.ESTALE, ""), "passing"),
        (PassingError(), "passing"),
        (RuntimeError("DefaultCPUAllocator: can't allocate memory"), "memory"),
    ],
)
def test_errors_are_told_apart(error, ending):
    assert ending_of(error) == ending


@pytest.mark.parametrize(
    ("error", "memories"), [("MemoryError", [4096, 8192]), ("ZeroDivisionError", [4096])]
)
def test_only_a_fault_that_may_pass_is_retried_and_the_rest_goes_on(
    world, tmp_path, error, memories
):
    clone = Clone(tmp_path, world, ONE_ENSEMBLE | {"smaat_fig3": {}})
    (tmp_path / "scripts/fetch_dataset.py").write_text(f"raise {error}('out of luck')")
    output = clone.run("--cores", "1", "--retries", "1", succeeds=False)
    asked = re.findall(r"rule fetch_dataset:.*?mem_mb=(\d+)", output, re.DOTALL)
    assert sorted(set(map(int, asked)) - {2048}) == memories
    logs = list(tmp_path.glob("resources/logs/fetch_dataset/*.tries/*.log"))
    assert [error in log.read_text() for log in logs] == [True] * len(memories)
    assert (clone.results / "figures/smaat_fig3.pdf").exists()
    status = clone.layerwise("status")
    assert f"{error}: out of luck\n    log: {max(logs).relative_to(tmp_path)}" in status


def test_an_error_in_a_plugin_names_the_users_line(lab, tmp_path):
    (plugin := tmp_path / "broken.py").write_text("def train(settings, task):\n    1 / 0\n")
    plan = lab.plan(text={"defences": {"Mine": {"use": "plugin", "function": f"{plugin}:train"}}})
    run = plan.runs[ClassifierRuns(plan, "tiny", 0).method("Mine")]
    for earlier in run.upstream:
        lab.run(plan, earlier.folder)
    command = [
        sys.executable,
        "-m",
        "layerwise.jobs.launch",
        *job_arguments(write_order(run), run.folder),
    ]
    assert (
        "broken.py, line 2: ZeroDivisionError"
        in subprocess.run(command, capture_output=True, text=True).stderr
    )


def test_one_job_of_each_kind_goes_first(paper):
    runs = paper.needed()
    first = [paper.runs[folder] for folder in pilots(runs)]

    def kinds(runs):
        return {(run.rule, run.cost.kind) for run in runs if run.cost.gpu}

    assert kinds(first) == kinds(runs)
    assert len(first) < len(runs) / 20


def test_snakemake_is_told_which_jobs_go_first(world, tmp_path):
    output = Clone(tmp_path, world, {"lotos_fig3": QUICK["lotos_fig3"]}).run("--dry-run")
    jobs = re.findall(r"^rule train_ensemble:\n((?:    .*\n)+)", output, re.MULTILINE)
    assert sorted("priority: 50" in job for job in jobs) == [False, True]


def test_wall_time_lies_between_its_bounds(paper):
    runs = paper.needed(["lotos_fig3"])
    on_gpu = sum(run.cost.minutes for run in runs if run.cost.gpu)

    def chain(run):
        return run.cost.minutes + max(map(chain, run.upstream), default=0)

    longest = chain(paper.page("lotos_fig3"))
    assert wall_minutes(runs, len(runs)) == pytest.approx(longest)
    for gpus in (1, 4):
        assert on_gpu / gpus <= wall_minutes(runs, gpus) <= on_gpu / gpus + longest


def test_a_slow_save_does_not_make_the_next_one_due(monkeypatch, tmp_path):
    saving, start = Job(tmp_path, tmp_path, checkpoint_seconds=100).progress, time.monotonic()
    due = []
    for seconds in (101, 300, 301, 401):
        monkeypatch.setattr(time, "monotonic", lambda seconds=seconds: start + seconds)
        due.append(saving.is_due())
    assert due == [True, False, False, True]


def test_a_loops_rate_leaves_out_its_warm_up_and_inner_loops(monkeypatch):
    now, reports = [0], []
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    pace = Pace(lambda *report: reports.append(report))
    for step in pace.follow(range(40), "training", 40):
        for _ in pace.follow(range(2), "inner", 2):
            now[0] += 1 if step else 50
    assert (pace.looped_seconds, pace.steady_seconds) == (178, 80)
    assert reports[1] == ("training 0/40, inner 1/2", None)
    assert reports[-1] == ("training 37/40", 6)
