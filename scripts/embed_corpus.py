"""Embeds one shard of a corpus."""

from layerwise.representations.corpus import embed_corpus
from layerwise.runtime.job import Job
from layerwise.runtime.start import start_device
from layerwise.specs.retrieval import EmbedCorpus


def main(spec: EmbedCorpus, job: Job) -> None:
    embed_corpus(spec, job, start_device(job))
