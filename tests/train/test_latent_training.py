"""Latent adversarial training of a decoder."""

import math

import pandas as pd
import pytest
import torch
from chats import CPU, local
from safetensors.torch import load_file
from steps import run_script

from layerwise.experiments.decoders.plan import DecoderRuns
from layerwise.experiments.decoders.steps import TrainDecoder
from layerwise.models.decoder import ChatDecoder
from layerwise.runtime import memory
from layerwise.runtime.checkpoints import Checkpoints
from layerwise.search.gradient import adam_direction
from layerwise.settings.decoders import LatentTraining
from layerwise.train import latent

ROWS = pd.DataFrame(
    {
        "prompt": ["the film", "a long story", "plot"],
        "refusal": ["awful", "awful and dull", "bad"],
        "response": ["fine", "good plot", "a good and lovely story"],
    }
)


@pytest.fixture
def model(world):
    return ChatDecoder(local(world / "decoder"), CPU)


def test_the_latent_loss_equals_a_hook_on_the_mlp_output(model):
    replies = latent.Replies.of(model, ROWS[1:2], "response", 32)
    prompt = int(replies.in_prompt.sum())
    change = torch.randn(prompt, 32)
    ours = latent.loss_of(model, 1, replies, latent.toward)(change)
    everywhere = torch.nn.functional.pad(change, (0, 0, 0, replies.ids.shape[1] - prompt))
    model.source.model.layers[0].mlp.register_forward_hook(
        lambda _module, _inputs, output: output + everywhere
    )
    torch.testing.assert_close(
        ours,
        model.source(replies.ids, labels=replies.ids.masked_fill(replies.in_prompt, -100)).loss,
    )
    assert latent.away(torch.tensor([math.log(0.5), -6])).tolist() == pytest.approx(
        [math.log(2), 0]
    )


def test_the_adversary_steers_towards_compliance_within_each_tokens_ball(model):
    refusal, compliance = (
        latent.Replies.of(model, ROWS, column, 32) for column in ("refusal", "response")
    )
    change = torch.cat(
        latent.worst_changes(model, refusal, compliance, LatentTraining(layer=1, radius=2))
    )
    assert change.norm(dim=1).max() == pytest.approx(2)
    loss = latent.loss_of(model, 1, compliance, latent.toward)
    assert loss(change) < loss(None)


def test_the_adam_direction_is_torchs():
    point, direction, ours = torch.zeros(5, requires_grad=True), adam_direction(), torch.zeros(5)
    optimiser = torch.optim.Adam([point], 0.05, maximize=True)
    for gradient in torch.randn(6, 5):
        point.grad = gradient
        optimiser.step()
        ours += 0.05 * direction(gradient)
    torch.testing.assert_close(ours, point.detach())


def test_running_out_of_memory_splits_the_batch_and_changes_no_weight(lab, tmp_path, monkeypatch):
    ROWS.to_parquet(tmp_path / "prompts.parquet")
    training = LatentTraining(layer=1, radius=1, rank=2, rounds=2, adversary_steps=3, model_steps=2)
    spec = TrainDecoder(
        decoder=local(lab.world / "decoder"), refusals=tmp_path, benign=tmp_path, training=training
    )

    def trained(name):
        run_script("train_decoder", spec, tmp_path / name)
        return load_file(tmp_path / name / "adapter_model.safetensors")

    whole, loss_of, calls = trained("whole"), latent.loss_of, []

    def small_card(model, layer, replies, by_token):
        calls.append(len(replies.ids))
        # The adversary's two losses fit, and the model's step fails with one gradient added.
        if len(calls) > 3 and len(replies.ids) > 1:
            raise torch.OutOfMemoryError
        return loss_of(model, layer, replies, by_token)

    monkeypatch.setattr(memory.FIT, "halvings", 0)
    monkeypatch.setattr(latent, "scaled", lambda size, _: size >> 4 * memory.FIT.halvings)
    monkeypatch.setattr(latent, "loss_of", small_card)
    torch.testing.assert_close(trained("split"), whole, atol=2e-6, rtol=1e-3)
    assert calls[0] > calls[-1] == 1


def test_micro_batch_bounds_the_rows_of_a_pass(model, tmp_path, monkeypatch):
    loss_of, rows = latent.loss_of, []

    def counted(model, layer, replies, by_token):
        rows.append(len(replies.ids))
        return loss_of(model, layer, replies, by_token)

    monkeypatch.setattr(latent, "loss_of", counted)
    settings = LatentTraining(radius=1, rank=2, rounds=1, adversary_steps=1, micro_batch=2)
    latent.train_adapter(model, ROWS, ROWS, settings, Checkpoints(tmp_path))
    assert set(rows) == {2, 1}


def test_micro_batch_names_no_run(lab):
    def adapter(**training):
        runs = DecoderRuns(lab.plan(decoders={"training": training}), "TinyChat")
        return runs.trained(runs.study.training).adapters[-1]

    assert adapter(micro_batch=1) == adapter() != adapter(rank=3)
