import copy
import os
import subprocess
import sys
from itertools import combinations

import pandas as pd
import pytest
import torch
import transformers
from torch import nn
from torch.nn import functional

from benchmarks import plain_lotos
from layerwise.errors import UserError
from layerwise.experiments.ensembles.plan import EnsembleRuns
from layerwise.experiments.ensembles.tables.ensembles import _published
from layerwise.experiments.examples import read_examples
from layerwise.models.cnns import build_cnn
from layerwise.models.images import Images
from layerwise.models.split import SplitModel, Stage
from layerwise.models.vision import VisionTransformer
from layerwise.settings.data import Augmentation, Pixels
from layerwise.settings.ensembles import Losses, TrainingRecipe
from layerwise.settings.objectives import Dverge
from layerwise.train.ensembles.clipping import nudge_pairs
from layerwise.train.ensembles.dverge import distil
from layerwise.train.ensembles.step import EnsembleStep

PIXELS = Pixels(mean=[0.5] * 3, std=[0.2] * 3, size=8, classes=3)
LABELS = torch.arange(12) % 3


def new_step(method, precision="float32", **recipe):
    torch.manual_seed(0)
    pixels = torch.randint(60, 150, (12, 3, 8, 8), dtype=torch.uint8)
    pixels[torch.arange(12), LABELS] += 50
    recipe = {"width": 4, "batch_size": 12, "initialisation": "orthogonal", **recipe}
    data, still = Images(pixels, LABELS, LABELS), Augmentation(shift=0, flip=False)
    step = EnsembleStep(
        data, PIXELS, still, TrainingRecipe(**recipe), Losses(**method), precision=precision
    )
    return step, pixels / 255


@pytest.mark.parametrize(
    ("architecture", "convolutions", "millions"),
    [("resnet18", 20, 11.2), ("resnet34", 36, 21.3), ("dla", 43, 16.3), ("vgg13", 10, 9.4)],
)
def test_networks_have_their_stated_sizes(architecture, convolutions, millions):
    network = build_cnn(architecture, PIXELS.model_copy(update={"classes": 10}), 64, norm=True)
    assert sum(isinstance(each, nn.Conv2d) for each in network.modules()) == convolutions
    assert round(sum(each.numel() for each in network.parameters()) / 1e6, 1) == millions


def test_the_narrowest_network_trains_on_a_cpu_without_avx512():
    steps = """
import torch
from layerwise.models.cnns import Block
block = Block(4, 8, 2, False, False).to(memory_format=torch.channels_last)
images = torch.randn(32, 4, 8, 8).contiguous(memory_format=torch.channels_last).requires_grad_()
for _ in range(200):
    block(images).sum().backward()
torch.testing.assert_close(block.shortcut(images), block.shortcut.conv(images))
"""
    limits = {"ONEDNN_MAX_CPU_ISA": "AVX2", "OMP_NUM_THREADS": "1"}
    assert subprocess.run([sys.executable, "-c", steps], env=os.environ | limits).returncode == 0


def trs_terms(step, images, scale):
    """From one example's Jacobian at a time, in double precision."""
    members = [copy.deepcopy(member).double() for member in step.ensemble.members]
    for member in members:
        member.forward = lambda x, m=member: m.output(m.trunk(x, m.last))

    def gradient(member, image, label):
        error = torch.func.grad(lambda x: functional.cross_entropy(member(x[None]), label[None]))
        return scale * error(image.double()).flatten() / len(images)

    gradients = [
        [gradient(member, *example) for member in members]
        for example in zip(images, LABELS, strict=True)
    ]
    cosines = [
        abs(a @ b) / (a.norm() * b.norm()) for each in gradients for a, b in combinations(each, 2)
    ]
    squares = [2 * a @ a for each in gradients for a in each]
    errors = [
        float(functional.cross_entropy(member(images.double()), LABELS).detach())
        for member in members
    ]
    return (
        errors,
        float((sum(cosines) / len(cosines)).detach()),
        float((sum(squares) / len(squares)).detach()),
    )


def test_trs_adds_its_two_terms_at_every_step():
    step, images = new_step({"objective": {"use": "trs", "smoothness_weight": 1e4}})
    errors, cosine, smoothness = trs_terms(step, images, 1)
    assert min(10 * cosine, 1e4 * smoothness) > 0.01
    for number in range(2):
        loss = step.objective.loss(images, LABELS, step.objective.variant(number, 0))
        assert loss.item() == pytest.approx(sum(errors) + 10 * cosine + 1e4 * smoothness, rel=1e-4)


