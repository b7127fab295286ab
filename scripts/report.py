"""Gathers the targets' pages into one HTML file."""

from layerwise.jobs.job import Job
from layerwise.report.html import render_report
from layerwise.report.steps import Report


def main(spec: Report, job: Job) -> None:
    (job.out / "report.html").write_text(render_report(spec), encoding="utf-8")
