"""AutoAttack's four parts, each on the images that survived those before it."""

from collections.abc import Iterator
from functools import partial

import pyautoattack
import torch
from torch import Tensor, nn

from layerwise.models.images import images_at_once
from layerwise.runtime.memory import fitted
from layerwise.runtime.precision import judging
from layerwise.runtime.snapshots import Snapshot
from layerwise.search.image_protocols import is_right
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
    snapshot: Snapshot,
) -> Iterator[tuple[str, Tensor]]:
    """Each part's name and images. An image that a part skips or fails on stays as it was."""
    suite = pyautoattack.AutoAttack(
        model, norm=attack.norm.capitalize(), eps=attack.eps, seed=0, device=images.device
    )
    suite.apgd.n_iter = suite.apgd_targeted.n_iter = suite.fab.n_iter = effort.iterations
    targets = min(effort.target_classes, classes - 1)
    suite.apgd_targeted.n_target_classes = suite.fab.n_target_classes = targets
    suite.square.n_queries = effort.square_queries

    def search(waiting: Tensor) -> tuple[Tensor, Tensor]:
        """The first of the waiting rows, as many as fit, and what it finds for them."""
        rows = waiting.nonzero()[: images_at_once(model, images), 0]
        # FAB and Square stop just past the boundary, so they must see it as the judge does.
        with judging(), torch.enable_grad():
            return rows, suite.run_standard_evaluation(
                images[rows], labels[rows], batch_size=len(images)
            )[0]

    # By image and not by batch, so that a job can go on with another card's batches.
    state = {name: each.to(images.device) for name, each in snapshot.restore().items()}
    standing = is_right(model, images, labels)
    for part in PARTS:
        suite.attacks_to_run = [part]
        applies = part != "apgd-t" or classes >= FEWEST_CLASSES_FOR_DLR
        found = state.setdefault(f"{part}/found", images.clone())
        waiting = state.setdefault(f"{part}/waiting", standing & applies)
        while waiting.any():
            rows, adversarial = fitted(partial(search, waiting))
            found[rows], waiting[rows] = adversarial, False
            snapshot.step_done(lambda: state)
        standing &= is_right(model, found, labels)
        yield part, found
