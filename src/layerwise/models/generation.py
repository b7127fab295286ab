"""Continuing prompts, in batches as large as the memory allows."""

from collections.abc import Sequence

import torch

from layerwise.models.decoder import ChatDecoder
from layerwise.runtime.memory import spare_bytes


def room_for_tokens(model: ChatDecoder) -> int:
    """In one batch. Each token holds its keys and values, and one block's activations."""
    config, keys = model.source.config, model.source.model.layers[0].self_attn.k_proj
    values = 2 * config.num_hidden_layers * keys.out_features + 4 * config.intermediate_size
    return int(spare_bytes(model.device) // (values * keys.weight.element_size()))


@torch.no_grad()
def generate(
    model: ChatDecoder, prompts: Sequence[str], max_tokens: int, temperature: float = 0
) -> list[str]:
    """Continues rendered prompts."""
    limit = model.tokens.max_tokens
    room = max(limit - max_tokens, limit // 2)
    encoded = [model.chat.shortened(model.chat.ids(each), room) for each in prompts]
    waiting = sorted(range(len(prompts)), key=lambda at: -len(encoded[at]))
    replies: dict[int, str] = {}
    while waiting:
        width = len(encoded[waiting[0]])
        new_tokens = min(max_tokens, limit - width)
        size = max(room_for_tokens(model) // (width + new_tokens), 1)
        # A prompt that leaves less room must not cut the others' replies short.
        batch = [
            at for at in waiting[:size] if min(max_tokens, limit - len(encoded[at])) == new_tokens
        ]
        waiting = waiting[len(batch) :]
        texts = _continued(model, [encoded[at] for at in batch], new_tokens, temperature)
        replies.update(zip(batch, texts, strict=True))
    return [replies[at].strip() for at in range(len(prompts))]


def _continued(
    model: ChatDecoder, prompts: list[list[int]], new_tokens: int, temperature: float
) -> list[str]:
    tokenizer, width = model.tokens.tokenizer, max(map(len, prompts))
    ids = torch.tensor([[-1] * (width - len(each)) + each for each in prompts], device=model.device)
    sampling = {"temperature": temperature, "top_k": 0, "top_p": 1.0} if temperature else {}
    # Given a strided slice of the last tokens, torch would copy the whole matrix for each prompt.
    with model.source.lm_head.register_forward_pre_hook(lambda _, states: states[0].contiguous()):
        generated = model.source.generate(
            input_ids=ids.clamp_min(0),
            attention_mask=(ids >= 0).long(),
            max_new_tokens=new_tokens,
            do_sample=temperature > 0,
            pad_token_id=tokenizer.eos_token_id,
            **sampling,
        )
    return list(tokenizer.batch_decode(generated[:, width:], skip_special_tokens=True))
