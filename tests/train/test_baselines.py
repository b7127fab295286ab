"""The property that defines each baseline."""

import contextlib
import copy

import numpy as np
import pandas as pd
import pytest
import torch
import world as made_up
from torch.nn import functional

from layerwise.experiments.examples import read_examples
from layerwise.experiments.text.deployed import load_deployed
from layerwise.experiments.text.plan import ClassifierRuns
from layerwise.experiments.text.tables.survival import Survival
from layerwise.models.noise import FixedNoise, Noise
from layerwise.models.text import Classifier
from layerwise.models.tokens import padded, unpack
from layerwise.runtime.checkpoints import Checkpoints
from layerwise.runtime.plugins import load_entry
from layerwise.search.words.lexicons import Neighbours
from layerwise.settings.defences import ANY_DEFENCE, Ascc, FreeLb, Rsmi, Safer, Schedule
from layerwise.train.text import ascc, freelb, rsmi, safer
from layerwise.train.text.task import Task

CPU = torch.device("cpu")
ROWS = made_up.reviews(16, 8)
LABELS = torch.tensor(ROWS["label"])


@pytest.fixture
def model(world):
    torch.manual_seed(0)
    return Classifier.load(world / "classifier", 32)


def survival(lab, method, **text):
    plan = lab.plan(text=text)
    runs = ClassifierRuns(plan, "tiny", 0)
    shards = [lab.run(plan, shard) for shard in runs.attacked(runs.method(method), "textfooler")]
    return Survival({"it": read_examples(shards)})


def deployed(lab, method):
    plan = lab.plan()
    return load_deployed(
        lab.run(plan, ClassifierRuns(plan, "tiny", 0).method(method)), CPU, torch.float32
    )


@pytest.mark.parametrize("method", ["ASCC", "FreeLB++", "SAFER", "TMD", "RSMI"])
def test_a_baseline_learns_the_task_and_can_be_attacked(lab, method):
    metrics = survival(lab, method).metrics("audited")
    assert metrics["clean_acc"].value > 75
    assert metrics["aua_it"].value < metrics["clean_acc"].value
    defended, standard = (deployed(lab, each) for each in (method, "Standard"))
    answers = (
        victim.judge(model.encode(ROWS), once=True) for model, victim in (defended, standard)
    )
    assert not np.allclose(*answers, atol=0.05)


@pytest.mark.parametrize(
    ("defence", "expected"),
    [
        ("standard", {"clean"}),
        ("freelb", {"moved"}),
        ("ascc", {"clean", "moved"}),
        ("safer", {"reworded"}),
        ("rsmi", {"clean", "moved"}),
    ],
)
def test_a_baseline_trains_on_inputs_that_plain_training_never_sees(
    model, world, tmp_path, defence, expected
):
    schedule, lexicon = Schedule(epochs=1), world / "mirror/lexicon/train.parquet"
    texts = {"train": ROWS, "validation": ROWS}
    task = Task(
        model, texts, Checkpoints(tmp_path), tmp_path, schedule=schedule, neighbours=lexicon
    )
    clean, taught = {tuple(unpack(each)) for each in task.train.sequences}, set()

    def note(embedding, inputs):
        tokens, mask = inputs
        if not embedding.training:
            return
        if tokens.is_floating_point():
            gaps, tokens = (tokens.unsqueeze(2) - embedding.words.weight).norm(dim=3).min(2)
            if gaps[mask > 0].max() > 1e-6:
                taught.add("moved")
                return
        rows = {tuple(ids[real].tolist()) for ids, real in zip(tokens, mask > 0, strict=True)}
        taught.add("clean" if rows <= clean else "reworded")

    model.embedding.register_forward_pre_hook(note)
    settings = ANY_DEFENCE.validate_python(
        {"use": defence} | ({} if defence == "standard" else {"epochs": 1})
    )
    load_entry(settings.entry)(settings, task)
    assert taught == expected


