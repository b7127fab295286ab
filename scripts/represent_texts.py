"""Caches the standard model's vectors at every layer."""

from layerwise.experiments.geometry.texts import represent_texts
from layerwise.experiments.text.steps import RepresentTexts
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device
from layerwise.models.text import Classifier
from layerwise.runtime.precision import compute_dtype


def main(spec: RepresentTexts, job: Job) -> None:
    device = start_device(job)
    dtype = compute_dtype(spec.precision, device)
    model = Classifier.load(spec.classifier).to(device).frozen(dtype)
    job.notes |= {"precision": str(dtype), **represent_texts(model, spec.texts, job)}
