"""The summary runs behind SMAAT's filters and decoders, and the figure that joins its uses."""

from itertools import product
from pathlib import Path

from layerwise.errors import UserError, require_known, required
from layerwise.experiments import summaries as specs
from layerwise.experiments.decoders.plan import DecoderRuns, decoder_sweep
from layerwise.experiments.fidelity import Fidelity
from layerwise.experiments.retrieval.plan import retrieval_table
from layerwise.experiments.smaat_targets import defence_times, robustness_table
from layerwise.experiments.text.plan import ClassifierRuns
from layerwise.jobs.runs import Plan
from layerwise.settings import targets as settings


def _filters(
    plan: Plan, paper: Fidelity, target: settings.FilterTable
) -> list[specs.AttackedFilter]:
    rows = []
    for name, method in product(target.classifiers, target.methods):
        seeds = [ClassifierRuns(plan, name, seed) for seed in plan.study.text.seeds]
        if not seeds[0].dataset.flagged:
            raise UserError(f"The data set of '{name}' must name its `flagged` class.")
        models = {runs.method(method): runs for runs in seeds}
        rows.append(
            specs.AttackedFilter(
                **vars(paper.classifier_row(name, method)),
                attacks={
                    target.attack: [
                        runs.attacked(model, target.attack) for model, runs in models.items()
                    ]
                },
                trained=list(models),
                evaluations=[runs.evaluated(model, None) for model, runs in models.items()],
            )
        )
    return rows


def filter_table(plan: Plan, paper: Fidelity, target: settings.FilterTable) -> Path:
    rows = _filters(plan, paper, target)
    spec = specs.SummariseFilters(
        scale=paper.scale, published=paper.published("smaat", "3"), rows=rows
    )
    return plan.add("summarise_filters", "filters", spec)


def filter_settings(plan: Plan, paper: Fidelity, _target: settings.FilterSettings) -> Path:
    table = required(plan.study.targets.smaat_table3, "targets.smaat_table3", "this table")
    rows = [
        specs.TrainedFilter(
            model=row.model, dataset=row.dataset, method=row.method, trained=row.trained[0]
        )
        for row in _filters(plan, paper, table)
    ]
    return plan.add(
        "summarise_filter_settings",
        "settings",
        specs.SummariseFilterSettings(scale=paper.scale, rows=rows),
    )


def decoder_attacks(plan: Plan, paper: Fidelity, target: settings.DecoderSweep) -> Path:
    rows = decoder_sweep(plan, target)
    plan.require_any(rows, "attack")
    return plan.add(
        "summarise_sweeps", "sweeps", specs.SummariseSweeps(scale=paper.scale, decoders=rows)
    )


def overview(plan: Plan, paper: Fidelity, target: settings.DecoderSweep) -> Path:
    attack = target.attacks[0]
    sweep = decoder_attacks(plan, paper, target.model_copy(update={"attacks": [attack]}))
    profiles = specs.SummariseProfiles(
        scale=paper.scale, rows=[DecoderRuns(plan, target.model).profile(attack)]
    )
    profile = plan.add("summarise_profiles", "profiles", profiles)
    return plan.add(
        "summarise_overview",
        "overview",
        specs.SummariseOverview(scale=paper.scale, sweep=sweep, profile=profile),
    )


def tradeoffs(plan: Plan, paper: Fidelity, target: settings.Tradeoffs) -> Path:
    targets, panels = plan.study.targets, []

    def classifier(
        title: str, name: str, listed: list[str], summary: Path, **time: Path | str
    ) -> specs.Tradeoff:
        require_known(f"{title.lower()} of its table", name, listed)
        row = paper.classifier_row(name, "")
        metrics = {
            "robustness": "aua_mean",
            "generalisation": "clean_acc",
            "time": "train_min",
            **time,
        }
        return specs.Tradeoff.model_validate(
            {
                "title": title,
                "summary": summary,
                "model": row.model,
                "dataset": row.dataset,
                **metrics,
            }
        )

    if target.classifier:
        table = required(targets.smaat_table1, "targets.smaat_table1", "this figure")
        times = defence_times(
            plan, paper, required(targets.smaat_table2, "targets.smaat_table2", "this figure")
        )
        summary = robustness_table(plan, paper, table)
        panels.append(
            classifier(
                "Classifier",
                target.classifier,
                table.classifiers,
                summary,
                times=times,
                time="train_min_per_epoch",
            )
        )
    if target.retriever:
        retrievers = required(targets.smaat_table4, "targets.smaat_table4", "this figure")
        depth = retrievers.depths[0]
        panels.append(
            specs.Tradeoff(
                title="Retriever",
                summary=retrieval_table(plan, paper, retrievers),
                model=retrievers.model,
                dataset=retrievers.dataset,
                robustness=f"robust_recall_at_{depth}_n{max(retrievers.passages)}",
                generalisation=f"recall_at_{depth}",
                time="train_min",
            )
        )
    if target.filter:
        filters = required(targets.smaat_table3, "targets.smaat_table3", "this figure")
        panels.append(
            classifier(
                "Filter", target.filter, filters.classifiers, filter_table(plan, paper, filters)
            )
        )
    plan.require_any(panels, "panel")
    return plan.add(
        "summarise_tradeoffs",
        "tradeoffs",
        specs.SummariseTradeoffs(scale=paper.scale, panels=panels),
    )
