"""Splits labelled texts."""

from layerwise.data.prepare.splits import shuffled
from layerwise.data.prepare.texts import split_texts
from layerwise.experiments.text.steps import PrepareTexts
from layerwise.jobs.job import Job


def main(spec: PrepareTexts, job: Job) -> None:
    splits, dropped = split_texts(spec.dataset, spec.layout)
    for name, rows in splits.items():
        shuffled(rows, spec.layout.split_seed).to_parquet(job.out / f"{name}.parquet", index=False)
    counts = {name: len(rows) for name, rows in splits.items()}
    job.notes |= {"labels": spec.layout.labels, "rows": counts, "dropped_rows": dropped}
