# Image ensembles: LOTOS and its rivals, and attacks on them.


rule prepare_images:
    """Decoded training and test images."""
    input:
        dataset=reads("dataset"),
    output:
        done("prepare_images"),
    log:
        f"{RESULTS}/logs/prepare_images/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/prepare_images/{{run}}.tsv"
    priority: pilots_first
    conda:
        environment("models")
    container:
        image("models")
    resources:
        gpu=0,
        mem_mb=memory_mb,
        runtime=minutes,
        launcher=launcher("models"),
    shell:
        launch("scripts/prepare_images.py")


rule train_ensemble:
    """An ensemble with one training method."""
    input:
        images=reads("images"),
        start=reads("start"),
    output:
        done("train_ensemble"),
    log:
        f"{RESULTS}/logs/train_ensemble/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/train_ensemble/{{run}}.tsv"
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
        launch("scripts/train_ensemble.py")


rule attack_members:
    """Attacks each member, and records what transfers to the others."""
    input:
        ensemble=reads("ensemble"),
        images=reads("images"),
    output:
        done("attack_members"),
    log:
        f"{RESULTS}/logs/attack_members/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/attack_members/{{run}}.tsv"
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
        launch("scripts/attack_members.py")


rule attack_surrogates:
    """Black-box images, made on a plain ensemble."""
    input:
        ensemble=reads("ensemble"),
        images=reads("images"),
    output:
        done("attack_surrogates"),
    log:
        f"{RESULTS}/logs/attack_surrogates/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/attack_surrogates/{{run}}.tsv"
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
        launch("scripts/attack_surrogates.py")


rule attack_ensemble:
    """Black-box and white-box attacks on a whole ensemble."""
    input:
        ensemble=reads("ensemble"),
        images=reads("images"),
        surrogates=reads("surrogates"),
    output:
        done("attack_ensemble"),
    log:
        f"{RESULTS}/logs/attack_ensemble/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/attack_ensemble/{{run}}.tsv"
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
        launch("scripts/attack_ensemble.py")


rule time_ensembles:
    """Training times of several methods on one device."""
    input:
        runs=reads("runs"),
    output:
        done("time_ensembles"),
    log:
        f"{RESULTS}/logs/time_ensembles/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/time_ensembles/{{run}}.tsv"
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
        launch("scripts/time_ensembles.py")
