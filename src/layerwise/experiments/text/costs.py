"""Guesses at what the runs of a text classifier need on an H100."""

from dataclasses import dataclass
from functools import cached_property

from layerwise.experiments.downloads.plan import BERT_GIB
from layerwise.jobs.costs import Cost
from layerwise.settings.attacks import TextAttack
from layerwise.settings.data import TextDataset
from layerwise.settings.defences import Ascc, Defence, FreeLb, Rsmi, Schedule, Smaat, Swaps, Tmd

QUERIES_A_TOKEN = frozendict(pwws=21, textfooler=7, bertattack=5)
"""Counted on AG News, for 50 candidates a word."""
MOST_QUERIES_A_TOKEN = 40
"""The paper's query budget."""
TOKENS_A_MINUTE = 60 * 2.2e6 / 2
"""Half of BERT-base's bare rate."""
SHORTEST_STEP_MINUTES = 0.02 / 60
"""A small batch waits for its kernels' launches."""
LAYERS_MIB = 14 * 768 * 4 / 2**20
"""BERT-base's vectors of one text."""


@dataclass
class TextCosts:
    dataset: TextDataset
    model_gib: float

    @cached_property
    def tokens(self) -> int:
        return min(self.dataset.typical_tokens or self.dataset.max_tokens, self.dataset.max_tokens)

    @property
    def rows(self) -> int:
        return self.dataset.train_size or self.dataset.typical_rows

    @property
    def inference_gib(self) -> float:
        return 1.5 + 4 * self.model_gib

    def reading(self, texts: float) -> float:
        """The minutes of a forward pass over so many texts."""
        return texts * self.tokens * self.model_gib / BERT_GIB / TOKENS_A_MINUTE

    def training_minutes(self, defence: Defence, schedule: Schedule | None, rows: int) -> float:
        passes: float = 1
        match defence:
            case FreeLb() | Ascc():
                passes = defence.steps + 2 * isinstance(defence, Ascc)
            case Rsmi():
                passes = 2
            case Swaps():
                rows = min(rows, defence.texts)
                passes = 2 + defence.queries_per_word * self.tokens / 4
            case Smaat():
                rows = min(rows, defence.train_size or rows)
                passes = 0.02 if _trains_on_vectors(defence) else 0.7 * (defence.steps + 1)
            case Tmd():
                return 3 * SHORTEST_STEP_MINUTES * defence.epochs * rows / defence.batch_size
        steps = defence if isinstance(defence, Schedule | Swaps | Smaat) else schedule
        if steps is None:
            return 0
        step = max(3 * self.reading(steps.batch_size), SHORTEST_STEP_MINUTES)
        return passes * step * steps.epochs * rows / steps.batch_size

    def training(self, defence: Defence, schedule: Schedule | None) -> Cost:
        kind = f"{defence.use}{', fine-tuned' * bool(schedule)}"
        if isinstance(defence, Smaat) and not _trains_on_vectors(defence):
            kind = "smaat, on token states"
        return Cost(
            kind=kind,
            work_minutes=self.training_minutes(defence, schedule, self.rows),
            memory_gib=12,
            bulk_gib=4,
            disk_mib=1024 * self.model_gib,
            card_gib=2 + 14 * self.model_gib,
        )

    def representing(self) -> Cost:
        return Cost(
            work_minutes=4 * self.reading(self.rows),
            memory_gib=8,
            bulk_gib=2,
            disk_mib=self.rows * LAYERS_MIB * min(self.model_gib / BERT_GIB, 1),
            card_gib=self.inference_gib,
        )

    def scoring(self, texts: int) -> Cost:
        """In float32, which is some eight times slower."""
        return Cost(work_minutes=8 * self.reading(texts), memory_gib=8, card_gib=self.inference_gib)

    def attacking(self, attack: TextAttack, defence: Defence, texts: int, shared_mib: int) -> Cost:
        if attack.use == "suffix":
            queries = attack.steps * (attack.candidates or attack.top_k)
        else:
            queries = QUERIES_A_TOKEN.get(attack.use, MOST_QUERIES_A_TOKEN) * self.tokens
        # The second search mostly finds its answers remembered, unless they are random.
        searches = 2 if defence.search_draws else 1.4
        return Cost(
            kind=f"{attack.use}, against {defence.use}" if defence.search_draws else attack.use,
            work_minutes=self.reading(texts * searches * queries * defence.query_cost),
            memory_gib=24,
            bulk_gib=12,
            disk_mib=1 + min(shared_mib, texts * queries * 768 * 2 / 2**20),
            card_gib=self.inference_gib + 1,
        )


def _trains_on_vectors(defence: Smaat) -> bool:
    return defence.layer == "last" and defence.cache_gib > 0
