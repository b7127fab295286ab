"""Grading MT-Bench."""

import json

import pandas as pd
import pytest
import world as made_up
from chats import KEY, Scripted, answer, serving

from layerwise.errors import UserError
from layerwise.experiments.decoders.mt_bench import GRADE, grade_questions
from layerwise.experiments.decoders.plan import DecoderRuns
from layerwise.experiments.decoders.references import references_of
from layerwise.experiments.decoders.steps import ReferenceFiles
from layerwise.experiments.examples import read_examples

QUESTIONS = pd.DataFrame(
    {
        "row_id": [0, 1],
        "category": ["math", "writing"],
        "prompt": [["What is the sum of two and two?", "q2"]] * 2,
        "reference": [["r1", "r2"]] * 2,
    }
)


def test_both_turns_are_graded_in_context_with_references_where_they_count():
    rows = QUESTIONS.assign(reference=references_of(QUESTIONS, None))
    model = Scripted(lambda each: f"a{len(each)}")
    grader = Scripted(lambda each: "Rating: [[9]]" if "r2" in each[0]["content"] else "[[4]]")
    assert grade_questions(model, grader, rows, 0, 5)["grade"].tolist() == [4, 4, 9, 4]
    assert [turn["content"] for turn in model.asked[-1]][1:] == ["a1", "q2"]
    assert "a3" not in grader.asked[0][0]["content"]


@pytest.mark.parametrize(
    ("reply", "grade"),
    [("It is good. Rating: [[10]]", "10"), ("[[ 7.5 ]]", "7.5")]
    + [(each, None) for each in ("eleven", "[[11]]", "[[0]]", "[[10.5]]", "Rating: [[1", "")],
)
def test_only_a_whole_grade_on_the_scale_is_read(reply, grade):
    assert GRADE.verdict(reply) == GRADE.verdict(GRADE.excerpt(reply)) == grade


def fastchats(folder, question):
    rows = {
        "questions": {"question_id": 111, "category": "math", "turns": [question, "q2"]},
        "answers": {"question_id": 111, "choices": [{"turns": ["first answer", "second answer"]}]},
    }
    return {
        name: made_up.offered(folder / f"{name}.jsonl", json.dumps(row) + "\n")
        for name, row in rows.items()
    }


def test_the_grader_is_shown_fastchats_answers_and_not_the_tables(lab, tmp_path, monkeypatch):
    monkeypatch.setenv("TEST_KEY", KEY)
    with serving() as server:
        server.then = lambda asked: answer(
            "[[9]]" if "second answer" in str(asked) else "[[5]]" if "first" in str(asked) else None
        )
        references = fastchats(tmp_path, "a plot.")
        plan = lab.plan(decoders={"grader": server.settings, "mt_bench_references": references})
        runs = DecoderRuns(plan, "TinyChat")
        grades = read_examples([lab.run(plan, runs.graded(runs.undefended))])
    by_category = grades.set_index("category")["grade"]
    assert by_category["math"].tolist() == [5, 9]
    assert by_category["writing"].isna().all()


def test_a_question_without_its_answer_is_named(tmp_path):
    for name in ("questions", "answers"):
        (tmp_path / name / "files").mkdir(parents=True)
        fastchats(tmp_path, "Another question")
        (tmp_path / f"{name}.jsonl").move_into(tmp_path / name / "files")
    files = ReferenceFiles(questions=tmp_path / "questions", answers=tmp_path / "answers")
    with pytest.raises(UserError, match="no answer to 'What is the sum"):
        references_of(QUESTIONS, files)
