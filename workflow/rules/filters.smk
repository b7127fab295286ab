# Safety filters. They are trained and evaluated by the rules of text.smk.


rule join_classes:
    """One labelled data set from a data set for each class."""
    input:
        classes=reads("classes"),
    output:
        done("join_classes"),
    log:
        f"{RESULTS}/logs/join_classes/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/join_classes/{{run}}.tsv"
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
        launch("scripts/join_classes.py")


rule attack_with_suffixes:
    """GCG on one shard of flagged texts."""
    input:
        classifier=reads("classifier"),
        sample=reads("sample"),
        undefended=reads("undefended"),
    output:
        done("attack_with_suffixes"),
    log:
        f"{RESULTS}/logs/attack_with_suffixes/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/attack_with_suffixes/{{run}}.tsv"
    priority: pilots_first
    conda:
        environment("models")
    container:
        image("models")
    threads: gpu_threads
    resources:
        gpu=1,
        mem_mb=memory_mb,
        runtime=minutes,
        launcher=launcher("models"),
    shell:
        launch("scripts/attack_with_suffixes.py")
