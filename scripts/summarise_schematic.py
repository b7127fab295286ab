"""Summarises the layers' roles in the schematic."""

from layerwise.experiments.geometry.tables.schematic import summarise
from layerwise.experiments.summaries import SummariseSchematic
from layerwise.jobs.job import Job


def main(spec: SummariseSchematic, job: Job) -> None:
    summarise(spec).save(job.out)
