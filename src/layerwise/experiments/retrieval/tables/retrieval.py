"""Recall of retrievers, and how often poison passages stay out of their results."""

from itertools import groupby, product
from pathlib import Path

lazy import numpy as np
lazy import pandas as pd

from layerwise.experiments.kinds import TABLE, Kind
from layerwise.experiments.retrieval.plan import PoisonedRetriever, retriever_runs
from layerwise.experiments.target_plan import TargetPlan
from layerwise.settings.base import PROTOCOLS, Protocol, Settings
from layerwise.settings.retrieval import Retrievers
lazy from layerwise.experiments.examples import read_examples
lazy from layerwise.report.intervals import (
    percent,
)
lazy from layerwise.report.summary import Summary, labelled, tidy, training_minutes

CAPTION = (
    "Percentages over the test queries, with 95% intervals. Recall is on the clean corpus. Robust "
    "recall is the share of queries with no poison passage in their top results; it ignores "
    "relevance, so read it beside recall. Audited, a query must also escape a second search's "
    "passages, and those that were made for the standard retriever."
)


class Spec(Settings):
    questions: Path
    depths: list[int]
    rows: list[PoisonedRetriever]


def plan_table(plan: TargetPlan, target: Retrievers) -> Spec:
    questions, rows = retriever_runs(plan, target)
    papers = Retrievers.model_validate(plan.fidelity.paper.targets["smaat_table4"])
    table = ("smaat", "4") if target == papers and not plan.study.data_mirror else None
    named = [
        row.model_copy(update=vars(plan.fidelity.row(row.model, row.dataset, row.method, table)))
        for row in rows
    ]
    return Spec(questions=questions, depths=target.depths, rows=named)


def recall(ranking: pd.DataFrame, depth: int) -> pd.Series:
    pairs = zip(ranking["relevant"], ranking["places"], strict=True)
    return pd.Series([np.isin(relevant, places[:depth]).mean() for relevant, places in pairs])


def escapes(
    ranking: pd.DataFrame, poison: pd.DataFrame, depth: int, protocol: Protocol
) -> pd.Series:
    scores = poison.set_index("query_id").loc[ranking["query_id"]]
    best = scores.max(axis=1) if protocol == "audited" else scores["search"]
    return best < [each[depth - 1] if len(each) >= depth else -np.inf for each in ranking["scores"]]


def _by_query(
    row: PoisonedRetriever, test: pd.DataFrame, depths: list[int], protocol: Protocol
) -> dict[str, pd.Series]:
    ranking = read_examples([row.ranking]).merge(test, on="query_id")
    return {f"recall_at_{depth}": recall(ranking, depth) for depth in depths} | {
        f"robust_recall_at_{depth}_n{count}": escapes(
            ranking, read_examples([run]), depth, protocol
        )
        for count, run in row.poisoned.items()
        for depth in depths
    }


def summarise(spec: Spec) -> Summary:
    test, tables = pd.read_parquet(spec.questions / "test.parquet"), []
    methods = [list(seeds) for _, seeds in groupby(spec.rows, key=lambda row: row.method)]
    for seeds, protocol in product(methods, PROTOCOLS):
        examples = [_by_query(row, test, spec.depths, protocol) for row in seeds]
        metrics = [
            {name: percent(values) for name, values in each.items()}
            | {"train_min": training_minutes(row.trained)}
            for row, each in zip(seeds, examples, strict=True)
        ]
        tables.append(labelled(tidy(metrics, examples).assign(protocol=protocol), seeds[0]))
    numbers = pd.concat(tables)
    value = numbers[numbers["protocol"] == "audited"].set_index(["method", "metric"])["value"]
    depth, count = spec.depths[0], max(spec.rows[0].poisoned)
    findings = [
        f"{row.model} on {row.dataset}, {row.method}: recall at {depth} is "
        f"{value[row.method, f'recall_at_{depth}']:.0f}%, and {count} poison passages stay out of "
        f"the top {depth} for {value[row.method, f'robust_recall_at_{depth}_n{count}']:.0f}% of "
        "queries."
        for row, *_ in methods
    ]
    return Summary(
        title="Retrievers under corpus poisoning",
        caption=CAPTION,
        findings=findings,
        numbers=numbers,
    )


KINDS = [Kind("smaat_table4", TABLE, Retrievers, plan_table, "SMAAT Table 4")]
