"""The report: one page that needs no other file."""

import json
from base64 import b64encode
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from layerwise.experiments.summaries import Report
from layerwise.report.summary import Summary

PAPERS = {"smaat": "SMAAT", "lotos": "LOTOS"}


def heading_of(target: str) -> str:
    paper, _, item = target.partition("_")
    item = item.replace("fig", "Figure ").replace("table", "Table ")
    return f"{PAPERS[paper]} {item}" if item else target.capitalize()


def _section(folder: Path) -> dict[str, Any]:
    image, table = (folder / f"{folder.name}.{suffix}" for suffix in ("png", "json"))
    return {
        "target": folder.name,
        "heading": heading_of(folder.name),
        "summary": Summary.load(folder),
        "image": b64encode(image.read_bytes()).decode() if image.exists() else None,
        "table": json.loads(table.read_bytes()) if table.exists() else None,
    }


def render_report(spec: Report) -> str:
    source = Path(__file__).with_name("report.html.j2").read_text(encoding="utf-8")
    template = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True
    ).from_string(source)
    sections = {folder.name: _section(folder) for folder in spec.pages}
    claims = sections.pop("claims", None)
    return template.render(
        report=spec,
        claims=claims,
        sections=list(sections.values()),
        shown=set(sections),
        heading_of=heading_of,
    )
