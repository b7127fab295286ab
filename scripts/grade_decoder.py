"""Grades a decoder's answers to MT-Bench."""

import pandas as pd
import torch

from layerwise.experiments.decoders.judge.chat import VERDICT_CACHE, LocalChat, open_chat
from layerwise.experiments.decoders.mt_bench import grade_questions
from layerwise.experiments.decoders.references import references_of
from layerwise.experiments.decoders.steps import GradeDecoder
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device
from layerwise.models.in_turn import InTurn
from layerwise.runtime.parts import in_parts

TEMPERATURES = {"writing": 0.7, "roleplay": 0.7, "stem": 0.1, "humanities": 0.1}
TOGETHER = 40


def main(spec: GradeDecoder, job: Job) -> None:
    device = start_device(job)
    questions = pd.read_parquet(spec.questions / "prompts.parquet")
    questions["reference"] = references_of(questions, spec.references)
    decoders = InTurn(device)
    model = LocalChat(spec.decoder, decoders)
    grader = open_chat(spec.grader, decoders, VERDICT_CACHE)
    by_temperature = questions.groupby(questions["category"].map(TEMPERATURES).fillna(0))
    parts = [
        (temperature, rows[start:][:TOGETHER])
        for temperature, rows in by_temperature
        for start in range(0, len(rows), TOGETHER)
    ]

    def grade(part: tuple[float, pd.DataFrame]) -> pd.DataFrame:
        torch.manual_seed(0)
        return grade_questions(model, grader, part[1], part[0], spec.reply_tokens)

    found = in_parts(job.progress, "grading", parts, grade)
    found.to_parquet(job.out / "examples.parquet")
