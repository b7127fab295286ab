"""How far prompts with GCG's suffixes, and without, lie from each layer's manifold."""

import pandas as pd
import torch

from layerwise.experiments.decoders.steps import ProjectPrompts
from layerwise.experiments.examples import read_examples
from layerwise.experiments.geometry.profile import project
from layerwise.experiments.geometry.texts import layer_vectors
from layerwise.models.decoder import ChatDecoder


def project_prompts(spec: ProjectPrompts, device: torch.device) -> pd.DataFrame:
    model = ChatDecoder(spec.decoder, device)
    records = read_examples(spec.attacks)
    requests = pd.read_parquet(spec.requests / "prompts.parquet")
    searched = records[records["component"] == "search"].merge(requests, on="row_id")
    fooling = searched[searched["complied"]]
    prompts = [*searched["prompt"], *(fooling["prompt"].str.rstrip() + fooling["suffix"])]
    examples = pd.concat([searched.assign(kind="clean"), fooling.assign(kind="audited")])
    vectors = layer_vectors(model, [model.chat.prompt(each) for each in prompts])
    return project(spec.geometry, vectors, examples.filter(["row_id", "kind", "undecided"]))
