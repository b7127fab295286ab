"""Transfer between the members of ensembles."""

import math
from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from layerwise.experiments.ensembles.tables.members import member_metrics
from layerwise.experiments.examples import read_examples
from layerwise.experiments.summaries import AttackedEnsemble, SummariseEnsembles
from layerwise.experiments.text.tables.masking import flag
from layerwise.report.intervals import Estimate
from layerwise.report.summary import Summary, labelled, tidy
from layerwise.settings.attacks import ImageAttack

CAPTION = (
    "The transfer rate is the share of images that, having fooled the attacked member, also fool "
    "another, among those that both get right when clean. Robust accuracy is the share of a "
    "member's correct images that survive. Both are means over members and seeds, with 95% "
    "intervals. Audited attacks keep to a true ball in pixel space. The authors' attack clamps "
    "standardised pixels to [0, 1], which moves them much further than its stated radius."
)


def numbers_of(row: AttackedEnsemble, attacks: dict[str, ImageAttack]) -> pd.DataFrame:
    tables = []
    for name, attack in attacks.items():
        by_epoch: dict[int, list[dict[str, Estimate]]] = defaultdict(list)
        for run in row.attacks[name]:
            for epoch, records in read_examples([run]).groupby("epoch"):
                metrics = member_metrics(records, attack.protocol, attack.targeted)
                accuracy = metrics["member_acc"]
                smoke = flag(accuracy.value < row.accuracy_floor, accuracy.n)
                by_epoch[epoch].append(metrics | {"flag_smoke_run": smoke})
        where = {"attack": name, "protocol": attack.protocol}
        tables += [tidy(seeds).assign(**where, epoch=epoch) for epoch, seeds in by_epoch.items()]
    lotos = row.losses.lotos
    swept = {"clip": row.losses.clip or math.nan, "k": lotos.k if lotos else math.nan}
    return labelled(pd.concat(tables, ignore_index=True).assign(**swept), row, [])


def _findings(numbers: pd.DataFrame) -> Iterator[str]:
    final = numbers[numbers["epoch"] == numbers["epoch"].max()]

    def by_method(rows: pd.DataFrame, metric: str) -> pd.DataFrame:
        return rows[rows["metric"] == metric].drop_duplicates("method").set_index("method")

    smoke = by_method(final, "flag_smoke_run").query("value == 1").index
    for protocol, rows in final.sort_values("protocol", kind="stable").groupby("protocol"):
        attack = rows["attack"].iloc[0]
        rates = by_method(rows[rows["attack"] == attack], "transfer_rate").dropna(subset="value")
        if rates.empty:
            yield f"The {protocol} attack ({attack}) fools no member, so nothing can transfer."
            continue
        first, *others = rates.itertuples()
        phrases = [f"{first.value:.0f}% of fooling images transfer between {first.Index} members"]
        for other in others:
            change = (
                "lower" if other.high < first.low else "higher" if other.low > first.high else ""
            )
            judged = first.Index not in smoke and other.Index not in smoke
            verdict = f" ({f'clearly {change}' if change else 'no clear change'})" if judged else ""
            phrases.append(f"{other.value:.0f}% with {other.Index}{verdict}")
        yield f"Under the {protocol} attack ({attack}), {', '.join(phrases)}."
    accuracies = by_method(final, "member_acc")["value"].items()
    yield (
        "Members' clean accuracy: "
        + ", ".join(f"{name} {value:.0f}%" for name, value in accuracies)
        + "."
    )
    if len(smoke):
        yield f"Below the accuracy floor, and so evidence for nothing: {', '.join(smoke)}."


def summarise(spec: SummariseEnsembles) -> Summary:
    numbers = pd.concat([numbers_of(row, spec.attacks) for row in spec.rows], ignore_index=True)
    return Summary(
        title=spec.title,
        caption=CAPTION,
        scale=spec.scale,
        findings=list(_findings(numbers)),
        numbers=numbers,
    )
