"""Caches a decoder's last-token vectors at every layer."""

from layerwise.experiments.decoders.steps import RepresentPrompts
from layerwise.experiments.geometry.prompts import represent_prompts
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device


def main(spec: RepresentPrompts, job: Job) -> None:
    job.notes |= represent_prompts(spec, job, start_device(job))
