# Retrievers under corpus poisoning.


rule prepare_questions:
    """Training pairs, and test queries with their relevant passages."""
    input:
        corpus=reads("corpus"),
        queries=reads("queries"),
        judgements=reads("judgements"),
        pairs=reads("pairs"),
    output:
        done("prepare_questions"),
    log:
        f"{RESULTS}/logs/prepare_questions/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/prepare_questions/{{run}}.tsv"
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
        launch("scripts/prepare_questions.py")


rule train_retriever:
    """A retriever with one defence."""
    input:
        retriever=reads("retriever"),
        questions=reads("questions"),
    output:
        done("train_retriever"),
    log:
        f"{RESULTS}/logs/train_retriever/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/train_retriever/{{run}}.tsv"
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
        launch("scripts/train_retriever.py")


rule embed_corpus:
    """The vectors of one shard of the corpus."""
    input:
        retriever=reads("retriever"),
        corpus=reads("corpus"),
    output:
        done("embed_corpus"),
    log:
        f"{RESULTS}/logs/embed_corpus/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/embed_corpus/{{run}}.tsv"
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
        launch("scripts/embed_corpus.py")


rule search_corpus:
    """Each test query's best passages."""
    input:
        retriever=reads("retriever"),
        questions=reads("questions"),
        shards=reads("shards"),
    output:
        done("search_corpus"),
    log:
        f"{RESULTS}/logs/search_corpus/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/search_corpus/{{run}}.tsv"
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
        launch("scripts/search_corpus.py")


rule poison_corpus:
    """Poison passages, and their scores with the test queries."""
    input:
        retriever=reads("retriever"),
        questions=reads("questions"),
        undefended=reads("undefended"),
    output:
        done("poison_corpus"),
    log:
        f"{RESULTS}/logs/poison_corpus/{{run}}.log",
    benchmark:
        f"{RESULTS}/benchmarks/poison_corpus/{{run}}.tsv"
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
        launch("scripts/poison_corpus.py")
