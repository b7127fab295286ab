"""The JSON schema and the settings reference, both made from the typed settings."""

import json
from pathlib import Path
from typing import Any

from pydantic import create_model

from layerwise.experiments.kinds import kinds
from layerwise.settings.base import Settings
from layerwise.settings.study import Study

HEADER = """# Settings reference

`make reference` writes this page from the typed settings. [config/README.md](../config/README.md)
explains how to write a study.
"""
TARGETS = """The figures and tables of a study. One that is left out is not built. A target with any
other name gives one of these as its `use`."""


def _kind(field: dict[str, Any]) -> str:
    if "$ref" in field:
        name = field["$ref"].rpartition("/")[2]
        return f"[{name}](#{name.lower()})"
    if options := field.get("anyOf") or field.get("oneOf"):
        return " or ".join(map(_kind, options))
    if "const" in field or "enum" in field:
        return " or ".join(f"`{each}`" for each in field.get("enum") or [field["const"]])
    if "items" in field:
        return f"list of {_kind(field['items'])}"
    if isinstance(values := field.get("additionalProperties"), dict):
        return f"names to {_kind(values)}"
    return str(field.get("type", "any"))


def _section(name: str, model: dict[str, Any]) -> str:
    def about(entry: dict[str, Any]) -> str:
        return " ".join(entry.get("description", "").split())

    rows = ["| Setting | Type | Default | Meaning |", "| --- | --- | --- | --- |"]
    for key, field in model["properties"].items():
        default = field.get("default")
        shown = "" if default is None or isinstance(default, dict) else f"`{json.dumps(default)}`"
        shown = "required" if key in model.get("required", []) else shown
        rows.append(f"| `{key}` | {_kind(field)} | {shown} | {about(field)} |")
    return "\n\n".join(filter(None, [f"## {name}", about(model), "\n".join(rows)])) + "\n"


def study_schema() -> dict[str, Any]:
    """The study's, with the settings of each kind of target."""
    fields: dict[str, Any] = {name: (kind.settings | None, None) for name, kind in kinds().items()}
    targets = create_model("Targets", __base__=Settings, __doc__=TARGETS, **fields)
    study = create_model("Study", __base__=Study, __doc__=Study.__doc__, targets=(targets, {}))
    schema = study.model_json_schema()
    models, used = schema["$defs"], {}
    for name in kinds():
        reference = models["Targets"]["properties"][name]["anyOf"][0]
        model = models[reference["$ref"].rpartition("/")[2]]
        use = {"enum": [], "description": "The kind, for a target with a name of your own."}
        model.setdefault("properties", {}).setdefault("use", use)["enum"].append(name)
        used[reference["$ref"]] = reference | {"required": ["use"]}
    models["Targets"]["additionalProperties"] = {"anyOf": [*used.values(), {"type": "null"}]}
    return schema


def generated_files() -> dict[Path, str]:
    schema = study_schema()
    models = {"Study": schema, **schema["$defs"]}
    page = "\n".join([HEADER, *(_section(name, model) for name, model in models.items())])
    return {
        Path("workflow/schemas/study.schema.json"): json.dumps(schema, indent=1) + "\n",
        Path("docs/settings.md"): page,
    }


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.write_text(text, encoding="utf-8")
