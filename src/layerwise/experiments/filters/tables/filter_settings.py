"""The settings that the safety filters were trained with, read from their records."""

import pandas as pd

from layerwise.experiments.summaries import SummariseFilterSettings
from layerwise.jobs.records import read_record
from layerwise.report.intervals import Estimate
from layerwise.report.summary import Summary, labelled, tidy


def summarise(spec: SummariseFilterSettings) -> Summary:
    tables = []
    for row in spec.rows:
        settings = read_record(row.trained)["settings"]
        used = (settings["schedule"] or {}) | settings["defence"]
        used["radius"] = used.get("radius", used.get("step_size"))
        names = [
            name
            for name in ("learning_rate", "radius", "steps", "epochs")
            if used.get(name) is not None
        ]
        if names:
            metrics = {name: Estimate(used[name], n=1) for name in names}
            tables.append(labelled(tidy([metrics]).assign(protocol="published"), row, []))
    return Summary(
        title="Settings of the safety filters",
        caption="What each filter was really trained with. FreeLB++ has no ball, so its radius is "
        "the length of one ascent step.",
        scale=spec.scale,
        findings=[],
        numbers=pd.concat(tables),
    )
