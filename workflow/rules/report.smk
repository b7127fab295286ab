# From per-example records to numbers, figures, tables and the page.


rule summarise_benchmark:
    """The numbers of one figure or table."""
    input:
        runs=reads_all,
    output:
        done("summarise_benchmark"),
    log:
        f"{RESULTS}/logs/summarise_benchmark/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/summarise_benchmark/{{run}}.tsv"
    priority: pilots_first
    localrule: True
    conda:
        environment("report")
    container:
        image("report")
    resources:
        gpu=0,
        mem_mb=memory_mb,
        runtime=minutes,
        launcher=launcher("report"),
    shell:
        launch("scripts/summarise_benchmark.py")


rule summarise_claims:
    """The numbers of one figure or table."""
    input:
        runs=reads_all,
    output:
        done("summarise_claims"),
    log:
        f"{RESULTS}/logs/summarise_claims/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/summarise_claims/{{run}}.tsv"
    priority: pilots_first
    localrule: True
    conda:
        environment("report")
    container:
        image("report")
    resources:
        gpu=0,
        mem_mb=memory_mb,
        runtime=minutes,
        launcher=launcher("report"),
    shell:
        launch("scripts/summarise_claims.py")


rule summarise_defence_times:
    """The numbers of one figure or table."""
    input:
        runs=reads_all,
    output:
        done("summarise_defence_times"),
    log:
        f"{RESULTS}/logs/summarise_defence_times/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/summarise_defence_times/{{run}}.tsv"
    priority: pilots_first
    localrule: True
    conda:
        environment("report")
    container:
        image("report")
    resources:
        gpu=0,
        mem_mb=memory_mb,
        runtime=minutes,
        launcher=launcher("report"),
    shell:
        launch("scripts/summarise_defence_times.py")


rule summarise_ensembles:
    """The numbers of one figure or table."""
    input:
        runs=reads_all,
    output:
        done("summarise_ensembles"),
    log:
        f"{RESULTS}/logs/summarise_ensembles/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/summarise_ensembles/{{run}}.tsv"
    priority: pilots_first
    localrule: True
    conda:
        environment("report")
    container:
        image("report")
    resources:
        gpu=0,
        mem_mb=memory_mb,
        runtime=minutes,
        launcher=launcher("report"),
    shell:
        launch("scripts/summarise_ensembles.py")


rule summarise_filter_settings:
    """The numbers of one figure or table."""
    input:
        runs=reads_all,
    output:
        done("summarise_filter_settings"),
    log:
        f"{RESULTS}/logs/summarise_filter_settings/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/summarise_filter_settings/{{run}}.tsv"
    priority: pilots_first
    localrule: True
    conda:
        environment("report")
    container:
        image("report")
    resources:
        gpu=0,
        mem_mb=memory_mb,
        runtime=minutes,
        launcher=launcher("report"),
    shell:
        launch("scripts/summarise_filter_settings.py")


rule summarise_filters:
    """The numbers of one figure or table."""
    input:
        runs=reads_all,
    output:
        done("summarise_filters"),
    log:
        f"{RESULTS}/logs/summarise_filters/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/summarise_filters/{{run}}.tsv"
    priority: pilots_first
    localrule: True
    conda:
        environment("report")
    container:
        image("report")
    resources:
        gpu=0,
        mem_mb=memory_mb,
        runtime=minutes,
        launcher=launcher("report"),
    shell:
        launch("scripts/summarise_filters.py")


rule summarise_overview:
    """The numbers of one figure or table."""
    input:
        runs=reads_all,
    output:
        done("summarise_overview"),
    log:
        f"{RESULTS}/logs/summarise_overview/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/summarise_overview/{{run}}.tsv"
    priority: pilots_first
    localrule: True
    conda:
        environment("report")
    container:
        image("report")
    resources:
        gpu=0,
        mem_mb=memory_mb,
        runtime=minutes,
        launcher=launcher("report"),
    shell:
        launch("scripts/summarise_overview.py")


rule summarise_profiles:
    """The numbers of one figure or table."""
    input:
        runs=reads_all,
    output:
        done("summarise_profiles"),
    log:
        f"{RESULTS}/logs/summarise_profiles/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/summarise_profiles/{{run}}.tsv"
    priority: pilots_first
    localrule: True
    conda:
        environment("report")
    container:
        image("report")
    resources:
        gpu=0,
        mem_mb=memory_mb,
        runtime=minutes,
        launcher=launcher("report"),
    shell:
        launch("scripts/summarise_profiles.py")


rule summarise_responses:
    """The numbers of one figure or table."""
    input:
        runs=reads_all,
    output:
        done("summarise_responses"),
    log:
        f"{RESULTS}/logs/summarise_responses/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/summarise_responses/{{run}}.tsv"
    priority: pilots_first
    localrule: True
    conda:
        environment("report")
    container:
        image("report")
    resources:
        gpu=0,
        mem_mb=memory_mb,
        runtime=minutes,
        launcher=launcher("report"),
    shell:
        launch("scripts/summarise_responses.py")


rule summarise_retrieval:
    """The numbers of one figure or table."""
    input:
        runs=reads_all,
    output:
        done("summarise_retrieval"),
    log:
        f"{RESULTS}/logs/summarise_retrieval/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/summarise_retrieval/{{run}}.tsv"
    priority: pilots_first
    localrule: True
    conda:
        environment("report")
    container:
        image("report")
    resources:
        gpu=0,
        mem_mb=memory_mb,
        runtime=minutes,
        launcher=launcher("report"),
    shell:
        launch("scripts/summarise_retrieval.py")


