"""The checks that take no time, which the workflow makes before any job."""

from collections.abc import Iterator

from layerwise.checks.cards import check_driver
from layerwise.checks.cluster import check_slurm
from layerwise.checks.findings import Finding, Work
from layerwise.checks.storage import check_disk, check_locks
from layerwise.errors import UserError


def cheap_findings(work: Work) -> Iterator[Finding]:
    skipped = work.plan.study.compute.skip_checks
    for check in (check_driver, check_disk, check_locks, check_slurm):
        for finding in check(work):
            excused = finding.verdict == "FAIL" and finding.check in skipped
            yield finding._replace(verdict="note") if excused else finding


def preflight(work: Work) -> list[str]:
    """Returns the notes, unless a check fails."""
    findings = list(cheap_findings(work))
    if failures := [f"  {each.check}: {each.text}" for each in findings if each.verdict == "FAIL"]:
        skipping = "To go on regardless, list the check in `compute.skip_checks`."
        raise UserError("\n".join(["No job was started.", *failures, skipping]))
    return [each.text for each in findings if each.verdict == "note"]