def test_freelb_averages_gradients_along_an_ascent_that_is_never_projected(model):
    ids, mask = padded(model.encode(ROWS), CPU)
    plain, changes = copy.deepcopy(model), []

    def loss_at(change, network=model):
        changes.append(change.detach())
        return functional.cross_entropy(
            network(network.embedding.words(ids) + change, mask), LABELS
        )

    freelb.accumulate(loss_at, mask, 32, FreeLb(use="freelb", steps=30))
    path = torch.stack(changes)
    torch.testing.assert_close(path.diff(dim=0).flatten(2).norm(dim=2), torch.full((29, 16), 0.03))
    assert path[-1].flatten(1).norm(dim=1).median() > 10 * path[0].flatten(1).norm(dim=1).max()
    assert not path[:, mask == 0].any()
    losses = torch.stack([loss_at(change, plain) for change in path])
    assert losses[-1] > losses[0]
    losses.mean().backward()
    torch.testing.assert_close(
        *([each.grad for each in network.parameters()] for network in (model, plain))
    )


def test_ascc_finds_a_sparse_harmful_point_in_the_hull_of_the_synonyms(model, world):
    lexicon = Neighbours(world / "mirror/lexicon/train.parquet", 8)
    table = ascc.synonym_table(model, lexicon)
    spelt = {
        made_up.VOCABULARY[token] for token in table[made_up.VOCABULARY.index("good")] if token >= 0
    }
    assert spelt == {"good", *lexicon.of("good")}
    ids, mask = padded(model.encode(ROWS), CPU)
    options = table[ids]
    worst, aimless = (
        ascc.worst_weights(model, options, mask, Ascc(use="ascc", step_size=size))
        for size in (1, 1e-9)
    )
    torch.testing.assert_close(worst.sum(-1), torch.ones(ids.shape))
    assert not worst[options < 0].any()
    vectors = (model.embedding.words(options.clamp_min(0)) * worst[..., None]).sum(2)
    torch.testing.assert_close(ascc.mix(model, options, worst), vectors)
    harm = [
        ascc.divergence(model(ids, mask), model(ascc.mix(model, options, each), mask))
        for each in (worst, aimless)
    ]
    assert harm[0] > 2 * harm[1]
    assert worst.amax(-1)[options[..., 1] >= 0].mean() > 0.9


def test_safers_sets_are_components_of_close_frequent_words(tmp_path):
    rows = [("a", ["b", "x"], [0.9, 0.5]), ("b", ["c", "rare"], [0.85, 0.84]), ("x", ["y"], [0.95])]
    pd.DataFrame(rows, columns=["word", "neighbors", "cosines"]).to_parquet(
        tmp_path / "train.parquet"
    )
    texts, lexicon = ["A b c x y rare", "a, b c x y"], Neighbours(tmp_path / "train.parquet", 50)
    sets = safer.perturbation_sets(lexicon, texts, Safer(use="safer"))
    assert sets == {
        "a": list("abc"),
        "b": list("bac"),
        "c": list("cba"),
        "x": list("xy"),
        "y": list("yx"),
    }
    assert safer.perturbation_sets(lexicon, texts, Safer(use="safer", set_size=2))["c"] == [
        "c",
        "b",
    ]


def test_safer_draws_uniformly_so_words_with_one_set_look_alike(model):
    sets = {"good": ["good", "fine", "unlikely"], "fine": ["fine", "unlikely", "good"]}
    perturber = safer.Perturber(model.tokens, sets)
    expected = set(model.tokens.encode([f"the {word}, [UNK] films." for word in sets["good"]]))
    for sequence in model.tokens.encode(["The good, zzz films.", "the fine, zzz films."]):
        drawn = perturber.perturb([sequence], Noise(), 3000)
        assert set(drawn) == expected
        assert [drawn.count(each) for each in expected] == pytest.approx([1000] * 3, rel=0.1)


def test_under_fixed_noise_safer_gives_words_with_one_set_the_same_draws(model):
    perturber = safer.Perturber(model.tokens, {"good": ["good", "fine"], "fine": ["fine", "good"]})
    drawn = perturber.perturb(model.tokens.encode(["a good film", "a fine film"]), FixedNoise(), 40)
    assert drawn[:40] == drawn[40:]
    assert len(set(drawn)) == 2


