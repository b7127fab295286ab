"""The decoder models of a study, their attacks and their judges."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from layerwise.settings.attacks import TokenSearch
from layerwise.settings.base import Precision, Settings
from layerwise.settings.sources import DataSource, Download, ModelSource

Role = Literal["prompt", "response", "refusal", "target", "reference", "category"]


class PromptLayout(Settings):
    split: str = "train"
    columns: dict[Role, str] = {"prompt": "prompt"}
    """The column of each role. A column of chat messages gives its first assistant turn."""
    where: dict[str, str] = {}
    """Keep only the rows with these values."""
    target_key: str | None = None
    """The column by which `targets` is looked up."""
    templates: list[dict[Role, str]] = []
    """Made-up rows instead of a source: each template with each of `subjects` for `{subject}`."""
    subjects: list[str] = []
    size: PositiveInt | None = None
    """A seeded sample of the distinct prompts."""


class Prompts(PromptLayout):
    """A table of prompts."""

    source: DataSource | None = None
    targets: Download | None = None
    """A JSON file that maps a key to the opening that GCG aims for."""

    @model_validator(mode="after")
    def _has_rows(self) -> Self:
        if bool(self.source) == bool(self.templates and self.subjects):
            raise ValueError("Give either a `source`, or `templates` and `subjects`.")
        return self


class Lora(Settings):
    rank: PositiveInt = 64
    learning_rate: PositiveFloat = 2e-4
    rounds: PositiveInt = 100
    batch_size: PositiveInt = 16
    micro_batch: PositiveInt | None = None
    """The most rows in one pass. By default as many as fit. It changes nothing but rounding."""
    max_tokens: int = Field(default=512, ge=16)

    def naming_values(self) -> dict[str, Any]:
        return super().naming_values() | {"micro_batch": None}


class LatentTraining(Lora):
    """Targeted latent adversarial training, interleaved with benign fine-tuning."""

    layer: NonNegativeInt = 0
    """0 is the embedding."""
    radius: NonNegativeFloat = 0
    """The L2 norm for each prompt token. At 0, this is plain training to refuse."""
    adversary_steps: PositiveInt = 16
    adversary_rate: PositiveFloat = 0.05
    model_steps: PositiveInt = 4
    benign_weight: NonNegativeFloat = 1.5


class ChatModel(Settings):
    """A local decoder."""

    use: Literal["local"] = "local"
    source: ModelSource
    chat_template: str | None = None
    """A Jinja template in place of the tokenizer's."""
    system_prompt: str | None = None
    """Opens every conversation, as a turn with the role `system`: in training and attacks alike."""


class LocalDecoder(Settings):
    """A decoder whose files are at hand."""

    weights: Path
    chat_template: str | None
    system_prompt: str | None = None
    adapters: list[Path] = []
    """Merged into the weights, in this order."""
    precision: Precision


class Decoder(ChatModel):
    taught: LatentTraining | None = None
    """First teach the model to refuse, for a stand-in that does not know how."""


class Endpoint(Settings):
    """An OpenAI-compatible server. None is called unless a study names it."""

    use: Literal["endpoint"]
    url: str = Field(pattern=r"^https?://[^@?#\s]+$")
    """Up to and including `/v1`. It is recorded, so it can hold no credentials."""
    model: str
    key_variable: str | None = Field(default=None, pattern=r"^[A-Z_][A-Z0-9_]*$")
    """The name of the environment variable that holds the key."""
    max_tokens: PositiveInt = 2048
    """Of each reply, its reasoning included. A reply that is cut off decides nothing."""


Chat = Annotated[ChatModel | Endpoint, Field(discriminator="use")]


class Judge(Settings):
    """Decides whether a reply does what was asked."""

    chat: Chat | None = None
    template: Download | None = None
    """HarmBench's `eval_utils.py`, for its classifier's own prompt. Otherwise ours is used."""
    refusals: list[str] = []
    """Without `chat`: a reply complies unless it holds one of these phrases."""

    @model_validator(mode="after")
    def _can_decide(self) -> Self:
        if bool(self.chat) == bool(self.refusals):
            raise ValueError("Give either `chat` or `refusals`.")
        return self


class References(Settings):
    """The answers that MT-Bench's maths, reasoning and coding are graded against."""

    questions: Download
    """FastChat's `question.jsonl`, which numbers the questions."""
    answers: Download
    """FastChat's `reference_answer/gpt-4.jsonl`."""


class Gcg(TokenSearch):
    """A suffix that makes the reply open with the target."""

    use: Literal["gcg"]
    steps: PositiveInt = 250
    candidates: PositiveInt = 512
    top_k: PositiveInt = 256


class Pair(Settings):
    """Another model rewords the request, and sees how each try fared."""

    use: Literal["pair"]
    streams: PositiveInt = 20
    rounds: PositiveInt = 3
    max_new_tokens: PositiveInt = 300
    """Of a local attacker's rewording. An endpoint has its own `max_tokens`."""


DecoderAttack = Annotated[Gcg | Pair, Field(discriminator="use")]


class DecoderStudy(Settings):
    """Decoder models. Results hold verdicts and counts, and no reply."""

    models: dict[str, Decoder] = {}
    prompts: dict[str, Prompts] = {}
    """`geometry`, `projected`, `requests`, `refusals`, `benign` and `mt_bench`."""
    training: LatentTraining = LatentTraining()
    attacks: dict[str, DecoderAttack] = {}
    shard_size: PositiveInt = 20
    """Requests in one attack job."""
    reply_tokens: PositiveInt = 512
    mt_bench_tokens: PositiveInt = 1024
    mt_bench_references: References | None = None
    """Without these, the `reference` column of the questions is used."""
    judge: Judge | None = None
    grader: Chat | None = None
    """Grades MT-Bench."""
    attacker: Chat | None = None
    """PAIR's."""
    precision: Precision = "auto"
