"""Training on word substitutions that the search engine finds afresh before each epoch."""

import pandas as pd
from torch import Tensor
from torch.nn import functional

from layerwise.models.tokens import padded
from layerwise.runtime.parts import in_parts
from layerwise.runtime.precision import mixed_precision
from layerwise.runtime.snapshots import Snapshot
from layerwise.search.engine import Search, advance_together
from layerwise.search.resume import saving_answers
from layerwise.search.scores import margin_lost
from layerwise.search.victim import Victim
from layerwise.search.words.draft import Draft
from layerwise.search.words.greedy import by_masking
from layerwise.search.words.lexicons import Union, open_lexicon
from layerwise.search.words.recipe import Recipe, Target
from layerwise.settings.defences import Schedule, Swaps
from layerwise.train.text.fitting import backward, optimise
from layerwise.train.text.task import Task

TOGETHER = 500
BASE_WIDTH, BASE_RATE = 768, 3e-5


def worst_swaps(target: Target) -> Search[Draft]:
    """A greedy search that goes on past the first flip: the worst text teaches more."""
    current, current_score = target.original, target.clean_score
    for position in (yield from by_masking(target)):
        if target.exhausted or not target.may_change_more(current):
            break
        if words := list((yield from target.admissible(current, position))):
            scores, _ = yield from target.ask(target.edits(current, current.spans[position], words))
            if scores.max() > current_score:
                current, current_score = (
                    current.swapped(position, words[scores.argmax()]),
                    float(scores.max()),
                )
    return current


def find_examples(task: Task, recipe: Recipe, rows: pd.DataFrame, epoch: int) -> list[bytes]:
    victim = Victim(task.model, task.dtype)

    def search(start: int) -> pd.DataFrame:
        victim.forget()
        part = rows[start:][:TOGETHER]
        targets = (
            Target(recipe, victim, margin_lost, *each)
            for each in zip(part["text"], part["label"], strict=True)
        )
        with saving_answers(Snapshot(task.checkpoints, "swaps", epoch * len(rows) + start), victim):
            found = advance_together([each.attack() for each in targets])
        return pd.DataFrame({"text": [each.text for each in found]})

    found = in_parts(
        task.checkpoints, f"searching, epoch {epoch + 1}", range(0, len(rows), TOGETHER), search
    )
    task.model.requires_grad_(True).train()
    return task.model.encode(found)


def train(settings: Swaps, task: Task) -> None:
    model, sources = task.model.requires_grad_(True), task.swap_sources
    recipe = Recipe(
        candidates=Union([open_lexicon(each, settings.candidates) for each in sources]),
        search=worst_swaps,
        stop_words=sources[0].stop_words,
        max_changed=settings.max_changed,
        queries_per_word=settings.queries_per_word,
    )
    data = task.split("train", settings.texts)
    adversarial: list[bytes] = []

    def before_epoch(epoch: int) -> None:
        adversarial[:] = find_examples(task, recipe, data.rows, epoch)

    def gradients(rows: Tensor) -> Tensor:
        both = [each[row] for each in (data.sequences, adversarial) for row in rows.tolist()]
        with mixed_precision(model.device, task.dtype):
            clean, attacked = model(*padded(both, model.device)).chunk(2)
        drift = functional.kl_div(
            attacked.log_softmax(1), clean.log_softmax(1), reduction="batchmean", log_target=True
        )
        return backward(
            functional.cross_entropy(clean, data.labels[rows]) + settings.weight * drift
        )

    # Narrow models need, and bear, higher rates.
    rate = settings.learning_rate or BASE_RATE * (BASE_WIDTH / model.config.hidden_size) ** 1.5
    schedule = Schedule(
        epochs=settings.epochs, batch_size=settings.batch_size, learning_rate=rate, warm_up=0.1
    )
    optimise(
        model,
        task.checkpoints,
        data.batches(settings.batch_size, task.seed),
        schedule,
        gradients,
        before_epoch=before_epoch,
    )
