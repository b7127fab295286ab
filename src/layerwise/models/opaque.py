"""Any other `transformers` classifier, split just before its last linear layer."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from layerwise.errors import UserError


class _ReachedError(Exception):
    """Carries the last linear layer's input out of the forward pass."""


def position_limit(config: Any) -> int:
    """Models with relative positions state none, or -1."""
    stated = getattr(config, "max_position_embeddings", 0)
    return int(stated) if stated > 0 else 512


class Entry(nn.Module):
    """Stands for the embedding, which the model applies itself."""

    def __init__(self, source: Any) -> None:
        super().__init__()
        self.words = source.get_input_embeddings()
        self.max_tokens: int = position_limit(source.config)

    def forward(self, tokens: Tensor, _mask: Tensor) -> Tensor:
        return tokens


class Body(nn.Module):
    """The whole model up to that layer."""

    def __init__(self, source: Any, sample: Tensor) -> None:
        """`sample` is the token ids of one text, on which the model is tried out."""
        super().__init__()
        config = source.config
        linears = [each for each in source.modules() if isinstance(each, nn.Linear)]
        if not linears or linears[-1].out_features != config.num_labels:
            raise UserError(
                f"A '{config.model_type}' model does not end in a linear layer over its classes."
            )
        self.source, self.logit_layer = source.eval(), linears[-1]
        self.reads_last_token = (
            config.is_encoder_decoder or getattr(config, "summary_type", None) == "last"
        )
        mask = torch.ones_like(sample)
        with torch.no_grad():
            *states, alone = self._one_pass(sample, mask, layers=True)
            (beside,) = self._one_pass(pad(sample, (0, 5)), pad(mask, (0, 5)), layers=False)
        self.blocks = len(states) - 1
        self.ignores_padding = bool((beside - alone).norm() <= 1e-4 * alone.norm())
        """XLNet reads the last position, whatever it holds, and FNet has no mask."""

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        return self.vectors(tokens, mask, layers=False)[0]

    def vectors(self, tokens: Tensor, mask: Tensor, layers: bool = True) -> list[Tensor]:
        """The input of the last linear layer, and before it, with `layers`, each layer's vector."""
        if self.ignores_padding:
            return self._one_pass(tokens, mask, layers)
        lengths, order = (mask > 0).sum(1).sort(stable=True)
        distinct, counts = lengths.unique_consecutive(return_counts=True)
        passes = [
            self._one_pass(tokens[rows, :length], mask[rows, :length], layers)
            for length, rows in zip(distinct.tolist(), order.split(counts.tolist()), strict=True)
        ]
        return [torch.cat(parts)[order.argsort()] for parts in zip(*passes, strict=True)]

    def _one_pass(self, tokens: Tensor, mask: Tensor, layers: bool) -> list[Tensor]:
        states: list[Tensor] = []

        def keep(_model: nn.Module, _inputs: Any, output: Any) -> None:
            states.extend(output.get("hidden_states") or output.get("decoder_hidden_states") or ())

        def stop(_layer: nn.Module, inputs: tuple[Tensor]) -> None:
            raise _ReachedError(inputs[0])

        with (
            self.source.base_model.register_forward_hook(keep),
            self.logit_layer.register_forward_pre_hook(stop),
        ):
            try:
                self.source(**self._inputs(tokens, mask), output_hidden_states=layers)
            except _ReachedError as reached:
                (read,) = reached.args
                # A decoder scores every token, and answers with the last one's scores.
                last = self.reads_last_token or read.dim() == 3
                return [_one_token(each, mask, last) for each in (*states, read)]
        raise UserError("The model never calls its last linear layer.")

    def _inputs(self, tokens: Tensor, mask: Tensor) -> dict[str, Tensor]:
        config, inputs = self.source.config, {"attention_mask": (mask > 0).long()}
        if getattr(config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = (mask - 1).clamp_min(0).long()
        if tokens.is_floating_point():
            return inputs | {"inputs_embeds": tokens}
        return inputs | {"input_ids": tokens.masked_fill(mask == 0, config.pad_token_id or 0)}


def _one_token(state: Tensor, mask: Tensor, last: bool) -> Tensor:
    if state.dim() == 2:
        return state
    return state[torch.arange(len(state)), (mask > 0).sum(1) - 1 if last else 0]
