"""A local model or an endpoint behind one interface."""

from pathlib import Path

from layerwise.experiments.decoders.judge.endpoint import EndpointChat, Saving
from layerwise.experiments.decoders.judge.form import Form
from layerwise.models.chat_format import Conversation
from layerwise.models.generation import generate
from layerwise.models.in_turn import InTurn
from layerwise.runtime.files import atomically
from layerwise.settings.decoders import Endpoint, LocalDecoder

VERDICT_CACHE = Path("resources/replies")
"""Outlives the job, so it is for verdicts and grades only."""


class LocalChat:
    def __init__(self, spec: LocalDecoder, decoders: InTurn) -> None:
        self.spec, self.decoders = spec, decoders

    def reply(
        self,
        conversations: list[Conversation],
        max_tokens: int,
        temperature: float = 0,
        opening: str = "",
    ) -> list[str]:
        """Each reply starts with `opening`."""
        model = self.decoders.load(self.spec)
        prompts = [model.chat.render(each) + opening for each in conversations]
        return [opening + reply for reply in generate(model, prompts, max_tokens, temperature)]

    def verdicts(self, questions: list[Conversation], form: Form) -> list[str | None]:
        return list(map(form.verdict, self.reply(questions, form.tokens, opening=form.opening)))


Chat = LocalChat | EndpointChat


def open_chat(
    spec: LocalDecoder | Endpoint, decoders: InTurn, cache: Path, saving: Saving = atomically
) -> Chat:
    return (
        EndpointChat(spec, cache, saving)
        if isinstance(spec, Endpoint)
        else LocalChat(spec, decoders)
    )
