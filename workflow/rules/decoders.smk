# Chat models: latent adversarial training, attacks and grading.


rule prepare_prompts:
    """A sample of a table of prompts."""
    input:
        dataset=reads("dataset"),
        targets=reads("targets"),
    output:
        done("prepare_prompts"),
    log:
        f"{RESULTS}/logs/prepare_prompts/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/prepare_prompts/{{run}}.tsv"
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
        launch("scripts/prepare_prompts.py")


rule train_decoder:
    """A LoRA adapter, by latent adversarial training."""
    input:
        decoder=reads("decoder"),
        refusals=reads("refusals"),
        benign=reads("benign"),
    output:
        done("train_decoder"),
    log:
        f"{RESULTS}/logs/train_decoder/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/train_decoder/{{run}}.tsv"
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
        launch("scripts/train_decoder.py")


rule attack_decoder:
    """The verdicts of one attack on one shard of requests."""
    input:
        decoder=reads("decoder"),
        requests=reads("requests"),
        judge=reads("judge"),
        attacker=reads("attacker"),
        undefended=reads("undefended"),
    output:
        done("attack_decoder"),
    log:
        f"{RESULTS}/logs/attack_decoder/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/attack_decoder/{{run}}.tsv"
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
        launch("scripts/attack_decoder.py")


rule grade_decoder:
    """A decoder's grades on MT-Bench."""
    input:
        decoder=reads("decoder"),
        questions=reads("questions"),
        grader=reads("grader"),
        references=reads("references"),
    output:
        done("grade_decoder"),
    log:
        f"{RESULTS}/logs/grade_decoder/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/grade_decoder/{{run}}.tsv"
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
        launch("scripts/grade_decoder.py")
