"""Texts that an attack flipped, for people to read."""

from collections.abc import Iterator

from layerwise.experiments.text.tables.classifiers import (
    AttackedClassifier,
)
from layerwise.jobs.records import notes_of
lazy from layerwise.experiments.examples import read_examples
lazy from layerwise.report.summary import Example


def flipped_texts(row: AttackedClassifier) -> Iterator[Example]:
    """For each attack, a short text that it flipped; three texts if there is one attack."""
    shown: set[int] = set()
    for attack, seeds in row.attacks.items():
        records, labels = read_examples(seeds[0]), notes_of(seeds[0][0])["labels"]
        if "final_text" not in records:
            continue
        flipped = records[records["outcome"] == "flipped"].drop_duplicates("row_id")
        fresh = flipped[~flipped["row_id"].isin(shown)]
        for record in fresh.sort_values(
            "text", key=lambda texts: texts.str.len() // 300, kind="stable"
        )[: max(3 // len(row.attacks), 1)].itertuples():
            shown.add(record.row_id)
            pieces: list[tuple[str, str | None]] = []
            done = 0
            for swap in record.swaps:
                start, end = int(swap["start"]), int(swap["end"])
                pieces += [
                    (record.final_text[done:start], None),
                    (record.final_text[start:end], swap["was"]),
                ]
                done = end
            yield Example(
                about=f"{row.model} ({row.method}) on {row.dataset}, {attack}: "
                f"{labels[record.label]} becomes {labels[int(record.prediction)]}",
                pieces=[*pieces, (record.final_text[done:], None)],
            )
