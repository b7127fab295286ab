"""Scores a classifier on its held-out, test and ready-made adversarial texts."""

import pandas as pd
import torch

from layerwise.data.prepare.texts import read_texts
from layerwise.experiments.text.deployed import load_deployed
from layerwise.experiments.text.steps import EvaluateClassifier
from layerwise.experiments.text.verdicts import clean_facts
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device
from layerwise.runtime.parts import in_parts
from layerwise.runtime.snapshots import Snapshot
from layerwise.search.resume import saving_answers


def main(spec: EvaluateClassifier, job: Job) -> None:
    device = start_device(job)
    _, victim = load_deployed(spec.classifier, device, torch.float32)

    def evaluate(split: str) -> pd.DataFrame:
        torch.manual_seed(0)
        if spec.adversarial and split == "adversarial":
            rows, _ = read_texts(spec.adversarial, spec.adversarial_split, spec.layout)
        else:
            rows = pd.read_parquet(spec.texts / f"{split}.parquet")[: spec.examples]
        victim.forget()
        with saving_answers(Snapshot(job.progress, f"evaluation-{split}"), victim):
            facts = clean_facts(victim, rows)
        return facts[["row_id", "label", "clean_correct", "margin"]].assign(split=split)

    found = in_parts(
        job.progress,
        "evaluation",
        ["validation", "test", "adversarial"][: 3 if spec.adversarial else 2],
        evaluate,
    )
    found.to_parquet(job.out / "examples.parquet")
