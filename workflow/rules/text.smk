# Text classifiers: their defences, and word attacks on them.


rule prepare_texts:
    """Training, validation and test texts."""
    input:
        dataset=reads("dataset"),
    output:
        done("prepare_texts"),
    log:
        f"{RESULTS}/logs/prepare_texts/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/prepare_texts/{{run}}.tsv"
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
        launch("scripts/prepare_texts.py")


rule sample_texts:
    """The texts that every defence is attacked on."""
    input:
        texts=reads("texts"),
    output:
        done("sample_texts"),
    log:
        f"{RESULTS}/logs/sample_texts/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/sample_texts/{{run}}.tsv"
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
        launch("scripts/sample_texts.py")


rule find_neighbours:
    """A lexicon of each word's nearest vectors."""
    input:
        vectors=reads("vectors"),
    output:
        done("find_neighbours"),
    log:
        f"{RESULTS}/logs/find_neighbours/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/find_neighbours/{{run}}.tsv"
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
        launch("scripts/find_neighbours.py")


rule calibrate_similarity:
    """How a sentence encoder scores good and bad swaps."""
    input:
        texts=reads("texts"),
        lexicon=reads("lexicon"),
        sentence_encoder=reads("sentence_encoder"),
    output:
        done("calibrate_similarity"),
    log:
        f"{RESULTS}/logs/calibrate_similarity/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/calibrate_similarity/{{run}}.tsv"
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
        launch("scripts/calibrate_similarity.py")


rule train_classifier:
    """A classifier with one defence."""
    input:
        start=reads("start"),
        texts=reads("texts"),
        representations=reads("representations"),
        geometry=reads("geometry"),
        lexicon=reads("lexicon"),
        swap_sources=reads("swap_sources"),
    output:
        done("train_classifier"),
    log:
        f"{RESULTS}/logs/train_classifier/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/train_classifier/{{run}}.tsv"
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
        launch("scripts/train_classifier.py")


rule evaluate_classifier:
    """Accuracy on held-out, test and ready-made adversarial texts."""
    input:
        classifier=reads("classifier"),
        texts=reads("texts"),
        adversarial=reads("adversarial"),
    output:
        done("evaluate_classifier"),
    log:
        f"{RESULTS}/logs/evaluate_classifier/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/evaluate_classifier/{{run}}.tsv"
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
        launch("scripts/evaluate_classifier.py")


rule attack_texts:
    """One word attack on one shard of texts, under both protocols."""
    input:
        classifier=reads("classifier"),
        sample=reads("sample"),
        resources=reads("resources"),
        undefended=reads("undefended"),
    output:
        done("attack_texts"),
    log:
        f"{RESULTS}/logs/attack_texts/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/attack_texts/{{run}}.tsv"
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
        launch("scripts/attack_texts.py")


rule attack_with_textattack:
    """The same by one of TextAttack's own recipes."""
    input:
        classifier=reads("classifier"),
        sample=reads("sample"),
        resources=reads("resources"),
        undefended=reads("undefended"),
    output:
        done("attack_with_textattack"),
    log:
        f"{RESULTS}/logs/attack_with_textattack/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/attack_with_textattack/{{run}}.tsv"
    priority: pilots_first
    conda:
        environment("textattack")
    container:
        image("textattack")
    threads: gpu_threads
    resources:
        gpu=1,
        mem_mb=memory_mb,
        runtime=minutes,
        launcher=launcher("textattack"),
    shell:
        launch("scripts/attack_with_textattack.py")


rule time_defences:
    """Training and inference times of several defences on one device."""
    input:
        runs=reads("runs"),
    output:
        done("time_defences"),
    log:
        f"{RESULTS}/logs/time_defences/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/time_defences/{{run}}.tsv"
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
        launch("scripts/time_defences.py")
