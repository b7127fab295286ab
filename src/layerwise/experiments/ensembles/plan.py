"""Runs on image ensembles."""

from pathlib import Path

from pydantic import ValidationError

from layerwise.errors import UserError, require_known
from layerwise.experiments.downloads import plan as fetch
from layerwise.experiments.ensembles import steps as specs
from layerwise.jobs.costs import Cost
from layerwise.jobs.runs import Plan
from layerwise.settings.attacks import ImageAttack
from layerwise.settings.data import ImageDataset, ImageLayout, Pixels
from layerwise.settings.ensembles import EnsembleMethod, Losses, TrainingRecipe
from layerwise.settings.load import problems_in
from layerwise.settings.objectives import Adversarial

RELATIVE_COST = {"resnet18": 1.0, "resnet34": 1.8, "dla": 2.0, "vgg13": 0.5}
MINUTES_AN_EPOCH = 0.017
"""Of one ResNet-18 on an H100."""


def prepared_images(plan: Plan, dataset: ImageDataset) -> Path:
    layout = ImageLayout(**dataset.model_dump(include=set(ImageLayout.model_fields)))
    fetched = fetch.labelled_dataset(plan, dataset.source, layout)
    spec = specs.PrepareImages(dataset=fetched, layout=layout, channels=len(dataset.mean))
    cost = Cost(start_minutes=0.5, memory_gib=4, disk_mib=180 * _share_of_cifar(dataset))
    return plan.add("prepare_images", plan.about(fetched), spec, cost)


def _share_of_cifar(dataset: ImageDataset) -> float:
    """In pixels."""
    return (dataset.train_size or 50_000) / 50_000 * (dataset.size / 32) ** 2


def image_attack(plan: Plan, name: str) -> tuple[ImageAttack, int]:
    """The attack, and how many images it runs on."""
    study = plan.study.ensembles
    require_known("image attack", name, study.attacks)
    attack = study.attacks[name]
    return attack, min(study.examples, attack.examples or study.examples)


