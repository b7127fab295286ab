import pytest
import torch
from torch.nn import functional

from benchmarks import plain_lotos
from layerwise.models.ensemble import Ensemble
from layerwise.models.images import augment
from layerwise.settings.data import Augmentation, Pixels
from layerwise.settings.ensembles import Lotos, Members
from layerwise.train.ensembles.clipping import clip, nudge
from layerwise.train.ensembles.convolved import Convolved
from layerwise.train.ensembles.operators import ConvShape, Layer, Operators
from layerwise.train.ensembles.spectra import Spectra

PIXELS = Pixels(mean=[0.5] * 3, std=[0.2] * 3, size=16, classes=10)


def dense_values(layer):
    size = layer.conv_shape.channels * layer.conv_shape.side**2
    return torch.linalg.svdvals(plain_lotos.respond(layer, torch.eye(size)).flatten(1).detach())


def random_group(kernel, stride, side, k, scale=0.3):
    torch.manual_seed(0)
    conv_shape = ConvShape(3, side, kernel, stride)
    weights = scale * torch.randn(2, 2, 4, 3, kernel, kernel)
    group = Operators(
        [[Layer(0, 0, conv_shape, torch.nn.Parameter(w)) for w in row] for row in weights], k
    )
    group.set_vectors(torch.randn_like(group.vectors))
    return group


@pytest.mark.parametrize(
    ("kernel", "stride", "side"), [(3, 1, 6), (3, 2, 6), (3, 2, 5), (1, 2, 6), (1, 1, 1)]
)
@pytest.mark.parametrize("k", [1, 3])
def test_tracked_values_agree_with_a_dense_svd(kernel, stride, side, k):
    group = random_group(kernel, stride, side, k)
    group.iterate(group.matrices(), 1200)
    expected = torch.stack([dense_values(layer)[:k] for layer in group.flat])
    torch.testing.assert_close(group.values.flatten(0, 1), expected, rtol=3e-3, atol=1e-3)
    norms = group.true_norms(group.matrices())
    torch.testing.assert_close(norms.flatten(), expected[:, 0], rtol=1e-2, atol=0)


@pytest.mark.parametrize(("side", "k"), [(8, 1), (9, 3), (32, 20)])
def test_grouped_convolutions_give_the_products_of_unfolded_patches(side, k):
    unfolded = random_group(3, 1, side, k)
    convolved = Convolved(unfolded.layers, k)
    convolved.vectors.copy_(unfolded.vectors)

    def products(group):
        own = group.responses(matrices := group.matrices(), group.vectors)
        return own, group.transposed(matrices, own), group.cross_responses(matrices)

    torch.testing.assert_close(products(convolved), products(unfolded))


def test_resnet18_has_the_stated_size():
    ensemble = Ensemble(Members(), PIXELS.model_copy(update={"size": 32}))
    assert round(sum(p.numel() for p in ensemble.members[0].parameters()) / 1e5) == 112
    spectra = Spectra(ensemble, None)
    assert len(spectra.peers) == 11
    assert sum(len(group.layers) for group in spectra.peers) == 20


@pytest.mark.parametrize("k", [1, 3])
def test_the_grouped_penalty_its_gradient_and_the_power_step_match_a_plain_version(k):
    torch.manual_seed(0)
    ensemble, lotos = Ensemble(Members(width=4), PIXELS), Lotos(mal=0.5, k=k)
    spectra = Spectra(ensemble, lotos)
    spectra.start()
    rows = [row for g in spectra.peers for row in zip(g.layers, g.vectors.clone(), strict=True)]
    plain = sum(plain_lotos.penalty(peers, list(vectors), lotos) for peers, vectors in rows)
    grouped = spectra.advance()
    assert plain > 0.1
    torch.testing.assert_close(grouped, plain)
    weights = [layer.weight for peers, _ in rows for layer in peers]
    torch.testing.assert_close(*(torch.autograd.grad(each, weights) for each in (grouped, plain)))

    stepped = [vectors for group in spectra.peers for vectors in group.vectors.flatten(0, 1)]
    before = [each for peers, vectors in rows for each in zip(peers, vectors, strict=True)]
    for ours, (layer, vectors) in zip(stepped, before, strict=True):
        theirs, _ = plain_lotos.power_step(layer, vectors)
        torch.testing.assert_close((ours * theirs).sum(1).abs(), torch.ones(k))


@pytest.mark.parametrize("steps", [1, 5])
def test_a_clip_event_takes_the_authors_gradient_steps(steps):
    group = random_group(3, 2, 6, 1)
    group.iterate(group.matrices(), 1200)
    layer, vector, value = group.flat[0], group.vectors[0, 0].clone(), float(group.values[0, 0, 0])
    target = plain_lotos.respond(layer, vector).detach() / value
    expected = layer.weight.detach().clone().requires_grad_()
    for _ in range(steps):
        loss = (plain_lotos.respond(layer, vector, expected) - target).square().mean(-1).sum() / 2
        expected = expected - 0.7 * torch.autograd.grad(loss, expected)[0]
    nudge(group, 1, steps, lifts=True)
    torch.testing.assert_close(layer.weight, expected, atol=1e-3, rtol=0)


def test_repeated_clipping_brings_convolutions_to_the_bound_and_never_lifts_the_linear_layer():
    torch.manual_seed(0)
    ensemble = Ensemble(Members(width=4, architectures=["resnet18"] * 2), PIXELS)
    output = ensemble.members[0].output.weight
    output.data *= 0.1
    before, spectra = output.clone(), Spectra(ensemble, None)
    spectra.start()
    for _ in range(40):
        clip(spectra, 0.9, 5)
    norms = torch.tensor([norm for layer, _, norm in spectra.true_norms() if layer.depth < 20])
    assert 0.84 < norms.min() <= norms.max() < 1.05
    assert torch.equal(output, before)


def test_augmentation_is_a_padded_crop_and_a_flip():
    torch.manual_seed(0)
    image = torch.rand(1, 3, 8, 8)
    padded = functional.pad(image, [2] * 4)
    crops = torch.cat([padded[..., y : y + 8, x : x + 8] for y in range(5) for x in range(5)])
    possible = torch.cat([crops, crops.flip(-1)]).flatten(1)
    drawn = augment(image.expand(1000, -1, -1, -1), Augmentation(shift=2)).flatten(1)
    matches = (drawn[:, None] == possible).all(-1)
    assert matches.any(1).all()
    assert matches.any(0).all()
