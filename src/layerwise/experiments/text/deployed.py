"""A trained classifier as it answers in use, randomness included."""

from functools import partial
from pathlib import Path

import torch

from layerwise.jobs.records import read_record
from layerwise.models.text import Classifier
from layerwise.runtime.plugins import load_entry
from layerwise.search.victim import RandomisedVictim, Victim
from layerwise.settings.defences import ANY_DEFENCE, Defence


def deploy(model: Classifier, defence: Defence, folder: Path, dtype: torch.dtype) -> Victim:
    """A randomised defence's module has an `Answer` beside its `train`."""
    if not defence.search_draws:
        return Victim(model, dtype)
    answer = load_entry(f"{defence.entry.rpartition(':')[0]}:Answer")
    return RandomisedVictim(
        model, dtype, partial(answer, defence, folder), defence.search_draws, defence.query_cost
    )


def load_deployed(run: Path, device: torch.device, dtype: torch.dtype) -> tuple[Classifier, Victim]:
    defence = ANY_DEFENCE.validate_python(read_record(run)["settings"]["defence"])
    model = Classifier.load(run).to(device)
    return model, deploy(model, defence, run, dtype)
