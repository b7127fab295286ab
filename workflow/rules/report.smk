# From per-example records to numbers, figures, tables and the page.


rule summarise:
    """The numbers of one figure or table, by its module in experiments/*/tables/."""
    input:
        runs=reads_all,
    output:
        done("summarise"),
    log:
        f"{RESULTS}/logs/summarise/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/summarise/{{run}}.tsv"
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
        launch("scripts/summarise.py")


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
        pages=reads("sections"),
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
