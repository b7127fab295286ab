"""MT-Bench's reference answers, which GPT-4 wrote and FastChat grades against."""

import json
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import pandas as pd

from layerwise.errors import UserError
from layerwise.experiments.decoders.steps import ReferenceFiles

GRADED_WITH_REFERENCE = {"math", "reasoning", "coding"}


def _by_question(download: Path) -> dict[int, Any]:
    lines = next((download / "files").iterdir()).read_bytes().splitlines()
    return {row["question_id"]: row for row in map(json.loads, filter(None, lines))}


def references_of(questions: pd.DataFrame, files: ReferenceFiles | None) -> list[list[str]]:
    """For each question, an answer to each turn that has one. Without `files`, the table's own."""
    if files is None:
        given = questions.get("reference", [None] * len(questions))
        return [
            list(answers) if category in GRADED_WITH_REFERENCE and answers is not None else []
            for category, answers in zip(questions["category"], given, strict=True)
        ]
    asked = _by_question(files.questions)
    answers_to = {
        asked[number]["turns"][0]: row["choices"][0]["turns"]
        for number, row in _by_question(files.answers).items()
    }

    def answers(question: str) -> list[str]:
        # By wording, since a copy of the questions may number them anew or mend a letter.
        for known in get_close_matches(question, answers_to, n=1, cutoff=0.9):
            return list(answers_to[known])
        raise UserError(
            f"`mt_bench_references` has no answer to {question[:60]!r}. For questions of your "
            "own, set it to null and give them a `reference` column."
        )

    return [
        answers(row.prompt[0]) if row.category in GRADED_WITH_REFERENCE else []
        for row in questions.itertuples()
    ]
