"""Makes black-box images on a surrogate ensemble."""

import pandas as pd
import torch
from safetensors.torch import load_file, save_file

from layerwise.experiments.ensembles.files import SURROGATE_IMAGES, load_ensemble, read_images
from layerwise.experiments.ensembles.steps import AttackSurrogates
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device
from layerwise.runtime.parts import in_parts
from layerwise.search.image_protocols import craft, frame_of, is_right


def main(spec: AttackSurrogates, job: Job) -> None:
    device = start_device(job)
    ensemble = load_ensemble(spec.ensemble).to(device)
    data = read_images(spec.images, "test", device, spec.examples)

    def attack_part(rows: slice) -> pd.DataFrame:
        torch.manual_seed(rows.start)
        images, labels = data.batch(rows)
        made = []
        for member in ensemble.members:
            found = craft(member, ensemble.standardise, images, labels, spec.attack).point
            made.append((found, is_right(member, images, labels), ~is_right(member, found, labels)))
        names = ("adversarial", "source_correct", "source_fooled")
        stacks = (torch.stack(each, 1).cpu().contiguous() for each in zip(*made, strict=True))
        with job.progress.saving(job.checkpoints / f"{rows}.safetensors") as partial:
            save_file(dict(zip(names, stacks, strict=True)), partial)
        return frame_of({"row_id": data.row_id[rows], "label": labels})

    records = in_parts(job.progress, f"surrogates-{device.type}", data.slices(), attack_part)
    parts = [load_file(job.checkpoints / f"{rows}.safetensors") for rows in data.slices()]
    save_file(
        {name: torch.cat([part[name] for part in parts]) for name in parts[0]},
        job.out / SURROGATE_IMAGES,
    )
    records.to_parquet(job.out / "examples.parquet")
