# Notebooks and the report.

PUBLISH = f"{JOB} --publish {{output.files:q}} {{output.shown:q}}"


rule figure:
    input:
        page_inputs,
    output:
        folder=directory(f"{RESULTS}/runs/render/{{run}}"),
        files=[f"{RESULTS}/figures/{{run}}.pdf", f"{RESULTS}/figures/{{run}}.csv"],
        shown=report(
            f"{RESULTS}/figures/{{run}}.png",
            caption="../captions/target.rst",
            category="Figures",
        ),
    log:
        f"{RESULTS}/logs/render/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/render/{{run}}.tsv"
    wildcard_constraints:
        run=pages_in("figures"),
    localrule: True
    conda:
        environment("report")
    container:
        image("report")
    resources:
        gpu=0,
        launcher=launcher,
        mem_mb=2048,
        runtime=10,
    params:
        order=page_order,
    shell:
        PUBLISH


use rule figure as table with:
    output:
        folder=directory(f"{RESULTS}/runs/render/{{run}}"),
        files=[f"{RESULTS}/tables/{{run}}.md", f"{RESULTS}/tables/{{run}}.tex"],
        shown=report(
            f"{RESULTS}/tables/{{run}}.csv",
            caption="../captions/target.rst",
            category="Tables",
        ),
    wildcard_constraints:
        run=pages_in("tables"),
    localrule: True


use rule figure as figure_and_table with:
    output:
        folder=directory(f"{RESULTS}/runs/render/{{run}}"),
        files=[
            *(f"{RESULTS}/figures/{{run}}.{suffix}" for suffix in ("pdf", "csv")),
            *(f"{RESULTS}/tables/{{run}}.{suffix}" for suffix in ("csv", "md", "tex")),
        ],
        shown=report(
            f"{RESULTS}/figures/{{run}}.png",
            caption="../captions/target.rst",
            category="Figures",
        ),
    wildcard_constraints:
        run=pages_in("figures", "tables"),
    localrule: True


use rule figure as report_page with:
    input:
        report_inputs,
    output:
        folder=directory(f"{RESULTS}/runs/report/page"),
        files=[],
        shown=report(
            f"{RESULTS}/report.html",
            caption="../captions/report.rst",
            category="Findings",
        ),
    log:
        f"{RESULTS}/logs/report.log",
    benchmark:
        f"{RESULTS}/benchmarks/report.tsv"
    localrule: True
    params:
        order=report_order,


for target in PLAN.targets:

    rule:
        name:
            target
        input:
            files_of(target),
        localrule: True
