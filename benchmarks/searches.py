"""The published search of one engine on one shard, set up in the same way for ours and the peer."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from layerwise.experiments.text.attack import Attempt, Engine
from layerwise.experiments.text.deployed import load_deployed
from layerwise.experiments.text.steps import AttackTexts
from layerwise.experiments.text.verdicts import clean_facts
from layerwise.jobs.start import best_device
from layerwise.runtime.precision import compute_dtype
from layerwise.search.scores import one_minus_probability
from layerwise.search.victim import Victim

WARM_UP = "A short text warms up lexicons and kernels."


def warm_search(
    spec: AttackTexts, make_engine: Callable[[AttackTexts, Victim], Engine]
) -> Callable[[], list[Attempt]]:
    """Attacks the sample's first `spec.count` texts that the model, without noise, gets right."""
    device = best_device()
    model, victim = load_deployed(spec.classifier, device, compute_dtype(spec.precision, device))
    engine = make_engine(spec, victim)
    rows = clean_facts(Victim(model, victim.dtype), pd.read_parquet(spec.sample / "sample.parquet"))
    rows = rows[rows["clean_correct"]][: spec.count]
    victim.begin(audited=False)
    engine.attack([WARM_UP], [0], one_minus_probability)
    victim.forget()
    return partial(engine.attack, list(rows["text"]), list(rows["label"]), one_minus_probability)
