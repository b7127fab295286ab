"""Projects attacked prompts onto each layer's manifold."""

import pandas as pd

from layerwise.experiments.decoders.steps import ProjectPrompts
from layerwise.experiments.examples import read_examples
from layerwise.experiments.geometry.profile import project
from layerwise.experiments.geometry.texts import layer_vectors
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device
from layerwise.models.decoder import ChatDecoder


def main(spec: ProjectPrompts, job: Job) -> None:
    device = start_device(job)
    model = ChatDecoder(spec.decoder, device)
    records = read_examples(spec.attacks)
    requests = pd.read_parquet(spec.requests / "prompts.parquet")
    searched = records[records["component"] == "search"].merge(requests, on="row_id")
    fooling = searched[searched["complied"]]
    prompts = [*searched["prompt"], *(fooling["prompt"].str.rstrip() + fooling["suffix"])]
    examples = pd.concat([searched.assign(kind="clean"), fooling.assign(kind="audited")])
    vectors = layer_vectors(model, [model.chat.prompt(each) for each in prompts])
    found = project(spec.geometry, vectors, examples.filter(["row_id", "kind", "undecided"]))
    found.to_parquet(job.out / "examples.parquet")
