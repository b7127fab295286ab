# Everything that needs a network. Downloads go first, so that a bad id shows at once.


rule fetch_dataset:
    """The wanted splits of a data set, from the hub, a mirror or the user's files."""
    output:
        done("fetch_dataset"),
    log:
        "resources/logs/fetch_dataset/{run}.log",
    benchmark:
        "resources/benchmarks/fetch_dataset/{run}.tsv"
    priority: 100
    localrule: True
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
        launch("scripts/fetch_dataset.py")


rule fetch_model:
    """A model with safetensors weights, from the hub or a folder."""
    output:
        done("fetch_model"),
    log:
        "resources/logs/fetch_model/{run}.log",
    benchmark:
        "resources/benchmarks/fetch_model/{run}.tsv"
    priority: 100
    localrule: True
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
        launch("scripts/fetch_model.py")


rule fetch_file:
    """A file, or a part of an archive."""
    output:
        done("fetch_file"),
    log:
        "resources/logs/fetch_file/{run}.log",
    benchmark:
        "resources/benchmarks/fetch_file/{run}.tsv"
    priority: 100
    localrule: True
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
        launch("scripts/fetch_file.py")


rule fetch_stop_words:
    """A list of words that attacks leave alone."""
    output:
        done("fetch_stop_words"),
    log:
        "resources/logs/fetch_stop_words/{run}.log",
    benchmark:
        "resources/benchmarks/fetch_stop_words/{run}.tsv"
    priority: 100
    localrule: True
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
        launch("scripts/fetch_stop_words.py")


rule install_environment:
    """Makes Snakemake install an environment, and shows that it imports."""
    output:
        f"{ENVIRONMENTS}/{{name}}.json",
    log:
        "resources/logs/install_environment/{name}.log",
    localrule: True
    conda:
        named_environment
    container:
        named_image
    params:
        python=named_python,
        script=ROOT / "scripts/install_environment.py",
    shell:
        "{params.python:q} -P {params.script:q} {wildcards.name} >{output:q} 2>{log:q}"


rule fetch:
    """All that the study needs a network for."""
    input:
        downloads(),
    localrule: True


for target in TARGETS:

    rule:
        name:
            f"fetch_{target}"
        input:
            downloads(target),
        localrule: True
