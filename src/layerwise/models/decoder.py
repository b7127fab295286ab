"""LLaMA-style chat models, split at a layer. Sequences are padded on the right."""

import copy
from collections.abc import Sequence
from typing import Any, cast

import torch
from torch import Tensor, nn
lazy from peft import PeftModel
lazy from transformers import GenerationConfig

from layerwise.errors import UserError
from layerwise.models.chat_format import ChatFormat
from layerwise.models.prefixes import ancestors, as_trees
from layerwise.models.pretrained import load_pretrained
from layerwise.models.text import TextModel
from layerwise.models.tokens import TOKEN_BYTES, tokens_at_once, unpack
from layerwise.runtime.kernels import dense
from layerwise.runtime.memory import fitted
from layerwise.runtime.precision import compute_dtype
from layerwise.settings.decoders import LocalDecoder

FAMILIES = ("llama", "mistral", "qwen2")


def _plain_decoding(source: Any, tokenizer: Any) -> Any:
    """Of a model's own generation settings, such as a repetition penalty, only its ends stay."""
    own = source.generation_config.eos_token_id
    ends = [tokenizer.eos_token_id, *(own if isinstance(own, list) else [own])]
    return GenerationConfig(
        eos_token_id=[end for end in dict.fromkeys(ends) if end is not None] or None,
        pad_token_id=tokenizer.eos_token_id,
    )


class _Words(nn.Module):
    def __init__(self, words: nn.Embedding) -> None:
        super().__init__()
        self.words = words

    def forward(self, tokens: Tensor, _mask: Tensor) -> Tensor:
        vectors: Tensor = tokens if tokens.is_floating_point() else self.words(tokens)
        return vectors


class DecoderBlock(nn.Module):
    def __init__(self, layer: Any, rotary: Any, dtype: torch.dtype) -> None:
        super().__init__()
        self.layer, self.rotary, self.dtype = layer, rotary, dtype

    def forward(
        self,
        state: Tensor,
        _mask: Tensor,
        positions: Tensor | None = None,
        visible: Tensor | None = None,
    ) -> Tensor:
        """Attention is causal unless `visible` is given, so padding on the right needs no mask."""
        state = state.to(self.dtype)
        if positions is None:
            positions = torch.arange(state.shape[1], device=state.device)[None]
        output: Tensor = self.layer(
            state, attention_mask=visible, position_embeddings=self.rotary(state, positions)
        )
        return output


class ChatDecoder(TextModel):
    """Each layer stands for its last token. The vocabulary's scores are float32."""

    batch_tokens = 16_384

    def __init__(self, spec: LocalDecoder, device: torch.device) -> None:
        dtype, chat = compute_dtype(spec.precision, device), ChatFormat(spec)
        source = load_pretrained(
            "AutoModelForCausalLM", spec.weights, dtype=dtype, attn_implementation="sdpa"
        )
        if source.config.model_type not in FAMILIES:
            raise UserError(
                f"A '{source.config.model_type}' decoder cannot be split. Use one of: "
                f"{', '.join(FAMILIES)}."
            )
        try:
            source.to(device)
            for adapter in spec.adapters:
                source = PeftModel.from_pretrained(source, adapter).merge_and_unload()
            output = copy.deepcopy(nn.Sequential(source.model.norm, source.lm_head)).float()
        except torch.OutOfMemoryError:
            raise UserError(
                f"The weights in {spec.weights} do not fit this GPU as {dtype}. The paper's "
                "decoders need a free card of 40 GB that has bfloat16."
            ) from None
        source.generation_config = _plain_decoding(source, chat.tokenizer)
        base = source.model
        words = _Words(base.embed_tokens)
        stages = [words, *(DecoderBlock(layer, base.rotary_emb, dtype) for layer in base.layers)]
        super().__init__(stages, output, source, chat.tokenizer, None)
        self.chat = chat
        self.requires_grad_(False)

    def vector(self, state: Tensor, mask: Tensor | None = None) -> Tensor:
        last = state.shape[1] - 1 if mask is None else (mask > 0).sum(1) - 1
        return state[torch.arange(len(state)), last]

    def log_probabilities(self, states: Tensor, ids: Tensor, wanted: Tensor) -> Tensor:
        """Of the `wanted` tokens, from the last layer's states; 0 elsewhere."""
        rows, places = wanted.nonzero(as_tuple=True)
        chosen = self._following(states[rows, places - 1], ids[rows, places])
        return chosen.new_zeros(ids.shape).index_put((rows, places), chosen)

    def _following(self, states: Tensor, ids: Tensor) -> Tensor:
        norm, vocabulary = cast(nn.Sequential, self.output)
        # A part at a time, since each state becomes a score for every word of the vocabulary.
        size = max(tokens_at_once(self.device, self.batch_tokens) // 16, 1)
        parts = zip(norm(states.float()).split(size), ids.unsqueeze(1).split(size), strict=True)
        weight = cast(nn.Linear, vocabulary).weight
        return torch.cat(
            [dense(part, weight, None).log_softmax(1).gather(1, wanted) for part, wanted in parts]
        ).squeeze(1)

    def ending_likelihoods(self, sequences: Sequence[bytes], lengths: Sequence[int]) -> Tensor:
        """The mean log-probability of each sequence's last `lengths` tokens."""
        return fitted(lambda: self._ending_likelihoods(sequences, lengths))

    @torch.no_grad()
    def _ending_likelihoods(self, sequences: Sequence[bytes], lengths: Sequence[int]) -> Tensor:
        sums = torch.zeros(len(sequences))
        read = [each[:-TOKEN_BYTES] for each in sequences]
        # A wider tree repeats fewer openings. At this width its attention adds about a twentieth.
        width = self.embedding.words.embedding_dim // 4
        for ids, mask, positions, paths in as_trees(read, width, self.device, self.batch_tokens):
            state, visible = self.word_vectors(ids), ancestors(positions).unsqueeze(1)
            for block in self.stages[1:]:
                state = block(state, mask, positions, visible)
            endings = [
                (number, slot, token)
                for number, path in paths.items()
                for slot, token in zip(
                    path[-lengths[number] :],
                    unpack(sequences[number][-lengths[number] * TOKEN_BYTES :]),
                    strict=True,
                )
            ]
            numbers, slots, tokens = torch.tensor(endings).T
            chosen = self._following(state.flatten(0, 1)[slots], tokens.to(self.device))
            sums.index_add_(0, numbers, chosen.cpu())
        return sums / torch.tensor(lengths)
