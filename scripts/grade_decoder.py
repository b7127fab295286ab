"""Grades a decoder's answers to MT-Bench."""

from layerwise.attack.mt_bench import grade_decoder
from layerwise.runtime.job import Job
from layerwise.runtime.start import start_device
from layerwise.specs.decoders import GradeDecoder


def main(spec: GradeDecoder, job: Job) -> None:
    grade_decoder(spec, job, start_device(job)).to_parquet(job.out / "examples.parquet")
