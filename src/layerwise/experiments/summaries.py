"""Jobs that summarise runs and present them."""

from pathlib import Path
from typing import Literal

from layerwise.settings.attacks import ImageAttack
from layerwise.settings.base import Settings
from layerwise.settings.claims import Claim
from layerwise.settings.ensembles import Losses


class Row(Settings):
    """The names that a table gives to a group of runs."""

    model: str
    dataset: str
    method: str
    papers_own: bool = False
    """Whether the model and the data are the paper's, so that its numbers belong beside ours."""


class Summarise(Settings):
    scale: str
    published: list[dict[str, str]] = []
    """The rows of `published.csv` for this table."""


class AttackedClassifier(Row):
    attacks: dict[str, list[list[Path]]]
    """For each attack and seed, the shards."""
    evaluations: list[Path] = []
    """For each seed, clean predictions on a larger sample."""
    split: str = "test"


class SummariseRobustness(Summarise):
    rows: list[AttackedClassifier]
    other_limits: dict[float, list[Path]] = {}
    """The first row's last attack at other values of `window_keeps`."""


class AttackedFilter(AttackedClassifier):
    trained: list[Path]
    """One for each seed."""


class SummariseFilters(Summarise):
    rows: list[AttackedFilter]


class TrainedFilter(Row):
    trained: Path


class SummariseFilterSettings(Summarise):
    rows: list[TrainedFilter]


class PoisonedRetriever(Row):
    """One seed's."""

    trained: Path
    ranking: Path
    poisoned: dict[int, Path]


class SummariseRetrieval(Summarise):
    questions: Path
    depths: list[int]
    rows: list[PoisonedRetriever]


class SummariseSchematic(Summarise):
    layers: int


class EvaluatedMethod(Row):
    tasks: dict[str, list[dict[str, Path]]]
    """For each task and seed, an evaluation for each point of the grid."""


class SummariseBenchmark(Summarise):
    rows: list[EvaluatedMethod]


class Tradeoff(Settings):
    """One panel: a model and data set of another summary."""

    title: str
    summary: Path
    model: str
    dataset: str
    robustness: str
    generalisation: str
    times: Path | None = None
    """The summary with the run times, if it is another."""
    time: str


class SummariseTradeoffs(Summarise):
    panels: list[Tradeoff]


class Profile(Row):
    family: Literal["encoders", "images", "decoders"] = "encoders"
    attack: str
    geometry: Path
    projection: Path


class SummariseProfiles(Summarise):
    rows: list[Profile]


class AttackedEnsemble(Row):
    accuracy_floor: float
    losses: Losses
    ensembles: list[Path]
    """One for each seed."""
    attacks: dict[str, list[Path]] = {}
    """For each attack, a run for each seed."""


class SummariseEnsembles(Summarise):
    title: str
    attacks: dict[str, ImageAttack] = {}
    rows: list[AttackedEnsemble]


class TimedMethod(Row):
    timings: Path
    baseline: str


class SummariseRunTimes(Summarise):
    rows: list[TimedMethod]


class SweptRun(Row):
    """`method` holds the settings besides the layer."""

    layer: int | None
    """`None` is the undefended model."""
    attack: str
    accuracy_floor: float = 0
    runs: list[Path]
    grades: Path | None = None
    seed: int = 0


class SummariseSweeps(Summarise):
    decoders: list[SweptRun] = []
    encoders: list[SweptRun] = []
    images: list[SweptRun] = []


class SummariseOverview(Summarise):
    sweep: Path
    profile: Path


class SummariseClaims(Summarise):
    claims: dict[str, Claim]
    summaries: dict[str, Path]


class Render(Settings):
    target: str
    summary: Path
    not_run: list[str] = []


class Report(Settings):
    study: str
    scale: str
    pages: list[Path]
    not_run: list[str] = []
