"""Splits labelled texts."""

from layerwise.data.prepare.texts import prepare_texts
from layerwise.experiments.text.steps import PrepareTexts
from layerwise.jobs.job import Job


def main(spec: PrepareTexts, job: Job) -> None:
    job.notes |= prepare_texts(spec.dataset, spec.layout, job.out)