def test_tmd_keeps_the_classifier_and_pulls_vectors_onto_the_data(lab):
    model, victim = deployed(lab, "TMD")
    assert model.trunk_digest() == deployed(lab, "Standard")[0].trunk_digest()
    sequences = model.encode(made_up.reviews(100, 9))
    real = model.over(sequences, lambda ids, mask: model.trunk(ids, model.last, mask))
    off_manifold = real + torch.randn_like(real)
    with torch.no_grad():
        projected = victim.answer.project(off_manifold, Noise())
    distances = [torch.cdist(each, real).amin(1).mean() for each in (projected, off_manifold)]
    assert distances[0] < distances[1] / 2
    codes = victim.answer.gan.inspect(real)[1].argmax(1)
    assert codes[::2].mode().values != codes[1::2].mode().values


def test_rsmi_masks_the_ordinary_tokens_with_the_largest_gradients(model):
    ids, mask = padded(model.tokens.encode(["good plain film bad story"]), CPU)
    gradient = torch.tensor([9.0, 1, 7, 2, 8, 6, 5]).view(1, -1, 1)
    smoothed = rsmi.Smoothed(Rsmi(use="rsmi"), model)
    masked = smoothed.masked(ids, mask, *smoothed.maskable(ids, gradient))
    assert masked[0].tolist() == unpack(model.tokens.encode(["good [MASK] film [MASK] story"])[0])


@pytest.mark.parametrize("copies", [1, 3])
def test_rsmis_draws_in_one_batch_equal_a_hook_on_each_block_for_each_draw(model, copies):
    ids, mask = padded(model.encode(ROWS), CPU)
    smoothed, fixed = rsmi.Smoothed(Rsmi(use="rsmi", noise_every=1), model), FixedNoise()
    ours = smoothed.logits(ids.repeat(copies, 1), mask, fixed, "it", draws=3)
    for draw in range(3):
        with contextlib.ExitStack() as hooks:
            for layer in (1, 2):
                shake = 0.2 * fixed.tables[f"it {layer}"][:, draw]
                hooks.enter_context(
                    model.stages[layer].register_forward_hook(lambda *call, s=shake: call[2] + s)
                )
            torch.testing.assert_close(ours[draw], model(ids, mask))
    assert not torch.allclose(ours[0], ours[1])


@pytest.mark.parametrize(("noise", "looks_again"), [(0, False), (50, True)])
def test_rsmi_looks_again_only_when_its_first_votes_split(model, monkeypatch, noise, looks_again):
    answer, asked = rsmi.Answer(Rsmi(use="rsmi", noise=noise, second_draws=2), None, model), []
    second_look = answer._second_look
    monkeypatch.setattr(answer, "_second_look", lambda *args: asked.append(1) or second_look(*args))
    answer(model.encode(ROWS), [Noise()])
    assert bool(asked) == looks_again
    assert answer.is_doubtful.tolist() == [True] * 5 + [False]


@pytest.mark.parametrize("method", ["SAFER", "TMD", "RSMI", "Noisy"])
def test_fixed_noise_makes_a_defence_a_function_of_the_text(lab, method):
    model, victim = deployed(lab, method)
    sequences, fixed = model.encode(ROWS), FixedNoise()
    together, fresh = victim.answer(sequences, [fixed, Noise()])
    torch.testing.assert_close(
        victim.answer(sequences[3:4], [fixed])[0, 0], together[3], atol=1e-4, rtol=1e-3
    )
    assert not torch.allclose(together, fresh)


def test_noise_on_the_logits_gains_nothing_under_the_audit(lab):
    many = {"examples": 60, "shard_size": 60, "concurrent_texts": 30}
    standard, noisy = (survival(lab, method, **many) for method in ("Standard", "Noisy"))
    audited = [np.mean(each.under("it", "audited")) for each in (standard, noisy)]
    assert audited[1] <= audited[0] + 0.02
    searches = noisy.held["it"].mean()
    assert searches["margin"] == pytest.approx(standard.held["it"]["margin"].mean(), abs=0.05)
    assert searches["published"] > searches["margin"] + 0.05
