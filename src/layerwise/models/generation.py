"""Continuing prompts, in batches as large as the memory allows."""

from collections.abc import Sequence

import torch
from torch import Tensor

from layerwise.models.decoder import ChatDecoder
from layerwise.runtime.memory import fitted, spare_bytes


def room_for_tokens(model: ChatDecoder) -> int:
    """In one batch. Each token holds its keys and values, and one block's activations."""
    config, keys = model.source.config, model.source.model.layers[0].self_attn.k_proj
    values = 2 * config.num_hidden_layers * keys.out_features + 4 * config.intermediate_size
    return int(spare_bytes(model.device) // (values * keys.weight.element_size()))


class _Sampler:
    """Picks each token by a number drawn beforehand, so that batching changes no reply."""

    def __init__(self, draws: Tensor, temperature: float) -> None:
        self.draws, self.temperature = iter(draws.T.contiguous().unsqueeze(2)), temperature

    def __call__(self, _ids: Tensor, scores: Tensor) -> Tensor:
        below = (scores / self.temperature).softmax(1).cumsum(1)
        chosen = (below < next(self.draws) * below[:, -1:]).sum(1, keepdim=True)
        return torch.full_like(scores, -torch.inf).scatter_(1, chosen, 0)


@torch.no_grad()
def generate(
    model: ChatDecoder, prompts: Sequence[str], max_tokens: int, temperature: float = 0
) -> list[str]:
    """Continues rendered prompts."""
    limit = model.tokens.max_tokens
    room = max(limit - max_tokens, limit // 2)
    encoded = [model.chat.shortened(model.chat.ids(each), room) for each in prompts]
    draws = torch.rand(len(prompts), max_tokens) if temperature else None
    waiting = sorted(range(len(prompts)), key=lambda at: -len(encoded[at]))

    def next_batch() -> dict[int, str]:
        width = len(encoded[waiting[0]])
        new_tokens = min(max_tokens, limit - width)
        size = max(room_for_tokens(model) // (width + new_tokens), 1)
        # A prompt that leaves less room must not cut the others' replies short.
        batch = [
            at for at in waiting[:size] if min(max_tokens, limit - len(encoded[at])) == new_tokens
        ]
        sampler = None if draws is None else _Sampler(draws[batch].to(model.device), temperature)
        texts = _continued(model, [encoded[at] for at in batch], new_tokens, sampler)
        return dict(zip(batch, texts, strict=True))

    replies: dict[int, str] = {}
    while waiting:
        done = fitted(next_batch)
        replies |= done
        del waiting[: len(done)]
    return [replies[at].strip() for at in range(len(prompts))]


def _continued(
    model: ChatDecoder, prompts: list[list[int]], new_tokens: int, sampler: _Sampler | None
) -> list[str]:
    tokenizer, width = model.tokens.tokenizer, max(map(len, prompts))
    ids = torch.tensor([[-1] * (width - len(each)) + each for each in prompts], device=model.device)
    # Given a strided slice of the last tokens, torch would copy the whole matrix for each prompt.
    with model.source.lm_head.register_forward_pre_hook(lambda _, states: states[0].contiguous()):
        generated = model.source.generate(
            input_ids=ids.clamp_min(0),
            attention_mask=(ids >= 0).long(),
            max_new_tokens=new_tokens,
            logits_processor=[sampler] if sampler else [],
        )
    return list(tokenizer.batch_decode(generated[:, width:], skip_special_tokens=True))
