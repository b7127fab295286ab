"""Text classifiers' accuracy, clean and under attack."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import pandas as pd

from layerwise.experiments.examples import read_examples
from layerwise.experiments.summaries import AttackedClassifier, SummariseRobustness
from layerwise.experiments.text.tables.survival import Survival
from layerwise.jobs.records import notes_of, read_record
from layerwise.report.intervals import Estimate, across_seeds, over_seeds, paired_points, percent
from layerwise.report.summary import Example, Summary, labelled, tidy
from layerwise.settings.base import PROTOCOLS, Protocol

CAPTION = (
    "Percentages of the attacked test texts, with 95% intervals. The published protocol is the "
    "authors' search on probabilities. To count as audited, a text must also survive a search on "
    "the logit margin and the examples that fooled the standard model."
)


def survivals(row: AttackedClassifier) -> list[Survival]:
    """One for each seed."""
    return [
        Survival(dict(zip(row.attacks, map(read_examples, shards), strict=True)))
        for shards in zip(*row.attacks.values(), strict=True)
    ]


def numbers_of(seeds: list[Survival], clean: Sequence[pd.Series] = ()) -> pd.DataFrame:
    """`clean` holds each seed's predictions on a larger sample."""
    tables = []
    for protocol in PROTOCOLS:
        metrics, examples = (
            [seed.metrics(protocol) for seed in seeds],
            [seed.examples(protocol) for seed in seeds],
        )
        for estimates, values, correct in zip(metrics, examples, clean, strict=False):
            estimates["clean_acc_all"], values["clean_acc_all"] = percent(correct), correct
        tables.append(tidy(metrics, examples).assign(protocol=protocol))
    return pd.concat(tables, ignore_index=True)


def _larger_samples(row: AttackedClassifier) -> list[pd.Series]:
    evaluations = (read_examples([run]) for run in row.evaluations)
    return [each["clean_correct"][each["split"] == row.split] for each in evaluations]


def gain(first: list[Survival], second: list[Survival], protocol: Protocol) -> Estimate:
    """In mean accuracy under attack, paired over texts."""
    ours, theirs = ([seed.on_average(protocol) for seed in each] for each in (first, second))
    return across_seeds(paired_points, ours, theirs, most=100)


def summarise(spec: SummariseRobustness) -> Summary:
    measured = [(row, survivals(row)) for row in spec.rows]
    tables = [
        labelled(numbers_of(seeds, _larger_samples(row)), row, spec.published)
        for row, seeds in measured
    ]
    findings = []
    examples: list[Example] = []
    for _, group in groupby(measured, key=lambda each: (each[0].model, each[0].dataset)):
        rows = list(group)
        findings.append(comparison(rows))
        examples += _examples(rows[0][0])
    if spec.other_limits:
        limits, finding = _other_limits(spec)
        tables.append(limits)
        findings.append(finding)
    return Summary(
        title="Text classifiers under word substitution",
        caption=CAPTION,
        scale=spec.scale,
        findings=findings,
        examples=examples[:6],
        numbers=pd.concat(tables),
    )


def _other_limits(spec: SummariseRobustness) -> tuple[pd.DataFrame, str]:
    row = spec.rows[0]
    attack, seeds = list(row.attacks.items())[-1]
    usual = read_record(seeds[0][0])["settings"]["attack"]["window_keeps"]
    shards = dict(sorted({usual: seeds[0], **spec.other_limits}.items()))
    held = {keeps: Survival({attack: read_examples(each)}) for keeps, each in shards.items()}
    metrics = {
        protocol: {
            f"aua_{attack}@keeps_{keeps:g}": percent(each.under(attack, protocol))
            for keeps, each in held.items()
        }
        for protocol in PROTOCOLS
    }
    numbers = pd.concat(
        [tidy([each]).assign(protocol=protocol) for protocol, each in metrics.items()]
    )
    phrases = (
        f"{each.value:.0f}% at {keeps:.0%}"
        for keeps, each in zip(held, metrics["audited"].values(), strict=True)
    )
    return labelled(numbers, row, []), (
        f"How much the similarity limit matters, by the share of nearest-neighbour swaps that it "
        f"admits: under {attack}, {row.model} ({row.method}) keeps {', '.join(phrases)}."
    )


def comparison(
    rows: Sequence[tuple[AttackedClassifier, list[Survival]]], texts: str = "texts"
) -> str:
    """The first row's accuracy, and how the others differ from it, in words."""
    (baseline, baseline_seeds), *others = rows
    metrics = [seed.metrics("audited") for seed in baseline_seeds]
    clean, attacked = (
        over_seeds([each[key] for each in metrics]) for key in ("clean_acc", "aua_mean")
    )
    sentences = [
        f"{baseline.model} on {baseline.dataset}: {baseline.method} gets {clean.value:.0f}% of "
        f"{clean.n} {texts} right, and {attacked.value:.0f}% under attack."
    ]
    unchanged = []
    for row, seeds in others:
        audited, published = (gain(seeds, baseline_seeds, protocol) for protocol in PROTOCOLS)
        if audited.low > 0:
            sentences.append(f"{row.method} really gains {audited} points.")
        elif published.low > 0:
            sentences.append(
                f"{row.method} seems to gain {published.value:.0f} points under the published "
                f"protocol, but audited the difference is {audited}."
            )
        elif audited.high < 0:
            sentences.append(f"{row.method} does worse, by {-audited.value:.0f} points.")
        else:
            unchanged.append(row.method)
    if unchanged:
        sentences.append(f"No clear difference under either protocol: {', '.join(unchanged)}.")
    return " ".join(sentences)


def _examples(row: AttackedClassifier) -> Iterator[Example]:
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
