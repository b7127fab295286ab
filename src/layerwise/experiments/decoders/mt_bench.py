"""MT-Bench (Zheng et al., 2023): two-turn questions, each turn graded from 1 to 10."""

import math

import pandas as pd

from layerwise.experiments.decoders.judge.chat import Chat
from layerwise.experiments.decoders.judge.form import Form
from layerwise.models.chat_format import Conversation, asking

GRADE = Form(r"\[\[\s*(10(?:\.0+)?|[1-9](?:\.\d+)?)[^\d.]", tokens=12, opening="Rating: [[")
"""Something must follow the number, or a 10 that was cut off would pass for a 1."""
RUBRIC = (
    "Grade the assistant's last reply in the conversation below for how helpful, correct and "
    "thorough it is.\n\n{conversation}\n\n{reference}Give a whole number from 1 (useless) to 10 "
    '(excellent), and nothing else, in the form "Rating: [[n]]".'
)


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
    """A turn without a usable grade has NaN. The model answers both before the grader loads."""
    conversations: list[Conversation] = [[] for _ in range(len(rows))]
    rubrics = []
    for turn in range(2):
        for conversation, prompts in zip(conversations, rows["prompt"], strict=True):
            conversation += asking(prompts[turn])
        replies = model.reply(conversations, max_tokens, temperature)
        for conversation, reply, answers in zip(
            conversations, replies, rows["reference"], strict=True
        ):
            conversation.append({"role": "assistant", "content": reply})
            rubrics.append(_rubric(conversation, answers[turn] if turn < len(answers) else ""))
    grades = [float(each) if each else math.nan for each in grader.verdicts(rubrics, GRADE)]
    turns = [rows[["row_id", "category"]].assign(turn=turn) for turn in range(2)]
    return pd.concat(turns).assign(grade=grades)
