"""A client for OpenAI-compatible servers, with retries and cached replies."""

import hashlib
import json
import os
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError

from layerwise.errors import UserError
from layerwise.models.chat_format import Conversation
from layerwise.runtime.files import atomically
from layerwise.settings.decoders import Endpoint

ATTEMPTS = 6
FIRST_PAUSE = 1.0
WORTH_RETRYING = {408, 409, 429, 500, 502, 503, 504}


class EndpointChat:
    def __init__(self, settings: Endpoint, cache: Path) -> None:
        self.settings, self.cache = settings, cache

    def reply(
        self,
        conversations: list[Conversation],
        max_tokens: int,
        temperature: float = 0,
        opening: str = "",
    ) -> list[str]:
        """A server cannot be made to start with `opening`, so its replies are left as they come."""
        shared = {
            "model": self.settings.model,
            "max_tokens": max_tokens,
            "temperature": temperature,
        }
        # Each sampled reply has its own seed, or the cache would make them all one.
        bodies = [
            {**shared, "messages": each} | ({"seed": seed} if temperature else {})
            for seed, each in enumerate(conversations)
        ]
        with ThreadPoolExecutor(4) as pool:
            distinct = list(dict.fromkeys(map(json.dumps, bodies)))
            replies = dict(zip(distinct, pool.map(self._cached, distinct), strict=True))
        return [replies[json.dumps(body)] for body in bodies]

    def _cached(self, body: str) -> str:
        file = self.cache / hashlib.sha256(f"{self.settings.url} {body}".encode()).hexdigest()
        if not file.exists():
            reply = self._post(body)
            with atomically(file) as partial:
                partial.write_bytes(reply.encode())
        return file.read_bytes().decode()

    def _post(self, body: str) -> str:
        url = f"{self.settings.url.rstrip('/')}/chat/completions"
        request = urllib.request.Request(url, body.encode(), {"Content-Type": "application/json"})
        if self.settings.key_variable:
            # A redirect must not carry the key elsewhere.
            key = "".join(os.environ.get(self.settings.key_variable, "").split())
            request.add_unredirected_header("Authorization", f"Bearer {key}")
        for attempt in range(ATTEMPTS):
            pause = FIRST_PAUSE * 2**attempt
            try:
                with urllib.request.urlopen(request, timeout=300) as response:
                    return _content(json.load(response))
            except HTTPError as error:
                # Only the status is shown: an error's body may echo the key.
                cause, asked = f"HTTP {error.code}", error.headers.get("Retry-After", "")
                pause = min(int(asked), 120) if asked.isdigit() else pause
                if error.code not in WORTH_RETRYING:
                    break
            except (OSError, HTTPException, ValueError, LookupError, TypeError) as error:
                cause = type(error).__name__
            if attempt + 1 < ATTEMPTS:
                time.sleep(pause)
        raise UserError(
            f"{url} gave no reply ({cause}). Check its address, model and key, and run again."
        )


def _content(answer: Any) -> str:
    return str(answer["choices"][0]["message"]["content"] or "")
