# The patterns that other rules inherit. Each runs `scripts/<its name>.py`.
#
# Snakemake does not hand down `localrule`, so each light or fetching rule states it.

JOB = (
    "sh {resources.launcher:q} {params.order:q} --out {output.folder:q} --log {log:q} "
    "--threads {threads} --gpus {resources.gpu} --minutes {resources.runtime}"
)


rule model_job:
    input:
        job_inputs,
    output:
        folder=directory(f"{RESULTS}/runs/{{stage}}/{{run}}"),
    log:
        f"{RESULTS}/logs/{{stage}}/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/{{stage}}/{{run}}.tsv"
    wildcard_constraints:
        stage="model_job",
    priority: job_priority
    conda:
        environment("models")
    container:
        image("models")
    threads: job_threads
    resources:
        gpu=job_gpus,
        launcher=launcher,
        mem_mb=job_memory,
        runtime=job_minutes,
    params:
        order=job_order,
    shell:
        JOB


use rule model_job as light_job with:
    wildcard_constraints:
        stage="light_job",
    conda:
        environment("report")
    container:
        image("report")


use rule model_job as fetch_job with:
    output:
        folder=directory("resources/{stage}/{run}"),
    log:
        "resources/logs/{stage}/{run}.log",
    benchmark:
        "resources/benchmarks/{stage}/{run}.tsv"
    wildcard_constraints:
        stage="fetch_job",
    # First, so that a bad id shows at once.
    priority: 100
