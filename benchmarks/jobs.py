"""Every stage as a Snakemake job, start-up included; then a notebook, the report and planning."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import pandas as pd

from benchmarks.studies import SIZES, Bench
from benchmarks.timing import Row, Timing, timed


def by_rule(bench: Bench) -> Iterator[Row]:
    """The mean time and the largest memory of each rule's jobs, from Snakemake's own readings."""
    results, readings = bench.plan.results, defaultdict(list)
    for file in sorted((results / "benchmarks").rglob("*.tsv")):
        rule = file.relative_to(results / "benchmarks").with_suffix("").parts[0]
        readings["summarise" if rule.startswith("summarise") else rule].append(pd.read_table(file))
    for rule, each in readings.items():
        jobs = pd.concat(each)
        peak = pd.to_numeric(jobs["max_rss"], errors="coerce").max()
        yield Row(f"job {rule}, {results.name}", Timing(jobs["s"].mean(), peak))


def rows(bench: Bench) -> Iterator[Row]:
    for study in map(bench.on, SIZES):
        name = study.plan.study.name
        study.snakemake("fetch")
        made = [run.folder for run in study.plan.runs.values() if not run.online]
        for folder in (study.plan.results, *made):
            shutil.rmtree(folder, ignore_errors=True)
        yield Row(f"whole study, {name}", timed(study.snakemake))
        yield from by_rule(study)
        yield Row(f"nothing to do, {name}", timed(study.snakemake, 3))
        # As after an edit of its notebook.
        for page in (study.plan.page("lotos_fig3"), study.plan.report()):
            shutil.rmtree(page.folder)
        yield Row(f"redraw a figure, {name}", timed(study.snakemake))
    for study in (Bench("small", bench.mirror), Bench("paper", None)):
        yield Row(f"dry run, {study.study}", timed(partial(study.snakemake, "--dry-run"), 3))
