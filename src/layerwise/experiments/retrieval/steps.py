"""Jobs on retrievers."""

from pathlib import Path

from layerwise.jobs.steps import Step
from layerwise.settings.base import Precision
from layerwise.settings.retrieval import Poisoning, Questions, RetrievalDefence, Scoring


class PrepareQuestions(Step):
    corpus: Path
    queries: Path
    judgements: Path
    pairs: Path | None
    sizes: Questions


class Encoding(Step):
    retriever: Path
    scoring: Scoring
    precision: Precision


class TrainRetriever(Encoding):
    questions: Path
    defence: RetrievalDefence
    seed: int = 0


class EmbedCorpus(Encoding):
    corpus: Path
    shard: int
    shards: int
    corpus_size: int | None = None


class SearchCorpus(Encoding):
    questions: Path
    shards: list[Path]
    depth: int


class PoisonCorpus(Encoding):
    version = 2
    questions: Path
    passages: int
    poisoning: Poisoning
    undefended: Path | None