class EnsembleRuns:
    """The runs of one setup."""

    def __init__(self, plan: Plan, name: str) -> None:
        self.plan, self.study, self.name = plan, plan.study.ensembles, name
        require_known("ensemble setup", name, self.study.setups)
        self.setup = self.study.setups[name]
        self.dataset = self.study.datasets[self.setup.dataset]
        self.images = prepared_images(plan, self.dataset)
        networks = sum(RELATIVE_COST[each] for each in self.setup.architectures)
        self.size = networks * (self.setup.width / 64) ** 2
        """In ResNet-18s."""
        self.card_gib = 1.5 + self.size / 2

    def method(self, name: str) -> EnsembleMethod:
        require_known("ensemble method", name, self.study.methods)
        return self.study.methods[name]

    def training(self, method: EnsembleMethod, seed: int) -> specs.TrainEnsemble:
        self._require_fit(method)
        try:
            recipe = TrainingRecipe(
                **self.setup.model_dump(include=set(TrainingRecipe.model_fields)) | method.recipe
            )
        except ValidationError as error:
            raise UserError(f"A method's `recipe` is invalid:\n{problems_in(error)}") from None
        return specs.TrainEnsemble(
            images=self.images,
            pixels=Pixels(**self.dataset.model_dump(include=set(Pixels.model_fields))),
            augmentation=self.dataset.augmentation,
            recipe=recipe,
            method=Losses(**{name: getattr(method, name) for name in Losses.model_fields}),
            seed=seed,
            precision=self.study.precision,
        )

    def trained(self, method: EnsembleMethod | str, seed: int, name: str = "") -> Path:
        if isinstance(method, str):
            name, method = method, self.method(method)
        spec, objective = self.training(method, seed), method.objective
        if objective and objective.starts_trained:
            plain = method.model_copy(update={"objective": None, "recipe": {}})
            spec = spec.model_copy(update={"start": self.trained(plain, seed)})
        kind = "lotos" if method.lotos else "clipped" if method.clip else "orig"
        kind = f"{objective.use}-{kind}" if objective else kind
        networks = "-".join(dict.fromkeys(spec.recipe.architectures))
        cost = Cost(
            kind=(objective.use if objective else "plain")
            + ", lone" * (len(spec.recipe.architectures) == 1),
            start_minutes=0.3,
            work_minutes=self._epoch_minutes(spec) * spec.recipe.epochs,
            memory_gib=8,
            disk_mib=45 * self.size * (1 + len(spec.recipe.snapshots)),
            card_gib=self.card_gib * (2 if objective else 1),
        )
        folder = self.plan.add(
            "train_ensemble",
            f"{networks}--{self.plan.about(self.images)}--{kind}-{seed}",
            spec,
            cost,
        )
        named = (key for key, each in self.study.methods.items() if each == method)
        return self.plan.name_model(folder, self.name, name or next(named, kind), f"seed {seed}")

    def each_seed(self, method: EnsembleMethod, name: str) -> list[Path]:
        return [self.trained(method, seed, name) for seed in dict.fromkeys(self.study.seeds)]

    def timed(self, methods: list[str], steps: int) -> Path:
        runs = {name: self.training(self.method(name), 0) for name in methods}
        spec = specs.TimeEnsembles(runs=runs, steps=steps)
        # An epoch of CIFAR has 390 steps, and 40 warm the device up.
        epochs = (40 + 5 * steps) / 390 / _share_of_cifar(self.dataset)
        minutes = epochs * sum(map(self._epoch_minutes, runs.values()))
        cost = Cost(work_minutes=minutes, memory_gib=8, card_gib=2 * self.card_gib)
        return self.plan.add("time_ensembles", self.plan.about(self.images), spec, cost)

    def _epoch_minutes(self, spec: specs.TrainEnsemble) -> float:
        effort = spec.method.objective.relative_cost if spec.method.objective else 1
        return MINUTES_AN_EPOCH * self.size * _share_of_cifar(self.dataset) * effort

    def members_attacked(self, ensemble: Path, attack_name: str, snapshots: bool) -> Path:
        if len(self.setup.architectures) < 2:
            raise UserError(f"Transfer needs two members, and the setup '{self.name}' has one.")
        attack, examples = image_attack(self.plan, attack_name)
        recipe = specs.TrainEnsemble.model_validate(self.plan.runs[ensemble].spec).recipe
        epochs = sorted({*(recipe.snapshots if snapshots else []), recipe.epochs})
        spec = specs.AttackMembers(
            ensemble=ensemble, images=self.images, examples=examples, attack=attack, epochs=epochs
        )
        return self.plan.add(
            "attack_members",
            self.plan.about(ensemble),
            spec,
            self._cost(attack, examples * len(epochs)),
        )

    def attacked(self, ensemble: Path, attack_name: str, black_box: bool = True) -> Path:
        attack, examples = image_attack(self.plan, attack_name)
        if attack.targeted:
            raise UserError(f"'{attack_name}' is targeted, and so measures no ensemble's accuracy.")
        spec = specs.AttackEnsemble(
            ensemble=ensemble,
            images=self.images,
            examples=examples,
            attack=attack,
            surrogates=self._surrogates(attack, examples) if black_box else None,
        )
        cost = self._cost(attack, examples if attack.protocol == "audited" else 0)
        return self.plan.add("attack_ensemble", self.plan.about(ensemble), spec, cost)

    def _surrogates(self, attack: ImageAttack, examples: int) -> Path:
        spec = specs.AttackSurrogates(
            ensemble=self.trained(EnsembleMethod(), self.study.surrogate_seed),
            images=self.images,
            examples=examples,
            attack=attack.model_copy(update={"autoattack": None, "examples": None}),
        )
        cost = self._cost(
            spec.attack, examples, disk_mib=0.012 * examples * len(self.setup.architectures)
        )
        return self.plan.add("attack_surrogates", self.plan.about(spec.ensemble), spec, cost)

    def _cost(self, attack: ImageAttack, images: int, disk_mib: float = 2) -> Cost:
        # AutoAttack's later parts see only the survivors, taken here to be a third.
        passes = attack.steps + (15 * attack.autoattack.iterations if attack.autoattack else 0)
        return Cost(
            kind="autoattack" if attack.autoattack else "pgd" if images else "black-box",
            work_minutes=images * passes * self.size / 2e6,
            memory_gib=8,
            disk_mib=disk_mib,
            card_gib=self.card_gib,
        )

    def _require_fit(self, method: EnsembleMethod) -> None:
        members, objective = len(self.setup.architectures), method.objective
        if members < max(objective.least_members if objective else 1, 2 if method.lotos else 1):
            raise UserError(f"The method compares members, and the setup '{self.name}' has one.")
        if isinstance(objective, Adversarial) and objective.layer and members > 1:
            raise UserError(
                f"Training at a later layer needs one network, and '{self.name}' has more."
            )
