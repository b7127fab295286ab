"""No defence: a checkpoint as it is, or plain fine-tuning."""

from layerwise.settings.defences import Standard
from layerwise.train.text.fitting import backward, cross_entropy, fine_tune
from layerwise.train.text.task import Task


def train(_settings: Standard, task: Task) -> None:
    if schedule := task.schedule:
        fine_tune(
            task, schedule, lambda rows: backward(cross_entropy(task, *task.train.batch(rows)))
        )
