"""`layerwise doctor`: will the study run here?"""

import textwrap
from argparse import Namespace
from collections.abc import Iterable

from layerwise.checks.access import check_blocked, check_endpoints, check_gated_models
from layerwise.checks.cards import check_kernels
from layerwise.checks.cluster import check_cluster_kernels
from layerwise.checks.findings import Finding, Work
from layerwise.checks.preflight import cheap_findings
from layerwise.checks.software import check_software
from layerwise.cli.invocation import read_invocation
from layerwise.errors import UserError, printable


def doctor(arguments: Namespace) -> None:
    called = read_invocation(arguments.snakemake)
    work = Work(called.plan, called.site, called.plan.pending(called.runs))
    failed = _shown(check_software(work)) | _shown(cheap_findings(work))
    if not failed & {"slurm", "driver", "containers"}:
        failed |= _shown(check_kernels(work)) | _shown(check_cluster_kernels(work))
    failed |= _shown(check_blocked(work, called.targets)) | _shown(check_gated_models(work))
    failed |= _shown(check_endpoints(work))
    name = called.plan.study.name
    if failed:
        raise UserError(f"The study '{name}' is not ready: {', '.join(sorted(failed))}.")
    missing = sum(run.online for run in work.runs)
    print(
        f"The study '{name}' can run here."
        + f" `layerwise fetch` gets its {missing} downloads." * bool(missing)
    )


def _shown(findings: Iterable[Finding]) -> set[str]:
    """Prints each as it comes, and returns the checks that failed."""
    failed = set()
    for check, verdict, text in findings:
        lead = f"{verdict:<5}{check:<12}"
        lines = textwrap.wrap(
            printable(text),
            100,
            initial_indent=lead,
            subsequent_indent=" " * len(lead),
            break_long_words=False,
            break_on_hyphens=False,
        )
        print("\n".join(lines), flush=True)
        failed |= {check} if verdict == "FAIL" else set()
    return failed
