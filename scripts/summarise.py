"""Turns per-example records into the numbers of a figure or table, by that table's module."""

from layerwise.jobs.job import Job
from layerwise.report.steps import Summarise
from layerwise.runtime.plugins import load_entry


def main(spec: Summarise, job: Job) -> None:
    load_entry(spec.entry)(spec.spec).save(job.out)
