"""Makes one labelled data set from an unlabelled one for each class."""

import pandas as pd

from layerwise.data.prepare.splits import read_columns
from layerwise.experiments.text.steps import JoinClasses
from layerwise.jobs.job import Job


def main(spec: JoinClasses, job: Job) -> None:
    columns = {spec.text_column: spec.text_column}
    for split in next(iter(spec.classes.values())).glob("*.parquet"):
        parts = [
            read_columns(source / split.name, columns).assign(**{spec.label_column: name})
            for name, source in spec.classes.items()
        ]
        pd.concat(parts).drop(columns="row_id").to_parquet(job.out / split.name, index=False)
