"""Asking an OpenAI-compatible server for one reply."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from json import JSONDecodeError
from typing import Any

lazy import openai

from layerwise.errors import PassingError, UserError, printable
from layerwise.runtime.console import tell
from layerwise.settings.decoders import Endpoint

RETRIES = 40
"""About four minutes of the client's own pauses, or as many pauses as the server asks for."""
REPLY_SECONDS = 180
STAND_INS = {"max_tokens": "max_completion_tokens", "temperature": None, "seed": None}
"""Options that some servers reject, and what to send instead."""
ABOUT_ONE_REQUEST = ("content_filter", "context_length_exceeded", "invalid_prompt")


@contextmanager
def _without_openai_variables() -> Iterator[None]:
    """The client would send their keys, account and headers to any server, and log replies."""
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("OPENAI_")}
    try:
        yield
    finally:
        os.environ.update(hidden)


class Server:
    def __init__(self, settings: Endpoint, retries: int | None = None) -> None:
        self.url, self._rejected = settings.url, set[str]()
        self._key = "".join(os.environ.get(settings.key_variable or "", "").split())
        with _without_openai_variables():
            self._client = openai.OpenAI(
                base_url=settings.url,
                api_key=self._key or "unused",
                max_retries=RETRIES if retries is None else retries,
                timeout=openai.Timeout(REPLY_SECONDS, connect=5),
                # A redirect must not carry the key, or what is judged, elsewhere.
                http_client=openai.DefaultHttpxClient(follow_redirects=False),
            )

    def complete(self, request: dict[str, Any]) -> str:
        """The reply, or nothing if it is missing, cut off or withheld."""
        sent = {
            name: value
            for option, value in request.items()
            if (name := STAND_INS[option] if option in self._rejected else option)
        }
        headers = {} if self._key else {"Authorization": openai.omit}
        try:
            return self._text_of(
                self._client.chat.completions.create(**sent, extra_headers=headers)
            )
        except JSONDecodeError:
            return self._nothing("its answer is not JSON")
        except openai.APIConnectionError as error:
            raise self._outage(self._redacted(str(error.__cause__ or error))) from None
        except openai.APIStatusError as error:
            # Raised outside this handler, since the client's error holds the key.
            refusal = error
        reason = self._reason(refusal)
        if refusal.code in ABOUT_ONE_REQUEST:
            return self._nothing(reason)
        if option := _rejected_option(refusal, reason, sent):
            tell(f"{self.url} is asked without `{option}` from now on ({reason}).")
            self._rejected.add(option)
            return self.complete(request)
        passing = refusal.status_code in (408, 409, 429) or refusal.status_code >= 500
        if passing and refusal.code != "insufficient_quota":
            raise self._outage(reason)
        raise UserError(
            f"{self.url} refused the request ({reason}). Check its address, model and key."
        )

    def _text_of(self, completion: Any) -> str:
        try:
            choice = completion.choices[0]
            text, ending = choice.message.content, choice.finish_reason
        except AttributeError, LookupError, TypeError:
            return self._nothing("its answer is no chat completion")
        if ending == "length":
            return self._nothing("it was cut off: raise the endpoint's `max_tokens`")
        if ending == "content_filter":
            return self._nothing("the server's filter withheld it")
        return text.strip() if isinstance(text, str) else self._nothing("it is empty")

    def _nothing(self, why: str) -> str:
        tell(f"A reply of {self.url} is left out ({why}).")
        return ""

    def _outage(self, reason: str) -> PassingError:
        return PassingError(
            f"{self.url} stays busy or out of reach ({reason}). Check its address and this "
            "machine's route to it, or run again later: no reply is paid for twice."
        )

    def _reason(self, refusal: openai.APIStatusError) -> str:
        """The server's message alone, since the rest of its answer may repeat the request."""
        body = refusal.body
        message = body.get("message") or body.get("detail") if isinstance(body, dict) else body
        if isinstance(message, list):
            message = "; ".join(
                f"{each.get('loc')} {each.get('msg')}" for each in message if isinstance(each, dict)
            )
        reason = f"HTTP {refusal.status_code}: {self._redacted(str(message or 'no reason given'))}"
        wait = refusal.response.headers.get("Retry-After")
        return f"{reason}; Retry-After: {self._redacted(wait)}" if wait else reason

    def _redacted(self, text: str) -> str:
        """A server may echo the key, whole or with its middle masked."""
        ends = (self._key[:8], self._key[-4:]) if self._key else ()
        words = ("[key]" if any(end in word for end in ends) else word for word in text.split())
        return printable(" ".join(words))[:300]


def _rejected_option(
    refusal: openai.APIStatusError, reason: str, sent: dict[str, Any]
) -> str | None:
    if refusal.status_code not in (400, 422):
        return None
    blamed = refusal.param or reason
    named = (option for option in STAND_INS if re.search(rf"\b{option}\b", blamed))
    return next((option for option in named if option in sent), None)
