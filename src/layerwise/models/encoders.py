"""BERT-style encoders as stages. They share their weights with the `transformers` model."""

from operator import attrgetter
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint as recomputing

from layerwise.errors import UserError
from layerwise.models.token_limits import first_position
from layerwise.runtime.kernels import dense
from layerwise.runtime.memory import has_run_out

_BERT_BLOCK = attrgetter(
    *(f"attention.self.{name}" for name in ("query", "key", "value")),
    *("attention.output.dense", "attention.output.LayerNorm"),
    *("intermediate.dense", "intermediate.intermediate_act_fn"),
    *("output.dense", "output.LayerNorm"),
)
_DISTILBERT_BLOCK = attrgetter(
    *(f"attention.{name}_lin" for name in ("q", "k", "v", "out")),
    *("sa_layer_norm", "ffn.lin1", "ffn.activation", "ffn.lin2", "output_layer_norm"),
)
FAMILIES = ("bert", "roberta", "xlm-roberta", "camembert", "distilbert")


class Embedding(nn.Module):
    """Takes token ids, or word vectors that a defence or an attack has changed."""

    def __init__(self, source: Any, config: Any) -> None:
        super().__init__()
        self.words, self.positions = source.word_embeddings, source.position_embeddings
        self.segments = getattr(source, "token_type_embeddings", None)
        self.norm, self.dropout = source.LayerNorm, source.dropout
        self.first_position = first_position(config)

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        words = tokens if tokens.is_floating_point() else self.words(tokens)
        state = words + self.positions.weight[self.first_position :][: words.shape[1]]
        if self.segments is not None:
            state = state + self.segments((mask - 1).clamp(0, self.segments.num_embeddings - 1))
        normalised: Tensor = self.dropout(self.norm(state))
        return normalised


class Block(nn.Module):
    def __init__(self, source: Any, config: Any, first_token_only: bool) -> None:
        super().__init__()
        distilled = config.model_type == "distilbert"
        parts = (_DISTILBERT_BLOCK if distilled else _BERT_BLOCK)(source)
        self.query, self.key, self.value, self.mix, self.attention_norm = parts[:5]
        self.widen, self.activation, self.narrow, self.output_norm = parts[5:]
        self.heads, self.first_token_only = config.num_attention_heads, first_token_only
        self.is_gelu = (config.activation if distilled else config.hidden_act) == "gelu"
        self.dropout = nn.Dropout(config.dropout if distilled else config.hidden_dropout_prob)
        self.mix_dropout = nn.Identity() if distilled else self.dropout
        self.attention_dropout = nn.Dropout(
            config.attention_dropout if distilled else config.attention_probs_dropout_prob
        )

    def forward(self, state: Tensor, mask: Tensor) -> Tensor:
        if has_run_out() and torch.is_grad_enabled():
            # A training batch cannot be split: a retriever's passages are each other's negatives.
            recomputed: Tensor = recomputing(self._transform, state, mask, use_reentrant=False)
            return recomputed
        return self._transform(state, mask)

    def _transform(self, state: Tensor, mask: Tensor) -> Tensor:
        inputs, visible = state.to(self.key.weight.dtype), (mask > 0)[:, None, None]
        if self.first_token_only:
            state, attended = state[:, 0], self._first_token_attends(inputs, visible)
        else:
            attended = self._every_token_attends(inputs, visible)
        state = self.attention_norm(state + self.mix_dropout(_apply(self.mix, attended)))
        wide = _apply(self.widen, state, self.is_gelu)
        change = _apply(self.narrow, wide if self.is_gelu else self.activation(wide))
        output: Tensor = self.output_norm(state + self.dropout(change))
        return output

    def _every_token_attends(self, inputs: Tensor, visible: Tensor) -> Tensor:
        queries, keys, values = (
            _apply(linear, inputs).unflatten(2, (self.heads, -1)).transpose(1, 2)
            for linear in (self.query, self.key, self.value)
        )
        attended: Tensor
        if queries.is_cpu and queries.dtype == torch.bfloat16:
            # Here torch's fused kernel is twice as slow, and its backward pass up to eight times.
            attended = self._shares(queries @ keys.mT, visible) @ values
        else:
            dropout = self.attention_dropout.p if self.training else 0
            attended = functional.scaled_dot_product_attention(
                queries, keys, values, attn_mask=visible, dropout_p=dropout
            )
        return attended.transpose(1, 2).flatten(2)

    def _first_token_attends(self, inputs: Tensor, visible: Tensor) -> Tensor:
        """All that a classifier reads. With one query, no token needs a key or a value of its own.

        The key matrix moves onto the query, and the value matrix behind the weighted sum. The key's
        bias adds the same to every score, so the softmax drops it.
        """
        keys, values = (
            each.weight.unflatten(0, (self.heads, -1)) for each in (self.key, self.value)
        )
        query = _apply(self.query, inputs[:, 0]).unflatten(1, (self.heads, -1))
        probes = (query.transpose(0, 1) @ keys).transpose(0, 1)
        shares = self._shares(probes @ inputs.mT, visible[:, 0])
        attended = ((shares @ inputs).transpose(0, 1) @ values.mT).transpose(0, 1)
        # Under dropout the shares do not sum to one.
        bias = shares.sum(2, keepdim=True, dtype=torch.float32) * self.value.bias.view(
            self.heads, -1
        )
        return torch.flatten(attended + bias, 1)

    def _shares(self, scores: Tensor, visible: Tensor) -> Tensor:
        scale = (self.key.out_features / self.heads) ** -0.5
        shares = torch.add(visible.log(), scores.float(), alpha=scale).softmax(-1)
        dropped: Tensor = self.attention_dropout(shares)
        return dropped.to(scores.dtype)


def _apply(linear: nn.Linear, state: Tensor, gelu: bool = False) -> Tensor:
    return dense(state, linear.weight, linear.bias, gelu)


def can_split(config: Any) -> bool:
    absolute = getattr(config, "position_embedding_type", None) in (None, "absolute")
    return config.model_type in FAMILIES and absolute


def encoder_stages(model: Any, first_token_only: bool) -> list[nn.Module]:
    """The embedding, then each block."""
    config, base = model.config, model.base_model
    if not can_split(config):
        raise UserError(
            f"A '{config.model_type}' model cannot be split. Use one of these families, with "
            f"absolute positions: {', '.join(FAMILIES)}."
        )
    layers = (base.transformer if config.model_type == "distilbert" else base.encoder).layer
    blocks = [Block(layer, config, first_token_only and layer is layers[-1]) for layer in layers]
    return [Embedding(base.embeddings, config), *blocks]


def lower_precision(model: nn.Module, dtype: torch.dtype) -> None:
    """Casts the blocks' matrices. Residual sums, norms and heads stay in float32."""
    for block in model.modules():
        if isinstance(block, Block):
            for module in block.children():
                if isinstance(module, nn.Linear):
                    module.to(dtype)
