"""Jobs on decoder models."""

from pathlib import Path

from layerwise.settings.base import Settings
from layerwise.settings.decoders import (
    DecoderAttack,
    Endpoint,
    LatentTraining,
    LocalDecoder,
    PromptLayout,
)


class PreparePrompts(Settings):
    dataset: Path | None
    targets: Path | None
    layout: PromptLayout


class JudgeSpec(Settings):
    chat: LocalDecoder | Endpoint | None
    template: Path | None
    refusals: list[str]


class TrainDecoder(Settings):
    decoder: LocalDecoder
    refusals: Path
    benign: Path
    training: LatentTraining
    seed: int = 0


class RepresentPrompts(Settings):
    decoder: LocalDecoder
    prompts: Path
    points: int


class AttackDecoder(Settings):
    decoder: LocalDecoder
    requests: Path
    shard: int
    shards: int
    attack: DecoderAttack
    judge: JudgeSpec
    attacker: LocalDecoder | Endpoint | None
    reply_tokens: int
    undefended: Path | None


class ProjectPrompts(Settings):
    decoder: LocalDecoder
    geometry: Path
    requests: Path
    attacks: list[Path]


class ReferenceFiles(Settings):
    questions: Path
    answers: Path


class GradeDecoder(Settings):
    decoder: LocalDecoder
    questions: Path
    grader: LocalDecoder | Endpoint
    reply_tokens: int
    references: ReferenceFiles | None = None
