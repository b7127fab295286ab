# Each layer's vectors, their intrinsic dimension, and how far attacks leave their manifold.


rule represent_texts:
    """A classifier's vectors at every layer."""
    input:
        classifier=reads("classifier"),
        texts=reads("texts"),
    output:
        done("represent_texts"),
    log:
        f"{RESULTS}/logs/represent_texts/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/represent_texts/{{run}}.tsv"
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
        launch("scripts/represent_texts.py")


rule train_probe:
    """A linear classifier on a frozen vision transformer."""
    input:
        backbone=reads("backbone"),
        images=reads("images"),
    output:
        done("train_probe"),
    log:
        f"{RESULTS}/logs/train_probe/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/train_probe/{{run}}.tsv"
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
        launch("scripts/train_probe.py")


rule represent_images:
    """An image model's vectors at every layer."""
    input:
        model=reads("model"),
        backbone=reads("backbone"),
        images=reads("images"),
    output:
        done("represent_images"),
    log:
        f"{RESULTS}/logs/represent_images/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/represent_images/{{run}}.tsv"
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
        launch("scripts/represent_images.py")


rule represent_prompts:
    """A decoder's last-token vectors at every layer."""
    input:
        decoder=reads("decoder"),
        prompts=reads("prompts"),
    output:
        done("represent_prompts"),
    log:
        f"{RESULTS}/logs/represent_prompts/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/represent_prompts/{{run}}.tsv"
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
        launch("scripts/represent_prompts.py")


rule measure_geometry:
    """Each layer's intrinsic dimension and manifold."""
    input:
        representations=reads("representations"),
    output:
        done("measure_geometry"),
    log:
        f"{RESULTS}/logs/measure_geometry/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/measure_geometry/{{run}}.tsv"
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
        launch("scripts/measure_geometry.py")


rule project_texts:
    """The distance of attacked texts from each layer's manifold."""
    input:
        classifier=reads("classifier"),
        geometry=reads("geometry"),
        attacks=reads("attacks"),
    output:
        done("project_texts"),
    log:
        f"{RESULTS}/logs/project_texts/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/project_texts/{{run}}.tsv"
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
        launch("scripts/project_texts.py")


rule project_images:
    """Attacks images, and takes their distance from each layer's manifold."""
    input:
        model=reads("model"),
        backbone=reads("backbone"),
        geometry=reads("geometry"),
        images=reads("images"),
    output:
        done("project_images"),
    log:
        f"{RESULTS}/logs/project_images/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/project_images/{{run}}.tsv"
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
        launch("scripts/project_images.py")


rule project_prompts:
    """The distance of attacked prompts from each layer's manifold."""
    input:
        decoder=reads("decoder"),
        geometry=reads("geometry"),
        requests=reads("requests"),
        attacks=reads("attacks"),
    output:
        done("project_prompts"),
    log:
        f"{RESULTS}/logs/project_prompts/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/project_prompts/{{run}}.tsv"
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
        launch("scripts/project_prompts.py")
