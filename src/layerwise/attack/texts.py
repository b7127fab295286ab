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

from layerwise.attack.verdicts import clean_facts, judged
from layerwise.runtime.devices import compute_dtype
from layerwise.runtime.examples import read_examples
from layerwise.runtime.files import atomically
from layerwise.runtime.job import Job
from layerwise.runtime.parts import in_parts
from layerwise.runtime.records import notes_of
from layerwise.search.memo import Memo
from layerwise.search.scores import Score, margin_lost, one_minus_probability
from layerwise.search.victim import Victim
from layerwise.specs.text import AttackTexts
from layerwise.train.text.deployed import load_deployed

SEARCHES: dict[str, Score] = {"margin": margin_lost, "published": one_minus_probability}


class Attempt(NamedTuple):
    final_text: str
    queries: int
    claimed: bool


class Engine(ABC):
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
        rows = clean_facts(victim, sample[start:][: spec.concurrent_texts])
        records = [searched(engine, victim, rows, component) for component in SEARCHES]
        if spec.undefended:
            earlier = engine.restored(read_examples([spec.undefended]), sample)
            records.append(transferred(victim, rows, earlier))
        else:
            with atomically(job.checkpoints / shared_file) as partial:
                save_file(
                    {k: v for n, m in memos.items() for k, v in m.tensors(n).items()}, partial
                )
        return engine.stored(pd.concat(records))

    records = in_parts(job, "attack", range(0, len(sample), spec.concurrent_texts), attack_group)
    for file in job.checkpoints.glob("shared-*"):
        (job.out / file.name).hardlink_to(file)
    return records


def _adopt(memos: dict[str, Memo], file: Path, same_trunk: bool) -> None:
    tensors = load_file(file)
    for name, memo in memos.items():
        if same_trunk or name != "trunk":
            memo.adopt(name, tensors)


def searched(engine: Engine, victim: Victim, rows: pd.DataFrame, component: str) -> pd.DataFrame:
    correct = rows[rows["clean_correct"]]
    victim.begin(audited=component == "margin")
    found = engine.attack(correct["text"].tolist(), correct["label"].tolist(), SEARCHES[component])
    attempts = pd.DataFrame(found, correct.index, Attempt._fields).join(
        correct[["row_id", "label"]]
    )
    return judged(victim, rows, attempts, component)


def transferred(victim: Victim, rows: pd.DataFrame, undefended: pd.DataFrame) -> pd.DataFrame:
    victim.begin(audited=True)
    wanted = undefended["row_id"].isin(rows["row_id"][rows["clean_correct"]])
    fooling = undefended[wanted & (undefended["outcome"] == "flipped")]
    attempts = fooling[["row_id", "label", "final_text"]].drop_duplicates().assign(queries=0)
    return judged(victim, rows, attempts, "transfer")
