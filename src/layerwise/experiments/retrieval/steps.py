"""Jobs on retrievers."""

from pathlib import Path

from layerwise.settings.base import Precision, Settings
from layerwise.settings.retrieval import Poisoning, Questions, RetrievalDefence, Scoring


class PrepareQuestions(Settings):
    corpus: Path
    queries: Path
    judgements: Path
    pairs: Path | None
    sizes: Questions


class Encoding(Settings):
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
    questions: Path
    passages: int
    poisoning: Poisoning
    undefended: Path | None
