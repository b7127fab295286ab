"""Any other `transformers` classifier, split just before its last linear layer."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from layerwise.errors import UserError


class _ReachedError(Exception):
    """Carries the last linear layer's input out of the forward pass."""


class Entry(nn.Module):
    """Stands for the embedding, which the model applies itself."""

    def __init__(self, source: Any) -> None:
        super().__init__()
        self.words = source.get_input_embeddings()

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
        with torch.no_grad():
            self.blocks = len(self._one_pass(sample, torch.ones_like(sample), layers=True)) - 2
            # An odd and an even length, for models that pool neighbouring tokens.
            self.minds_padding = any(map(self._is_changed_by_padding, (sample, sample[:, 1:])))

    def _is_changed_by_padding(self, ids: Tensor) -> bool:
        """XLNet reads the last position, whatever it holds, and FNet has no mask."""
        mask = torch.ones_like(ids)
        (alone,) = self._one_pass(ids, mask, layers=False)
        (padded,) = self._one_pass(pad(ids, (0, 5)), pad(mask, (0, 5)), layers=False)
        return bool((padded - alone).norm() > 1e-4 * alone.norm())

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        return self.vectors(tokens, mask, layers=False)[0]

    def vectors(self, tokens: Tensor, mask: Tensor, layers: bool = True) -> list[Tensor]:
        """The input of the last linear layer, and before it, with `layers`, each layer's vector."""
        groups = self._sharing_a_pass(tokens, mask)
        passes = []
        for rows in groups:
            width = int((mask[rows] > 0).sum(1).max())
            passes.append(self._one_pass(tokens[rows, :width], mask[rows, :width], layers))
        order = torch.cat(groups).argsort()
        return [torch.cat(parts)[order] for parts in zip(*passes, strict=True)]

    def _sharing_a_pass(self, tokens: Tensor, mask: Tensor) -> list[Tensor]:
        config, real = self.source.config, mask > 0
        needs_ids = config.is_encoder_decoder or config.model_type == "longformer"
        if needs_ids and tokens.is_floating_point():
            raise UserError(
                f"A '{config.model_type}' model takes no word vectors, which this defence or "
                "attack needs."
            )
        traits = [real.sum(1) * self.minds_padding]
        if config.is_encoder_decoder:
            # These refuse a batch in which one text spells out the end-of-sequence token.
            traits.append(((tokens == config.eos_token_id) & real).sum(1))
        kinds, kind = torch.stack(traits, 1).unique(dim=0, return_inverse=True)
        return [(kind == each).nonzero().squeeze(1) for each in range(len(kinds))]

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
                place = self._place_read(tokens, mask, scores_each_token=read.dim() == 3)
                rows = torch.arange(len(read))
                return [each[rows, place] if each.dim() == 3 else each for each in (*states, read)]
        raise UserError("The model never calls its last linear layer.")

    def _place_read(self, tokens: Tensor, mask: Tensor, scores_each_token: bool) -> Tensor | int:
        """The token whose state decides the class."""
        config, counted = self.source.config, mask > 0
        if not (scores_each_token or self.reads_last_token):
            return 0
        if scores_each_token and tokens.dim() == 2 and config.pad_token_id is not None:
            # A decoder also passes over a text's own end token, where that doubles as padding.
            counted &= tokens != config.pad_token_id
        return (counted * torch.arange(mask.shape[1], device=mask.device)).argmax(1)

    def _inputs(self, tokens: Tensor, mask: Tensor) -> dict[str, Tensor]:
        config, inputs = self.source.config, {"attention_mask": (mask > 0).long()}
        if getattr(config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = (mask - 1).clamp_min(0).long()
        if tokens.is_floating_point():
            return inputs | {"inputs_embeds": tokens}
        return inputs | {"input_ids": tokens.masked_fill(mask == 0, config.pad_token_id or 0)}
