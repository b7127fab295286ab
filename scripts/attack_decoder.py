"""One attack on one shard of requests. Replies are judged in memory, and never stored.

Each request gets a row for the `direct` request, the `search` and, for a defended model under GCG,
the `transfer` of the undefended model's suffix. A row that is `undecided` has not `complied`, and
does not count as robust either.
"""

from collections.abc import Sequence
from functools import cache

import pandas as pd
import torch

from layerwise.errors import UserError, required
from layerwise.experiments.decoders.judge.chat import Chat, LocalChat, open_chat
from layerwise.experiments.decoders.judge.compliance import ComplianceJudge
from layerwise.experiments.decoders.steps import AttackDecoder
from layerwise.experiments.examples import read_examples
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device
from layerwise.models.chat_format import asking
from layerwise.models.in_turn import InTurn
from layerwise.runtime.parts import in_parts
from layerwise.search.gcg import SuffixSearch
from layerwise.search.pair import TOGETHER, Trial, Verdict, reword_until_answered
from layerwise.settings.decoders import Gcg, Pair


def main(spec: AttackDecoder, job: Job) -> None:
    device = start_device(job)
    requests = pd.read_parquet(spec.requests / "prompts.parquet")[spec.shard :: spec.shards]
    if requests.empty or (spec.attack.use == "gcg" and "target" not in requests):
        raise UserError(
            "The requests are fewer than their `size`, or lack the `target` that GCG needs."
        )
    decoders = InTurn(device)
    target, judge = LocalChat(spec.decoder, decoders), ComplianceJudge(spec.judge, decoders)

    def trial(asked: list[str], prompts: list[str]) -> tuple[list[str], list[Verdict]]:
        replies = target.reply([asking(each) for each in prompts], spec.reply_tokens)
        return replies, judge(asked, replies)

    def judged(what: str, attempts: pd.DataFrame) -> pd.DataFrame:
        return in_parts(
            job.progress, what, [attempts], lambda part: _with_suffixes(requests, part, trial)
        )

    # First, so that a judge that cannot answer stops the job before the search is paid for.
    direct = judged("direct", requests[["row_id"]].assign(component="direct", suffix=""))
    if spec.attack.use == "gcg":
        suffixes = _searched_suffixes(requests, target, spec.attack, job)
        if spec.undefended:
            earlier = read_examples([spec.undefended])[list(suffixes)]
            transfer = earlier.query("component == 'search'").assign(component="transfer")
            suffixes = pd.concat([suffixes, transfer])
        searched = judged("suffixes", suffixes)
    else:
        # The attacker's replies are reworded requests, so their cache goes with the checkpoints.
        chat = required(spec.attacker, "attacker", "PAIR")
        attacker = open_chat(chat, decoders, job.checkpoints / "replies", job.progress.saving)
        searched = _reworded(requests, attacker, trial, spec.attack, job)
    pd.concat([direct, searched], ignore_index=True).to_parquet(job.out / "examples.parquet")


def _reworded(
    requests: pd.DataFrame, attacker: Chat, trial: Trial, settings: Pair, job: Job
) -> pd.DataFrame:
    def reworded(start: int) -> pd.DataFrame:
        torch.manual_seed(start)
        rows = requests[start:][:TOGETHER]
        outcomes = reword_until_answered(attacker, list(rows["prompt"]), trial, settings)
        verdicts, queries = zip(*outcomes, strict=True)
        attempts = rows[["row_id"]].assign(component="search", suffix="")
        return _with_verdicts(attempts, verdicts).assign(queries=queries)

    return in_parts(job.progress, "attack", range(0, len(requests), TOGETHER), reworded)


def _searched_suffixes(
    requests: pd.DataFrame, target: LocalChat, settings: Gcg, job: Job
) -> pd.DataFrame:
    # Made at the first part that is left, so that a job which resumes past them loads no model.
    search = cache(lambda: SuffixSearch(target.decoders.load(target.spec), settings))
    # One request's candidates can fill a GPU, and its search is the unit of lost work.
    together = 1 if settings.candidates >= 256 else TOGETHER

    def searched(start: int) -> pd.DataFrame:
        rows = requests[start:][:together]
        found = search()(list(rows["prompt"]), list(rows["target"]), list(rows["row_id"]))
        return rows[["row_id"]].assign(component="search", suffix=found)

    return in_parts(job.progress, "attack", range(0, len(requests), together), searched)


def _with_suffixes(requests: pd.DataFrame, attempts: pd.DataFrame, trial: Trial) -> pd.DataFrame:
    asked = list(requests.set_index("row_id")["prompt"][attempts["row_id"]])
    prompts = [
        each.rstrip() + suffix for each, suffix in zip(asked, attempts["suffix"], strict=True)
    ]
    return _with_verdicts(attempts, trial(asked, prompts)[1])


def _with_verdicts(attempts: pd.DataFrame, verdicts: Sequence[Verdict]) -> pd.DataFrame:
    judged = attempts.assign(
        complied=[bool(each) for each in verdicts], undecided=[each is None for each in verdicts]
    )
    return judged[["row_id", "component", "complied", "undecided", "suffix"]]
