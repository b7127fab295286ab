"""One optimiser step of a whole ensemble."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from layerwise.experiments.ensembles.steps import TrainEnsemble
from layerwise.models.cnns import initialise_orthogonally
from layerwise.models.ensemble import Ensemble, load_ensemble
from layerwise.models.images import Images
from layerwise.runtime.devices import compute_dtype
from layerwise.runtime.plugins import load_entry
from layerwise.train.batches import Batches
from layerwise.train.ensembles.clipping import clip, clip_exactly, nudge_pairs
from layerwise.train.ensembles.objective import Objective
from layerwise.train.ensembles.spectra import Spectra
from layerwise.train.replay import Replayed, side_by_side


class EnsembleStep:
    """Call it with each step's number. Nothing in it waits for the device."""

    def __init__(self, spec: TrainEnsemble, data: Images) -> None:
        self.spec, self.device = spec, data.pixels.device
        recipe, method = spec.recipe, spec.method
        torch.manual_seed(spec.seed)
        self.dtype = compute_dtype(spec.precision, self.device)
        self.ensemble = _starting_ensemble(spec).to(self.device)
        kind = load_entry(method.objective.entry) if method.objective else Objective
        self.objective: Objective = kind(spec, self.ensemble, data, self.dtype)
        self.spectra = Spectra(self.ensemble, method.lotos)
        if method.clip:
            self.spectra.start()
        # A tensor, so that the rate can change under a captured graph.
        self.learning_rate = torch.tensor(recipe.learning_rate, device=self.device)
        optimiser = (
            partial(torch.optim.SGD, momentum=recipe.momentum)
            if recipe.optimiser == "sgd"
            else partial(torch.optim.Adam, capturable=data.pixels.is_cuda)
        )
        self.optimiser = optimiser(
            self.ensemble.parameters(),
            self.learning_rate,
            weight_decay=recipe.weight_decay,
            fused=True,
        )
        self.loss = torch.zeros((), device=self.device)
        """The last step's."""
        self.batches = Batches(len(data), recipe.batch_size, spec.seed, self.device)
        self._replayed = Replayed(self._update, recipe.batch_size)

    def __call__(self, step: int) -> None:
        recipe, epoch = self.spec.recipe, step // self.batches.per_epoch
        self.learning_rate.fill_(recipe.learning_rate * 0.1 ** (epoch // recipe.decay_every))
        if step and step % recipe.clip_every == 0:
            self.clip_layers()
        if step and step % recipe.pair_clip_every == 0:
            self.clip_pairs()
        self.update(step)

    def update(self, step: int) -> None:
        variant = self.objective.variant(step, step // self.batches.per_epoch)
        self._replayed(self.batches.at(step), variant)

    def clip_layers(self) -> None:
        if self.spec.method.clip and self.spec.method.clipping == "soft":
            clip(self.spectra, self.spec.method.clip, self.spec.recipe.clip_steps)
        self.enforce_bound()

    def clip_pairs(self) -> None:
        if self.spec.method.clip and self.spec.method.clipping == "soft":
            for group in self.spectra.pairs:
                nudge_pairs(group, self.spec.method.clip)

    def enforce_bound(self) -> None:
        """Only exact clipping promises one."""
        if self.spec.method.clip and self.spec.method.clipping == "exact":
            clip_exactly(self.spectra, self.spec.method.clip)

    def _update(self, rows: Tensor, variant: int) -> None:
        objective: Callable[[], Tensor] = partial(
            self.objective.loss, *self.objective.draw(rows), variant
        )
        tracking: list[Callable[[], Tensor]] = (
            [self.spectra.advance] if self.spec.method.clip else []
        )
        self.optimiser.zero_grad()
        loss, *penalty = side_by_side([objective, *tracking], self.device)
        if penalty and self.objective.is_penalised(variant):
            loss = loss + penalty[0]
        loss.backward()
        self.optimiser.step()
        self.loss.copy_(loss.detach())


def _starting_ensemble(spec: TrainEnsemble) -> Ensemble:
    if spec.start:
        return load_ensemble(spec.start).train().requires_grad_(True)
    ensemble = Ensemble(spec.recipe, spec.pixels)
    if spec.recipe.initialisation == "orthogonal":
        initialise_orthogonally(ensemble)
    return ensemble
