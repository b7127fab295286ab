"""Caches a decoder's last-token vectors at every layer."""

import pandas as pd

from layerwise.experiments.decoders.steps import RepresentPrompts
from layerwise.experiments.geometry.cache import with_held_out, write_sample
from layerwise.experiments.geometry.texts import layer_vectors
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device
from layerwise.models.decoder import ChatDecoder

MOST_TOKENS = 1024


def main(spec: RepresentPrompts, job: Job) -> None:
    device = start_device(job)
    model = ChatDecoder(spec.decoder, device)
    prompts = pd.read_parquet(spec.prompts / "prompts.parquet")["prompt"][
        : with_held_out(spec.points)
    ]
    room = min(MOST_TOKENS, model.tokens.max_tokens)
    sequences = list(dict.fromkeys(model.chat.prompt(each, room) for each in prompts))
    job.notes |= write_sample(
        job, len(sequences), 256, lambda rows: layer_vectors(model, sequences[rows])
    )
