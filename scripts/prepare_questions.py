"""Prepares a retriever's training pairs and test queries."""

import pandas as pd

from layerwise.data.prepare.questions import passages
from layerwise.data.prepare.splits import read_columns
from layerwise.errors import UserError
from layerwise.experiments.retrieval.steps import PrepareQuestions
from layerwise.jobs.job import Job


def main(spec: PrepareQuestions, job: Job) -> None:
    """Writes `test` (`query_id, query, relevant`) and `pairs` (`query, passage`)."""
    columns = {"query_id": "query-id", "id": "corpus-id", "score": "score"}
    judged = read_columns(spec.judgements / "test.parquet", columns).query("score > 0")
    judged = judged.astype({"query_id": str, "id": str}).drop_duplicates(["query_id", "id"])
    found = [
        part[part["id"].isin(judged["id"])].reset_index(names="place")
        for part in passages(spec.corpus)
    ]
    queries = read_columns(spec.queries / "queries.parquet", {"query_id": "_id", "query": "text"})
    gold = judged.merge(pd.concat(found), on="id").merge(
        queries.astype({"query_id": str}), on="query_id"
    )
    if len(gold) != len(judged):
        raise UserError("The judgements name queries or passages that are missing or listed twice.")
    grouped = gold.groupby(["query_id", "query"], as_index=False)
    questions = grouped.agg(relevant=("place", list), passage=("passage", "first"))
    questions = questions.sample(frac=1, random_state=0)
    test = questions[: spec.sizes.test_size]
    pairs = questions[len(test) :]
    if spec.pairs:
        pairs = read_columns(spec.pairs / "train.parquet", {"query": "query", "passage": "answer"})
    pairs = pairs[~pairs["query"].isin(test["query"])].sample(frac=1, random_state=0)
    if len(pairs) < 20:
        raise UserError(f"Only {len(pairs)} queries are left to train on. Lower `test_size`.")
    test.drop(columns="passage").to_parquet(job.out / "test.parquet", index=False)
    pairs[["query", "passage"]][: spec.sizes.train_size].to_parquet(
        job.out / "pairs.parquet", index=False
    )
