"""Projects adversarial images onto each layer's manifold."""

import pandas as pd
import torch

from layerwise.errors import UserError
from layerwise.experiments.ensembles.files import read_images
from layerwise.experiments.ensembles.steps import ProjectImages
from layerwise.experiments.geometry.image_models import image_vectors, load_image_model
from layerwise.experiments.geometry.profile import project
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device
from layerwise.runtime.parts import in_parts
from layerwise.search.image_protocols import checked_distance, is_right
from layerwise.search.images import pgd


def main(spec: ProjectImages, job: Job) -> None:
    device = start_device(job)
    attack = spec.attack
    if attack.protocol != "audited" or attack.targeted:
        raise UserError("Projected images need an audited, untargeted attack.")
    model = load_image_model(spec.model, spec.backbone).to(device)
    data = read_images(spec.images, "test", device, spec.examples)

    @torch.no_grad()
    def project_part(rows: slice) -> pd.DataFrame:
        torch.manual_seed(rows.start)
        images, labels = data.batch(rows)
        options = attack.model_dump(include={"norm", "eps", "steps", "step_size"})
        adversarial = pgd(model, images, labels, **options)
        checked_distance(images, adversarial, attack)
        correct = is_right(model, images, labels)
        flipped = correct & ~is_right(model, adversarial, labels)
        ids = data.row_id[rows]
        examples = pd.DataFrame(
            {
                "row_id": torch.cat([ids, ids[flipped]]).tolist(),
                "clean_correct": torch.cat([correct, correct[flipped]]).tolist(),
                "kind": ["clean"] * len(ids) + ["audited"] * int(flipped.sum()),
            }
        )
        return project(
            spec.geometry, image_vectors(model, torch.cat([images, adversarial[flipped]])), examples
        )

    found = in_parts(
        job.progress, f"projection-{device.type}", data.slices(on_gpu=200), project_part
    )
    found.to_parquet(job.out / "examples.parquet")
