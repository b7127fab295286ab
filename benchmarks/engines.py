"""A stock word attack through our engine and through real TextAttack, on the same texts."""

import json
import os
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

from benchmarks.ceiling import timed_with_ceiling
from benchmarks.searches import warm_search
from benchmarks.studies import Bench
from benchmarks.timing import DEVICE, Row
from layerwise.experiments.text.attack import Attempt
from layerwise.experiments.text.plan import ClassifierRuns
from layerwise.experiments.text.steps import AttackTexts
from layerwise.experiments.text.words import WordEngine
from layerwise.jobs.launcher import textattack_python
from layerwise.runtime.precision import compute_dtype
from layerwise.settings.attacks import StockRecipe, WordAttackSettings

RECIPES = {
    "pwws": "PWWSRen2019",
    "textfooler": "TextFoolerJin2019",
    "bertattack": "BERTAttackLi2020",
}


def for_textattack(spec: AttackTexts) -> AttackTexts:
    needs = cast(WordAttackSettings, spec.attack).needs
    shared = spec.attack.model_dump(include={"window_keeps", "window_cosine"})
    recipe = StockRecipe(
        engine="textattack", recipe=RECIPES[spec.attack.use], uses=list(needs), **shared
    )
    return spec.model_copy(update={"attack": recipe, "precision": "float32"})


def peer(bench: Bench, specs: list[AttackTexts]) -> list[tuple[float, list[Attempt]]]:
    python = textattack_python(bench.plan.root, bench.plan.study.compute)
    with TemporaryDirectory() as scratch:
        answers = Path(scratch) / "answers.json"
        subprocess.run(
            [python, "-m", "benchmarks.peer_textattack", answers],
            input="\n".join(for_textattack(each).model_dump_json() for each in specs).encode(),
            env=os.environ | {"PYTHONPATH": str(bench.plan.root / "src")},
            check=True,
        )
        return [
            (seconds, [Attempt(*each) for each in attempts])
            for seconds, attempts in json.loads(answers.read_bytes())
        ]


def compare(name: str, ours: list[Attempt], theirs: list[Attempt]) -> None:
    pairs = list(zip(ours, theirs, strict=True))
    outcomes = sum(a.claimed == b.claimed for a, b in pairs)
    differing = [(a, b) for a, b in pairs if a.final_text != b.final_text]
    flips = [sum(each.claimed for each in side) for side in (ours, theirs)]
    print(
        f"{name}: of {len(pairs)} texts, {outcomes} have the same outcome and "
        f"{len(pairs) - len(differing)} the same final text; flips {flips[0]} and {flips[1]}"
    )
    for a, b in differing if name.endswith("float32") else []:
        print(f"  ours:   {a}\n  theirs: {b}")


def both_engines(
    bench: Bench, runs: ClassifierRuns, method: str, attack: str, counts: Sequence[int]
) -> Iterator[Row]:
    """Ours runs in float32, like the peer, and in its default precision."""
    stock = {"family": "textattack", "candidates": None}
    shard = bench.spec(runs.attacked(runs.method(method), attack, **stock)[0], AttackTexts)
    shard = shard.model_copy(update={"undefended": None})
    bench.build_inputs(shard)
    specs = [shard.model_copy(update={"count": count}) for count in counts]
    for spec, (seconds, theirs) in zip(specs, peer(bench, specs), strict=True):
        for dtype in dict.fromkeys(compute_dtype(each, DEVICE) for each in ("float32", "auto")):
            precision = str(dtype).removeprefix("torch.")
            name = f"{attack} on {method} {runs.settings.model}, {len(theirs)} texts, {precision}"
            search = warm_search(spec.model_copy(update={"precision": precision}), WordEngine)
            attempts: list[Attempt] = []
            ours, ceiling = timed_with_ceiling(lambda: attempts.extend(search()))  # noqa: B023
            if not runs.defence(method).search_draws:
                compare(name, attempts, theirs)
            yield Row(name, ours, "TextAttack, tuned", seconds, ceiling)
