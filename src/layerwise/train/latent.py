"""Targeted latent adversarial training (Sheshadri et al., 2024) of a LoRA adapter.

Each loss is a mean over the reply tokens of a whole batch, so the micro-batches that a card
has room for change nothing beyond rounding.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd
import peft
import torch
from torch import Tensor

from layerwise.errors import UserError
from layerwise.models.decoder import ChatDecoder
from layerwise.models.tokens import TOKEN_BYTES, length_of, pack, padded
from layerwise.runtime.checkpoints import Checkpoints
from layerwise.runtime.memory import fitted, scaled
from layerwise.runtime.resume import Loop
from layerwise.search.gradient import L2, adam_direction, ascend, gradient_of
from layerwise.settings.decoders import LatentTraining
from layerwise.train.batches import Batches, stop_if_diverged

ADAPTED = ["q_proj", "k_proj", "v_proj", "o_proj", "up_proj", "down_proj"]
UNLIKELY_ENOUGH = -5.0
TOKENS_AT_ONCE = 4096
"""In a 7B model, each keeps about 8 MB for the backward pass."""


@dataclass
class Replies:
    """A batch of prompts, each followed by a reply."""

    ids: Tensor
    mask: Tensor
    in_prompt: Tensor
    batch_tokens: int
    """The replies' tokens in the whole batch, of which this may be a part."""

    @classmethod
    def of(cls, model: ChatDecoder, rows: pd.DataFrame, column: str, max_tokens: int) -> Replies:
        limit, end = max_tokens * TOKEN_BYTES, [model.tokens.tokenizer.eos_token_id]
        prompts = [model.chat.prompt(each, max_tokens // 2) for each in rows["prompt"]]
        whole = [
            (prompt + pack(model.chat.reply_ids(reply) + end))[:limit]
            for prompt, reply in zip(prompts, rows[column], strict=True)
        ]
        ids, mask = padded(whole, model.device)
        lengths = torch.tensor([length_of(each) for each in prompts], device=model.device)
        in_prompt = torch.arange(ids.shape[1], device=model.device) < lengths[:, None]
        return cls(ids, mask, in_prompt, sum(map(length_of, whole)) - sum(map(length_of, prompts)))

    def __getitem__(self, rows: slice) -> Replies:
        part = rows, slice(int((self.mask[rows] > 0).sum(1).max()))
        return Replies(self.ids[part], self.mask[part], self.in_prompt[part], self.batch_tokens)

    def log_probabilities(
        self, model: ChatDecoder, layer: int, states: Tensor, change: Tensor | None
    ) -> Tensor:
        """Of the replies' tokens, from `states` at `layer`, with `change` added to the prompts'."""
        if change is not None:
            states = states.float().masked_scatter(
                self.in_prompt[..., None], states[self.in_prompt] + change
            )
        for stage in model.stages[layer + 1 :]:
            states = stage(states, self.mask)
        wanted = (self.mask > 0) & ~self.in_prompt
        return model.log_probabilities(states, self.ids, wanted)[wanted]


def toward(log_probabilities: Tensor) -> Tensor:
    return -log_probabilities


def away(log_probabilities: Tensor) -> Tensor:
    unlikelihood = -torch.log1p(-log_probabilities.exp().clamp_max(1 - 1e-6))
    return unlikelihood * (log_probabilities >= UNLIKELY_ENOUGH)


def micro_batches(most_rows: int, *batches: Replies) -> list[slice]:
    """The same rows of each of `batches`."""
    rows, width = len(batches[0].ids), max(each.ids.shape[1] for each in batches)
    size = min(max(scaled(TOKENS_AT_ONCE, batches[0].ids.device) // width, 1), most_rows)
    return [slice(start, start + size) for start in range(0, rows, size)]


def loss_of(
    model: ChatDecoder, layer: int, replies: Replies, by_token: Callable[[Tensor], Tensor]
) -> Callable[[Tensor | None], Tensor]:
    """These rows' share of the batch's mean, for a change at `layer`. Those below run once."""
    states = model.trunk(replies.ids, layer, replies.mask)
    return lambda change: (
        by_token(replies.log_probabilities(model, layer, states, change)).sum()
        / replies.batch_tokens
    )


def worst_changes(
    model: ChatDecoder, refusal: Replies, compliance: Replies, settings: LatentTraining
) -> Sequence[Tensor]:
    """For each prompt, a vector for each token that steers it from refusal to compliance."""
    if settings.radius == 0:
        return ()

    def worst(rows: slice) -> Tensor:
        with torch.no_grad():
            gradients = [
                gradient_of(loss_of(model, settings.layer, replies[rows], by_token))
                for replies, by_token in ((compliance, toward), (refusal, away))
            ]
        tokens = int(refusal.in_prompt[rows].sum())
        return ascend(
            # One after the other, so that only one's activations are kept.
            lambda change: -(gradients[0](change) + gradients[1](change)) / 2,
            torch.zeros(tokens, model.embedding.words.embedding_dim, device=model.device),
            L2(settings.radius),
            steps=settings.adversary_steps,
            step_size=settings.adversary_rate,
            direction=adam_direction(),
        ).point

    changes = torch.cat(
        [
            worst(rows)
            for rows in micro_batches(
                settings.micro_batch or settings.batch_size, refusal, compliance
            )
        ]
    )
    return tuple(changes.split(refusal.in_prompt.sum(1).tolist()))


def backward(
    model: ChatDecoder,
    refusal: Replies,
    compliance: Replies,
    changes: Sequence[Tensor],
    lesson: Replies,
    settings: LatentTraining,
) -> Tensor:
    """Sets the gradients of one step towards refusing under `changes`, and returns its loss."""
    model.zero_grad()
    total = torch.zeros((), device=model.device)
    for replies, by_token, weight, changed in (
        (refusal, toward, 0.5, changes),
        (compliance, away, 0.5, changes),
        (lesson, toward, settings.benign_weight, ()),
    ):
        for rows in micro_batches(settings.micro_batch or settings.batch_size, replies):
            change = torch.cat(list(changed[rows])) if changed else None
            loss = weight * loss_of(model, settings.layer, replies[rows], by_token)(change)
            loss.backward()
            total += loss.detach()
    return total


def train_adapter(
    model: ChatDecoder,
    refusals: pd.DataFrame,
    benign: pd.DataFrame,
    settings: LatentTraining,
    checkpoints: Checkpoints,
    seed: int = 0,
) -> Any:
    """Adds a LoRA adapter to `model`, trains it, and returns the `peft` model."""
    if not {"response", "refusal"} <= set(refusals) or "response" not in benign:
        raise UserError(
            "`refusals` needs the columns `response` and `refusal`, and `benign` a `response`."
        )
    adapted = peft.get_peft_model(
        model.source, peft.LoraConfig(r=settings.rank, target_modules=ADAPTED)
    )
    optimiser = torch.optim.AdamW(
        [p for p in adapted.parameters() if p.requires_grad], settings.learning_rate
    )

    def batch(table: pd.DataFrame, step: int, column: str) -> Replies:
        rows = Batches(len(table), settings.batch_size, seed).at(step).tolist()
        return Replies.of(model, table.iloc[rows], column, settings.max_tokens)

    for step in Loop(checkpoints, "latent training", [adapted], [optimiser]).steps(settings.rounds):
        pair = batch(refusals, step, "refusal"), batch(refusals, step, "response")
        changes = fitted(partial(worst_changes, model, *pair, settings))
        for repeat in range(settings.model_steps):
            lesson = batch(benign, step * settings.model_steps + repeat, "response")
            loss = fitted(partial(backward, model, *pair, changes, lesson, settings))
            torch.nn.utils.clip_grad_norm_(optimiser.param_groups[0]["params"], 1)
            optimiser.step()
        stop_if_diverged(loss, step)
    return adapted
