"""How long a step of an ensemble takes."""

from layerwise.runtime.clock import seconds_of
from layerwise.train.ensembles.step import EnsembleStep
from layerwise.train.replay import WARM_UP_STEPS


def seconds_a_step(step: EnsembleStep, steps: int) -> float:
    """Steps between clip events, plus the events' share."""
    recipe = step.recipe
    full = [n for n in range(1, 11) if len(step.batches.at(n)) == recipe.batch_size] or [1]

    def run() -> None:
        for count in range(steps):
            step.update(full[count % len(full)])

    events = seconds_of(step.clip_layers) / recipe.clip_every
    return seconds_of(run) / steps + events + seconds_of(step.clip_pairs) / recipe.pair_clip_every


def warmed_up(step: EnsembleStep) -> EnsembleStep:
    # A GPU must have captured the graph of every variant that is timed.
    seconds_a_step(step, 10 * (WARM_UP_STEPS + 1) if step.device.type == "cuda" else 1)
    return step
