"""Running any of TextAttack's classification recipes against one of our models."""

import random
from typing import Any, cast

import numpy as np
import torch
from textattack import Attack, attack_recipes
from textattack.attack_results import SuccessfulAttackResult
from textattack.goal_functions import UntargetedClassification
from textattack.models.wrappers import ModelWrapper
from torch import Tensor

from layerwise.errors import UserError, require_known
from layerwise.experiments.text.attack import Attempt, Engine
from layerwise.experiments.text.steps import AttackTexts
from layerwise.experiments.text.stock import resources
from layerwise.experiments.text.word_files import open_resources
from layerwise.models.pretrained import load_pretrained
from layerwise.runtime.memory import in_batches
from layerwise.search.scores import Score, one_minus_probability
from layerwise.search.victim import RandomisedVictim, Victim
from layerwise.search.words.calibration import window_cosine
from layerwise.settings.attacks import StockRecipe

BATCH_SIZE = 256


class Wrapper(ModelWrapper):  # type: ignore[misc]
    """`transformers` in float32 with per-batch padding; a randomised defence answers itself."""

    def __init__(self, spec: AttackTexts, victim: Victim) -> None:
        self.victim, self.tokenizer = victim, victim.tokens.tokenizer
        self.model = load_pretrained("AutoModelForSequenceClassification", spec.classifier)
        self.model.to(victim.model.device)

    @torch.no_grad()
    def __call__(self, texts: list[str]) -> Tensor:
        if isinstance(self.victim, RandomisedVictim):
            return torch.from_numpy(self.victim(self.victim.tokens.encode(texts)))
        batch = self.tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
        if not hasattr(self.model.config, "type_vocab_size"):
            # DistilBERT's tokenizer may be saved as BERT's, which adds them.
            batch.pop("token_type_ids", None)
        device = self.model.device

        def logits(*columns: Tensor) -> Tensor:
            inputs = {name: each.to(device) for name, each in zip(batch, columns, strict=True)}
            return cast(Tensor, self.model(**inputs).logits.cpu())

        return torch.cat(in_batches(logits, BATCH_SIZE, device, *batch.values()))


class OnLogits(UntargetedClassification):  # type: ignore[misc]
    """TextAttack's goal with another score."""

    score: Score
    clean: Any

    def _process_model_outputs(self, _inputs: Any, logits: Tensor) -> Tensor:
        return logits

    def init_attack_example(self, text: Any, label: int) -> Any:
        self.clean = self._call_model([text])[0][None].numpy()
        return super().init_attack_example(text, label)

    def _get_score(self, logits: Tensor, _text: Any) -> float:
        return float(self.score(logits[None].numpy(), self.ground_truth_output, self.clean)[0])


class StockEngine(Engine):
    is_sequential = True

    def __init__(self, spec: AttackTexts, victim: Victim) -> None:
        self.settings = cast(StockRecipe, spec.attack)
        recipes = [name for name, each in vars(attack_recipes).items() if hasattr(each, "build")]
        require_known("TextAttack recipe", self.settings.recipe, recipes)
        resources.install(opened := open_resources(spec.resources))
        self.wrapper = Wrapper(spec, victim)
        try:
            self.stock = getattr(attack_recipes, self.settings.recipe).build(self.wrapper)
        except (OSError, LookupError) as error:
            raise UserError(
                f"{self.settings.recipe} needs a resource that the attack's `uses` does not give "
                f"it, and jobs download nothing: {error}"
            ) from error
        if not isinstance(self.stock.goal_function, UntargetedClassification):
            raise UserError(f"{self.settings.recipe} is no untargeted attack on a classifier.")
        self.parts = [*self.stock.constraints, *self.stock.pre_transformation_constraints]
        if "sentence_encoder" in self.settings.needs:
            resources.set_window_limit(self.parts, window_cosine(self.settings, opened))

    def described(self) -> dict[str, Any]:
        return {"engine": "textattack", "attack": str(self.stock)}

    def attack(self, texts: list[str], labels: list[int], score: Score) -> list[Attempt]:
        kind = UntargetedClassification if score is one_minus_probability else OnLogits
        budget = self.settings.query_budget or self.stock.goal_function.query_budget
        goal = kind(self.wrapper, model_batch_size=BATCH_SIZE, query_budget=budget)
        goal.score = score
        attack = Attack(goal, self.parts, self.stock.transformation, self.stock.search_method)
        attempts = []
        for text, label in zip(texts, labels, strict=True):
            random.seed(0)
            np.random.seed(0)
            result = attack.attack(text, label)
            won = isinstance(result, SuccessfulAttackResult)
            attempts.append(
                Attempt(result.perturbed_result.attacked_text.text, int(result.num_queries), won)
            )
        return attempts
