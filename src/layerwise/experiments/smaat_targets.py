"""The summary run behind each of SMAAT's figures and tables."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle, product
from pathlib import Path

from layerwise.errors import require_known, required
from layerwise.experiments import summaries as specs
from layerwise.experiments.decoders.plan import DecoderRuns, decoder_sweep
from layerwise.experiments.ensembles.plan import EnsembleRuns
from layerwise.experiments.fidelity import Fidelity
from layerwise.experiments.geometry.plan import image_profile
from layerwise.experiments.text.plan import STANDARD, ClassifierRuns
from layerwise.jobs.runs import Plan
from layerwise.settings import targets as settings
from layerwise.settings.defences import Defence
from layerwise.settings.ensembles import EnsembleMethod
from layerwise.settings.objectives import Adversarial

GLUE_TASKS = 4


def robustness_table(plan: Plan, paper: Fidelity, target: settings.RobustnessTable) -> Path:
    rows = []
    for name in target.classifiers:
        seeds = [ClassifierRuns(plan, name, seed) for seed in plan.study.text.seeds]
        for method in target.methods:
            # Seeds that lead to one run count once.
            models = {runs.method(method): runs for runs in seeds}
            attacks = {
                attack: [runs.attacked(model, attack) for model, runs in models.items()]
                for attack in target.attacks
            }
            row = paper.classifier_row(name, method)
            evaluations = [
                runs.evaluated(model, target.clean_examples)
                for model, runs in models.items()
                if target.clean_examples
            ]
            rows.append(
                specs.AttackedClassifier(
                    **vars(row),
                    attacks=attacks,
                    evaluations=evaluations,
                    split=plan.study.text.attacked_split,
                )
            )
    first = ClassifierRuns(plan, target.classifiers[0], plan.study.text.seeds[0])
    other_limits = {
        keeps: first.attacked(
            first.method(target.methods[0]),
            target.attacks[-1],
            window_keeps=keeps,
            window_cosine=None,
        )
        for keeps in target.window_keeps
    }
    spec = specs.SummariseRobustness(
        scale=paper.scale,
        published=paper.published("smaat", "1"),
        rows=rows,
        other_limits=other_limits,
    )
    return plan.add("summarise_robustness", "robustness", spec)


def layer_profiles(plan: Plan, paper: Fidelity, target: settings.LayerProfiles) -> Path:
    rows = []
    for name in target.classifiers:
        runs = ClassifierRuns(plan, name, plan.study.text.seeds[0])
        rows.append(
            specs.Profile(
                **vars(paper.classifier_row(name, "Standard")),
                attack=target.attack,
                geometry=runs.geometry(),
                projection=runs.projection(target.attack),
            )
        )
    rows += [
        image_profile(plan, name, target.image_attack, target.image_points)
        for name in target.image_models
    ]
    for name in target.decoders:
        with plan.unless_blocked(f"the panel of {name}"):
            rows.append(DecoderRuns(plan, name).profile(target.decoder_attack))
    plan.require_any(rows, "model")
    spec = specs.SummariseProfiles(scale=paper.scale, rows=rows)
    return plan.add("summarise_profiles", "profiles", spec)


def layer_sweeps(plan: Plan, paper: Fidelity, target: settings.LayerSweeps) -> Path:
    images = list(_image_sweep(plan, target.images)) if target.images else []
    encoders = list(_encoder_sweep(plan, target.encoders)) if target.encoders else []
    decoders = decoder_sweep(plan, target.decoders) if target.decoders else []
    plan.require_any([*decoders, *encoders, *images], "sweep")
    spec = specs.SummariseSweeps(
        scale=paper.scale, decoders=decoders, encoders=encoders, images=images
    )
    return plan.add("summarise_sweeps", "sweeps", spec)


def _image_sweep(plan: Plan, sweep: settings.ImageSweep) -> Iterator[specs.SweptRun]:
    runs = EnsembleRuns(plan, sweep.setup)
    methods: dict[tuple[int | None, str], EnsembleMethod] = {(None, "Standard"): EnsembleMethod()}
    for layer, radius, rate in product(sweep.layers, sweep.radii, sweep.learning_rates):
        objective = Adversarial(use="adversarial", layer=layer, radius=radius, steps=sweep.steps)
        method = EnsembleMethod(objective=objective, recipe={"learning_rate": rate})
        methods[layer, f"radius {radius:g}, learning rate {rate:g}"] = method
    # Runs take the seeds in turn, so that a trend's scatter includes the seeds' noise.
    for ((trained_at, name), method), seed in zip(methods.items(), cycle(runs.study.seeds)):
        model = runs.trained(
            method, seed, f"layer {trained_at}, {name}" if trained_at is not None else name
        )
        yield specs.SweptRun(
            model=runs.setup.model,
            dataset=runs.setup.dataset,
            method=name,
            layer=trained_at,
            attack=sweep.attack,
            seed=seed,
            accuracy_floor=runs.dataset.accuracy_floor,
            runs=[runs.attacked(model, sweep.attack, black_box=False)],
        )


def _encoder_sweep(plan: Plan, sweep: settings.EncoderSweep) -> Iterator[specs.SweptRun]:
    seeds = [ClassifierRuns(plan, sweep.classifier, seed) for seed in plan.study.text.seeds]
    defences: dict[tuple[int | None, str], Defence] = {(None, "Standard"): STANDARD}
    for layer, radius, (variant, changes) in product(
        sweep.layers, sweep.radii, sweep.variants.items()
    ):
        swept = changes | {"layer": layer, "radius": radius}
        defences[layer, f"radius {radius:g}, {variant}"] = seeds[0].defence(sweep.method, **swept)
    for ((trained_at, name), defence), runs in zip(defences.items(), cycle(seeds)):
        yield specs.SweptRun(
            model=runs.settings.model,
            dataset=runs.settings.dataset,
            method=name,
            layer=trained_at,
            attack=sweep.attack,
            seed=runs.seed,
            runs=runs.attacked(
                runs.trained(
                    defence, f"layer {trained_at}, {name}" if trained_at is not None else name
                ),
                sweep.attack,
            ),
        )


def schematic(plan: Plan, _paper: Fidelity, target: settings.Schematic) -> Path:
    return plan.add(
        "summarise_schematic", "schematic", specs.SummariseSchematic(scale="", layers=target.layers)
    )


def defence_times(plan: Plan, paper: Fidelity, target: settings.DefenceTimes) -> Path:
    runs = ClassifierRuns(plan, target.classifier, plan.study.text.seeds[0])
    timings = runs.timed(target.methods, target.texts, target.repeats)
    rows = [
        specs.TimedMethod(
            **vars(paper.classifier_row(target.classifier, method)),
            timings=timings,
            baseline=target.methods[0],
        )
        for method in target.methods
    ]
    spec = specs.SummariseRunTimes(
        scale=paper.scale, published=paper.published("smaat", "2"), rows=rows
    )
    return plan.add("summarise_defence_times", "times", spec)


def adversarial_benchmark(
    plan: Plan, paper: Fidelity, target: settings.AdversarialBenchmark
) -> Path:
    for method in target.grids:
        require_known("method of the table", method, target.methods)
    by_model: dict[str, list[list[ClassifierRuns]]] = defaultdict(list)
    for name in target.classifiers:
        seeds = [ClassifierRuns(plan, name, seed) for seed in plan.study.text.seeds]
        by_model[seeds[0].settings.model].append(seeds)

    def evaluations(runs: ClassifierRuns, method: str) -> dict[str, Path]:
        required(
            runs.dataset.adversarial,
            f"text.datasets.{runs.settings.dataset}.adversarial",
            "the table",
        )
        grid = target.grids.get(method, {})
        points = (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))
        return {
            ", ".join(f"{key} {value}" for key, value in point.items()): runs.evaluated(
                runs.method(method, **point), target.examples
            )
            for point in points
        }

    rows = [
        specs.EvaluatedMethod(
            model=model,
            dataset="",
            method=method,
            papers_own=not paper.scale and len(tasks) == GLUE_TASKS,
            tasks={
                seeds[0].settings.dataset: [evaluations(runs, method) for runs in seeds]
                for seeds in tasks
            },
        )
        for (model, tasks), method in product(by_model.items(), target.methods)
    ]
    spec = specs.SummariseBenchmark(
        scale=paper.scale, published=paper.published("smaat", "5"), rows=rows
    )
    return plan.add("summarise_benchmark", "benchmark", spec)
