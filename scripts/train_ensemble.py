"""Trains an ensemble of image classifiers."""

from layerwise.experiments.ensembles.files import weights_file
from layerwise.experiments.ensembles.steps import TrainEnsemble
from layerwise.experiments.ensembles.training import start_training
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device
from layerwise.runtime.snapshots import save_state
from layerwise.train.ensembles.trainer import train_ensemble


def main(spec: TrainEnsemble, job: Job) -> None:
    step = start_training(spec, start_device(job))

    def save_snapshot(epoch: int) -> None:
        with job.progress.saving(weights_file(job.checkpoints, epoch)) as partial:
            save_state(step.ensemble.state_dict(), partial)

    responses, norms = train_ensemble(step, job.progress, save_snapshot)
    for epoch in set(spec.recipe.snapshots) - {spec.recipe.epochs}:
        job.keep(weights_file(job.checkpoints, epoch))
    save_state(step.ensemble.state_dict(), weights_file(job.out, spec.recipe.epochs))
    responses.to_parquet(job.out / "responses.parquet")
    norms.to_parquet(job.out / "norms.parquet")
    job.notes["precision"] = str(step.dtype)
