"""Each member of an ensemble is attacked alone, and every member judges the result."""

from functools import lru_cache

import pandas as pd
import torch
from torch import Tensor

from layerwise.experiments.ensembles.steps import AttackMembers
from layerwise.jobs.job import Job
from layerwise.models.ensemble import Ensemble, load_ensemble
from layerwise.models.images import Images
from layerwise.runtime.parts import in_parts
from layerwise.search.image_protocols import (
    checked_distance,
    craft,
    frame_of,
    is_right,
    predictions,
    wrong_classes,
)
from layerwise.settings.attacks import ImageAttack


def attack_members(spec: AttackMembers, job: Job, device: torch.device) -> pd.DataFrame:
    """A row for each epoch, image, attacked `source` member and judging `target` member."""
    data = Images.load(spec.images, "test", device, spec.examples)

    @lru_cache(maxsize=1)
    def ensemble_at(epoch: int) -> Ensemble:
        return load_ensemble(spec.ensemble, epoch).to(device)

    def attack_part(part: tuple[int, slice]) -> pd.DataFrame:
        epoch, rows = part
        torch.manual_seed(rows.start)
        records = transfers(ensemble_at(epoch), *data.batch(rows), data.row_id[rows], spec.attack)
        return records.assign(epoch=epoch)

    parts = [(epoch, rows) for epoch in spec.epochs for rows in data.slices()]
    return in_parts(job, f"attack-{device.type}", parts, attack_part)


def transfers(
    ensemble: Ensemble, images: Tensor, labels: Tensor, row_ids: Tensor, attack: ImageAttack
) -> pd.DataFrame:
    aims = wrong_classes(labels, ensemble.pixels.classes) if attack.targeted else labels
    clean = [is_right(member, images, labels) for member in ensemble.members]
    frames = []
    for source, attacked in enumerate(ensemble.members):
        adversarial, zero_gradient = craft(attacked, ensemble.standardise, images, aims, attack)
        distance = checked_distance(images, adversarial, attack)
        for target, judge in enumerate(ensemble.members):
            prediction = predictions(judge, adversarial)
            columns = {
                "row_id": row_ids,
                "label": labels,
                "clean_correct": clean[target],
                "prediction": prediction,
                "fooled": prediction == aims if attack.targeted else prediction != labels,
                "distance": distance,
                "zero_gradient": zero_gradient,
            }
            frames.append(frame_of(columns).assign(source=source, target=target))
    return pd.concat(frames)
