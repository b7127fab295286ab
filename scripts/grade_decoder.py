"""Grades a decoder's answers to MT-Bench."""

from layerwise.experiments.decoders.mt_bench import grade_decoder
from layerwise.experiments.decoders.steps import GradeDecoder
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device


def main(spec: GradeDecoder, job: Job) -> None:
    grade_decoder(spec, job, start_device(job)).to_parquet(job.out / "examples.parquet")
