"""Labels each class's texts and joins them."""

from layerwise.data.prepare.texts import join_classes
from layerwise.experiments.text.steps import JoinClasses
from layerwise.jobs.job import Job


def main(spec: JoinClasses, job: Job) -> None:
    join_classes(spec, job.out)
