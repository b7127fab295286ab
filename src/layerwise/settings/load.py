"""Reading a study from its files and the command line."""

import re
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from layerwise.errors import UserError, suggest
from layerwise.settings.base import merged
from layerwise.settings.study import Study

UNTYPED = ("options", "grids", "values")
"""Settings that hold values of any type."""
_SCALAR = re.compile(r"[-+]?[\w.][\w.+-]*")


class _StrictLoader(yaml.CSafeLoader):
    """Refuses a repeated key, whose first value YAML would silently drop."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"'{key.value}' is set twice", problem_mark=key.start_mark
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def load_study(config: Mapping[str, Any], named_studies: Path) -> Study:
    """`config` is Snakemake's: `study` names the file, and every other key overrides it."""
    overrides = _as_in_a_file(config)
    file = _find(str(overrides.pop("study", "paper")), named_studies, Path())
    settings = merged({"name": file.stem, **_read(file, named_studies, ())}, overrides)
    namesake = named_studies / f"{settings.get('name')}.yaml"
    if namesake.is_file() and not namesake.samefile(file):
        raise UserError(
            f"{file} would overwrite the results of the '{namesake.stem}' study. "
            "Rename the file, or give it its own `name`."
        )
    if settings.get("name") == "_runs":
        raise UserError(
            "results/_runs holds the runs of all studies. Give this one another `name`."
        )
    try:
        return Study.model_validate(settings)
    except ValidationError as error:
        raise UserError(
            f"The study in {file} has invalid settings:\n{problems_in(error)}"
        ) from None


def _as_in_a_file(value: Any, untyped: bool = False) -> Any:
    """Snakemake leaves all that is nested in `--config` as text. Typed settings convert it."""
    if isinstance(value, Mapping):
        return {key: _as_in_a_file(each, untyped or key in UNTYPED) for key, each in value.items()}
    if isinstance(value, list):
        return [_as_in_a_file(each, untyped) for each in value]
    if value == "null" or (untyped and isinstance(value, str) and _SCALAR.fullmatch(value)):
        return yaml.safe_load(value)
    return value


def problems_in(error: ValidationError) -> str:
    return "\n".join(
        f"  {'.'.join(map(str, problem['loc'])) or 'top level'}: "
        + problem["msg"].removeprefix("Value error, ")
        for problem in error.errors()
    )


def _find(study: str, named_studies: Path, folder: Path) -> Path:
    for file in (named_studies / f"{study}.yaml", folder / Path(study).expanduser()):
        if file.is_file():
            return file
    names = [file.stem for file in named_studies.glob("*.yaml")]
    raise UserError(f"'{study}' is neither a named study nor a file. {suggest(study, names)}")


def _read(file: Path, named_studies: Path, extended_by: tuple[Path, ...]) -> dict[str, Any]:
    if file.resolve() in extended_by:
        raise UserError(f"{file} extends itself.")
    try:
        with file.open("rb") as stream:
            settings = yaml.load(stream, _StrictLoader)
    except yaml.YAMLError as error:
        raise UserError(f"{file} is not valid YAML: {error}") from None
    if not isinstance(settings, dict):
        raise UserError(f"{file} must hold a mapping of settings, such as `extends: small`.")
    parents, inherited = settings.pop("extends", None) or [], dict[str, Any]()
    for parent in parents if isinstance(parents, list) else [parents]:
        parent_file = _find(str(parent), named_studies, file.parent)
        inherited = merged(
            inherited, _read(parent_file, named_studies, (*extended_by, file.resolve()))
        )
    inherited.pop("name", None)
    return merged(inherited, settings)
