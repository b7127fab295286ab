"""How each layer responds to the other members' top singular vectors, over training."""

import math

import pandas as pd

from layerwise.experiments.summaries import SummariseEnsembles
from layerwise.report.summary import Summary

CAPTION = (
    "Top: each layer's mean response to the other members' top singular vectors, which the penalty "
    "pushes below mal (dashed). Bottom: its tracked top singular value. Darker lines are deeper "
    "layers. Values are means over members and seeds."
)


def summarise(spec: SummariseEnsembles) -> Summary:
    frames, findings = [], []
    for row in spec.rows:
        seeds = pd.concat([pd.read_parquet(run / "responses.parquet") for run in row.ensembles])
        means = seeds.groupby(["step", "layer"], as_index=False).mean()
        mal = row.losses.lotos.mal if row.losses.lotos else math.nan
        frames.append(
            means.assign(model=row.model, dataset=row.dataset, method=row.method, mal=mal)
        )
        final = means[means["step"] == means["step"].max()]
        norms = pd.concat([pd.read_parquet(run / "norms.parquet") for run in row.ensembles])
        true = norms["spectral_norm"][norms["kind"] == "layer"]
        findings.append(
            f"{row.method}: in the end the median layer responds with "
            f"{final['cross_response'].median():.2f} to the other members' top vectors. Its true "
            f"spectral norm is {true.median():.2f}, and the largest is {true.max():.2f}."
        )
    numbers = pd.concat(frames)
    return Summary(
        title=spec.title, caption=CAPTION, scale=spec.scale, findings=findings, numbers=numbers
    )
