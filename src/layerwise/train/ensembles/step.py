"""One optimiser step of a whole ensemble."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from layerwise.errors import UserError
from layerwise.models.cnns import initialise_orthogonally
from layerwise.models.ensemble import Ensemble
from layerwise.models.images import Images
from layerwise.runtime.plugins import load_entry
from layerwise.runtime.precision import compute_dtype
from layerwise.settings.base import Plugin, Precision
from layerwise.settings.data import Augmentation, Pixels
from layerwise.settings.ensembles import Losses, TrainingRecipe
from layerwise.train.batches import Batches
from layerwise.train.ensembles.clipping import clip, clip_exactly, nudge_pairs
from layerwise.train.ensembles.objective import Objective
from layerwise.train.ensembles.spectra import Spectra
from layerwise.train.replay import Replayed, side_by_side


class EnsembleStep:
    """Call it with each step's number. Nothing in it waits for the device."""

    def __init__(
        self,
        data: Images,
        pixels: Pixels,
        augmentation: Augmentation,
        recipe: TrainingRecipe,
        method: Losses,
        *,
        seed: int = 0,
        precision: Precision = "auto",
        start: dict[str, Tensor] | None = None,
    ) -> None:
        """`start` is the weights of a trained ensemble to carry on from."""
        self.recipe, self.method, self.device = recipe, method, data.pixels.device
        torch.manual_seed(seed)
        self.dtype = compute_dtype(precision, self.device)
        self.ensemble = Ensemble(recipe, pixels)
        if start:
            self.ensemble.load_state_dict(start)
        elif recipe.initialisation == "orthogonal":
            initialise_orthogonally(self.ensemble)
        self.ensemble.to(self.device)
        self.objective = _objective_class(method)(
            method.objective, self.ensemble, data, augmentation, seed, self.dtype
        )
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
        self.batches = Batches(len(data), recipe.batch_size, seed, self.device)
        # A user's loss may wait for the device, which a CUDA graph forbids.
        is_plugin = isinstance(method.objective, Plugin)
        self._replayed = Replayed(self._update, None if is_plugin else recipe.batch_size)

    def __call__(self, step: int) -> None:
        recipe, epoch = self.recipe, step // self.batches.per_epoch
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
        if self.method.clip and self.method.clipping == "soft":
            clip(self.spectra, self.method.clip, self.recipe.clip_steps)
        self.enforce_bound()

    def clip_pairs(self) -> None:
        if self.method.clip and self.method.clipping == "soft":
            for group in self.spectra.pairs:
                nudge_pairs(group, self.method.clip)

    def enforce_bound(self) -> None:
        """Only exact clipping promises one."""
        if self.method.clip and self.method.clipping == "exact":
            clip_exactly(self.spectra, self.method.clip)

    def _update(self, rows: Tensor, variant: int) -> None:
        objective: Callable[[], Tensor] = partial(
            self.objective.loss, *self.objective.draw(rows), variant
        )
        tracking: list[Callable[[], Tensor]] = [self.spectra.advance] if self.method.clip else []
        self.optimiser.zero_grad()
        loss, *penalty = side_by_side([objective, *tracking], self.device)
        if penalty and self.objective.is_penalised(variant):
            loss = loss + penalty[0]
        loss.backward()
        self.optimiser.step()
        self.loss.copy_(loss.detach())


def _objective_class(method: Losses) -> type[Objective]:
    kind = load_entry(method.objective.entry) if method.objective else Objective
    if not (isinstance(kind, type) and issubclass(kind, Objective)):
        raise UserError(
            f"An objective's `function` must name a subclass of {Objective.__module__}.Objective."
        )
    return kind
