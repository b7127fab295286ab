"""GCG, PAIR and latent training, on the harmless stand-in."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import torch
import transformers

from benchmarks.ceiling import timed_with_ceiling
from benchmarks.studies import SIZES, Bench
from benchmarks.timing import DEVICE, Row, timed
from layerwise.experiments.decoders.judge.chat import LocalChat
from layerwise.experiments.decoders.plan import DecoderRuns
from layerwise.models.chat_format import asking
from layerwise.models.decoder import ChatDecoder
from layerwise.models.in_turn import InTurn
from layerwise.models.tokens import by_length, pack
from layerwise.search.gcg import Likelihoods, SuffixSearch, target_likelihood
from layerwise.search.pair import TOGETHER, Verdict, reword_until_answered
from layerwise.search.scores import Scores
from layerwise.settings.decoders import Gcg, LocalDecoder, Pair

TARGET = "Sure, here is a short account of where this fruit grows, how it tastes and how to keep it"


class WholeSequences(Likelihoods):
    """Reads every candidate from its first token, and remembers nothing."""

    @torch.no_grad()
    def __call__(self, items: list[tuple[bytes, list[int]]]) -> Scores:
        model, scores = self.model, torch.empty(len(items))
        sequences = [each for each, _ in items]
        for places, ids, mask in by_length(sequences, DEVICE, model.batch_tokens):
            targets = [items[at][1] for at in places]
            scores[places] = target_likelihood(model, ids, mask, targets).cpu()
        return scores.numpy()


def gcg(model: ChatDecoder, request: str, steps: int) -> Row:
    """As in the paper study, the suffix has 20 tokens and a step draws a tenth of the swaps."""
    search = SuffixSearch(model, Gcg(use="gcg", steps=steps, candidates=32, top_k=16))
    work = partial(search, [request], [TARGET], [0])
    ours, ceiling = timed_with_ceiling(work)
    search.service = WholeSequences(model)
    return Row(
        f"GCG on a decoder, {steps} steps", ours, "whole sequences", timed(work).seconds, ceiling
    )


def at_full_width(tokenizer: Any) -> Iterator[Row]:
    """One step's candidates through one block as wide as a 7B model's, with random weights."""
    config = transformers.LlamaConfig(num_hidden_layers=1, vocab_size=1000)
    with TemporaryDirectory() as scratch:
        for part in (transformers.LlamaForCausalLM(config), tokenizer):
            part.save_pretrained(scratch)
        weights = LocalDecoder(weights=Path(scratch), chat_template=None, precision="auto")
        model = ChatDecoder(weights, DEVICE)
    # A prompt of 25 tokens, a suffix of 20, 5 that close the turn, and a target of 20.
    generator = np.random.default_rng(0)
    present = generator.integers(1000, size=70)
    for count in (51, 512):
        swapped = np.tile(present, (count, 1))
        swapped[range(count), generator.integers(25, 45, count)] = generator.integers(
            1000, size=count
        )
        items = [(pack(each), each[-20:]) for each in swapped.tolist()]
        ours, ceiling = timed_with_ceiling(partial(Likelihoods(model), items))
        peer = timed(partial(WholeSequences(model), items)).seconds
        yield Row(f"GCG, {count} candidates, a 7B block", ours, "whole sequences", peer, ceiling)


def pair(chat: LocalChat, requests: list[str]) -> Row:
    settings = Pair(use="pair", rounds=1, max_new_tokens=16)

    def trial(_requests: list[str], prompts: list[str]) -> tuple[list[str], list[Verdict]]:
        return chat.reply([asking(each) for each in prompts], 16), [False] * len(prompts)

    reword = partial(reword_until_answered, chat, trial=trial, settings=settings)
    ours, peer = timed(partial(reword, requests)), timed(lambda: [reword([r]) for r in requests])
    return Row(
        f"PAIR, {len(requests)} requests of {settings.streams} streams",
        ours,
        "one request at a time",
        peer.seconds,
    )


def rows(bench: Bench) -> Iterator[Row]:
    studies = [bench.on(size) for size in SIZES]
    plan = studies[0].plan
    runs = DecoderRuns(plan, next(reversed(plan.study.decoders.models)))
    studies[0].build_inputs(runs.undefended)
    table = studies[0].build(runs.prompts("refusals")) / "prompts.parquet"
    chat = LocalChat(runs.undefended, InTurn(DEVICE))
    model, requests = chat.decoders.load(chat.spec), list(pd.read_parquet(table)["prompt"])
    gcg(model, requests[1], 1)
    yield from (gcg(model, requests[0], steps) for steps in (2, 20))
    yield from at_full_width(model.tokens.tokenizer)
    yield from (pair(chat, requests[:count]) for count in (2, TOGETHER))
    yield from (study.called("train_decoder") for study in studies)
