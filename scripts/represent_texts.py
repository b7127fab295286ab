"""Caches the standard model's vectors at every layer."""

from layerwise.models.text import Classifier
from layerwise.representations.texts import represent_texts
from layerwise.runtime.devices import compute_dtype
from layerwise.runtime.job import Job
from layerwise.runtime.start import start_device
from layerwise.specs.text import RepresentTexts


def main(spec: RepresentTexts, job: Job) -> None:
    device = start_device(job)
    dtype = compute_dtype(spec.precision, device)
    model = Classifier.load(spec.classifier).to(device).frozen(dtype)
    job.notes |= {"precision": str(dtype), **represent_texts(model, spec.texts, job)}
