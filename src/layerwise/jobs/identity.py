"""A run's identity: its step, its code, its settings' values and the content of what it reads."""

from collections.abc import Callable
from pathlib import Path

from layerwise.settings.base import Settings


def canonical(value: object, identity_of: Callable[[Path], str]) -> object:
    """`value` for JSON, in the same words however it was spelt, with identities for paths.

    A setting that is None, False or empty is left out. So a new setting renames no run, as long as
    that is the value which gives the old behaviour.
    """
    if isinstance(value, Settings):
        return {
            name: canonical(each, identity_of)
            for name, each in sorted(value.naming_values().items())
            if not (each is None or each is False or each == [] or each == {})
        }
    if isinstance(value, Path):
        return identity_of(value)
    if isinstance(value, dict):
        return [[canonical(each, identity_of) for each in item] for item in value.items()]
    if isinstance(value, list | tuple):
        return [canonical(each, identity_of) for each in value]
    # pydantic leaves a default of 1 as it is, and makes a given 1 into 1.0.
    return int(value) if isinstance(value, float) and value.is_integer() else value
