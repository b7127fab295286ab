"""Real TextAttack with a tuned wrapper. Runs in its environment: jobs in, their attempts out."""

import json
import sys
from pathlib import Path

from benchmarks.searches import warm_search
from layerwise.experiments.text.attack import Attempt
from layerwise.experiments.text.steps import AttackTexts
from layerwise.experiments.text.stock.engine import StockEngine
from layerwise.jobs.launch import collect_garbage_rarely
from layerwise.runtime.clock import seconds_of


def answer(spec: AttackTexts) -> tuple[float, list[Attempt]]:
    search, attempts = warm_search(spec, StockEngine), list[Attempt]()
    return seconds_of(lambda: attempts.extend(search())), attempts


if __name__ == "__main__":
    collect_garbage_rarely()
    answers = [answer(AttackTexts.model_validate_json(line)) for line in sys.stdin]
    Path(sys.argv[1]).write_text(json.dumps(answers), encoding="utf-8")
