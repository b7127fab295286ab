"""Prepares a retriever's training pairs and test queries."""

from layerwise.data.prepare.questions import prepare_questions
from layerwise.experiments.retrieval.steps import PrepareQuestions
from layerwise.jobs.job import Job


def main(spec: PrepareQuestions, job: Job) -> None:
    prepare_questions(spec, job.out)
