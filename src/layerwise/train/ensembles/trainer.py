"""Training an ensemble from start to end, with its snapshots and readings."""

import shutil

import pandas as pd
import torch

from layerwise.experiments.ensembles.steps import TrainEnsemble
from layerwise.jobs.job import Job
from layerwise.models.ensemble import save_weights, weights_file
from layerwise.models.images import Images
from layerwise.runtime.resume import Loop
from layerwise.train.batches import stop_if_diverged
from layerwise.train.ensembles.step import EnsembleStep

READINGS = 60
"""Times in a run that the loss and the layers' responses are read."""


def train_ensemble(spec: TrainEnsemble, job: Job, device: torch.device) -> None:
    step = EnsembleStep(spec, Images.load(spec.images, "train", device))
    recipe, per_epoch = spec.recipe, step.batches.per_epoch
    total = recipe.epochs * per_epoch
    loop = Loop(job, "training", [step.ensemble, step.spectra], [step.optimiser])
    for number in loop.steps(total):
        step(number)
        done = number + 1
        is_snapshot = step.batches.ends_epoch(number) and done // per_epoch in recipe.snapshots
        if is_snapshot or done == total:
            step.enforce_bound()
        if done % max(total // READINGS, 1) == 0 or done == total:
            stop_if_diverged(step.loss, number)
            if spec.method.clip and len(recipe.architectures) > 1:
                loop.kept[str(done)] = step.spectra.readings().cpu()
        if is_snapshot:
            save_weights(step.ensemble, weights_file(job.checkpoints, done // per_epoch))
    for epoch in recipe.snapshots:
        shutil.copy(weights_file(job.checkpoints, epoch), job.out)
    save_weights(step.ensemble, weights_file(job.out, recipe.epochs))

    readings = [
        (done, layer, *values)
        for done in sorted(map(int, loop.kept))
        for layer, values in enumerate(loop.kept[str(done)].tolist())
    ]
    columns = ["step", "layer", "top_value", "cross_response"]
    pd.DataFrame(readings, columns=columns).to_parquet(job.out / "responses.parquet")
    norms = pd.DataFrame(
        [(layer.member, layer.depth, *rest) for layer, *rest in step.spectra.true_norms()],
        columns=["member", "layer", "kind", "spectral_norm"],
    )
    stop_if_diverged(torch.tensor(norms["spectral_norm"].to_numpy()), total - 1)
    norms.to_parquet(job.out / "norms.parquet")
    job.notes["precision"] = str(step.dtype)
