"""How far prompts with GCG's suffixes, and without, lie from each layer's manifold."""

import pandas as pd
import torch

from layerwise.geometry.profile import project
from layerwise.models.decoder import ChatDecoder
from layerwise.representations.texts import layer_vectors
from layerwise.runtime.examples import read_examples
from layerwise.specs.decoders import ProjectPrompts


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
