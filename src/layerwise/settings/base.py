"""The base of all settings."""

import json
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from layerwise.errors import require_known

Share = Annotated[float, Field(ge=0, le=1)]
Precision = Literal["auto", "float32", "bfloat16"]
Protocol = Literal["published", "audited"]
PROTOCOLS: tuple[Protocol, ...] = ("audited", "published")


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _name_misspelt_keys(cls, given: Any) -> Any:
        if isinstance(given, Mapping):
            for key in given:
                require_known("setting", str(key), cls.model_fields)
        return given

    def naming_values(self) -> dict[str, Any]:
        """What of it decides a result, and so names a run."""
        fields = type(self).model_fields
        return {name: value for name, value in vars(self).items() if not fields[name].exclude}


class Pluggable(Settings):
    """Settings of a defence or attack whose code is imported only by the jobs that run it."""

    registered_as: ClassVar[str]
    version: ClassVar[int] = 1
    """Raise it when its numbers move. That reruns what uses it, and nothing else."""

    @property
    def entry(self) -> str:
        """`module:function`, or `file.py:function`."""
        return self.registered_as

    def naming_values(self) -> dict[str, Any]:
        return super().naming_values() | {"version": self.version}


class Plugin(Pluggable):
    use: Literal["plugin"]
    function: str = Field(pattern=r"^.+\.py:\w+$")
    """`path/file.py:name`."""
    options: dict[str, Any] = {}
    """Yours to read; one that you never read is an error. A file that one names is tracked."""

    @property
    def entry(self) -> str:
        return self.function

    def naming_values(self) -> dict[str, Any]:
        """The file counts by its content, wherever it lies."""
        options = json.dumps(self.model_dump(mode="json")["options"], sort_keys=True)
        return super().naming_values() | {
            "function": self.function.rpartition(":")[2],
            "options": options,
        }


def values_within(value: object) -> Iterator[object]:
    """`value`, and all that it holds at any depth."""
    yield value
    if isinstance(value, BaseModel):
        value = vars(value)
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from values_within(item)


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Mappings merge key by key, `null` removes a key, and anything else replaces."""
    result = dict(base)
    for key, change in changes.items():
        old = result.get(key)
        if change is None and key in result:
            del result[key]
        elif isinstance(change, Mapping) and isinstance(old, Mapping) and _same_kind(old, change):
            result[key] = merged(old, change)
        else:
            result[key] = change
    return result


def _same_kind(old: Mapping[str, Any], change: Mapping[str, Any]) -> bool:
    # Another defence or another origin must not inherit the old one's settings.
    origins = {"hub", "path", "download", "lines", "files", "images", "templates"}
    moved = origins & change.keys() and origins & change.keys() != origins & old.keys()
    return not moved and change.get("use", old.get("use")) == old.get("use")
