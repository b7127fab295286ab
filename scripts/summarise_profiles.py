"""Summarises intrinsic dimension and projection error by layer."""

from layerwise.experiments.geometry.tables.profiles import summarise
from layerwise.experiments.summaries import SummariseProfiles
from layerwise.jobs.job import Job


def main(spec: SummariseProfiles, job: Job) -> None:
    summarise(spec).save(job.out)
