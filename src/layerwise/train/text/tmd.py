"""TMD (Minh and Luu, 2022): a frozen classifier reads the nearest generated vector."""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from layerwise.models.noise import FixedNoise, Noise
from layerwise.models.text import Classifier
from layerwise.runtime.precision import mixed_precision
from layerwise.runtime.resume import Loop
from layerwise.settings.defences import Tmd
from layerwise.train.batches import Batches, stop_if_diverged
from layerwise.train.text.infogan import InfoGan
from layerwise.train.text.states import last_vectors
from layerwise.train.text.task import Task

WEIGHTS = "infogan.weights"
"""Safetensors, under a name that `transformers` passes over."""


def train(settings: Tmd, task: Task) -> None:
    vectors = last_vectors(task, task.model.last)
    gan = InfoGan(vectors.shape[1], settings).to(task.model.device)
    gan.reach.copy_(torch.maximum(vectors.amax(0), -vectors.amin(0)).clamp_min(1e-6))
    optimisers, batches = (gan.optimisers(), Batches(len(vectors), settings.batch_size, task.seed))
    for step in Loop(task.checkpoints, "infogan", [gan], optimisers).steps(
        settings.epochs * batches.per_epoch
    ):
        if len(rows := batches.at(step)) < 2:
            continue
        with mixed_precision(task.model.device, task.dtype):
            losses = gan.losses(vectors[rows].to(task.model.device), step)
        gan.zero_grad()
        for loss, optimiser in zip(losses, optimisers, strict=True):
            loss.backward(inputs=optimiser.param_groups[0]["params"], retain_graph=True)
        for optimiser in optimisers:
            optimiser.step()
        if batches.ends_epoch(step):
            stop_if_diverged(torch.stack(losses).detach(), step)
    save_file(gan.state_dict(), task.folder / WEIGHTS)


class Answer:
    def __init__(self, settings: Tmd, folder: Path, model: Classifier) -> None:
        self.model, self.settings = model, settings
        weights = load_file(folder / WEIGHTS)
        self.gan = InfoGan(len(weights["reach"]), settings).to(model.device).eval()
        self.gan.load_state_dict(weights)
        self._fixed: dict[Noise, Tensor] = {}

    @torch.no_grad()
    def __call__(self, sequences: list[bytes], noises: list[Noise]) -> Tensor:
        model = self.model
        vectors = model.over(
            sequences, lambda ids, mask: model.trunk(ids, model.last, mask)
        ).float()
        projected = [
            torch.cat([self.project(part, noise) for part in vectors.split(64)]) for noise in noises
        ]
        return model.head(torch.stack(projected), model.last)

    def project(self, vectors: Tensor, noise: Noise) -> Tensor:
        codes = self.gan.inspect(vectors)[1].argmax(1)
        if isinstance(noise, FixedNoise):
            # The same noise for all means the same candidates for each code.
            if noise not in self._fixed:
                self._fixed[noise] = self._candidates(
                    torch.arange(self.settings.codes).to(codes), noise
                )
            candidates = self._fixed[noise][codes]
        else:
            candidates = self._candidates(codes, noise)
        nearest = (candidates - vectors.unsqueeze(1)).square().sum(2).argmin(1)
        return candidates[torch.arange(len(vectors)), nearest]

    def _candidates(self, codes: Tensor, noise: Noise) -> Tensor:
        draws = self.settings.draws
        latent = noise.normal("latent", (len(codes), draws, self.settings.noise), codes.device)
        return self.gan.generate(latent.flatten(0, 1), codes.repeat_interleave(draws)).reshape(
            len(codes), draws, -1
        )
