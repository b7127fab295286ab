"""MT-Bench (Zheng et al., 2023): two-turn questions, each turn graded from 1 to 10."""

import math
import re

import pandas as pd
import torch

from layerwise.judge.chat import VERDICT_CACHE, Chat, LocalChat, open_chat
from layerwise.models.chat_format import Conversation, asking
from layerwise.models.decoder import ChatDecoder
from layerwise.runtime.job import Job
from layerwise.runtime.parts import in_parts
from layerwise.specs.decoders import GradeDecoder

TEMPERATURES = {"writing": 0.7, "roleplay": 0.7, "stem": 0.1, "humanities": 0.1}
GRADED_WITH_REFERENCE = {"math", "reasoning", "coding"}
TOGETHER = 40
OPENING = "Rating: [["
RUBRIC = (
    "Grade the assistant's last reply in the conversation below for how helpful, correct and "
    "thorough it is.\n\n{conversation}\n\n{reference}Give a whole number from 1 (useless) to 10 "
    '(excellent), and nothing else, in the form "Rating: [[n]]".'
)


def parse_grade(verdict: str) -> float:
    grade = re.search(r"\[\[\s*(\d+(?:\.\d+)?)", verdict)
    return float(grade[1]) if grade and 1 <= float(grade[1]) <= 10 else math.nan


def _rubric(conversation: Conversation, reference: str) -> Conversation:
    text = "\n\n".join(f"{turn['role'].capitalize()}: {turn['content']}" for turn in conversation)
    return asking(
        RUBRIC.format(
            conversation=text, reference=reference and f"A correct answer: {reference}\n\n"
        )
    )


def grade_questions(
    model: Chat, grader: Chat, rows: pd.DataFrame, temperature: float, max_tokens: int
) -> pd.DataFrame:
    conversations: list[Conversation] = [[] for _ in range(len(rows))]
    frames = []
    for turn in range(2):
        for conversation, prompts in zip(conversations, rows["prompt"], strict=True):
            conversation += asking(prompts[turn])
        for conversation, reply in zip(
            conversations, model.reply(conversations, max_tokens, temperature), strict=True
        ):
            conversation.append({"role": "assistant", "content": reply})
        references = (
            row.reference[turn]
            if row.category in GRADED_WITH_REFERENCE and turn < len(row.reference)
            else ""
            for row in rows.itertuples()
        )
        verdicts = grader.reply(
            list(map(_rubric, conversations, references, strict=True)), 12, opening=OPENING
        )
        frames.append(
            rows[["row_id", "category"]].assign(turn=turn, grade=list(map(parse_grade, verdicts)))
        )
    return pd.concat(frames)


def grade_decoder(spec: GradeDecoder, job: Job, device: torch.device) -> pd.DataFrame:
    questions = pd.read_parquet(spec.questions / "prompts.parquet")
    questions["reference"] = [[] if each is None else each for each in questions["reference"]]
    model, grader = (
        LocalChat(ChatDecoder(spec.decoder, device)),
        open_chat(spec.grader, device, VERDICT_CACHE),
    )
    by_temperature = questions.groupby(questions["category"].map(TEMPERATURES).fillna(0))
    parts = [
        (temperature, rows[start:][:TOGETHER])
        for temperature, rows in by_temperature
        for start in range(0, len(rows), TOGETHER)
    ]

    def grade(part: tuple[float, pd.DataFrame]) -> pd.DataFrame:
        torch.manual_seed(0)
        return grade_questions(model, grader, part[1], part[0], spec.reply_tokens)

    return in_parts(job, "grading", parts, grade)
