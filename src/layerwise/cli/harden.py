"""`layerwise harden`: tries defences on validation texts, and reports the best on test texts."""

import shutil
import time
from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

from layerwise.cli import workspace
from layerwise.cli.inputs import opened
from layerwise.cli.subject import NAME, TABLE, Subject
from layerwise.data.prepare.splits import cut
from layerwise.errors import UserError
from layerwise.experiments.text.plan import ClassifierRuns
from layerwise.jobs.records import RECORD
from layerwise.report.contrasts import difference
from layerwise.report.intervals import Estimate
from layerwise.report.summary import Summary

FEWEST_TEXTS = 200
HELD_OUT_SHARE = 0.15
MOST_CLEAN_TEXTS = 2000
UNSEEN_ATTACK = "bertattack"
"""Its candidates come from a masked LM, which no defence trains on and no choice looks at."""
MODEL = Path("model")


class Trial(NamedTuple):
    method: str
    gain: Estimate
    clean_change: Estimate


def compared(summary: Summary, method: str) -> Trial:
    audited = summary.numbers[summary.numbers["protocol"] == "audited"].set_index(
        ["method", "metric"]
    )
    gain, clean = (
        difference(audited.loc[method, each], audited.loc["Standard", each])
        for each in ("aua_mean", "clean_acc_all")
    )
    return Trial(method, gain, clean)


def best_of(trials: list[Trial], most_clean_loss: float) -> Trial | None:
    """The largest audited gain among those that are clear and keep clean accuracy."""
    sound = [
        each for each in trials if each.gain.low > 0 and each.clean_change.value >= -most_clean_loss
    ]
    return max(sound, key=lambda each: each.gain.value, default=None)


def _split(subject: Subject) -> int:
    """Returns the size of the smaller held-out split."""
    if (distinct := subject.rows["text"].nunique()) < FEWEST_TEXTS:
        raise UserError(
            f"Hardening needs {FEWEST_TEXTS} distinct texts, and the data has {distinct}."
        )
    rest, test = cut(subject.rows, HELD_OUT_SHARE, 0, ["text"])
    subject.write_split("train", rest)
    subject.write_split("test", test)
    subject.describe_data(validation_share=HELD_OUT_SHARE)
    return min(len(test), round(HELD_OUT_SHARE * rest["text"].nunique()))


def _try_defences(subject: Subject, attacks: list[str], minutes: float) -> list[Trial]:
    deadline, trials = time.monotonic() + 60 * minutes, list[Trial]()
    for method in [name for name in subject.plan().study.text.defences if name != "Standard"]:
        settings = subject.with_table(
            ["Standard", method], attacks, clean_examples=MOST_CLEAN_TEXTS
        )
        plan = workspace.write_study(
            settings | {"text": settings["text"] | {"attacked_split": "validation"}}
        )
        summary, left = plan.summary(TABLE), max(deadline - time.monotonic(), 0)
        # A trial that an earlier call finished counts, however little time is left.
        if not plan.runs[summary].is_done and not workspace.build(plan, [summary], left):
            print(f"{method}: out of time. Run the command again to carry on.", flush=True)
            continue
        trial = compared(Summary.load(summary), method)
        trials.append(trial)
        print(
            f"{method}: on validation texts, audited {trial.gain} points, clean "
            f"{trial.clean_change}",
            flush=True,
        )
    return trials


def _save(run: Path) -> None:
    partial = MODEL.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    shutil.copytree(run, partial, ignore=shutil.ignore_patterns(".*", RECORD))
    shutil.rmtree(MODEL, ignore_errors=True)
    partial.rename(MODEL)


def harden(arguments: Namespace) -> None:
    with opened(arguments) as subject:
        _harden(subject, arguments)


def _harden(subject: Subject, arguments: Namespace) -> None:
    if others := subject.classifiers()[1:]:
        raise UserError(
            f"harden takes one model. Remove the classifier '{others[0]}' from --settings."
        )
    subject.attack(min(arguments.examples, _split(subject)))
    attacks = subject.available_attacks()
    if not (seen := [name for name in attacks if name != UNSEEN_ATTACK]):
        raise UserError(f"{UNSEEN_ATTACK} is kept for the final test. Name another attack too.")
    text = subject.plan().study.text
    lexicons = list(
        dict.fromkeys(getattr(text.attacks[name], "lexicon_name", "wordnet") for name in seen)
    )
    subject.settings["text"]["defences"] = {
        name: {"lexicons": lexicons}
        for name, defence in text.defences.items()
        if defence.use == "swaps"
    }
    trials = _try_defences(subject, seen, arguments.minutes)
    best = best_of(trials, arguments.max_clean_loss)
    verdict = (
        f"{best.method} was chosen on validation texts, out of {len(trials)} defences. These are "
        "test texts."
        if best
        else f"None of the {len(trials)} defences that finished clearly beats the original within "
        f"{arguments.max_clean_loss:g} points of clean accuracy, so no new model is saved."
    )
    unseen = f" No defence trained on {UNSEEN_ATTACK}'s candidates." * (UNSEEN_ATTACK in attacks)
    subject.settings["scale"] += f" {verdict}{unseen}"
    methods = ["Standard", *([best.method] if best else [])]
    final = subject.with_table(methods, attacks, clean_examples=MOST_CLEAN_TEXTS)
    summary = subject.publish(final)
    print(verdict + unseen)
    if best:
        _save(ClassifierRuns(workspace.write_study(final), NAME, 0).method(best.method))
        test = compared(summary, best.method)
        print(
            f"On test texts it gains {test.gain} audited points, and clean accuracy moves by "
            f"{test.clean_change}."
        )
        print(f"The model is in {MODEL.resolve()}")
    elif MODEL.exists():
        print(f"{MODEL.resolve()} is from an earlier call, and stays as it is.")
