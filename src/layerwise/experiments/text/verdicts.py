"""The caller, not the attack, checks the budget and judges the final text, in float32."""

from difflib import SequenceMatcher

import numpy as np
import pandas as pd

from layerwise.errors import UserError
from layerwise.search.scores import margins, one_minus_probability
from layerwise.search.victim import Victim, wrong_share
from layerwise.search.words.draft import Draft
from layerwise.search.words.recipe import Recipe


def require_within_limits(recipe: Recipe, original: str, final: str) -> None:
    before, after = Draft(original), Draft(final)
    changed = after.changes_from(before) if len(after) == len(before) else None
    if (
        changed is None
        or len(changed) > recipe.most_changes(before)
        or any(before.words[position] in recipe.stop_words for position in changed)
    ):
        raise UserError(
            "The attack added or removed words, changed a stop word or changed too many, in the "
            f"text that starts {original[:40]!r}. Mend the attack."
        )


def swaps_between(original: str, final: str) -> list[dict[str, object]]:
    """Each changed span of the final text, and the words that it replaced."""
    before, after = Draft(original), Draft(final)
    if len(before) == len(after):
        blocks = [(at, at + 1, at, at + 1) for at in after.changes_from(before)]
    else:
        edits = SequenceMatcher(None, before.words, after.words, autojunk=False).get_opcodes()
        blocks = [edit[1:] for edit in edits if edit[0] != "equal"]
    starts = [*(start for start, _ in after.spans), len(final)]
    return [
        {
            "start": starts[first],
            "end": after.spans[stop - 1][1] if stop > first else starts[first],
            "was": " ".join(before.words[old_first:old_stop]),
        }
        for old_first, old_stop, first, stop in blocks
    ]


def clean_facts(victim: Victim, rows: pd.DataFrame) -> pd.DataFrame:
    """`rows` with what the model makes of each clean text, in one answer."""
    logits = victim.judge(victim.model.encode(rows), once=True)[:, 0]
    if not np.isfinite(logits).all():
        raise UserError("The model's logits are not finite, so it cannot be attacked. Retrain it.")
    each = [(row[None], label) for row, label in zip(logits, rows["label"], strict=True)]
    return rows.assign(
        clean_correct=logits.argmax(1) == rows["label"],
        margin=[margins(row, label)[0] for row, label in each],
        saturated=[one_minus_probability(row, row.argmax(), row)[0] == 0 for row, _ in each],
        truncated=[victim.tokens.is_truncated(text) for text in rows["text"]],
    )


def judged(
    victim: Victim, rows: pd.DataFrame, attempts: pd.DataFrame, component: str
) -> pd.DataFrame:
    """One row for each text, with its worst attempt. A text that is wrong anyway is `skipped`.

    `outcome` is the judge's, from the final text tokenised afresh. `claimed` is the search's own
    word, which is all that the authors' protocol asks for against a randomised defence.
    """
    texts, labels = attempts["final_text"].tolist(), attempts["label"].tolist()
    answers = list(victim.judge(victim.tokens.encode(texts))) if texts else []
    attempts = attempts.assign(
        prediction=pd.array([np.bincount(each.argmax(1)).argmax() for each in answers], "Int64"),
        flipped=pd.array(
            [wrong_share(*each) > 0.5 for each in zip(answers, labels, strict=True)], "boolean"
        ),
    )
    worst = attempts.sort_values("flipped", ascending=False, kind="stable").drop_duplicates(
        "row_id"
    )
    records = rows.merge(worst.drop(columns="label"), on="row_id", how="left")
    flipped = records.pop("flipped").fillna(False).astype(bool)
    claimed = (
        flipped if victim.confirms_flips else records["claimed"].astype("boolean").fillna(False)
    )
    finals = zip(records["text"], records["final_text"], strict=True)
    return records.assign(
        component=component,
        outcome=flipped.map({True: "flipped", False: "held"}).where(
            records["clean_correct"], "skipped"
        ),
        claimed=claimed.astype(bool),
        queries=records["queries"].fillna(0).astype("int64"),
        final_text=records["final_text"].astype("string"),
        swaps=[
            swaps_between(text, final) if isinstance(final, str) else None for text, final in finals
        ],
    )
