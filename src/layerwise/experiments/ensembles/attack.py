"""Attacks on a whole ensemble: a row for each image and component.

The components are each surrogate member's images and, when audited, white-box PGD and AutoAttack.
"""

import pandas as pd
import torch
from safetensors.torch import load_file
from torch import Tensor

from layerwise.experiments.ensembles.steps import AttackEnsemble
from layerwise.experiments.ensembles.surrogates import IMAGES
from layerwise.jobs.job import Job
from layerwise.models.ensemble import load_ensemble
from layerwise.models.images import Images
from layerwise.runtime.parts import in_parts
from layerwise.runtime.snapshots import Snapshot
from layerwise.search.autoattack import autoattack
from layerwise.search.image_protocols import checked_distance, craft, frame_of, is_right


def attack_ensemble(spec: AttackEnsemble, job: Job, device: torch.device) -> pd.DataFrame:
    ensemble, attack = load_ensemble(spec.ensemble).to(device), spec.attack
    data = Images.load(spec.images, "test", device, spec.examples)
    black_box = load_file(spec.surrogates / IMAGES) if spec.surrogates else {}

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
            snapshot = Snapshot(job, f"autoattack-{device.type}", rows.start)
            for part, found in autoattack(
                ensemble, images, labels, classes, attack, attack.autoattack, snapshot
            ):
                record(f"autoattack-{part}", found)
        return pd.concat(frames)

    return in_parts(job, f"attack-{device.type}", data.slices(on_gpu=500), attack_part)
