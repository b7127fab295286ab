"""SAFER (Ye et al., 2020): every word is replaced at random from its perturbation set."""

import heapq
import json
import math
import re
from collections import Counter, defaultdict
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from layerwise.models.noise import Noise
from layerwise.models.text import Classifier
from layerwise.models.tokens import Tokens, length_of, padded, unpack
from layerwise.search.memo import Memo
from layerwise.search.words.lexicons import Neighbours, in_case_of
from layerwise.settings.defences import Safer
from layerwise.train.text.fitting import backward, cross_entropy, fine_tune
from layerwise.train.text.task import Task

SETS = "perturbation_sets.json"
CPU = torch.device("cpu")
_WORD = r"[^\W\d_]+"


def perturbation_sets(
    lexicon: Neighbours, texts: list[str], settings: Safer
) -> dict[str, list[str]]:
    """Each word's connected component, cut to the nearest along its links, itself included."""
    counts = Counter(word for text in texts for word in re.findall(_WORD, text.lower()))
    links: dict[str, dict[str, float]] = defaultdict(dict)
    for row in lexicon.table.to_pylist():
        # A plain list has no cosines: all its links count, and nearer ranks are shorter.
        cosines = row.get("cosines") or [0.9 - 1e-3 * rank for rank in range(len(row["neighbors"]))]
        for near, cosine in zip(row["neighbors"], cosines, strict=True):
            linked = cosine > settings.min_cosine or "cosines" not in row
            if linked and min(counts[row["word"]], counts[near]) > 1:
                links[row["word"]][near] = links[near][row["word"]] = math.acos(min(cosine, 1))

    def nearest(word: str) -> list[str]:
        found: dict[str, None] = {}
        frontier = [(0.0, word)]
        while frontier and len(found) < settings.set_size:
            distance, reached = heapq.heappop(frontier)
            if reached not in found:
                found[reached] = None
                for near, step in links[reached].items():
                    heapq.heappush(frontier, (distance + step, near))
        return list(found)

    return {word: nearest(word) for word in sorted(links)}


class Perturber:
    def __init__(self, tokens: Tokens, sets: dict[str, list[str]]) -> None:
        self.tokens, self.sets = tokens, sets
        whole = [*map(re.escape, tokens.tokenizer.all_special_tokens), _WORD]
        self._words = re.compile(f"( ?(?:{'|'.join(whole)}))")
        self._options = lru_cache(maxsize=None)(self._spell)

    def _spell(self, part: str) -> NDArray[np.object_]:
        word = part.strip()
        # Sorted, so that under fixed noise the words of one set give the very same draws.
        members = sorted(self.sets.get(word.lower(), [word.lower()]))
        spellings = (word if each == word.lower() else in_case_of(word, each) for each in members)
        return np.array(self.tokens.bare([part.replace(word, each) for each in spellings]), object)

    def draws(self, sequence: bytes, uniform: NDArray[np.float32]) -> list[bytes]:
        """A perturbed sequence for each column of `uniform`, which has a row for each token."""
        inner = sequence[len(self.tokens.opening) : len(sequence) - len(self.tokens.closing)]
        text = self.tokens.backend.decode(unpack(inner), skip_special_tokens=False)
        columns = [
            (options := self._options(part))[(row * len(options)).astype(np.intp)]
            for part, row in zip(filter(None, self._words.split(text)), uniform, strict=False)
        ]
        joined = map(b"".join, zip(*columns, strict=True)) if columns else [b""] * uniform.shape[1]
        return [self.tokens.frame(each) for each in joined]

    def perturb(self, sequences: list[bytes], noise: Noise, draws: int) -> list[bytes]:
        # A token such as "3rd" is cut in two, so there can be more parts than tokens.
        shape = (len(sequences), 3 * max(map(length_of, sequences)), draws)
        uniform = noise.uniform("words", shape, CPU).numpy()
        return [each for pair in zip(sequences, uniform, strict=True) for each in self.draws(*pair)]


def train(settings: Safer, task: Task) -> None:
    sets = perturbation_sets(task.lexicon(), task.train.rows["text"].tolist(), settings)
    (task.folder / SETS).write_text(json.dumps(sets), encoding="utf-8")
    perturber = Perturber(task.model.tokens, sets)

    def gradients(rows: Tensor) -> Tensor:
        perturbed = perturber.perturb(
            [task.train.sequences[row] for row in rows.tolist()], Noise(), 1
        )
        ids, mask = padded(perturbed, task.model.device)
        return backward(cross_entropy(task, ids, mask, task.train.labels[rows]))

    fine_tune(task, settings, gradients)


class Answer:
    """The mean of the draws' L2-normalised logits."""

    def __init__(self, settings: Safer, folder: Path, model: Classifier) -> None:
        self.model, self.draws = model, settings.draws
        self.perturber = Perturber(model.tokens, json.loads((folder / SETS).read_bytes()))

    def __call__(self, sequences: list[bytes], noises: list[Noise]) -> Tensor:
        size = max(20_000 // self.draws, 1)
        parts = [sequences[start : start + size] for start in range(0, len(sequences), size)]
        return torch.stack(
            [torch.cat([self._mean(part, noise) for part in parts]) for noise in noises]
        )

    def _mean(self, sequences: list[bytes], noise: Noise) -> Tensor:
        drawn = self.perturber.perturb(sequences, noise, self.draws)
        logits = Memo().fetch(drawn, lambda new: self.model.logits([drawn[at] for at in new]))
        return functional.normalize(logits).view(len(sequences), self.draws, -1).mean(1)
