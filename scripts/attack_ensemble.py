"""Attacks on a whole ensemble: a row for each image and component.

The components are each surrogate member's images and, when audited, white-box PGD and AutoAttack.
"""

import pandas as pd
import torch
from safetensors.torch import load_file
from torch import Tensor

from layerwise.experiments.ensembles.files import SURROGATE_IMAGES, load_ensemble, read_images
from layerwise.experiments.ensembles.steps import AttackEnsemble
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device
from layerwise.runtime.parts import in_parts
from layerwise.runtime.snapshots import Snapshot
from layerwise.search.autoattack import autoattack
from layerwise.search.image_protocols import checked_distance, craft, frame_of, is_right


def main(spec: AttackEnsemble, job: Job) -> None:
    device = start_device(job)
    ensemble, attack = load_ensemble(spec.ensemble).to(device), spec.attack
    data = read_images(spec.images, "test", device, spec.examples)
    black_box = load_file(spec.surrogates / SURROGATE_IMAGES) if spec.surrogates else {}

    def attack_part(rows: slice) -> pd.DataFrame:
        torch.manual_seed(rows.start)
        images, labels = data.batch(rows)
        correct, frames = is_right(ensemble, images, labels), []

        def record(component: str, adversarial: Tensor, **facts: Tensor) -> None:
            no = torch.zeros_like(correct)
            columns = {
                "row_id": data.row_id[rows],
                "clean_correct": correct,
                "fooled": ~is_right(ensemble, adversarial, labels),
                "distance": checked_distance(images, adversarial, attack),
                **dict.fromkeys(("source_correct", "source_fooled", "zero_gradient"), no),
            }
            frames.append(frame_of(columns | facts).assign(component=component))

        for member in range(black_box["adversarial"].shape[1] if black_box else 0):
            made = {name: each[rows, member][: len(images)] for name, each in black_box.items()}
            record(f"surrogate-{member}", made.pop("adversarial").to(device), **made)
        if attack.protocol == "audited":
            found, zero_gradient = craft(ensemble, ensemble.standardise, images, labels, attack)
            record("pgd", found, zero_gradient=zero_gradient)
        if attack.autoattack:
            classes = ensemble.pixels.classes
            snapshot = Snapshot(job.progress, f"autoattack-{device.type}", rows.start)
            for part, found in autoattack(
                ensemble, images, labels, classes, attack, attack.autoattack, snapshot
            ):
                record(f"autoattack-{part}", found)
        return pd.concat(frames)

    found = in_parts(job.progress, f"attack-{device.type}", data.slices(on_gpu=500), attack_part)
    found.to_parquet(job.out / "examples.parquet")
