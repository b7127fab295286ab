"""One training step of an ensemble, beside a plain per-layer implementation."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np
import torch

from benchmarks import plain_lotos
from benchmarks.studies import Bench
from benchmarks.timing import DEVICE, ON_GPU, Row, Timing, timed
from layerwise.models.images import Images
from layerwise.settings.data import Augmentation, Pixels
from layerwise.settings.ensembles import Losses, TrainingRecipe
from layerwise.train.ensembles.step import EnsembleStep
from layerwise.train.ensembles.timing import seconds_a_step, warmed_up

WIDTH, STEPS = (64, 30) if ON_GPU else (8, 1)
TENFOLD_WIDTH = 208 if ON_GPU else 24
"""Work grows with the square of the width."""
LAYERWISE: dict[str, dict[str, object]] = {
    "Orig": {},
    "C=1": {"clip": 1},
    "LOTOS": {"clip": 1, "lotos": {}},
}
NETWORKS = [("resnet18", False), ("resnet18", True), ("resnet34", True), ("dla", True)]
OBJECTIVES = ["trs", "dverge", "adversarial"]


def new_step(recipe: TrainingRecipe, method: Losses) -> EnsembleStep:
    size = 12 * recipe.batch_size
    pixels = torch.randint(256, (size, 3, 32, 32), dtype=torch.uint8, device=DEVICE)
    rows = torch.arange(size, device=DEVICE)
    kind = Pixels(mean=[0.5] * 3, std=[0.25] * 3, size=32, classes=10)
    data = Images(pixels, rows % 10, rows)
    return warmed_up(EnsembleStep(data, kind, Augmentation(), recipe, method))


def plain(step: EnsembleStep) -> Callable[[], None]:
    """Float32, no graph, a layer at a time, and without clip events."""
    method, objective = step.method, step.objective
    objective.dtype = torch.float32
    tracked = [
        (peers, list(vectors), group in step.spectra.peers)
        for group in (step.spectra.groups if method.clip else [])
        for peers, vectors in zip(group.layers, group.vectors, strict=True)
    ]

    def run() -> None:
        terms = [objective.loss(*objective.draw(step.batches.at(1)), objective.variant(1, 0))]
        for peers, vectors, penalised in tracked:
            vectors[:] = [
                plain_lotos.power_step(*each)[0] for each in zip(peers, vectors, strict=True)
            ]
            if method.lotos and penalised:
                terms.append(plain_lotos.penalty(peers, vectors, method.lotos))
        step.optimiser.zero_grad()
        torch.stack(terms).sum().backward()
        step.optimiser.step()

    return run


def in_turn(steps: list[EnsembleStep], rounds: int) -> list[Timing]:
    """Each is timed against the first step of its own round, since a machine's speed drifts."""
    seconds = np.array([[seconds_a_step(step, STEPS) for step in steps] for _ in range(rounds)])
    typical = np.median(seconds / seconds[:, :1], axis=0) * np.median(seconds[:, 0])
    return [
        timed(partial(step.update, 1))._replace(seconds=each)
        for step, each in zip(steps, typical.tolist(), strict=True)
    ]


def rows(_bench: Bench) -> Iterator[Row]:
    """The ceiling is the same objective without clipping or penalty."""
    cases = [
        *product(NETWORKS, [None], [WIDTH]),
        *product(NETWORKS[:1], OBJECTIVES, [WIDTH]),
        *product(NETWORKS[:2], [None], [TENFOLD_WIDTH]),
    ]
    for (network, norm), objective, width in cases:
        clipping = {"clip_every": 50, "clip_steps": 5} if norm else {}
        sizes = {"architectures": [network] * 3, "width": width, "batch_norm": norm}
        recipe = TrainingRecipe.model_validate({**sizes, **clipping, "learning_rate": 0.01})
        methods = (
            Losses.model_validate({**losses, "objective": objective and {"use": objective}})
            for losses in LAYERWISE.values()
        )
        steps = [new_step(recipe, method) for method in methods]
        timings = in_turn(steps, 3 if objective else 15 if network == "resnet18" else 5)
        for name, step, ours in zip(LAYERWISE, steps, timings, strict=True):
            peer, alone = timed(plain(step), 3, warm_up=ON_GPU).seconds, timings[0].seconds
            label = " ".join(filter(None, [network, "BN" * norm, objective, name]))
            yield Row(f"step, 3 x width {width}: {label}", ours, "plain per-layer", peer, alone)