def test_the_lotos_codes_trs_drops_most_of_the_loss_on_four_steps_in_five():
    step, images = new_step(
        {"objective": {"use": "trs", "variant": "lotos_code", "smoothness_weight": 1e5}}
    )
    errors, cosine, smoothness = trs_terms(step, images, 0.2)
    variants = [step.objective.variant(number, 0) for number in range(5)]
    losses = [step.objective.loss(images, LABELS, each).item() for each in variants]
    assert losses == pytest.approx(
        [sum(errors) + 10 * cosine] + [errors[-1] + 1e5 * smoothness] * 4, rel=1e-4
    )
    assert [step.objective.is_penalised(each) for each in variants] == [True] + [False] * 4


def test_distillation_follows_the_momentum_iteration_written_out():
    torch.manual_seed(0)
    layer = nn.Linear(12, 5, bias=False)
    sources, targets = torch.rand(2, 6, 12)
    expected, momentum, matrix = sources.clone(), 0, layer.weight.detach()
    for _ in range(10):
        gradient = 2 * (expected - targets) @ matrix.T @ matrix
        momentum = momentum + gradient / gradient.abs().sum(1, keepdim=True)
        expected = (
            (expected - 0.007 * momentum.sign()).clamp(sources - 0.07, sources + 0.07).clamp(0, 1)
        )
    found = distil(
        SplitModel([Stage(layer)], nn.Identity()), sources, targets, 0, Dverge(use="dverge")
    )
    torch.testing.assert_close(found, expected)
    assert (layer(found - targets).norm(dim=1) < layer(sources - targets).norm(dim=1)).all()


def test_in_dverge_a_member_learns_from_the_others_images_alone(monkeypatch):
    step, images = new_step({"objective": {"use": "dverge"}})
    members = step.ensemble.members
    made = {member: torch.rand_like(images) for member in members}
    monkeypatch.setattr("layerwise.train.ensembles.dverge.distil", lambda member, *_: made[member])
    expected = sum(
        functional.cross_entropy(a(made[b]), LABELS) for a in members for b in members if a is not b
    )
    torch.testing.assert_close(step.objective.loss(images, LABELS, 3), expected)
    assert {step.objective.variant(0, epoch) for epoch in range(200)} == set(range(1, 18, 2))


@pytest.mark.parametrize(("network", "layer"), [("vgg13", 0), ("vgg13", 4), ("resnet18", 1)])
def test_adversarial_training_raises_the_loss_and_reaches_every_weight(network, layer):
    method = {"objective": {"use": "adversarial", "layer": layer, "radius": 0.1}}
    step, images = new_step(method, architectures=[network], width=8)
    loss = step.objective.loss(images, LABELS, 0)
    assert loss > functional.cross_entropy(step.ensemble(images), LABELS)
    assert all(each.any() for each in torch.autograd.grad(loss, list(step.ensemble.parameters())))


def with_trained_statistics(method):
    step, _ = new_step(method, batch_norm=True, learning_rate=0.02)
    for number in range(15):
        step(number)
    step.ensemble.eval()
    return step


def pair_matrix(layer):
    """The convolution and the real batch norm on every basis vector, less their bias."""
    size = layer.conv_shape.channels * layer.conv_shape.side**2
    outputs = layer.norm(
        plain_lotos.respond(layer, torch.cat([torch.eye(size), torch.zeros(1, size)]))
    )
    return (outputs[:-1] - outputs[-1]).flatten(1)


def test_the_norm_of_a_convolution_with_its_batch_norm_agrees_with_a_dense_svd():
    pairs = [
        each
        for each in with_trained_statistics({"clip": 1}).spectra.true_norms()
        if each[1] == "pair"
    ]
    assert len(pairs) == 3 * 19
    for layer, _, norm in pairs[::4]:
        assert norm == pytest.approx(
            torch.linalg.matrix_norm(pair_matrix(layer), 2).item(), rel=0.01
        )