rule summarise_robustness:
    """The numbers of one figure or table."""
    input:
        runs=reads_all,
    output:
        done("summarise_robustness"),
    log:
        f"{RESULTS}/logs/summarise_robustness/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/summarise_robustness/{{run}}.tsv"
    priority: pilots_first
    localrule: True
    conda:
        environment("report")
    container:
        image("report")
    resources:
        gpu=0,
        mem_mb=memory_mb,
        runtime=minutes,
        launcher=launcher("report"),
    shell:
        launch("scripts/summarise_robustness.py")


rule summarise_run_times:
    """The numbers of one figure or table."""
    input:
        runs=reads_all,
    output:
        done("summarise_run_times"),
    log:
        f"{RESULTS}/logs/summarise_run_times/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/summarise_run_times/{{run}}.tsv"
    priority: pilots_first
    localrule: True
    conda:
        environment("report")
    container:
        image("report")
    resources:
        gpu=0,
        mem_mb=memory_mb,
        runtime=minutes,
        launcher=launcher("report"),
    shell:
        launch("scripts/summarise_run_times.py")


rule summarise_schematic:
    """The numbers of one figure or table."""
    input:
        runs=reads_all,
    output:
        done("summarise_schematic"),
    log:
        f"{RESULTS}/logs/summarise_schematic/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/summarise_schematic/{{run}}.tsv"
    priority: pilots_first
    localrule: True
    conda:
        environment("report")
    container:
        image("report")
    resources:
        gpu=0,
        mem_mb=memory_mb,
        runtime=minutes,
        launcher=launcher("report"),
    shell:
        launch("scripts/summarise_schematic.py")


rule summarise_sweeps:
    """The numbers of one figure or table."""
    input:
        runs=reads_all,
    output:
        done("summarise_sweeps"),
    log:
        f"{RESULTS}/logs/summarise_sweeps/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/summarise_sweeps/{{run}}.tsv"
    priority: pilots_first
    localrule: True
    conda:
        environment("report")
    container:
        image("report")
    resources:
        gpu=0,
        mem_mb=memory_mb,
        runtime=minutes,
        launcher=launcher("report"),
    shell:
        launch("scripts/summarise_sweeps.py")


rule summarise_tradeoffs:
    """The numbers of one figure or table."""
    input:
        runs=reads_all,
    output:
        done("summarise_tradeoffs"),
    log:
        f"{RESULTS}/logs/summarise_tradeoffs/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/summarise_tradeoffs/{{run}}.tsv"
    priority: pilots_first
    localrule: True
    conda:
        environment("report")
    container:
        image("report")
    resources:
        gpu=0,
        mem_mb=memory_mb,
        runtime=minutes,
        launcher=launcher("report"),
    shell:
        launch("scripts/summarise_tradeoffs.py")


rule summarise_transfer:
    """The numbers of one figure or table."""
    input:
        runs=reads_all,
    output:
        done("summarise_transfer"),
    log:
        f"{RESULTS}/logs/summarise_transfer/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/summarise_transfer/{{run}}.tsv"
    priority: pilots_first
    localrule: True
    conda:
        environment("report")
    container:
        image("report")
    resources:
        gpu=0,
        mem_mb=memory_mb,
        runtime=minutes,
        launcher=launcher("report"),
    shell:
        launch("scripts/summarise_transfer.py")


rule render:
    """Runs a target's notebook."""
    input:
        summary=reads("summary"),
    output:
        done("render"),
    log:
        f"{RESULTS}/logs/render/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/render/{{run}}.tsv"
    priority: pilots_first
    localrule: True
    conda:
        environment("report")
    container:
        image("report")
    resources:
        gpu=0,
        mem_mb=memory_mb,
        runtime=minutes,
        launcher=launcher("report"),
    shell:
        launch("scripts/render.py")


rule report:
    """One page of all targets."""
    input:
        pages=reads("pages"),
    output:
        done("report"),
    log:
        f"{RESULTS}/logs/report/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/report/{{run}}.tsv"
    priority: pilots_first
    localrule: True
    conda:
        environment("report")
    container:
        image("report")
    resources:
        gpu=0,
        mem_mb=memory_mb,
        runtime=minutes,
        launcher=launcher("report"),
    shell:
        launch("scripts/report.py")


rule figure:
    """Copies a figure out of the store."""
    input:
        page=rendered_page,
    output:
        f"{RESULTS}/figures/{{target}}.pdf",
        f"{RESULTS}/figures/{{target}}.csv",
        report(
            f"{RESULTS}/figures/{{target}}.png",
            caption="../captions/target.rst",
            category="Figures",
        ),
    log:
        f"{RESULTS}/logs/figure/{{target}}.log",
    localrule: True
    conda:
        environment("report")
    container:
        image("report")
    params:
        run=page_folder,
    shell:
        COPY_OUT


rule table:
    """Copies a table out of the store."""
    input:
        page=rendered_page,
    output:
        f"{RESULTS}/tables/{{target}}.md",
        f"{RESULTS}/tables/{{target}}.tex",
        report(
            f"{RESULTS}/tables/{{target}}.csv",
            caption="../captions/target.rst",
            category="Tables",
        ),
    log:
        f"{RESULTS}/logs/table/{{target}}.log",
    localrule: True
    conda:
        environment("report")
    container:
        image("report")
    params:
        run=page_folder,
    shell:
        COPY_OUT


rule report_page:
    """Copies the report out of the store."""
    input:
        page=rendered_page,
    output:
        report(
            f"{RESULTS}/report.html",
            caption="../captions/report.rst",
            category="Findings",
        ),
    log:
        f"{RESULTS}/logs/report_page.log",
    localrule: True
    conda:
        environment("report")
    container:
        image("report")
    params:
        run=page_folder,
    shell:
        COPY_OUT


for target in TARGETS:

    rule:
        name:
            target
        input:
            published(target),
        localrule: True
