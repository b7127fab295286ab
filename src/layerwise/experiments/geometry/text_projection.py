"""How far adversarial texts, and their clean originals, lie from each layer's manifold."""

import pandas as pd
import torch

from layerwise.experiments.examples import read_examples
from layerwise.experiments.geometry.profile import project
from layerwise.experiments.geometry.texts import layer_vectors
from layerwise.experiments.text.steps import ProjectTexts
from layerwise.models.text import Classifier
from layerwise.runtime.devices import compute_dtype


def project_texts(spec: ProjectTexts, device: torch.device) -> pd.DataFrame:
    model = (
        Classifier.load(spec.classifier).to(device).frozen(compute_dtype(spec.precision, device))
    )
    records = read_examples(spec.attacks)
    flipped = records[records["outcome"] == "flipped"]
    clean = records.drop_duplicates("row_id")
    examples = pd.concat(
        [
            clean.assign(kind="clean"),
            flipped.assign(
                text=flipped["final_text"],
                kind=flipped["component"].map({"margin": "audited", "published": "published"}),
            ),
        ]
    )
    vectors = layer_vectors(model, model.encode(examples))
    return project(spec.geometry, vectors, examples[["row_id", "kind"]])
