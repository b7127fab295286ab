"""Projects adversarial texts onto each layer's manifold."""

import pandas as pd

from layerwise.experiments.examples import read_examples
from layerwise.experiments.geometry.profile import project
from layerwise.experiments.geometry.texts import layer_vectors
from layerwise.experiments.text.steps import ProjectTexts
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device
from layerwise.models.text import Classifier
from layerwise.runtime.precision import compute_dtype


def main(spec: ProjectTexts, job: Job) -> None:
    device = start_device(job)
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
    found = project(spec.geometry, vectors, examples[["row_id", "kind"]])
    found.to_parquet(job.out / "examples.parquet")
