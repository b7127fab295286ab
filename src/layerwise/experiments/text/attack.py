"""One attack on one shard of texts, under both protocols.

Each text gets a row for each component: the `margin` search, the `published` search and, for a
defended model, the `transfer` of what fooled the standard model.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import torch
from safetensors.torch import load_file, save_file

from layerwise.experiments.examples import read_examples
from layerwise.experiments.text.deployed import load_deployed
from layerwise.experiments.text.steps import AttackTexts
from layerwise.experiments.text.verdicts import clean_facts, judged
from layerwise.jobs.job import Job
from layerwise.jobs.records import notes_of
from layerwise.runtime.console import progress
from layerwise.runtime.parts import in_parts
from layerwise.runtime.precision import compute_dtype
from layerwise.runtime.snapshots import Snapshot
from layerwise.search.memo import Memo
from layerwise.search.resume import SavedAnswers, saving_answers
from layerwise.search.scores import Score, margin_lost, one_minus_probability
from layerwise.search.victim import Victim

SEARCHES: dict[str, Score] = {"margin": margin_lost, "published": one_minus_probability}


class Attempt(NamedTuple):
    final_text: str
    queries: int
    claimed: bool


class Engine(ABC):
    is_sequential = False
    """Whether it takes one text after another, however many it is given.

    A resumed job skips such an engine's finished texts, so it must leave the judge to the caller.
    """

    @abstractmethod
    def described(self) -> dict[str, Any]:
        """Its resources and limits, for the record."""

    @abstractmethod
    def attack(self, texts: list[str], labels: list[int], score: Score) -> list[Attempt]: ...

    def fresh_memos(self) -> dict[str, Memo]:
        """Empties its memos that do not depend on the model, and offers them for sharing."""
        return {}

    def stored(self, records: pd.DataFrame) -> pd.DataFrame:
        """What of the records may be kept."""
        return records

    def restored(self, records: pd.DataFrame, sample: pd.DataFrame) -> pd.DataFrame:
        """Stored records with their `final_text`."""
        return records


def attack_texts(
    spec: AttackTexts,
    job: Job,
    device: torch.device,
    make_engine: Callable[[AttackTexts, Victim], Engine],
) -> pd.DataFrame:
    dtype = compute_dtype(spec.precision, device)
    model, victim = load_deployed(spec.classifier, device, dtype)
    engine = make_engine(spec, victim)
    trunk = f"{model.trunk_digest()} {dtype}"
    job.notes |= {"recipe": engine.described(), "trunk": trunk, "labels": model.labels}
    sample = pd.read_parquet(spec.sample / "sample.parquet")[spec.first :][: spec.count]

    def attack_group(start: int) -> pd.DataFrame:
        torch.manual_seed(spec.first + start)
        victim.forget(spec.shared_mib * 2**20)
        memos = {"trunk": victim.vectors, **engine.fresh_memos()}
        shared_file = f"shared-{start}.safetensors"
        if spec.undefended:
            _adopt(
                memos, spec.undefended / shared_file, notes_of(spec.undefended)["trunk"] == trunk
            )
        # Adopted trunk vectors do not grow, and are on disk already.
        growing = {n: m for n, m in memos.items() if n != "trunk" or not spec.undefended}
        rows = sample[start:][: spec.concurrent_texts]
        with saving_answers(Snapshot(job.progress, "attack", start), victim, growing) as saved:
            rows = clean_facts(victim, rows)
            records = [searched(engine, victim, rows, each, saved) for each in SEARCHES]
            if spec.undefended:
                earlier = engine.restored(read_examples([spec.undefended]), sample)
                records.append(transferred(victim, rows, earlier))
        if not spec.undefended:
            with job.progress.saving(job.checkpoints / shared_file) as partial:
                save_file(
                    {k: v for n, m in memos.items() for k, v in m.tensors(n).items()}, partial
                )
        return engine.stored(pd.concat(records))

    records = in_parts(
        job.progress, "attack", range(0, len(sample), spec.concurrent_texts), attack_group
    )
    for file in job.checkpoints.glob("shared-*"):
        job.keep(file)
    return records


def _adopt(memos: dict[str, Memo], file: Path, same_trunk: bool) -> None:
    tensors = load_file(file)
    for name, memo in memos.items():
        if same_trunk or name != "trunk":
            memo.adopt(name, tensors)


def searched(
    engine: Engine, victim: Victim, rows: pd.DataFrame, component: str, saved: SavedAnswers
) -> pd.DataFrame:
    correct = rows[rows["clean_correct"]]
    victim.begin(audited=component == "margin")
    texts, labels, score = correct["text"].tolist(), correct["label"].tolist(), SEARCHES[component]
    if engine.is_sequential:
        found = saved.finished.setdefault(component, [])
        for at in progress(range(len(found), len(texts)), "searching"):
            found += engine.attack([texts[at]], [labels[at]], score)
            saved.step_done()
    else:
        found = engine.attack(texts, labels, score)
    attempts = pd.DataFrame(
        [Attempt(*each) for each in found], correct.index, Attempt._fields
    ).join(correct[["row_id", "label"]])
    return judged(victim, rows, attempts, component)


def transferred(victim: Victim, rows: pd.DataFrame, undefended: pd.DataFrame) -> pd.DataFrame:
    victim.begin(audited=True)
    wanted = undefended["row_id"].isin(rows["row_id"][rows["clean_correct"]])
    fooling = undefended[wanted & (undefended["outcome"] == "flipped")]
    attempts = fooling[["row_id", "label", "final_text"]].drop_duplicates().assign(queries=0)
    return judged(victim, rows, attempts, "transfer")
