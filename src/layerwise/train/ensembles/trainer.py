"""Training an ensemble from start to end, with its snapshots and readings."""

from collections.abc import Callable

import pandas as pd
import torch

from layerwise.runtime.checkpoints import Checkpoints
from layerwise.runtime.resume import Loop
from layerwise.train.batches import stop_if_diverged
from layerwise.train.ensembles.step import EnsembleStep

READINGS = 60
"""Times in a run that the loss and the layers' responses are read."""


def train_ensemble(
    step: EnsembleStep, checkpoints: Checkpoints, at_snapshot: Callable[[int], None]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Returns the layers' responses along the way, and their spectral norms at the end.

    `at_snapshot` is called with each of the recipe's `snapshots`, once that epoch is over.
    """
    recipe, per_epoch = step.recipe, step.batches.per_epoch
    total = recipe.epochs * per_epoch
    loop = Loop(checkpoints, "training", [step.ensemble, step.spectra], [step.optimiser])
    for number in loop.steps(total):
        step(number)
        done = number + 1
        is_snapshot = step.batches.ends_epoch(number) and done // per_epoch in recipe.snapshots
        if is_snapshot or done == total:
            step.enforce_bound()
        if done % max(total // READINGS, 1) == 0 or done == total:
            stop_if_diverged(step.loss, number)
            if step.method.clip and len(recipe.architectures) > 1:
                loop.kept[str(done)] = step.spectra.readings().cpu()
        if is_snapshot:
            at_snapshot(done // per_epoch)

    readings = [
        (done, layer, *values)
        for done in sorted(map(int, loop.kept))
        for layer, values in enumerate(loop.kept[str(done)].tolist())
    ]
    columns = ["step", "layer", "top_value", "cross_response"]
    norms = pd.DataFrame(
        [(layer.member, layer.depth, *rest) for layer, *rest in step.spectra.true_norms()],
        columns=["member", "layer", "kind", "spectral_norm"],
    )
    stop_if_diverged(torch.tensor(norms["spectral_norm"].to_numpy()), total - 1)
    return pd.DataFrame(readings, columns=columns), norms
