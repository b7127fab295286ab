"""Caches a decoder's last-token vectors at every layer."""

from layerwise.representations.prompts import represent_prompts
from layerwise.runtime.job import Job
from layerwise.runtime.start import start_device
from layerwise.specs.decoders import RepresentPrompts


def main(spec: RepresentPrompts, job: Job) -> None:
    job.notes |= represent_prompts(spec, job, start_device(job))
