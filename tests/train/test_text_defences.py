import shutil

import pandas as pd
import pytest
import torch
import transformers
import world as made_up
from safetensors.torch import load_file

from layerwise.errors import UserError
from layerwise.experiments.geometry.cache import read_layer
from layerwise.experiments.text.plan import ClassifierRuns
from layerwise.jobs.records import notes_of
from layerwise.models.text import Classifier
from layerwise.search.gradient import log_odds_of_error
from layerwise.settings.defences import Smaat
from layerwise.train.text.smaat import worst_states

TEST = made_up.reviews(60, 9)


def trained(lab, defence=None, **classifier):
    text = {"defences": {"Tried": defence or {"use": "standard"}}, "precision": "float32"}
    plan = lab.plan(text={**text, "classifiers": {"tiny": classifier}})
    return lab.run(plan, ClassifierRuns(plan, "tiny", 0).method("Tried"))


def accuracy(folder):
    """As a user would load the model."""
    answers = transformers.pipeline("text-classification", str(folder))(TEST["text"].tolist())
    names = TEST["label"].map({0: "negative", 1: "positive"})
    return (names == [answer["label"] for answer in answers]).mean()


def changed_weights(first, second):
    ours, theirs = (load_file(folder / "model.safetensors") for folder in (first, second))
    return {name for name in ours if not torch.equal(ours[name], theirs[name])}


@pytest.mark.parametrize("scale", [1, 1000])
def test_the_inner_loop_lowers_a_linear_margin_by_its_closed_form(scale):
    torch.manual_seed(0)
    head, states, labels = torch.nn.Linear(20, 2), torch.randn(50, 20), torch.arange(50) % 2
    head.weight.data *= scale
    worst = worst_states(
        lambda point: log_odds_of_error(head(point), labels), states, Smaat(use="smaat", radius=0.3)
    )
    lost = (head(worst) - head(states)).diff()[:, 0] * (1 - 2 * labels)
    torch.testing.assert_close(lost, 0.3 * head.weight.diff(dim=0).abs().sum().expand(50))


@pytest.mark.parametrize(
    ("layer", "frozen", "trains"),
    [
        (0, "embeddings", "layer.0"),
        (1, "layer.0", "layer.1"),
        (2, "layer.1", "pooler"),
        ("last", "pooler", "classifier"),
    ],
)
def test_smaat_trains_only_what_lies_above_its_layer(lab, layer, frozen, trains):
    folder = trained(lab, {"use": "smaat", "layer": layer, "epochs": 2})
    changed = changed_weights(folder, trained(lab))
    assert any(trains in name for name in changed)
    assert not any(frozen in name for name in changed)
    assert accuracy(folder) > 0.8


def test_cached_states_train_the_same_model_as_recomputed_ones(lab):
    settings = {"use": "smaat", "layer": 1, "epochs": 2, "radius": 0}
    cached, afresh = (
        trained(lab, {**settings, "cache_gib": room}) / "model.safetensors" for room in (1, 0)
    )
    torch.testing.assert_close(load_file(cached), load_file(afresh))


def test_the_cache_holds_each_training_texts_vectors_and_auto_follows_eq_7(lab):
    plan = lab.plan(text={"precision": "float32"})
    runs = ClassifierRuns(plan, "tiny", 0)
    smaat = lab.run(plan, runs.method("SMAAT"))
    model = transformers.AutoModel.from_pretrained(runs.method("Standard"))
    text = pd.read_parquet(runs.texts / "train.parquet")["text"][17]
    expected = model(**made_up.tokenizer()(text, return_tensors="pt")).pooler_output[0]
    torch.testing.assert_close(
        torch.tensor(read_layer(runs.representations(), "train", 3)[17]), expected
    )
    layers = pd.read_parquet(runs.geometry() / "layers.parquet")
    assert layers["id"].isna().tolist() == [True, False, False, False]
    assert notes_of(smaat)["layer"] == layers["normalised_id"].idxmin()


def test_fine_tuning_learns_the_task(lab):
    assert (
        accuracy(trained(lab, checkpoint=None, fine_tuning={"epochs": 8, "learning_rate": 5e-3}))
        > 0.8
    )


def reversed_checkpoint(world, folder, names):
    shutil.copytree(world / "classifier", folder)
    model = Classifier.load(folder)
    model.relabel(names, [1, 0])
    model.save(folder)
    return {"path": str(folder)}


def test_a_checkpoint_in_another_label_order_is_mapped_by_name(lab, world, tmp_path):
    checkpoint = reversed_checkpoint(world, tmp_path / "named", ["Positive", "Negative"])
    assert accuracy(trained(lab, checkpoint=checkpoint)) > 0.8


def test_accuracy_below_chance_stops_the_run_and_names_the_cause(lab, world, tmp_path):
    checkpoint = reversed_checkpoint(world, tmp_path / "unnamed", ["LABEL_0", "LABEL_1"])
    with pytest.raises(UserError, match="another order"):
        trained(lab, checkpoint=checkpoint)
    assert (
        accuracy(trained(lab, checkpoint=checkpoint, checkpoint_labels=["positive", "negative"]))
        > 0.8
    )


def test_other_class_names_are_not_guessed_at(lab, world, tmp_path):
    with pytest.raises(UserError, match="checkpoint_labels"):
        trained(lab, checkpoint=reversed_checkpoint(world, tmp_path / "other", ["ham", "spam"]))
