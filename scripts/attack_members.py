"""Attacks each member of an ensemble, and records what transfers to the others."""

from functools import lru_cache

import pandas as pd
import torch

from layerwise.experiments.ensembles.files import load_ensemble, read_images
from layerwise.experiments.ensembles.steps import AttackMembers
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device
from layerwise.models.ensemble import Ensemble
from layerwise.runtime.parts import in_parts
from layerwise.search.image_protocols import transfers


def main(spec: AttackMembers, job: Job) -> None:
    """A row for each epoch, image, attacked `source` member and judging `target` member."""
    device = start_device(job)
    data = read_images(spec.images, "test", device, spec.examples)

    @lru_cache(maxsize=1)
    def ensemble_at(epoch: int) -> Ensemble:
        return load_ensemble(spec.ensemble, epoch).to(device)

    def attack_part(part: tuple[int, slice]) -> pd.DataFrame:
        epoch, rows = part
        torch.manual_seed(rows.start)
        records = transfers(ensemble_at(epoch), *data.batch(rows), data.row_id[rows], spec.attack)
        return records.assign(epoch=epoch)

    parts = [(epoch, rows) for epoch in spec.epochs for rows in data.slices()]
    found = in_parts(job.progress, f"attack-{device.type}", parts, attack_part)
    found.to_parquet(job.out / "examples.parquet")
