"""Decoders that take turns on one device, since two of them may not fit it together."""

import gc

import torch

from layerwise.models.decoder import ChatDecoder
from layerwise.settings.decoders import LocalDecoder


class InTurn:
    """Holds one decoder. Those that wait stay on disk, and so cost the host no memory either."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self._resident: tuple[LocalDecoder, ChatDecoder] | None = None

    def load(self, spec: LocalDecoder) -> ChatDecoder:
        """Drop the result before asking for another decoder, or both stay in memory."""
        if self._resident and self._resident[0] != spec:
            self._resident = None
            gc.collect()
            torch.cuda.empty_cache()
        if self._resident is None:
            # Loading an adapter draws numbers, and samples must not depend on what was resident.
            with torch.random.fork_rng(devices=[]):
                self._resident = spec, ChatDecoder(spec, self.device)
        return self._resident[1]
