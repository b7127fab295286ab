"""Text models that take token sequences: the classifier, the sentence encoder and the masked LM."""

import copy
import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self, cast

import pandas as pd
import torch
from torch import Tensor, nn

from layerwise.errors import UserError
from layerwise.models.encoders import Embedding, can_split, encoder_stages, lower_precision
from layerwise.models.opaque import Body, Entry
from layerwise.models.pretrained import load_pretrained, load_tokenizer
from layerwise.models.split import SplitModel, Stage
from layerwise.models.token_limits import position_limit
from layerwise.models.tokens import GPU_BATCH_TOKENS, Tokens, by_length
from layerwise.runtime.memory import fitted

SHARD_BYTES = 30_000_000


class TextModel(SplitModel):
    batch_tokens = GPU_BATCH_TOKENS

    def __init__(
        self,
        stages: Sequence[nn.Module],
        output: nn.Module,
        source: Any,
        tokenizer: Any,
        max_tokens: int | None,
    ) -> None:
        super().__init__(stages, output)
        longest = position_limit(source.config)
        if max_tokens and max_tokens > longest:
            raise UserError(f"The model reads at most {longest} tokens. Lower `max_tokens`.")
        self.tokens = Tokens(tokenizer, max_tokens or longest)
        # In a tuple, so that its weights, which are ours, are not registered twice.
        self._source = (source,)
        self.eval()

    @property
    def source(self) -> Any:
        """The `transformers` model."""
        return self._source[0]

    def save(self, folder: Path) -> None:
        """A frozen trunk is cut into shards, which are then the same in every model that has it."""
        is_frozen = not self.embedding.words.weight.requires_grad
        self.source.save_pretrained(
            folder, **({"max_shard_size": SHARD_BYTES} if is_frozen else {})
        )
        self.tokens.tokenizer.model_max_length = self.tokens.max_tokens
        self.tokens.tokenizer.save_pretrained(folder)

    @property
    def embedding(self) -> Embedding:
        return cast(Embedding, self.stages[0])

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def vector(self, state: Tensor, mask: Tensor | None = None) -> Tensor:
        return state[:, 0] if state.dim() == 3 else state

    def word_vectors(self, ids: Tensor) -> Tensor:
        """What the model takes in place of `ids`, so that a gradient can reach its input."""
        vectors: Tensor = self.embedding.words(ids)
        return vectors

    def encode(self, rows: pd.DataFrame) -> list[bytes]:
        pairs = rows["pair"].tolist() if "pair" in rows else None
        return self.tokens.encode(rows["text"].tolist(), pairs)

    @torch.no_grad()
    def over(self, sequences: Sequence[bytes], work: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
        """`work(ids, mask)` on batches sorted by length, with its rows put back in order."""

        def attempt() -> Tensor:
            places, outputs = [], []
            for batch_places, ids, mask in by_length(sequences, self.device, self.batch_tokens):
                places += batch_places
                outputs.append(work(ids, mask))
            return torch.cat(outputs)[torch.tensor(places).argsort()]

        return fitted(attempt)

    def frozen(self, dtype: torch.dtype) -> Self:
        """The model for inference in `dtype`: itself in float32, and otherwise a copy."""
        self.eval().requires_grad_(False)
        if dtype == torch.float32 or isinstance(self.stages[-1], Body):
            return self
        shared: dict[int, Any] = {id(self.tokens): self.tokens, id(self.embedding): self.embedding}
        model = copy.deepcopy(self, shared)
        lower_precision(model, dtype)
        return model


class Classifier(TextModel):
    """The last layer is what the classification head reads: BERT's pooler, or the first token."""

    def __init__(self, source: Any, tokenizer: Any, max_tokens: int | None) -> None:
        stages, output = (
            _split_encoder(source) if can_split(source.config) else _split_other(source, tokenizer)
        )
        super().__init__(stages, nn.Sequential(*output), source, tokenizer, max_tokens)

    def trunk(self, inputs: Tensor, layer: int, mask: Tensor | None = None) -> Tensor:
        if isinstance(self.stages[-1], Body) and layer != self.last:
            raise UserError(
                f"A '{self.config.model_type}' model can be split at its last layer only."
            )
        return super().trunk(inputs, layer, mask)

    def vectors(self, inputs: Tensor, mask: Tensor | None = None) -> Iterator[Tensor]:
        if isinstance(body := self.stages[-1], Body) and mask is not None:
            return iter(body.vectors(inputs, mask))
        return super().vectors(inputs, mask)

    @classmethod
    def load(cls, folder: Path, max_tokens: int | None = None) -> Self:
        """A trained classifier. By default it keeps the length limit that it was saved with."""
        source = load_pretrained("AutoModelForSequenceClassification", folder)
        tokenizer = load_tokenizer(folder)
        saved = tokenizer.model_max_length
        fits = saved <= position_limit(source.config)
        return cls(source, tokenizer, max_tokens or (saved if fits else None))

    @classmethod
    def with_new_head(cls, folder: Path, labels: list[str], max_tokens: int) -> Self:
        source = load_pretrained(
            "AutoModelForSequenceClassification",
            folder,
            may_be_new=("classifier", "pooler"),
            num_labels=len(labels),
            ignore_mismatched_sizes=True,
        )
        classifier = cls(source, load_tokenizer(folder), max_tokens)
        classifier.relabel(labels, list(range(len(labels))))
        return classifier

    @property
    def config(self) -> Any:
        return self.source.config

    @property
    def labels(self) -> list[str]:
        return [str(self.config.id2label[index]) for index in range(self.config.num_labels)]

    @property
    def logit_layer(self) -> nn.Linear:
        return cast(nn.Linear, cast(nn.Sequential, self.output)[-1])

    @torch.no_grad()
    def relabel(self, labels: list[str], outputs: list[int]) -> None:
        """Makes today's output `outputs[i]` the output `i`, named `labels[i]`."""
        for parameter in self.logit_layer.parameters():
            parameter.copy_(parameter[outputs])
        self.config.id2label = dict(enumerate(labels))
        self.config.label2id = {label: index for index, label in enumerate(labels)}

    def logits(self, sequences: Sequence[bytes]) -> Tensor:
        return self.over(sequences, self).cpu()

    def trunk_digest(self) -> str:
        """Equal for two models exactly when their last layers are the same function."""
        digest = hashlib.sha256()
        in_head = set(self.output.parameters())
        for parameter in (each for each in self.stages.parameters() if each not in in_head):
            digest.update(parameter.detach().cpu().contiguous().numpy().data)
        return digest.hexdigest()


def _split_encoder(source: Any) -> tuple[list[nn.Module], list[nn.Module]]:
    stages, head = encoder_stages(source, first_token_only=True), source.classifier
    if source.config.model_type == "bert":
        return [*stages, Stage(source.base_model.pooler.dense, nn.Tanh())], [source.dropout, head]
    if source.config.model_type == "distilbert":
        return stages, [source.pre_classifier, nn.ReLU(), source.dropout, head]
    return stages, [head.dropout, head.dense, nn.Tanh(), head.dropout, head.out_proj]


def _split_other(source: Any, tokenizer: Any) -> tuple[list[nn.Module], list[nn.Module]]:
    """Empty stages keep the layers' numbers."""
    sample = torch.tensor([tokenizer("a short text, on which to try out the model")["input_ids"]])
    body = Body(source, sample.to(source.device))
    return [Entry(source), *(Stage() for _ in range(body.blocks)), body], [body.logit_layer]


class MeanEncoder(TextModel):
    """A sentence encoder or retriever: the last layer is the mean of the token states."""

    def __init__(
        self, folder: Path, max_tokens: int | None = None, normalise: bool = False
    ) -> None:
        source = load_pretrained("AutoModel", folder, may_be_new=("pooler",))
        stages = [*encoder_stages(source, first_token_only=False), _TokenMean(normalise)]
        super().__init__(stages, nn.Identity(), source, load_tokenizer(folder), max_tokens)

    def embed(self, texts: Iterable[str]) -> Tensor:
        return self.over(self.tokens.encode(list(texts)), self)


class _TokenMean(nn.Module):
    def __init__(self, normalise: bool) -> None:
        super().__init__()
        self.normalise = normalise

    def forward(self, state: Tensor, mask: Tensor) -> Tensor:
        real = (mask > 0).unsqueeze(-1)
        mean = (state * real).sum(1) / real.sum(1)
        return nn.functional.normalize(mean) if self.normalise else mean


class MaskedLM(TextModel):
    """`output` scores the vocabulary, and is meant for a few chosen token states."""

    def __init__(self, folder: Path) -> None:
        source = load_pretrained("AutoModelForMaskedLM", folder)
        stages = encoder_stages(source, first_token_only=False)
        if source.config.model_type == "distilbert":
            parts = ("vocab_transform", "activation", "vocab_layer_norm", "vocab_projector")
            output = nn.Sequential(*(getattr(source, part) for part in parts))
        else:
            output = source.cls if source.config.model_type == "bert" else source.lm_head
        super().__init__(stages, output, source, load_tokenizer(folder), None)
