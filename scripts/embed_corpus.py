"""Embeds one shard of a corpus."""

from layerwise.experiments.retrieval.corpus import embed_corpus
from layerwise.experiments.retrieval.steps import EmbedCorpus
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device


def main(spec: EmbedCorpus, job: Job) -> None:
    embed_corpus(spec, job, start_device(job))
