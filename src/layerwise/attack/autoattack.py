"""AutoAttack's four parts, each on the images that survived those before it."""

from collections.abc import Iterator

import pyautoattack
import torch
from torch import Tensor, nn

from layerwise.attack.images import is_right
from layerwise.models.images import image_batches
from layerwise.runtime.devices import judging
from layerwise.settings.attacks import AutoAttack, ImageAttack

PARTS = ("apgd-ce", "apgd-t", "fab-t", "square")
FEWEST_CLASSES_FOR_DLR = 4


def autoattack(
    model: nn.Module,
    images: Tensor,
    labels: Tensor,
    classes: int,
    attack: ImageAttack,
    effort: AutoAttack,
) -> Iterator[tuple[str, Tensor]]:
    """Each part's name and images. An image that a part skips or fails on stays as it was."""
    suite = pyautoattack.AutoAttack(
        model, norm=attack.norm.capitalize(), eps=attack.eps, seed=0, device=images.device
    )
    suite.apgd.n_iter = suite.apgd_targeted.n_iter = suite.fab.n_iter = effort.iterations
    targets = min(effort.target_classes, classes - 1)
    suite.apgd_targeted.n_target_classes = suite.fab.n_target_classes = targets
    suite.square.n_queries = effort.square_queries

    def search(*batch: Tensor) -> Tensor:
        # FAB and Square stop just past the boundary, so they must see it as the judge does.
        with judging(), torch.enable_grad():
            found: Tensor = suite.run_standard_evaluation(*batch, batch_size=len(images))[0]
        return found

    standing = is_right(model, images, labels)
    for part in PARTS:
        found = images.clone()
        if standing.any() and (part != "apgd-t" or classes >= FEWEST_CLASSES_FOR_DLR):
            suite.attacks_to_run = [part]
            found[standing] = torch.cat(
                image_batches(model, search, images[standing], labels[standing])
            )
            standing &= is_right(model, found, labels)
        yield part, found
