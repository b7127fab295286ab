"""torch's builds, and the drivers and cards that each runs on."""

from typing import NamedTuple


class Build(NamedTuple):
    least_driver: int
    least_capability: float
    most_capability: float
    tag: str
    """Of its wheels on torch's own index. The default build has none."""


BUILDS = frozendict({13: Build(580, 7.5, 99, ""), 12: Build(525, 5.0, 9.0, "cu126")})
"""By CUDA's major version."""
DEFAULT_CUDA = 13


def how_to_choose(cuda: int) -> str:
    return (
        f"with --use-conda, pass --config 'compute={{cuda: {cuda}}}' or set `cuda: {cuda}` in the "
        f"profile's default-resources; without it, run `make install CUDA={cuda}`"
    )
