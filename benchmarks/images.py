"""Image PGD beside foolbox."""

from collections.abc import Iterator
from functools import partial

import foolbox
import torch

from benchmarks.studies import Bench
from benchmarks.timing import DEVICE, ON_GPU, Row, timed
from layerwise import pgd
from layerwise.models.ensemble import Ensemble
from layerwise.search.gradient import gradient_of
from layerwise.settings.data import Pixels
from layerwise.settings.ensembles import Members

STEPS, EPS = 10, 8 / 255


def rows(_bench: Bench) -> Iterator[Row]:
    torch.manual_seed(0)
    members = Members(architectures=["resnet18"], width=64 if ON_GPU else 16)
    pixels = Pixels(mean=[0.5] * 3, std=[0.25] * 3, size=32, classes=10)
    model = Ensemble(members, pixels).members[0].to(DEVICE).eval()
    wrapped = foolbox.PyTorchModel(model, bounds=(0, 1), device=DEVICE)
    theirs = foolbox.attacks.LinfPGD(steps=STEPS, abs_stepsize=2.5 * EPS / STEPS)
    for count in (200, 2000) if ON_GPU else (40, 400):
        images = torch.rand(count, 3, 32, 32, device=DEVICE)
        labels = torch.arange(count, device=DEVICE) % 10
        ours = timed(partial(pgd, model, images, labels, eps=EPS, steps=STEPS), 3)
        peer = timed(partial(theirs.run, wrapped, images, labels, epsilon=EPS), 3)
        gradient = timed(partial(gradient_of(model), images if ON_GPU else images[:40]), 3).seconds
        ceiling = STEPS * gradient * (1 if ON_GPU else count / 40)
        yield Row(
            f"PGD-{STEPS}, {count} images, width {members.width}",
            ours,
            "foolbox",
            peer.seconds,
            ceiling,
        )
