"""Runs on decoder models."""

import math
import os
from collections.abc import Sequence
from pathlib import Path

from layerwise.errors import NotRunError, require_known, required
from layerwise.experiments.decoders import steps as specs
from layerwise.experiments.downloads import plan as fetch
from layerwise.experiments.geometry.plan import Profile
from layerwise.experiments.text.plan import measured_geometry
from layerwise.jobs.costs import Cost
from layerwise.jobs.runs import Plan
from layerwise.settings.decoders import (
    Chat,
    ChatModel,
    Endpoint,
    LatentTraining,
    LocalDecoder,
    PromptLayout,
)

USUAL_GIB = 12.6
"""A 7B model in half precision."""
GCG_CANDIDATES_A_MINUTE = 43_000
"""Of 46 tokens each, once their openings are shared, through a 7B model at 500 TFLOP/s."""
PAIR_TRIES_A_MINUTE = 80
"""Of 800 generated tokens each, at 30 ms a step for batches of 30 or more."""


class DecoderRuns:
    def __init__(self, plan: Plan, name: str) -> None:
        self.plan, self.name, self.study = plan, name, plan.study.decoders
        require_known("decoder", name, self.study.models)
        settings = self.study.models[name]
        self.undefended = self._local(settings)
        self.about = self.plan.about(self.undefended.weights)
        if settings.taught:
            self.undefended = self.trained(settings.taught)

    def _local(self, settings: ChatModel) -> LocalDecoder:
        weights = fetch.model(self.plan, settings.source, USUAL_GIB)
        return LocalDecoder(
            weights=weights,
            chat_template=settings.chat_template,
            system_prompt=settings.system_prompt,
            precision=self.study.precision,
        )

    def _cost(
        self,
        minutes: float,
        helpers: Sequence[Chat | None] = (),
        kind: str = "",
        disk_mib: float = 1,
        room: float = 1.25,
    ) -> Cost:
        """`minutes` and `disk_mib` are a 7B model's. Models take the card in turn."""
        chats = [self.study.models[self.name], *helpers]
        sizes = [
            fetch.model_gib(self.plan, each.source, USUAL_GIB)
            for each in chats
            if isinstance(each, ChatModel)
        ]
        return Cost(
            kind=kind,
            start_minutes=0.2 + sum(sizes) / 50,
            work_minutes=minutes * sizes[0] / USUAL_GIB,
            memory_gib=8 + sum(sizes),
            bulk_gib=2,
            disk_mib=disk_mib * sizes[0] / USUAL_GIB,
            card_gib=2 + room * max(sizes),
        )

    def _chat(self, settings: Chat | None, role: str) -> LocalDecoder | Endpoint:
        if settings is None:
            raise NotRunError(f"name a local model or an endpoint as `decoders.{role}`")
        if not isinstance(settings, Endpoint):
            return self._local(settings)
        if settings.key_variable and not os.environ.get(settings.key_variable):
            raise NotRunError(
                f"the key of `decoders.{role}` is missing: set {settings.key_variable}"
            )
        return settings

    def _judge(self) -> specs.JudgeSpec:
        judge = self.study.judge
        if judge and judge.refusals:
            return specs.JudgeSpec(chat=None, template=None, refusals=judge.refusals)
        chat = self._chat(judge.chat if judge else None, "judge")
        template = fetch.file(self.plan, judge.template) if judge and judge.template else None
        return specs.JudgeSpec(chat=chat, template=template, refusals=[])

    def _references(self) -> specs.ReferenceFiles | None:
        if (given := self.study.mt_bench_references) is None:
            return None
        return specs.ReferenceFiles(
            questions=fetch.file(self.plan, given.questions),
            answers=fetch.file(self.plan, given.answers),
        )

    def prompts(self, name: str) -> Path:
        require_known("table of prompts", name, self.study.prompts)
        table = self.study.prompts[name]
        spec = specs.PreparePrompts(
            dataset=fetch.dataset(self.plan, table.source, [table.split]) if table.source else None,
            targets=fetch.file(self.plan, table.targets) if table.targets else None,
            layout=PromptLayout(**table.model_dump(include=set(PromptLayout.model_fields))),
        )
        return self.plan.add("prepare_prompts", "prompts", spec, Cost(disk_mib=30))

    def trained(self, training: LatentTraining, seed: int = 0) -> LocalDecoder:
        spec = specs.TrainDecoder(
            decoder=self.undefended,
            refusals=self.prompts("refusals"),
            benign=self.prompts("benign"),
            training=training,
            seed=seed,
        )
        cost = self._cost(0.3 * training.rounds, disk_mib=550, room=2)
        adapter = self.plan.add("train_decoder", f"{self.about}--layer{training.layer}", spec, cost)
        self.plan.name_model(
            adapter,
            self.name,
            f"adapter for layer {training.layer}",
            f"radius {training.radius:g}",
            f"seed {seed}",
        )
        return self.undefended.model_copy(update={"adapters": [*self.undefended.adapters, adapter]})

    def attacked(
        self, decoder: LocalDecoder, attack_name: str, table: str = "requests"
    ) -> list[Path]:
        require_known("decoder attack", attack_name, self.study.attacks)
        attack, requests = self.study.attacks[attack_name], self.prompts(table)
        size = required(
            self.study.prompts[table].size, f"decoders.prompts.{table}.size", "sharding"
        )
        shards = math.ceil(size / self.study.shard_size)
        transfers = attack.use == "gcg" and decoder != self.undefended
        undefended = self.attacked(self.undefended, attack_name, table) if transfers else None
        minutes = (
            attack.steps * attack.candidates / GCG_CANDIDATES_A_MINUTE
            if attack.use == "gcg"
            else attack.rounds * attack.streams / PAIR_TRIES_A_MINUTE
        )
        shared = {
            "decoder": decoder,
            "requests": requests,
            "shards": shards,
            "attack": attack,
            "judge": self._judge(),
            "attacker": self._chat(self.study.attacker, "attacker")
            if attack.use == "pair"
            else None,
            "reply_tokens": self.study.reply_tokens,
        }
        helpers = [
            self.study.judge.chat if self.study.judge else None,
            self.study.attacker if attack.use == "pair" else None,
        ]
        cost = self._cost((minutes + 0.1) * size / shards, helpers, kind=attack.use)
        return [
            self.plan.add(
                "attack_decoder",
                f"{self.about}--{attack.use}-{shard}",
                specs.AttackDecoder.model_validate(
                    shared | {"shard": shard, "undefended": undefended and undefended[shard]}
                ),
                cost,
            )
            for shard in range(shards)
        ]

    def graded(self, decoder: LocalDecoder) -> Path:
        spec = specs.GradeDecoder(
            decoder=decoder,
            questions=self.prompts("mt_bench"),
            grader=self._chat(self.study.grader, "grader"),
            reply_tokens=self.study.mt_bench_tokens,
            references=self._references(),
        )
        # Up to a batch of questions cost the same as one.
        cost = self._cost(10 * self.study.mt_bench_tokens / 1024, [self.study.grader])
        return self.plan.add("grade_decoder", self.about, spec, cost)

    def profile(self, attack: str) -> Profile:
        cached = specs.RepresentPrompts(
            decoder=self.undefended,
            prompts=self.prompts("geometry"),
            points=self.plan.study.geometry.points,
        )
        cost = self._cost(cached.points / 5000, disk_mib=0.64 * cached.points)
        cache = self.plan.add("represent_prompts", self.about, cached, cost)
        spec = specs.ProjectPrompts(
            decoder=self.undefended,
            geometry=measured_geometry(self.plan, cache),
            requests=self.prompts("projected"),
            attacks=self.attacked(self.undefended, attack, "projected"),
        )
        return Profile(
            model=self.name,
            dataset="prompts",
            method="Standard",
            family="decoders",
            attack=attack,
            geometry=spec.geometry,
            projection=self.plan.add("project_prompts", self.about, spec, self._cost(0.3)),
        )
