"""Exact search that streams over the corpus, so that memory does not grow with it."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from layerwise.runtime.checkpoints import Checkpoints
from layerwise.runtime.console import progress
from layerwise.runtime.kernels import dense
from layerwise.runtime.snapshots import Snapshot, State


@torch.no_grad()
def best_passages(
    queries: Tensor,
    shards: Sequence[Iterable[NDArray[np.float32]]],
    depth: int,
    checkpoints: Checkpoints,
) -> tuple[Tensor, Tensor]:
    """Each query's best scores, and those passages' places in the corpus.

    Each shard gives its passages' vectors, a part at a time.
    """
    snapshot, nothing = Snapshot(checkpoints, "searching"), queries.new_empty(len(queries), 0)
    saved = snapshot.restore() or {
        "scores": nothing,
        "places": nothing.long(),
        "seen": torch.tensor(0),
    }
    scores, places = (saved[name].to(queries.device) for name in ("scores", "places"))
    seen = int(saved["seen"])

    def state() -> State:
        return {"scores": scores, "places": places, "seen": torch.tensor(seen)}

    for shard in progress(shards[snapshot.steps :], "searching"):
        for part in shard:
            new = dense(queries, torch.from_numpy(part).to(queries.device), None).topk(
                min(depth, len(part))
            )
            scores, kept = torch.cat([scores, new.values], 1).topk(min(depth, seen + len(part)))
            places = torch.cat([places, seen + new.indices], 1).gather(1, kept)
            seen += len(part)
        snapshot.step_done(state)
    return scores, places
