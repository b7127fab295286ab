"""A chat with an OpenAI-compatible server, in which no usable reply is paid for twice."""

import hashlib
import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from pathlib import Path

from layerwise.experiments.decoders.judge.form import Form
from layerwise.experiments.decoders.judge.server import Server
from layerwise.models.chat_format import Conversation
from layerwise.runtime.files import atomically
from layerwise.settings.decoders import Endpoint

Saving = Callable[[Path], AbstractContextManager[Path]]


class EndpointChat:
    """A server may reason before it answers, so its own `max_tokens` is the limit of each reply."""

    def __init__(self, settings: Endpoint, cache: Path, saving: Saving = atomically) -> None:
        self.saving = saving
        self.settings, self.cache, self.server = settings, cache, Server(settings)

    def reply(
        self, conversations: list[Conversation], _max_tokens: int, temperature: float = 0
    ) -> list[str]:
        """A reply that is missing or cut off is empty."""
        return self._replies(conversations, temperature, str.strip)

    def verdicts(self, questions: list[Conversation], form: Form) -> list[str | None]:
        return list(map(form.verdict, self._replies(questions, 0, form.excerpt)))

    def _replies(
        self, conversations: list[Conversation], temperature: float, usable: Callable[[str], str]
    ) -> list[str]:
        """`usable` gives the part of a reply that is worth keeping."""
        shared = {
            "model": self.settings.model,
            "max_tokens": self.settings.max_tokens,
            "temperature": temperature,
        }
        # Each sampled reply has its own seed, or the cache would make them all one.
        requests = [
            json.dumps({**shared, "messages": each} | ({"seed": seed} if temperature else {}))
            for seed, each in enumerate(conversations)
        ]

        def cached(request: str) -> str:
            name = hashlib.sha256(f"{self.settings.url} {request}".encode()).hexdigest()
            file = self.cache / name
            if file.exists() and (reply := usable(file.read_bytes().decode())):
                return reply
            if reply := usable(self.server.complete(json.loads(request))):
                with self.saving(file) as partial:
                    partial.write_bytes(reply.encode())
            return reply

        with ThreadPoolExecutor(4) as pool:
            distinct = list(dict.fromkeys(requests))
            replies = dict(zip(distinct, pool.map(cached, distinct), strict=True))
        return [replies[request] for request in requests]
