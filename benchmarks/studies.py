"""Real models and data for benchmarks, which the workflow fetches and prepares."""

import runpy
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self, cast

from benchmarks.ceiling import timed_with_ceiling
from benchmarks.timing import Row
from layerwise.experiments.study import StudyPlan
from layerwise.experiments.text.plan import ClassifierRuns
from layerwise.jobs.costs import Cost
from layerwise.jobs.job import Job
from layerwise.jobs.launcher import write_launch_script
from layerwise.jobs.orders import job_file
from layerwise.jobs.records import is_intact
from layerwise.jobs.runs import Run
from layerwise.locations import snakemake_command, workflow_root
from layerwise.settings.base import Settings
from layerwise.settings.load import load_study

SIZES = ("once.yaml", "tenfold.yaml")


@contextmanager
def scratch_job() -> Iterator[Job]:
    with TemporaryDirectory() as out, TemporaryDirectory() as checkpoints:
        yield Job(Path(out), Path(checkpoints), checkpoint_seconds=float("inf"))


@dataclass(frozen=True)
class Bench:
    study: str
    mirror: str | None

    def on(self, file: str) -> Self:
        """One of the benchmarks' own studies."""
        return replace(self, study=str(Path(__file__).with_name("config") / file))

    @property
    def config(self) -> dict[str, str]:
        return {"study": self.study} | ({"data_mirror": self.mirror} if self.mirror else {})

    @cached_property
    def plan(self) -> StudyPlan:
        return StudyPlan(load_study(self.config, workflow_root() / "config"), workflow_root())

    def classifier(self, target: str = "smaat_table1") -> ClassifierRuns:
        """The target's first."""
        if (table := self.plan.study.targets.get(target)) is None:
            raise SystemExit(f"The study needs a `{target}` to take its model from.")
        name = table.get("classifier") or table["classifiers"][0]
        return ClassifierRuns(self.plan, name, self.plan.study.text.seeds[0])

    def snakemake(self, *arguments: str | Path) -> None:
        config = (f"{key}={value}" for key, value in self.config.items())
        options = ["--cores", "all", "--quiet", "all", "--config", *config]
        subprocess.run(snakemake_command([*map(str, arguments), *options]), check=True)

    def spec[Spec](self, run: Path, _kind: type[Spec]) -> Spec:
        return cast(Spec, self.plan.runs[run].spec)

    def build_inputs(self, spec: Settings) -> None:
        for each in Run("", "", spec, Cost(), self.plan).upstream:
            self.build(each.folder)

    def ready[Spec](self, run: Path, kind: type[Spec]) -> Spec:
        """Builds what the run reads, and returns its spec."""
        self.build_inputs(self.plan.runs[run].spec)
        return self.spec(run, kind)

    def build(self, folder: Path) -> Path:
        """Not through Snakemake, which knows only the runs of the study's own targets."""
        run = self.plan.runs[folder]
        self.build_inputs(run.spec)
        if not is_intact(folder):
            script = job_file(self.plan.study.name, run.name, "launch.sh")
            write_launch_script(script, run, sys.executable, is_local=True, minutes=0, again=False)
            options = ["--log", str(run.log), "--gpus", str(int(run.cost.gpu))]
            subprocess.run(["sh", script, f"scripts/{run.rule}.py", *options], check=True)
        return folder

    def called(self, rule: str) -> Row:
        """The study's first job of a rule, called in this process. Loading its model counts."""
        run = next(each for each in self.plan.runs.values() if each.rule == rule)
        self.build_inputs(run.spec)
        main = runpy.run_path(str(self.plan.root / "scripts" / f"{rule}.py"))["main"]
        with scratch_job() as job:
            ours, ceiling = timed_with_ceiling(lambda: main(run.spec, job))
        return Row(f"{rule}, {self.plan.study.name}", ours, ceiling_s=ceiling)
