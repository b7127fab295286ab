"""Scores a classifier on its held-out, test and ready-made adversarial texts."""

from layerwise.experiments.text.fixed_sets import evaluate_classifier
from layerwise.experiments.text.steps import EvaluateClassifier
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device


def main(spec: EvaluateClassifier, job: Job) -> None:
    evaluate_classifier(spec, job, start_device(job)).to_parquet(job.out / "examples.parquet")
