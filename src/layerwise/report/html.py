"""The report: one page that needs no other file."""

import json
from base64 import b64encode
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from layerwise.report.page import SHOWN_TABLE
from layerwise.report.steps import Report, Section
from layerwise.report.summary import Summary


def _contents(section: Section) -> dict[str, Any]:
    image, table = section.page / f"{section.target}.png", section.page / SHOWN_TABLE
    return {
        "target": section.target,
        "summary": Summary.load(section.page),
        "image": b64encode(image.read_bytes()).decode() if image.exists() else None,
        "table": json.loads(table.read_bytes()) if table.exists() else None,
    }


def render_report(spec: Report) -> str:
    source = Path(__file__).with_name("report.html.j2").read_text(encoding="utf-8")
    template = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True
    ).from_string(source)
    return template.render(
        report=spec,
        verdicts=[_contents(each) for each in spec.sections if each.holds_verdicts],
        sections=[_contents(each) for each in spec.sections if not each.holds_verdicts],
        shown={each.target for each in spec.sections},
        heading_of=lambda target: spec.headings.get(target, target),
    )
