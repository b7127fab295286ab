"""Targeted latent adversarial training (Sheshadri et al., 2024) of a LoRA adapter."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
import peft
import torch
from torch import Tensor

from layerwise.errors import UserError
from layerwise.models.decoder import ChatDecoder
from layerwise.models.tokens import TOKEN_BYTES, length_of, pack, padded
from layerwise.runtime.job import Job
from layerwise.runtime.resume import Loop
from layerwise.search.gradient import L2, adam_direction, ascend, gradient_of
from layerwise.settings.decoders import LatentTraining
from layerwise.specs.decoders import TrainDecoder
from layerwise.train.batches import Batches, stop_if_diverged

ADAPTED = ["q_proj", "k_proj", "v_proj", "o_proj", "up_proj", "down_proj"]
UNLIKELY_ENOUGH = -5.0


@dataclass
class Replies:
    """A batch of prompts, each followed by a reply."""

    ids: Tensor
    mask: Tensor
    in_prompt: Tensor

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
        return cls(ids, mask, torch.arange(ids.shape[1], device=model.device) < lengths[:, None])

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
    return -log_probabilities.mean()


def away(log_probabilities: Tensor) -> Tensor:
    unlikelihood = -torch.log1p(-log_probabilities.exp().clamp_max(1 - 1e-6))
    return (unlikelihood * (log_probabilities >= UNLIKELY_ENOUGH)).mean()


def steering(
    model: ChatDecoder, layer: int, wanted: Replies, unwanted: Replies
) -> Callable[[Tensor | None], Tensor]:
    """The loss of moving to one reply and from the other. The layers below run once."""
    states = [model.trunk(each.ids, layer, each.mask) for each in (wanted, unwanted)]

    def loss(change: Tensor | None) -> Tensor:
        pull = toward(wanted.log_probabilities(model, layer, states[0], change))
        return (pull + away(unwanted.log_probabilities(model, layer, states[1], change))) / 2

    return loss


def worst_change(
    model: ChatDecoder, refusal: Replies, compliance: Replies, settings: LatentTraining
) -> Tensor | None:
    """A vector for each prompt token that steers the model from refusing to complying."""
    if settings.radius == 0:
        return None
    with torch.no_grad():
        loss = steering(model, settings.layer, compliance, refusal)
    origin = torch.zeros(
        int(refusal.in_prompt.sum()), model.embedding.words.embedding_dim, device=model.device
    )
    return ascend(
        gradient_of(lambda change: -loss(change)),
        origin,
        L2(settings.radius),
        steps=settings.adversary_steps,
        step_size=settings.adversary_rate,
        direction=adam_direction(),
    ).point


def train_decoder(spec: TrainDecoder, job: Job, device: torch.device) -> None:
    torch.manual_seed(spec.seed)
    settings, model = spec.training, ChatDecoder(spec.decoder, device)
    refusals, benign = (
        pd.read_parquet(each / "prompts.parquet") for each in (spec.refusals, spec.benign)
    )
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

    def micro_batches(table: pd.DataFrame, step: int, *columns: str) -> list[list[Replies]]:
        parts = (
            Batches(len(table), settings.batch_size, spec.seed).at(step).split(settings.micro_batch)
        )
        return [
            [
                Replies.of(model, table.iloc[part.tolist()], each, settings.max_tokens)
                for each in columns
            ]
            for part in parts
        ]

    for step in Loop(job, "latent training", [adapted], [optimiser]).steps(settings.rounds):
        pairs = micro_batches(refusals, step, "refusal", "response")
        changes = [
            worst_change(model, refusal, compliance, settings) for refusal, compliance in pairs
        ]
        for repeat in range(settings.model_steps):
            optimiser.zero_grad()
            for (refusal, compliance), change in zip(pairs, changes, strict=True):
                loss = steering(model, settings.layer, refusal, compliance)(change)
                (loss / len(pairs)).backward()
            lessons = micro_batches(benign, step * settings.model_steps + repeat, "response")
            for (lesson,) in lessons:
                plain = toward(lesson.log_probabilities(model, -1, lesson.ids, None))
                (settings.benign_weight * plain / len(lessons)).backward()
            torch.nn.utils.clip_grad_norm_(optimiser.param_groups[0]["params"], 1)
            optimiser.step()
        stop_if_diverged(loss.detach(), step)
    adapted.save_pretrained(job.out, save_embedding_layers=False)
