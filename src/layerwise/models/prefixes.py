"""Sequences packed as trees, so that a causal model reads a shared opening once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import torch
from torch import Tensor

from layerwise.models.tokens import TOKEN_BYTES, length_of, padded, tokens_at_once


class Trees(NamedTuple):
    """A batch. Each row lists a tree's tokens depth first."""

    ids: Tensor
    mask: Tensor
    positions: Tensor
    """Each token's place in its own sequences."""
    paths: dict[int, list[int]]
    """For each sequence's number, where its tokens lie once the rows are flattened."""


@dataclass
class _Tree:
    tokens: bytes = b""
    positions: list[int] = field(default_factory=list)
    paths: dict[int, list[int]] = field(default_factory=dict)


def _shared_tokens(first: bytes, second: bytes) -> int:
    size = min(len(first), len(second))
    differing = int.from_bytes(first[:size]) ^ int.from_bytes(second[:size])
    return (8 * size - differing.bit_length()) // (8 * TOKEN_BYTES)


def _grown(sequences: Sequence[bytes], width: int) -> Iterator[_Tree]:
    """In sorted order, no earlier sequence shares more with one than its neighbour does."""
    tree, previous, path = _Tree(), b"", list[int]()
    for number in sorted(range(len(sequences)), key=sequences.__getitem__):
        sequence = sequences[number]
        length, shared = length_of(sequence), _shared_tokens(previous, sequence)
        if len(tree.positions) + length - shared > width:
            yield tree
            tree, shared = _Tree(), 0
        used = len(tree.positions)
        path = tree.paths[number] = [*path[:shared], *range(used, used + length - shared)]
        tree.tokens += sequence[shared * TOKEN_BYTES :]
        tree.positions += range(shared, length)
        previous = sequence
    yield tree


def as_trees(
    sequences: Sequence[bytes], width: int, device: torch.device, on_gpu: int
) -> Iterator[Trees]:
    """A tree holds `width` tokens, or three of the longest sequences if that is more."""
    longest, budget = max(map(length_of, sequences)), tokens_at_once(device, on_gpu)
    width = max(width, 3 * longest)
    trees = _grown(sequences, width)
    while batch := list(islice(trees, max(budget // width, 1))):
        ids, mask = padded([tree.tokens for tree in batch], device)
        used = ids.shape[1]
        # Padding is at position 0, so each such token is a tree of its own.
        positions = [tree.positions + [0] * (used - len(tree.positions)) for tree in batch]
        paths = {
            number: [row * used + slot for slot in path]
            for row, tree in enumerate(batch)
            for number, path in tree.paths.items()
        }
        yield Trees(ids, mask, torch.tensor(positions, device=device), paths)


def ancestors(positions: Tensor) -> Tensor:
    """rows x tokens x tokens: whether a token may see another, as itself or its ancestor."""
    slots = torch.arange(positions.shape[1], device=positions.device)
    # Depth first, a token's descendants end at the next token that lies no deeper.
    ends_branch = (positions.unsqueeze(2) <= positions.unsqueeze(1)) & (slots[:, None] > slots)
    return (slots[:, None] >= slots) & (ends_branch.cumsum(1, dtype=torch.int32) == 0)
