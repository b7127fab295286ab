import contextlib
import json
import os
from pathlib import Path
from unittest import mock

import pytest
import torch
import world as made_up

from layerwise.experiments.study import StudyPlan
from layerwise.jobs import launch
from layerwise.jobs.orders import write_order
from layerwise.jobs.store import STORE, link
from layerwise.settings.load import load_study

ROOT = Path(__file__).parents[1]
TEXTATTACK_PYTHON = ROOT / ".tools/textattack/bin/python"

torch.set_num_threads(1)


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("world")
    made_up.build(folder)
    return folder


def job_arguments(order, out):
    """For `layerwise.jobs.launch`."""
    rule = json.loads(Path(order).read_bytes())["rule"]
    log = Path(out).parents[1] / "log.log"
    return [str(each) for each in (ROOT / f"scripts/{rule}.py", order, "--out", out, "--log", log)]


def run_job(order, out, gpus=0):
    """In this process."""
    arguments = launch.parse_arguments([*job_arguments(order, out), "--gpus", str(gpus)])
    with mock.patch.dict(os.environ):
        launch.run(arguments, json.loads(arguments.order.read_bytes()))


class Lab:
    """Runs a study's jobs in this process, without Snakemake. Finished runs are reused."""

    def __init__(self, world):
        self.world = world

    def plan(self, **overrides):
        config = {"study": self.world / "tiny.yaml", **overrides}
        return StudyPlan(load_study(config, ROOT / "config"), ROOT)

    def run(self, plan, folder):
        if not folder.exists():
            run = plan.runs[folder]
            for upstream in run.upstream:
                self.run(plan, upstream.folder)
            run_job(write_order(run), folder)
        link(plan.runs[folder].link, folder)
        return folder

    def summary(self, plan, target):
        return self.run(plan, plan.page(target).spec.summary)


@pytest.fixture(scope="session")
def lab_folder(tmp_path_factory):
    """Parallel workers share one store, as studies do."""
    folder, base = tmp_path_factory.mktemp("lab"), tmp_path_factory.getbasetemp()
    shared = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "store"
    for home in ("results", "resources"):
        (shared / home).mkdir(parents=True, exist_ok=True)
        (folder / home).mkdir()
        (folder / home / STORE).symlink_to(shared / home)
    return folder


@pytest.fixture
def lab(world, lab_folder):
    with contextlib.chdir(lab_folder):
        yield Lab(world)
