"""Fits a linear classifier on a frozen vision transformer."""

from layerwise.experiments.ensembles.files import read_images
from layerwise.experiments.ensembles.steps import TrainProbe
from layerwise.experiments.geometry.image_models import PROBE, load_transformer
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device
from layerwise.runtime.snapshots import save_state
from layerwise.train.probe import fit_probe


def main(spec: TrainProbe, job: Job) -> None:
    device = start_device(job)
    model = load_transformer(spec.backbone, spec.input_size, spec.classes).to(device)
    fit_probe(model, read_images(spec.images, "train", device, spec.train_size), job.progress)
    save_state(model.probe.state_dict(), job.out / PROBE)
