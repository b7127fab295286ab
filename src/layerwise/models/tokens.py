"""Token sequences as bytes, which are cheap to splice, hash and pad."""

import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from layerwise.runtime.memory import scaled

TOKEN_BYTES = 4
"""Each token is an int32: its segment (1 or 2) in the top byte, so that zero can mean padding."""
SEGMENT = 1 << 24
GPU_BATCH_TOKENS = 65_536

_CHUNK = re.compile(r"\s*\S+|\s+")
_WHOLE = re.compile(r".+", re.DOTALL)
_PROBE = "It's  a\ttest (of 3.5 chunks),\n\nnaïve ones... "


def pack(ids: Iterable[int]) -> bytes:
    return array("i", [token + SEGMENT for token in ids]).tobytes()


def unpack(sequence: bytes) -> list[int]:
    return [token % SEGMENT for token in array("i", sequence)]


def length_of(sequence: bytes) -> int:
    return len(sequence) // TOKEN_BYTES


class Tokens:
    """One tokenizer with one length limit, for training, caching and attacks alike."""

    def __init__(self, tokenizer: Any, max_tokens: int) -> None:
        self.tokenizer, self.max_tokens = tokenizer, max_tokens
        self.backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self.backend.no_padding()
        self.backend.no_truncation()
        framed = self.backend.encode("a")
        inside = [i for i, special in enumerate(framed.special_tokens_mask) if not special]
        self.opening = pack(framed.ids[: inside[0]])
        self.closing = pack(framed.ids[inside[-1] + 1 :])
        self._room = max_tokens * TOKEN_BYTES - len(self.opening) - len(self.closing)
        # GPT-2 frames nothing, so deleting a text's only word would leave no token to run on.
        self._blank = pack(tokenizer.all_special_ids[:1])
        self._known: dict[str, bytes] = {}
        self._chunk = _CHUNK
        whole = pack(self.backend.encode(_PROBE, add_special_tokens=False).ids)
        if self.bare([_PROBE]) != [whole]:
            # This tokenizer joins across spaces, so a text is one chunk.
            self._chunk = _WHOLE

    def encode(self, texts: Sequence[str], pairs: Sequence[str] | None = None) -> list[bytes]:
        """Whole texts, tokenised as `transformers` does it."""
        sequences = []
        for start in range(0, len(texts), 1024):
            part = slice(start, start + 1024)
            encoded = self.tokenizer(
                list(texts[part]),
                None if pairs is None else list(pairs[part]),
                truncation=True,
                max_length=self.max_tokens,
                return_token_type_ids=True,
            )
            for ids, types in zip(encoded["input_ids"], encoded["token_type_ids"], strict=True):
                packed = np.array(ids, np.int32) + SEGMENT * (1 + np.array(types, np.int32))
                sequences.append(packed.tobytes())
        return sequences

    def bare(self, texts: Sequence[str]) -> list[bytes]:
        """Tokens without framing or limit. Each chunk between spaces is tokenised only once."""
        known = self._known
        chunked = [self._chunk.findall(text) for text in texts]
        if new := list({chunk for chunks in chunked for chunk in chunks if chunk not in known}):
            encodings = self.backend.encode_batch_fast(new, add_special_tokens=False)
            known.update(zip(new, (pack(encoding.ids) for encoding in encodings), strict=True))
        return [b"".join([known[chunk] for chunk in chunks]) for chunks in chunked]

    def frame(self, bare: bytes) -> bytes:
        return self.opening + bare[: self._room] + self.closing or self._blank

    def is_truncated(self, text: str) -> bool:
        return len(self.bare([text])[0]) > self._room

    def spliced(self, text: str, start: int, end: int, words: Sequence[str]) -> list[bytes]:
        """The text with each word in place of `text[start:end]`. Only that chunk is tokenised."""
        left, right = 0, len(text)
        if self._chunk is _CHUNK:
            left, right = start, end
            while left and not _between_chunks(text, left, start):
                left -= 1
            while right < len(text) and not _between_chunks(text, right, end):
                right += 1
        lead, trail = text[left:start], text[end:right]
        middles = [lead + word + trail for word in words]
        before, after, *changed = self.bare([text[:left], text[right:], *middles])
        return [self.frame(before + middle + after) for middle in changed]


def _between_chunks(text: str, index: int, edit: int) -> bool:
    """Whether a chunk starts at `index`, whatever is put on the far side of `edit`."""
    return index != edit and text[index].isspace() and not text[index - 1].isspace()


def padded(sequences: Sequence[bytes], device: torch.device) -> tuple[Tensor, Tensor]:
    """Token ids, and a mask that is 0 on padding and otherwise the token's segment."""
    width = max(map(len, sequences))
    joined = bytearray().join([sequence.ljust(width, b"\0") for sequence in sequences])
    packed = torch.frombuffer(joined, dtype=torch.int32).view(len(sequences), -1).to(device)
    return (packed % SEGMENT).long(), packed // SEGMENT


def tokens_at_once(device: torch.device, on_gpu: int) -> int:
    """Small batches stay in a CPU's cache; large ones fill a GPU."""
    return scaled(on_gpu, device) if device.type == "cuda" else 2_048


def by_length(
    sequences: Sequence[bytes], device: torch.device, on_gpu: int = GPU_BATCH_TOKENS
) -> Iterator[tuple[list[int], Tensor, Tensor]]:
    """Batches of sequences of similar length: their places in `sequences`, ids and mask."""
    budget = TOKEN_BYTES * tokens_at_once(device, on_gpu)
    sizes = [len(sequence) for sequence in sequences]
    order = sorted(range(len(sequences)), key=sizes.__getitem__, reverse=True)
    start = 0
    while start < len(order):
        longest = sizes[order[start]]
        places = order[start : start + max(budget // longest, 1)]
        if device.type == "cpu":
            # One more batch costs a CPU less than a quarter of padding does.
            places = [place for place in places if 4 * sizes[place] >= 3 * longest]
        start += len(places)
        yield places, *padded([sequences[place] for place in places], device)
