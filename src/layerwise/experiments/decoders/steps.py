"""Jobs on decoder models."""

from pathlib import Path

from layerwise.jobs.steps import Step
from layerwise.settings.base import Settings
from layerwise.settings.decoders import (
    DecoderAttack,
    Endpoint,
    LatentTraining,
    LocalDecoder,
    PromptLayout,
)


class PreparePrompts(Step):
    dataset: Path | None
    targets: Path | None
    layout: PromptLayout


class JudgeSpec(Settings):
    chat: LocalDecoder | Endpoint | None
    template: Path | None
    refusals: list[str]


class TrainDecoder(Step):
    decoder: LocalDecoder
    refusals: Path
    benign: Path
    training: LatentTraining
    seed: int = 0


class RepresentPrompts(Step):
    version = 2
    decoder: LocalDecoder
    prompts: Path
    points: int


class AttackDecoder(Step):
    version = 2
    decoder: LocalDecoder
    requests: Path
    shard: int
    shards: int
    attack: DecoderAttack
    judge: JudgeSpec
    attacker: LocalDecoder | Endpoint | None
    reply_tokens: int
    undefended: Path | None


class ProjectPrompts(Step):
    version = 2
    decoder: LocalDecoder
    geometry: Path
    requests: Path
    attacks: list[Path]


class ReferenceFiles(Settings):
    questions: Path
    answers: Path


class GradeDecoder(Step):
    version = 2
    decoder: LocalDecoder
    questions: Path
    grader: LocalDecoder | Endpoint
    reply_tokens: int
    references: ReferenceFiles | None = None