def test_a_pair_event_is_one_gradient_step_on_weight_and_scale():
    group = with_trained_statistics({"clip": 1}).spectra.pairs[1]
    before = copy.deepcopy(group.flat[0])
    nudge_pairs(group, 0.5)
    response = group.vectors[0, 0] @ pair_matrix(before)
    target = response.detach() * 0.5 / group.values[0, 0, 0]
    loss = (response - target).square().sum() / 2 / group.conv_shape.output_side
    old, new = ([each.weight, each.norm.weight] for each in (before, group.flat[0]))
    for was, now, gradient in zip(old, new, torch.autograd.grad(loss, old), strict=True):
        assert gradient.abs().max() > 1e-3
        torch.testing.assert_close(now - was, -0.02 * gradient, atol=1e-6, rtol=1e-3)


def test_exact_clipping_keeps_its_bound():
    step = with_trained_statistics({"clip": 0.7, "clipping": "exact"})
    step.enforce_bound()
    norms = [
        torch.linalg.matrix_norm(pair_matrix(each.flat[0]), 2).item() for each in step.spectra.pairs
    ]
    assert max(norms) == pytest.approx(0.7, rel=0.01)


def test_a_mixed_ensemble_is_penalised_on_its_first_layer_alone():
    step, _ = new_step(
        {"clip": 1, "lotos": {"mal": 0.1}}, architectures=["resnet18", "resnet34", "dla"], width=8
    )
    (group,) = step.spectra.peers
    assert [len(layer.weight) for layer in group.flat] == [8, 8, 2]
    expected = plain_lotos.penalty(group.flat, list(group.vectors[0].clone()), step.method.lotos)
    torch.testing.assert_close(step.spectra.advance(), expected)
    assert sum(len(each.flat) for each in step.spectra.groups) == 20 + 36 + 43 + 3


def test_bfloat16_follows_float32_on_a_short_run():
    def losses(precision):
        step, _ = new_step({"clip": 1, "lotos": {}}, precision, learning_rate=0.01, width=8)
        return [step(number) or step.loss.item() for number in range(30)]

    exact = losses("float32")
    assert exact[-1] < 0.9 * exact[0]
    assert losses("bfloat16") == pytest.approx(exact, rel=0.02)


def test_a_run_that_diverges_stops_and_leaves_no_result(lab):
    plan = lab.plan(ensembles={"setups": {"narrow": {"learning_rate": 1e6}}})
    run = EnsembleRuns(plan, "narrow").trained("Orig", 1)
    with pytest.raises(UserError, match="diverged"):
        lab.run(plan, run)
    assert not run.exists()


def test_surrogates_have_their_own_seed_and_are_attacked_once_for_all_targets(lab):
    plan = lab.plan()
    runs = EnsembleRuns(plan, "narrow")
    attacks = [runs.attacked(runs.trained(method, 1), "Auto") for method in ("Orig", "LOTOS")]
    (surrogates,) = {plan.runs[each].spec.surrogates for each in attacks}
    assert plan.runs[plan.runs[surrogates].spec.ensemble].spec.seed == 7777
    records = read_examples([lab.run(plan, attacks[0])])
    parts = [f"autoattack-{name}" for name in ("apgd-ce", "apgd-t", "fab-t", "square")]
    assert list(records["component"].unique()) == ["surrogate-0", "surrogate-1", "pgd", *parts]
    assert records["distance"].max() == pytest.approx(0.02)


def test_the_black_box_readings_follow_the_authors_counts():
    columns = ["source_correct", "clean_correct", "source_fooled", "fooled"]
    rows = (
        [[1, 1, 1, 1]] * 2 + [[1, 1, 1, 0]] * 3 + [[1, 1, 0, 0]] * 3 + [[0, 1, 1, 1], [1, 0, 1, 1]]
    )
    metrics = _published(
        pd.DataFrame(rows, columns=columns, dtype=bool).assign(component="surrogate-0")
    )
    assert [each.value for each in metrics.values()] == pytest.approx(
        [100 * (1 - 2 / 8), 100 * (1 - 2 / 5), 60]
    )


def test_the_vision_transformers_layers_are_those_of_transformers(world):
    images = torch.rand(2, 3, 16, 16)
    expected = transformers.AutoModel.from_pretrained(world / "vit")(
        2 * images - 1, output_hidden_states=True
    )
    model = VisionTransformer(world / "vit", 16, 3)
    torch.testing.assert_close(
        list(model.vectors(images))[:2], [each[:, 0] for each in expected.hidden_states[:2]]
    )
    torch.testing.assert_close(model(images), model.probe(expected.last_hidden_state[:, 0]))
