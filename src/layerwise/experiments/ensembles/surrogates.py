"""Black-box images, made once on each member of a surrogate ensemble and kept for every target."""

import pandas as pd
import torch
from safetensors.torch import load_file, save_file

from layerwise.experiments.ensembles.steps import AttackSurrogates
from layerwise.jobs.job import Job
from layerwise.models.ensemble import load_ensemble
from layerwise.models.images import Images
from layerwise.runtime.files import atomically
from layerwise.runtime.parts import in_parts
from layerwise.search.image_protocols import craft, frame_of, is_right

IMAGES = "images.safetensors"
"""`adversarial`, `source_correct` and `source_fooled`, each as images x members x ..."""


def attack_surrogates(spec: AttackSurrogates, job: Job, device: torch.device) -> pd.DataFrame:
    ensemble = load_ensemble(spec.ensemble).to(device)
    data = Images.load(spec.images, "test", device, spec.examples)

    def attack_part(rows: slice) -> pd.DataFrame:
        torch.manual_seed(rows.start)
        images, labels = data.batch(rows)
        made = []
        for member in ensemble.members:
            found = craft(member, ensemble.standardise, images, labels, spec.attack).point
            made.append((found, is_right(member, images, labels), ~is_right(member, found, labels)))
        names = ("adversarial", "source_correct", "source_fooled")
        stacks = (torch.stack(each, 1).cpu().contiguous() for each in zip(*made, strict=True))
        with atomically(job.checkpoints / f"{rows}.safetensors") as partial:
            save_file(dict(zip(names, stacks, strict=True)), partial)
        return frame_of({"row_id": data.row_id[rows], "label": labels})

    records = in_parts(job, f"surrogates-{device.type}", data.slices(), attack_part)
    parts = [load_file(job.checkpoints / f"{rows}.safetensors") for rows in data.slices()]
    save_file(
        {name: torch.cat([part[name] for part in parts]) for name in parts[0]}, job.out / IMAGES
    )
    return records
