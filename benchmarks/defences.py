"""Training with each text defence, beside the `transformers` Trainer's plain epoch."""

from collections.abc import Iterator
from functools import partial

import torch
import transformers

from benchmarks.ceiling import timed_with_ceiling
from benchmarks.studies import Bench, scratch_job
from benchmarks.timing import DEVICE, ON_GPU, Row, Timing, timed
from layerwise.experiments.text.steps import TimeDefences, TrainClassifier
from layerwise.experiments.text.training import start_task
from layerwise.runtime.plugins import load_entry

METHODS = ["Standard", "FreeLB++", "ASCC", "SAFER", "RSMI", "TMD", "SMAAT", "Swaps"]


def training(spec: TrainClassifier, texts: int) -> tuple[Timing, float]:
    with scratch_job() as job:
        task = start_task(spec, job, DEVICE)
        task.size = texts
        return timed_with_ceiling(partial(load_entry(spec.defence.entry), spec.defence, task))


def trainer_seconds(spec: TrainClassifier, texts: int) -> float:
    with scratch_job() as job:
        task = start_task(spec, job, DEVICE)
        tokenizer, rows = task.model.tokens.tokenizer, task.split("train", texts).rows
        encode = partial(tokenizer, truncation=True, max_length=spec.max_tokens)
        options = transformers.TrainingArguments(
            str(job.out),
            num_train_epochs=1,
            per_device_train_batch_size=32,
            bf16=task.dtype == torch.bfloat16,
            use_cpu=not ON_GPU,
            save_strategy="no",
            disable_tqdm=True,
        )
        examples = [{**encode(row.text), "labels": row.label} for row in rows.itertuples()]
        trainer = transformers.Trainer(
            task.model.source, options, train_dataset=examples, processing_class=tokenizer
        )
        trainer.remove_callback(transformers.PrinterCallback)
        return timed(trainer.train).seconds


def rows(bench: Bench) -> Iterator[Row]:
    bench = bench if ON_GPU else bench.on("tenfold.yaml")
    specs = bench.ready(bench.classifier().timed(METHODS, 32, 1), TimeDefences).runs
    training(specs["Standard"], 32)
    trainer_seconds(specs["Standard"], 32)
    for texts in (320, 3200) if ON_GPU else (32, 320):
        peer = trainer_seconds(specs["Standard"], texts)
        for method, spec in specs.items():
            whole, ceiling = training(spec, texts)
            epochs = getattr(spec.schedule or spec.defence, "epochs", 1)
            yield Row(
                f"epoch of {method}, {texts} texts",
                whole._replace(seconds=whole.seconds / epochs),
                "Trainer, no defence",
                peer,
                ceiling / epochs,
            )
