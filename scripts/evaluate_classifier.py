"""Scores a classifier on its held-out, test and ready-made adversarial texts."""

from layerwise.attack.fixed_sets import evaluate_classifier
from layerwise.runtime.job import Job
from layerwise.runtime.start import start_device
from layerwise.specs.text import EvaluateClassifier


def main(spec: EvaluateClassifier, job: Job) -> None:
    evaluate_classifier(spec, job, start_device(job)).to_parquet(job.out / "examples.parquet")
