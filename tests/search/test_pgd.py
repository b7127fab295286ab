import copy

import pytest
import torch
from torch import nn

import layerwise
from layerwise.errors import UserError
from layerwise.models.cnns import Standardise
from layerwise.search.gradient import BALLS, L2
from layerwise.search.image_protocols import checked_distance, craft
from layerwise.search.images import climb_pixels
from layerwise.settings.attacks import ImageAttack


@pytest.fixture
def images():
    torch.manual_seed(0)
    return 0.25 + torch.rand(40, 3, 4, 4) / 2


def network(classes=4):
    layers = [nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Dropout(), nn.Flatten()]
    return nn.Sequential(*layers, nn.Linear(32, classes))


@pytest.mark.parametrize(("norm", "dual"), [("linf", 1), ("l2", 2)])
def test_a_linear_model_loses_exactly_the_closed_form_margin(images, norm, dual):
    model = nn.Sequential(nn.Flatten(), nn.Linear(48, 2))
    labels = torch.zeros(40, dtype=torch.long)
    adversarial = layerwise.pgd(
        model, images, labels, norm=norm, eps=0.1, steps=5, random_start=False
    )
    lost = (model(adversarial) - model(images)).diff()[:, 0]
    expected = 0.1 * model[1].weight.diff(dim=0).norm(dual)
    torch.testing.assert_close(lost, expected.expand(40), atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("norm", ["linf", "l2"])
@pytest.mark.parametrize("eps", [0, 0.03, 0.9])
def test_results_stay_in_the_ball_and_the_pixel_range(images, norm, eps):
    adversarial = layerwise.pgd(
        network(), images, torch.arange(40) % 4, norm=norm, eps=eps, steps=4
    )
    assert BALLS[norm](eps).norm(adversarial - images).max() <= eps + 1e-6
    assert 0 <= adversarial.min() <= adversarial.max() <= 1


def test_logits_times_100_give_the_same_robust_accuracy(images):
    model = network().eval()
    scaled = copy.deepcopy(model)
    for parameter in scaled[-1].parameters():
        parameter.data *= 100
    labels = model(images).argmax(1)

    def survivors(each):
        found = layerwise.pgd(each, images, labels, eps=0.03, steps=10, random_start=False)
        return (each(found).argmax(1) == labels).tolist()

    assert survivors(scaled) == survivors(model)
    assert 0 < sum(survivors(model)) < 40


def test_normalised_images_are_refused(images):
    with pytest.raises(UserError, match="normalise inside the model"):
        layerwise.pgd(network(), (images - 0.5) / 0.2, torch.zeros(40).long(), eps=0.1, steps=1)


@pytest.mark.parametrize("bad", [{"eps": 8}, {"eps": -1}, {"steps": 0}, {"norm": "l1"}])
def test_bad_arguments_are_refused(images, bad):
    with pytest.raises(UserError):
        layerwise.pgd(network(), images, torch.zeros(40).long(), **{"eps": 0.1, "steps": 1, **bad})


def test_a_zero_gradient_stays_finite_is_counted_and_disturbs_no_other_example(images):
    linear = nn.Linear(48, 2)

    class DeafToDarkImages(nn.Module):
        def forward(self, batch):
            return linear(batch.flatten(1) * (batch.mean((1, 2, 3)) > 0.2)[:, None])

    images[0] = 0.1
    labels = torch.zeros(40).long()
    together = climb_pixels(DeafToDarkImages(), images, labels, L2(0.3), 5, random_start=False)
    alone = climb_pixels(DeafToDarkImages(), images[1:], labels[1:], L2(0.3), 5, random_start=False)
    assert together.zero_gradient.tolist() == [True] + [False] * 39
    assert torch.equal(together.point[0], images[0])
    torch.testing.assert_close(together.point[1:], alone.point)


@pytest.mark.parametrize("training", [True, False])
def test_the_model_is_attacked_in_eval_mode_and_left_as_it_was(images, training):
    model = network().train(training)
    model[3].train(not training)
    before, labels = copy.deepcopy(model), torch.zeros(40).long()
    with torch.inference_mode():
        found = layerwise.pgd(model, images, labels, eps=0.1, steps=3, random_start=False)
    assert [each.training for each in model.modules()] == [
        each.training for each in before.modules()
    ]
    torch.testing.assert_close(model.state_dict(), before.state_dict(), rtol=0, atol=0)
    assert all(parameter.grad is None for parameter in model.parameters())
    assert torch.equal(
        found, layerwise.pgd(before.eval(), images, labels, eps=0.1, steps=3, random_start=False)
    )


def test_the_published_attack_clamps_to_one_deviation_and_its_true_distance_is_kept(images):
    standardise = Standardise([0.5] * 3, [0.2] * 3)
    attack = ImageAttack(protocol="published", eps=0.04, steps=3)
    model = nn.Sequential(standardise, network()).eval()
    found = craft(model, standardise, images, torch.zeros(40).long(), attack).point
    assert (float(found.min()), float(found.max())) == pytest.approx((0.5, 0.7))
    assert checked_distance(images, found, attack).max() > 0.24
    with pytest.raises(UserError, match="left its ball"):
        checked_distance(images, found, ImageAttack(eps=0.04))


def test_a_targeted_attack_reaches_its_class(images):
    model, aims = nn.Sequential(nn.Flatten(), nn.Linear(48, 4)), torch.arange(40) % 4
    found = craft(model, None, images, aims, ImageAttack(eps=0.5, steps=20, targeted=True)).point
    assert torch.equal(model(found).argmax(1), aims)
