"""Runs on retrievers."""

import math
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from layerwise.experiments.downloads import plan as fetch
from layerwise.experiments.retrieval import steps as specs
from layerwise.jobs.costs import Cost
from layerwise.jobs.runs import Plan
from layerwise.report.steps import Row
from layerwise.settings.retrieval import Questions, Retrievers, Scoring


class PoisonedRetriever(Row):
    """One seed's."""

    trained: Path
    ranking: Path
    poisoned: dict[int, Path]


def retriever_runs(plan: Plan, target: Retrievers) -> tuple[Path, list[PoisonedRetriever]]:
    """The prepared questions, and a row for each method and seed."""
    corpus = fetch.dataset(plan, target.corpus, ["corpus"])
    prepared = specs.PrepareQuestions(
        corpus=corpus,
        queries=fetch.dataset(plan, target.queries, ["queries"]),
        judgements=fetch.dataset(plan, target.judgements, ["test"]),
        pairs=fetch.dataset(plan, target.pairs, ["train"]) if target.pairs else None,
        sizes=Questions(**target.model_dump(include=set(Questions.model_fields))),
    )
    cost = Cost(start_minutes=2, memory_gib=4, disk_mib=60)
    questions = plan.add("prepare_questions", "questions", prepared, cost)
    size = fetch.model_gib(plan, target.source)
    # Shares of NQ's corpus, and of its training pairs with BERT-base.
    corpus_share = min(
        plan.runs[corpus].guess.disk_mib / 730, (target.corpus_size or math.inf) / 2.7e6
    )
    pairs_share = (target.train_size or 100_000) / 100_000 * size / fetch.BERT_GIB
    inference = Cost(memory_gib=8, bulk_gib=2, card_gib=1.5 + 4 * size)
    scoring = Scoring(**target.model_dump(include=set(Scoring.model_fields)))
    pretrained, rows = fetch.model(plan, target.source), list[PoisonedRetriever]()

    def encoding(retriever: Path) -> dict[str, Any]:
        return {"retriever": retriever, "scoring": scoring, "precision": plan.study.text.precision}

    standards: dict[int, PoisonedRetriever] = {}
    for (method, defence), seed in product(target.methods.items(), plan.study.text.seeds):
        start = standards[seed].trained if defence.use == "smaat" else pretrained
        training = specs.TrainRetriever(
            **encoding(start), questions=questions, defence=defence, seed=seed
        )
        passes = defence.epochs * (defence.steps if defence.use == "freelb" else 1)
        cost = Cost(
            kind=defence.use,
            work_minutes=2 * passes * pairs_share,
            memory_gib=12,
            bulk_gib=2,
            disk_mib=1024 * size,
            card_gib=2 + 28 * size,
        )
        name = f"{plan.about(pretrained)}--{defence.use}"
        model = plan.add("train_retriever", name, training, cost)
        plan.name_model(model, target.model, method, f"seed {seed}")
        shards = [
            plan.add(
                "embed_corpus",
                name,
                specs.EmbedCorpus(
                    **encoding(model),
                    corpus=corpus,
                    shard=shard,
                    shards=target.shards,
                    corpus_size=target.corpus_size,
                ),
                replace(
                    inference,
                    work_minutes=8 * corpus_share / target.shards,
                    disk_mib=7900 * corpus_share / target.shards,
                ),
            )
            for shard in range(target.shards)
        ]
        search = specs.SearchCorpus(
            **encoding(model), questions=questions, shards=shards, depth=max(target.depths)
        )
        poisoned = {}
        for count in target.passages:
            poison = specs.PoisonCorpus(
                **encoding(model),
                questions=questions,
                passages=count,
                poisoning=target.poisoning,
                undefended=standards[seed].poisoned[count] if seed in standards else None,
            )
            cost = replace(
                inference,
                start_minutes=0.2 + pairs_share,
                work_minutes=count * target.poisoning.steps / 6000,
            )
            poisoned[count] = plan.add("poison_corpus", name, poison, cost)
        rows.append(
            PoisonedRetriever(
                model=target.model,
                dataset=target.dataset,
                method=method,
                trained=model,
                ranking=plan.add(
                    "search_corpus",
                    name,
                    search,
                    replace(inference, work_minutes=corpus_share, disk_mib=5),
                ),
                poisoned=poisoned,
            )
        )
        standards.setdefault(seed, rows[-1])
    return questions, rows
