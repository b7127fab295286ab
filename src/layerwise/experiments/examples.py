"""The per-example records of attacks and evaluations."""

from pathlib import Path

import pandas as pd


def read_examples(runs: list[Path]) -> pd.DataFrame:
    return pd.concat([pd.read_parquet(run / "examples.parquet") for run in runs], ignore_index=True)
