"""Summarises the verdict on each claim."""

from layerwise.experiments.summaries import SummariseClaims
from layerwise.jobs.job import Job
from layerwise.report.claims import summarise


def main(spec: SummariseClaims, job: Job) -> None:
    summarise(spec).save(job.out)
