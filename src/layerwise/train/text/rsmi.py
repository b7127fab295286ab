"""RSMI (Moon et al., 2023): noise between blocks, and masks where gradients are largest."""

import math
from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from layerwise.models.noise import Noise
from layerwise.models.text import Classifier
from layerwise.models.tokens import tokens_at_once
from layerwise.runtime.precision import mixed_precision
from layerwise.search.gradient import gradient_of, log_odds_of_error
from layerwise.settings.defences import Rsmi
from layerwise.train.text.fitting import backward, fine_tune
from layerwise.train.text.task import Task


class Smoothed:
    def __init__(self, settings: Rsmi, model: Classifier) -> None:
        self.settings, self.model = settings, model
        tokenizer = model.tokens.tokenizer
        self.mask_id = tokenizer.mask_token_id
        self.special = torch.tensor(tokenizer.all_special_ids, device=model.device)
        self.noisy_layers = range(1, model.config.num_hidden_layers + 1, self.settings.noise_every)

    def logits(
        self, tokens: Tensor, mask: Tensor, noise: Noise, use: str, draws: int = 1
    ) -> Tensor:
        """Draws x sequences x classes, from one batch.

        `tokens` holds each sequence once, and the draws then share the first block, or once a draw.
        """
        rows = len(mask)
        state = self.model.trunk(tokens, 1, mask.repeat(len(tokens) // rows, 1))
        state = state if len(state) == draws * rows else torch.cat([state] * draws)
        mask = mask.repeat(draws, 1)
        for layer in range(1, self.model.last + 1):
            state = self.model.stages[layer](state, mask) if layer > 1 else state
            if layer in self.noisy_layers:
                # Fixed noise needs the sequences first and their positions second.
                shape = (rows, state.shape[1], draws, *state.shape[2:])
                shake = noise.normal(f"{use} {layer}", shape, state.device).movedim(2, 0)
                state = state.add(shake.flatten(0, 1), alpha=self.settings.noise)
        return self.model.head(state, self.model.last).view(draws, rows, -1)

    def maskable(self, ids: Tensor, gradient: Tensor) -> tuple[Tensor, Tensor]:
        """The places with the largest gradients, largest first, and which hold ordinary tokens."""
        places = gradient.norm(dim=2).topk(min(self.settings.top, ids.shape[1])).indices
        return places, ~torch.isin(ids.gather(1, places), self.special)

    def masked(self, ids: Tensor, mask: Tensor, places: Tensor, ordinary: Tensor) -> Tensor:
        ordinary = ordinary & (mask.gather(1, places) > 0)
        chosen = ordinary & (ordinary.cumsum(1) <= self.settings.masks)
        return ids.scatter(1, places, ids.gather(1, places).masked_fill(chosen, self.mask_id))


def train(settings: Rsmi, task: Task) -> None:
    smoothed, words = Smoothed(settings, task.model), task.model.embedding.words

    def gradients(rows: Tensor) -> Tensor:
        ids, mask, labels = task.train.batch(rows)

        def loss(vectors: Tensor) -> Tensor:
            with mixed_precision(ids.device, task.dtype):
                (logits,) = smoothed.logits(vectors, mask, Noise(), "")
                return functional.cross_entropy(logits, labels)

        gradient = gradient_of(loss)(words(ids))
        masked = smoothed.masked(ids, mask, *smoothed.maskable(ids, gradient))
        return backward(loss(words(masked) + settings.push * gradient))

    fine_tune(task, settings, gradients)


class Answer(Smoothed):
    """A few noisy passes, then many with random masks wherever the first ones disagree."""

    def __init__(self, settings: Rsmi, _folder: Path, model: Classifier) -> None:
        super().__init__(settings, model)
        draws = settings.draws
        chances = torch.tensor([math.comb(draws, votes) / 2**draws for votes in range(draws + 1)])
        self.is_doubtful = (chances.cumsum(0) < settings.alpha).to(model.device)
        """By the leading class's votes."""

    def __call__(self, sequences: list[bytes], noises: list[Noise]) -> Tensor:
        return torch.stack(
            [self.model.over(sequences, partial(self._answer, noise)) for noise in noises]
        )

    def _answer(self, noise: Noise, ids: Tensor, mask: Tensor) -> Tensor:
        def error(vectors: Tensor) -> Tensor:
            (logits,) = self.logits(vectors, mask, noise, "gradient")
            return log_odds_of_error(logits, logits.argmax(1))

        places, ordinary = self.maskable(ids, gradient_of(error)(self.model.embedding.words(ids)))
        masked = self.masked(ids, mask, places, ordinary)
        passes = self.logits(masked, mask, noise, "first", self.settings.draws)
        answer = passes.mean(0)
        votes = functional.one_hot(passes.argmax(2), passes.shape[2]).sum(0).amax(1)
        unsure = self.is_doubtful[votes].nonzero().squeeze(1)
        at_once = tokens_at_once(ids.device, self.model.batch_tokens) // ids.shape[1]
        size = max(at_once // self.settings.second_draws, 1)
        for start in range(0, len(unsure), size):
            rows = unsure[start : start + size]
            answer[rows] = self._second_look(
                noise, ids[rows], mask[rows], places[rows], ordinary[rows]
            )
        return answer

    def _second_look(
        self, noise: Noise, ids: Tensor, mask: Tensor, places: Tensor, ordinary: Tensor
    ) -> Tensor:
        draws = self.settings.second_draws
        keys = noise.normal("masks", (*places.shape, draws), ids.device)
        order = keys.movedim(2, 0).flatten(0, 1).argsort(1)
        shuffled = (each.repeat(draws, 1).gather(1, order) for each in (places, ordinary))
        masked = self.masked(ids.repeat(draws, 1), mask.repeat(draws, 1), *shuffled)
        return self.logits(masked, mask, noise, "second", draws).mean(0)
