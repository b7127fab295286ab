"""A local model or an endpoint behind one interface."""

from pathlib import Path

import torch

from layerwise.judge.endpoint import EndpointChat
from layerwise.models.chat_format import Conversation
from layerwise.models.decoder import ChatDecoder
from layerwise.models.generation import generate
from layerwise.settings.decoders import Endpoint
from layerwise.specs.decoders import LocalDecoder

VERDICT_CACHE = Path("resources/replies")
"""Outlives the job, so it is for verdicts and grades only."""


class LocalChat:
    def __init__(self, model: ChatDecoder) -> None:
        self.model = model

    def reply(
        self,
        conversations: list[Conversation],
        max_tokens: int,
        temperature: float = 0,
        opening: str = "",
    ) -> list[str]:
        """Each reply starts with `opening`."""
        prompts = [self.model.chat.render(each) + opening for each in conversations]
        return [opening + reply for reply in generate(self.model, prompts, max_tokens, temperature)]


Chat = LocalChat | EndpointChat


def open_chat(spec: LocalDecoder | Endpoint, device: torch.device, cache: Path) -> Chat:
    return (
        EndpointChat(spec, cache)
        if isinstance(spec, Endpoint)
        else LocalChat(ChatDecoder(spec, device))
    )
