"""Runs on text classifiers."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from pydantic import ValidationError

from layerwise.errors import UserError, require_known, required
from layerwise.experiments.downloads import plan as fetch
from layerwise.experiments.text import steps as specs
from layerwise.experiments.text.costs import TextCosts
from layerwise.experiments.text.lexical_plan import neighbours, swap_sources, word_resources
from layerwise.jobs.costs import Cost
from layerwise.jobs.runs import Plan
from layerwise.settings.attacks import TextAttack
from layerwise.settings.data import TextLayout
from layerwise.settings.defences import Defence, Schedule, Standard
from layerwise.settings.load import problems_in
from layerwise.settings.sources import ModelSource

STANDARD = Standard(use="standard")
ATTACK_RULES = {"stock": "attack_with_textattack", "suffix": "attack_with_suffixes"}


class ClassifierRuns:
    """The runs of one classifier and training seed."""

    def __init__(self, plan: Plan, name: str, seed: int) -> None:
        self.plan, self.name, self.seed, self.text = plan, name, seed, plan.study.text
        require_known("classifier", name, self.text.classifiers)
        self.settings = self.text.classifiers[name]
        self.dataset = self.text.datasets[self.settings.dataset]
        self.layout = TextLayout(**self.dataset.model_dump(include=set(TextLayout.model_fields)))
        self.examples = self.settings.examples or self.text.examples
        dataset = self._labelled()
        spec = specs.PrepareTexts(dataset=dataset, layout=self.layout)
        self.texts = plan.add(
            "prepare_texts", self.plan.about(dataset), spec, Cost(memory_gib=4, disk_mib=30)
        )
        weights = self.settings.checkpoint or self.settings.pretrained
        self.costs = TextCosts(self.dataset, fetch.model_gib(plan, cast(ModelSource, weights)))
        self._trained: dict[str, Path] = {}
        self._defences: dict[Path, Defence] = {}
        self._attacked: dict[tuple[Path, str], list[Path]] = {}

    def _labelled(self) -> Path:
        if self.dataset.source:
            return fetch.labelled_dataset(self.plan, self.dataset.source, self.layout)
        sources = self.dataset.by_class.items()
        spec = specs.JoinClasses(
            classes={
                name: fetch.labelled_dataset(self.plan, each, self.layout) for name, each in sources
            },
            text_column=self.layout.text_column,
            label_column=self.layout.label_column,
        )
        return self.plan.add(
            "join_classes", self.plan.about(next(iter(spec.classes.values()))), spec
        )

    def sample(self) -> Path:
        spec = specs.SampleTexts(
            texts=self.texts,
            examples=self.examples,
            shortest=self.dataset.shortest_attacked,
            split=self.text.attacked_split,
            seed=self.dataset.split_seed,
            label=self.dataset.labels.index(self.dataset.flagged) if self.dataset.flagged else None,
        )
        return self.plan.add("sample_texts", self.plan.about(spec.texts), spec)

    def defence(self, method: str, **changes: Any) -> Defence:
        try:
            return self.text.defence(self.name, method, **changes)
        except ValidationError as error:
            raise UserError(f"Invalid changes to '{method}':\n{problems_in(error)}") from None

    def method(self, name: str, **changes: Any) -> Path:
        changed = (f"{key} {value}" for key, value in changes.items())
        return self.trained(self.defence(name, **changes), ", ".join([name, *changed]))

    def trained(self, defence: Defence, method: str = "Standard") -> Path:
        if (key := defence.model_dump_json()) not in self._trained:
            spec = self._training(defence, self.settings.checkpoint is not None)
            model = self.plan.about(spec.start).partition("--")[0]
            name = f"{model}--{self.plan.about(spec.texts)}--{defence.use}"
            cost = self.costs.training(defence, spec.schedule)
            if cost.kind == "smaat" and any(
                self.plan.runs[each].guess.kind == "smaat" for each in self._defences
            ):
                # It shares all but its last shard with that one.
                cost = replace(cost, disk_mib=min(cost.disk_mib, 30))
            self._trained[key] = self.plan.add("train_classifier", name, spec, cost)
            self._defences[self._trained[key]] = defence
            self.plan.name_model(self._trained[key], self.name, method, f"seed {spec.seed}")
        return self._trained[key]

    def timed(self, methods: list[str], texts: int, repeats: int) -> Path:
        runs = {}
        for method in methods:
            defence = self.defence(method)
            if isinstance(defence, Schedule):
                defence = defence.model_copy(update={"epochs": 1})
            spec = self._training(defence, may_load=False)
            schedule = spec.schedule and spec.schedule.model_copy(update={"epochs": 1})
            # Without the shared cache, so that caching is part of the time.
            runs[method] = spec.model_copy(update={"schedule": schedule, "representations": None})
        timing = specs.TimeDefences(runs=runs, texts=texts, repeats=repeats)
        rounds = (
            0.05 + self.costs.training_minutes(each.defence, each.schedule, texts)
            for each in runs.values()
        )
        cost = replace(
            self.costs.training(STANDARD, None),
            kind="",
            work_minutes=(repeats + 1) * sum(rounds),
            disk_mib=1,
        )
        return self.plan.add("time_defences", self.plan.about(self.texts), timing, cost)

    def evaluated(self, classifier: Path, examples: int | None) -> Path:
        adversarial, split = self.dataset.adversarial, self.dataset.adversarial_split
        spec = specs.EvaluateClassifier(
            classifier=classifier,
            texts=self.texts,
            examples=examples,
            layout=self.layout,
            adversarial=fetch.dataset(self.plan, adversarial, [split]) if adversarial else None,
            adversarial_split=split,
        )
        cost = self.costs.scoring(2 * (examples or self.costs.rows // 10))
        return self.plan.add("evaluate_classifier", self.plan.about(classifier), spec, cost)

    def _training(self, defence: Defence, may_load: bool) -> specs.TrainClassifier:
        given = self.settings
        if "single_texts" in defence.needs and self.dataset.pair_column:
            raise UserError(f"'{self.name}' reads sentence pairs, which '{defence.use}' cannot.")
        loads_checkpoint = defence == STANDARD and may_load
        source = given.checkpoint if loads_checkpoint else given.pretrained
        if defence.starts_from == "standard":
            start = self.trained(STANDARD)
        else:
            key = f"text.classifiers.{self.name}.pretrained"
            start = fetch.model(self.plan, required(source, key, defence.use))
        return specs.TrainClassifier(
            defence=defence,
            start=start,
            is_classifier=loads_checkpoint or defence.starts_from == "standard",
            start_labels=given.checkpoint_labels if loads_checkpoint else None,
            schedule=given.fine_tuning if defence == STANDARD and not loads_checkpoint else None,
            texts=self.texts,
            max_tokens=self.dataset.max_tokens,
            representations=self.representations() if "representations" in defence.needs else None,
            geometry=self.geometry() if "geometry" in defence.needs else None,
            lexicon=neighbours(self.plan) if "lexicon" in defence.needs else None,
            swap_sources=swap_sources(self.plan, defence.swap_lexicons),
            # A checkpoint is one model, however many seeds ask for it.
            seed=0 if loads_checkpoint else self.seed,
            precision=self.text.precision,
        )

    def representations(self) -> Path:
        spec = specs.RepresentTexts(
            classifier=self.trained(STANDARD), texts=self.texts, precision=self.text.precision
        )
        cost = self.costs.representing()
        return self.plan.add("represent_texts", self.plan.about(spec.classifier), spec, cost)

    def geometry(self) -> Path:
        return measured_geometry(self.plan, self.representations())

    def attacked(self, classifier: Path, attack_name: str, **changes: Any) -> list[Path]:
        """The shards of an attack."""
        require_known("text attack", attack_name, self.text.attacks)
        if self.dataset.pair_column:
            raise UserError(f"'{self.name}' reads sentence pairs, which no attack handles.")
        attack = self.text.attacks[attack_name].model_copy(update=changes)
        if (key := (classifier, attack.model_dump_json())) not in self._attacked:
            is_standard = classifier == self.trained(STANDARD)
            undefended = (
                [] if is_standard else self.attacked(self.trained(STANDARD), attack_name, **changes)
            )
            self._attacked[key] = self._shards(classifier, attack, undefended)
        return self._attacked[key]

    def _shards(self, classifier: Path, attack: TextAttack, undefended: list[Path]) -> list[Path]:
        resources, sample = specs.WordResources(), self.sample()
        if attack.use != "suffix":
            if self.dataset.flagged:
                raise UserError(
                    f"A word attack would store the flagged texts of '{self.name}'. Use `suffix`."
                )
            resources = word_resources(self.plan, attack, self.texts)
        rule = ATTACK_RULES.get(attack.use, "attack_texts")
        shards = []
        for number, first in enumerate(range(0, self.examples, self.text.shard_size)):
            spec = specs.AttackTexts(
                attack=attack,
                resources=resources,
                max_changed=self.dataset.max_changed,
                classifier=classifier,
                sample=sample,
                first=first,
                count=min(self.text.shard_size, self.examples - first),
                concurrent_texts=self.text.concurrent_texts,
                undefended=undefended[number] if undefended else None,
                shared_mib=0 if undefended else self.text.shared_mib,
                precision=self.text.precision,
            )
            shared_mib = spec.shared_mib * math.ceil(spec.count / spec.concurrent_texts)
            cost = self.costs.attacking(attack, self._defences[classifier], spec.count, shared_mib)
            name = f"{self.plan.about(classifier)}--{attack.use}-{number}"
            shards.append(self.plan.add(rule, name, spec, cost))
        return shards

    def projection(self, attack_name: str) -> Path:
        standard = self.trained(STANDARD)
        spec = specs.ProjectTexts(
            classifier=standard,
            geometry=self.geometry(),
            attacks=self.attacked(standard, attack_name),
            precision=self.text.precision,
        )
        return self.plan.add(
            "project_texts", self.plan.about(standard), spec, self.costs.scoring(2 * self.examples)
        )


def measured_geometry(plan: Plan, representations: Path) -> Path:
    spec = specs.MeasureGeometry(representations=representations, geometry=plan.study.geometry)
    cached = plan.runs[representations]
    cost = Cost(
        kind=f"{cached.rule} {cached.guess.kind}".strip(),
        work_minutes=spec.geometry.points / 30_000,
        memory_gib=16,
        bulk_gib=8,
        disk_mib=cached.guess.disk_mib / 10,
        card_gib=min(1.5 + cached.guess.disk_mib / 500, 12),
    )
    return plan.add("measure_geometry", plan.about(representations), spec, cost)
