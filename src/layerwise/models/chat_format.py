"""From a conversation to the tokens that a chat model was trained to read and write."""

from typing import Any

lazy from jinja2 import TemplateError
lazy from sentencepiece import SentencePieceProcessor
lazy from tokenizers.models import BPE
lazy from transformers.tokenization_utils_base import generate_merges

from layerwise.errors import UserError
from layerwise.models.pretrained import load_tokenizer
from layerwise.models.tokens import pack
from layerwise.settings.decoders import LocalDecoder

Conversation = list[dict[str, str]]

_SLOT = "\ue000"


def asking(prompt: str) -> Conversation:
    return [{"role": "user", "content": prompt}]


def _merge_as_sentencepiece_does(backend: Any, file: str) -> None:
    """`transformers` ranks the merges by id, which splits runs of spaces wrongly."""
    pieces = SentencePieceProcessor(model_file=file)
    scores = {pieces.id_to_piece(token): pieces.get_score(token) for token in range(len(pieces))}
    vocabulary = {piece: token for token, piece in enumerate(scores)}
    backend.model = BPE(
        vocabulary,
        generate_merges(vocabulary, scores),
        unk_token=pieces.id_to_piece(pieces.unk_id()),
        fuse_unk=True,
        byte_fallback=True,
    )


class ChatFormat:
    def __init__(self, spec: LocalDecoder) -> None:
        self.tokenizer, self.system_prompt = load_tokenizer(spec.weights), spec.system_prompt
        self.tokenizer.chat_template = spec.chat_template or self.tokenizer.chat_template
        self._backend = self.tokenizer.backend_tokenizer
        self._backend.no_padding()
        self._backend.no_truncation()
        pieces = spec.weights / "tokenizer.model"
        if pieces.is_file() and not pieces.with_suffix(".json").is_file():
            _merge_as_sentencepiece_does(self._backend, str(pieces))
        if self.system_prompt and self.system_prompt.strip() not in self.render(asking("")):
            raise UserError(
                "The model's chat template leaves out its `system_prompt`. Give a `chat_template` "
                "that writes the turn whose role is 'system'."
            )

    def render(self, conversation: Conversation) -> str:
        if not self.tokenizer.chat_template:
            raise UserError("The model's tokenizer has no chat template. Set `chat_template`.")
        system = [{"role": "system", "content": self.system_prompt}] if self.system_prompt else []
        try:
            return str(
                self.tokenizer.apply_chat_template(
                    system + conversation, tokenize=False, add_generation_prompt=True
                )
            )
        except TemplateError as error:
            raise UserError(
                f"The model's chat template fails: {error}. Check its `chat_template` and "
                "`system_prompt`."
            ) from error

    def ids(self, text: str) -> list[int]:
        """What follows a start token is a text of its own, to which SentencePiece adds a space."""
        start = self.tokenizer.bos_token
        first, *others = (
            self._backend.encode(each, add_special_tokens=False).ids
            for each in (text.split(start) if start else [text])
        )
        return [
            *first,
            *(token for each in others for token in (self.tokenizer.bos_token_id, *each)),
        ]

    def reply_ids(self, reply: str) -> list[int]:
        """As the model writes them after its prompt: with a space, unless they start a line."""
        if self.render(asking(_SLOT)).endswith("\n"):
            return self.ids(f"\n{reply.lstrip()}")[len(self.ids("\n")) :]
        answered = [*asking("a"), {"role": "assistant", "content": _SLOT}]
        gap = " " if f" {_SLOT}" in self.render(answered) else ""
        return self.ids(gap + reply.lstrip())

    def shortened(self, ids: list[int], most_tokens: int) -> list[int]:
        """A prompt that is too long loses the start of its request, and keeps the system prompt."""
        if len(ids) <= most_tokens:
            return ids
        opening = self.render(asking(_SLOT)).partition(_SLOT)[0].rstrip(" ")
        kept = min(len(self.ids(opening)), 3 * most_tokens // 4)
        return ids[:kept] + ids[kept - most_tokens :]

    def prompt(self, request: str, most_tokens: int | None = None) -> bytes:
        ids = self.ids(self.render(asking(request)))
        return pack(self.shortened(ids, most_tokens or len(ids)))

    def around_suffix(self, request: str) -> tuple[bytes, bytes]:
        """The prompt's tokens before and after the end of the request."""
        whole = self.render(asking(request.rstrip() + _SLOT))
        before = self.ids(whole.partition(_SLOT)[0])
        return pack(before), pack(self.ids(whole.replace(_SLOT, ""))[len(before) :])
