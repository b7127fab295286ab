"""Training objectives of image ensembles. Each class registers one module."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from layerwise.settings.base import Pluggable, Plugin


class ObjectiveSettings(Pluggable):
    relative_cost: ClassVar[float]
    """Roughly how many plain steps one step takes."""
    starts_trained: ClassVar[bool] = False
    least_members: ClassVar[int] = 2


class Trs(ObjectiveSettings):
    """Input gradients that are small, and unlike between members (Yang et al., 2021)."""

    registered_as = "layerwise.train.ensembles.trs:Trs"
    relative_cost = 4
    use: Literal["trs"]
    variant: Literal["original", "lotos_code"] = "original"
    """LOTOS's code standardises gradients, and drops most of the loss on four steps in five."""
    cosine_weight: NonNegativeFloat = 10
    """40 in LOTOS's code."""
    smoothness_weight: NonNegativeFloat = 10
    """2.5 in LOTOS's code."""


class Dverge(ObjectiveSettings):
    """Members learn from the others' distilled features (Yang et al., 2020)."""

    registered_as = "layerwise.train.ensembles.dverge:Dverge"
    relative_cost = 6
    starts_trained = True
    use: Literal["dverge"]
    radius: PositiveFloat = 0.07
    steps: PositiveInt = 10


class Adversarial(ObjectiveSettings):
    """Training on L-infinity PGD against the whole ensemble, at the image or at a later layer."""

    registered_as = "layerwise.train.ensembles.adversarial:Adversarial"
    relative_cost = 8
    least_members = 1
    use: Literal["adversarial"]
    layer: NonNegativeInt = 0
    """0 is the image. A later layer needs a lone network."""
    radius: PositiveFloat = 8 / 255
    steps: PositiveInt = 10
    """Each is `2.5 * radius / steps` long."""


class OwnObjective(Plugin, ObjectiveSettings):
    """Your own subclass of `Objective`."""

    relative_cost = 4
    least_members = 1


Objective = Annotated[Trs | Dverge | Adversarial | OwnObjective, Field(discriminator="use")]
