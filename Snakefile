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
    input:
        report_files,
    localrule: True


include: "workflow/rules/jobs.smk"
include: "workflow/rules/fetch.smk"
include: "workflow/rules/prepare.smk"
include: "workflow/rules/geometry.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/attack.smk"
include: "workflow/rules/summarise.smk"
include: "workflow/rules/present.smk"
