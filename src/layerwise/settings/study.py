"""A whole study."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from layerwise.settings.base import Settings
from layerwise.settings.decoders import DecoderStudy
from layerwise.settings.ensembles import EnsembleStudy
from layerwise.settings.sources import DataSource, ModelSource
from layerwise.settings.text import Geometry, TextStudy

Check = Literal["driver", "card memory", "disk", "locks", "slurm"]


class Compute(Settings):
    """What jobs ask for. Changing these reruns nothing."""

    threads: PositiveInt = 4
    """The most threads of a job that runs a model. Fewer, where GPUs would otherwise stand idle."""
    cuda: Annotated[int, Field(ge=12, le=13)] | None = None
    """torch's build in conda environments. 13, the default, needs driver 580; 12 runs on a V100."""
    needs_gpu: bool = False
    """Refuse to run models on the CPU."""
    cost_scale: float = Field(default=1, gt=0)
    """Multiplies each job's guessed run time, for hardware slower than an H100."""
    measured_by: str = Field(default="rehearsal", pattern=r"^\w[\w.-]*$")
    """The study whose finished runs give the speed and memory of each kind of job."""
    skip_checks: tuple[Check, ...] = ()
    """Checks that do not stop the workflow, where you know better than their estimate."""
    checkpoint_seconds: NonNegativeFloat = 120
    """The time between checkpoints."""
    images: Path | None = None
    """The folder of container images. By default the workflow's `containers/`."""
    textattack_python: Path | None = None
    """The second engine's Python, without conda. By default the one from `make textattack`."""


class DatasetSplits(Settings):
    source: DataSource
    splits: list[str] = Field(min_length=1)


class Downloads(Settings):
    """What `fetch` gets besides the targets' needs. `audit` and `harden` name their inputs here."""

    models: list[ModelSource] = []
    datasets: list[DatasetSplits] = []


class Study(Settings):
    """The top level of a study file."""

    name: str = Field(pattern=r"^\w[\w.-]*$")
    """The folder under `results/`. By default the study file's name."""
    scale: str = ""
    """A note on how the study is scaled down, which every figure and table carries."""
    data_mirror: Path | None = None
    """A folder of data sets that is read in place of the hub."""
    licences: list[str] = []
    """Gated hub models whose licence you have accepted."""
    sizes_gib: dict[str, PositiveFloat] = {}
    """By hub id, the size of a model's weights or of a data set. It sizes plans, and no result."""
    compute: Compute = Compute()
    geometry: Geometry = Geometry()
    text: TextStudy = TextStudy()
    ensembles: EnsembleStudy = EnsembleStudy()
    decoders: DecoderStudy = DecoderStudy()
    downloads: Downloads = Downloads()
    targets: dict[str, Any] = {}
    """Each is validated when it is planned, so that a mistake in one stops no other."""
