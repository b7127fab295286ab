import os
import sys

from snakemake.utils import min_version

if sys.version_info < (3, 15):
    sys.stderr.write(
        "layerwise needs Python 3.15. Get it with "
        "`conda create -n layerwise -c conda-forge python=3.15`, and install layerwise there.\n"
    )
    os._exit(1)

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/deployment.smk"
include: "workflow/rules/scheduling.smk"


rule all:
    """Every figure and table of the study, and its report."""
    input:
        published(),
    localrule: True


include: "workflow/rules/fetch.smk"
include: "workflow/rules/geometry.smk"
include: "workflow/rules/text.smk"
include: "workflow/rules/filters.smk"
include: "workflow/rules/retrieval.smk"
include: "workflow/rules/decoders.smk"
include: "workflow/rules/ensembles.smk"
include: "workflow/rules/report.smk"
