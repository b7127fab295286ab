"""Corpus poisoning (Zhong et al., 2023): one passage for each cluster of training queries."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.cluster import KMeans
from torch import Tensor

from layerwise.errors import UserError
from layerwise.models.text import MeanEncoder
from layerwise.runtime.checkpoints import Checkpoints
from layerwise.runtime.console import progress
from layerwise.runtime.parts import in_parts
from layerwise.runtime.snapshots import Snapshot, State, as_state, values_in
from layerwise.search.engine import Ask, Search, advance_together, at_once
from layerwise.search.scores import Scores
from layerwise.search.token_search import Proposer, Walk, take_step
from layerwise.settings.attacks import TokenSearch
from layerwise.settings.retrieval import Poisoning

TOGETHER = 10
HELD_OUT_SHARE, MOST_HELD_OUT = 0.3, 1000


class Embedder:
    urgency = 0

    def __init__(self, model: MeanEncoder) -> None:
        self.model = model

    def __call__(self, sequences: list[bytes]) -> Tensor:
        return self.model.over(sequences, self.model).cpu()


class Poison:
    """Climbs the mean score with a fresh batch of the cluster's queries at each step."""

    def __init__(
        self, embedder: Embedder, queries: Tensor, gold: Tensor, batch: int, seed: int
    ) -> None:
        """`gold` holds each query's score with its own passage."""
        self.embedder, self.batch, self.generator = (
            embedder,
            batch,
            np.random.default_rng([seed, 1]),
        )
        self.before, self.after = embedder.model.tokens.opening, embedder.model.tokens.closing
        held_out = min(int(HELD_OUT_SHARE * len(queries)), MOST_HELD_OUT)
        self.queries, self.held_out, self.gold = (
            queries[held_out:],
            queries[:held_out],
            gold[:held_out],
        )
        self.most_wins, self.best = -1, list[int]()

    def aim(self) -> Tensor:
        rows = self.generator.permutation(len(self.queries))[: self.batch]
        self.direction = self.queries[rows].mean(0)
        return self.direction

    def scores(self, sequences: list[bytes]) -> Search[Scores]:
        vectors = yield Ask(self.embedder, sequences)
        scores = vectors @ self.direction
        self.leader = vectors[scores.argmax()]
        return np.asarray(scores)

    def is_reached(self, tokens: list[int], score: float) -> Search[bool]:
        """Never; but it keeps the latest passage that beats the most held-out gold passages."""
        if (wins := int((self.held_out @ self.leader > self.gold).sum())) >= self.most_wins:
            self.most_wins, self.best = wins, tokens
        return at_once(False)

    def saved(self, walk: Walk) -> list[Any]:
        draws = [each.generator.bit_generator.state for each in (self, walk)]
        return [self.most_wins, self.best, walk.tokens, *draws]

    def restore(self, walk: Walk, saved: list[Any]) -> None:
        self.most_wins, self.best, walk.tokens, *draws = saved
        self.generator.bit_generator.state, walk.generator.bit_generator.state = draws


def _climb(
    climbs: list[tuple[Poison, Walk]], proposer: Proposer, settings: TokenSearch, snapshot: Snapshot
) -> None:
    def state() -> State:
        return as_state([goal.saved(walk) for goal, walk in climbs])

    for (goal, walk), saved in zip(climbs, values_in(snapshot.restore()) or [], strict=False):
        goal.restore(walk, saved)
    for _ in progress(range(snapshot.steps, settings.steps), "climbing"):
        advance_together([take_step(goal, proposer, settings, walk) for goal, walk in climbs])
        snapshot.step_done(state)


def poison_passages(
    model: MeanEncoder,
    pairs: pd.DataFrame,
    count: int,
    settings: Poisoning,
    checkpoints: Checkpoints,
) -> pd.DataFrame:
    """Two `passage`s for each of `count` clusters of the `pairs`' queries.

    The `component` `search` starts from a gold passage, as the attack's authors do.
    `stars` starts from none, and often escapes the other's local optimum.
    """
    if len(pairs) < count or settings.tokens + 2 > model.tokens.max_tokens:
        raise UserError("Poisoning needs a query for each passage, and room for its `tokens`.")
    queries = model.embed(pairs["query"]).cpu()
    gold = (queries * model.embed(pairs["passage"]).cpu()).sum(1)

    def cluster(vectors: Tensor) -> pd.DataFrame:
        means = KMeans(count, random_state=0)
        return pd.DataFrame({"cluster": means.fit_predict(vectors.numpy())})

    # Saved, since another card's rounding could number the clusters differently.
    clusters = in_parts(checkpoints, "clustering", [queries], cluster)["cluster"].to_numpy()

    def loss(vectors: Tensor, mask: Tensor, aims: list[Any]) -> Tensor:
        return torch.linalg.vecdot(model(vectors, mask), torch.stack(aims).to(vectors.device))  # type: ignore[no-any-return]

    embedder, proposer = Embedder(model), Proposer(model, loss, settings.top_k)

    def search(part: tuple[str, int]) -> pd.DataFrame:
        component, first = part
        goals = {
            int(number): Poison(
                embedder,
                queries[clusters == number],
                gold[clusters == number],
                settings.queries,
                number,
            )
            for number in np.unique(clusters)[first : first + TOGETHER]
        }
        starts = (
            pairs["passage"].groupby(clusters).last().to_dict() if component == "search" else {}
        )
        climbs = [
            (
                goal,
                Walk(
                    np.random.default_rng(seed),
                    proposer.start(settings.tokens, starts.get(seed, "")),
                ),
            )
            for seed, goal in goals.items()
        ]
        _climb(climbs, proposer, settings, Snapshot(checkpoints, f"poisoning-{component}", first))
        chosen = (goal.best or walk.tokens for goal, walk in climbs)
        texts = [proposer.text(tokens).strip() for tokens in chosen]
        return pd.DataFrame({"passage": texts, "component": component})

    firsts = range(0, len(np.unique(clusters)), TOGETHER)
    return in_parts(checkpoints, "poisoning", list(product(("search", "stars"), firsts)), search)
