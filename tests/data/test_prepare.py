import hashlib
import io
import tarfile
import zipfile

import numpy as np
import pandas as pd
import pytest
import torch
import world as made_up
from safetensors.numpy import load_file
from steps import run_script

from layerwise.data.fetch.datasets import fetch_dataset
from layerwise.data.fetch.downloads import download, words_in
from layerwise.data.fetch.models import fetch_model
from layerwise.data.prepare.images import split_images
from layerwise.data.prepare.labels import class_numbers
from layerwise.data.prepare.prompts import draw_prompts
from layerwise.data.prepare.splits import stratified_order
from layerwise.data.prepare.texts import read_texts, sample_texts, split_texts
from layerwise.errors import UserError
from layerwise.experiments.ensembles.steps import PrepareImages
from layerwise.experiments.text.steps import PrepareTexts
from layerwise.models.text import Classifier
from layerwise.settings.data import ImageLayout, TextLayout
from layerwise.settings.decoders import PromptLayout
from layerwise.settings.sources import DataSource, Download, ModelSource


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def prepared(rows, out, **layout):
    rows.to_parquet(out.parent / "train.parquet")
    run_script(
        "prepare_texts",
        PrepareTexts(
            dataset=out.parent, layout=TextLayout(labels=["bad", "good"], test_split=None, **layout)
        ),
        out,
    )
    return [pd.read_parquet(out / f"{name}.parquet") for name in ("train", "validation", "test")]


def test_a_file_sorted_by_label_gives_a_seeded_sample_of_both_classes():
    rows = made_up.reviews(1000, 0).sort_values("label").rename_axis("row_id").reset_index()
    sample = sample_texts(rows, 100, seed=0)
    assert sample["label"].sum() == 50
    assert sample["row_id"].tolist() == sample_texts(rows, 200, seed=0)["row_id"][:100].tolist()
    assert set(sample["row_id"]) != set(sample_texts(rows, 100, seed=1)["row_id"])


@pytest.mark.parametrize("seed", range(5))
def test_every_prefix_of_the_order_keeps_the_classes_in_proportion(seed):
    labels = np.random.default_rng(seed).choice(3, 400, p=[0.8, 0.17, 0.03])
    order = stratified_order(labels, seed)
    assert sorted(order) == list(range(400))
    counts = np.eye(3)[labels[order]].cumsum(0)
    assert np.abs(counts - np.outer(np.arange(1, 401), counts[-1] / 400)).max() < 3


def test_no_text_lands_in_two_splits_and_none_is_lost(out):
    rows = pd.concat([made_up.reviews(100, 0)] * 3, ignore_index=True)
    splits = prepared(rows, out)
    assert sum(split["text"].nunique() for split in splits) == 100
    assert sorted(pd.concat(splits)["row_id"]) == list(range(300))
    assert all(split["text"].tolist() == rows["text"][split["row_id"]].tolist() for split in splits)


def test_a_text_of_the_given_test_split_is_not_trained_on(out):
    rows = made_up.reviews(100, 0)
    rows[:80].to_parquet(out.parent / "train.parquet")
    rows[60:].to_parquet(out.parent / "test.parquet")
    notes = run_script(
        "prepare_texts",
        PrepareTexts(dataset=out.parent, layout=TextLayout(labels=["bad", "good"])),
        out,
    )
    trained = pd.concat(
        pd.read_parquet(out / f"{each}.parquet") for each in ("train", "validation")
    )
    assert set(trained["text"]) == set(rows["text"][:60])
    assert (notes["dropped_rows"], notes["rows"]["test"]) == (20, 40)


def test_labels_may_be_names_in_any_case(out):
    rows = made_up.reviews(50, 0)
    named = rows.assign(label=rows["label"].map({0: " BAD", 1: "Good"}))
    pd.testing.assert_frame_equal(prepared(named, out)[0], prepared(rows, out)[0])


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [("label", 7, "Row 3 .* unknown label '7'"), ("text", " ", "Row 3 .* has no 'text'")],
)
def test_a_bad_row_is_named(out, column, value, message):
    rows = made_up.reviews(50, 0)
    rows.loc[3, column] = value
    with pytest.raises(UserError, match=message):
        prepared(rows, out)


def test_a_wrong_column_or_a_single_class_is_named(out):
    with pytest.raises(UserError, match="Did you mean 'text'"):
        prepared(made_up.reviews(50, 0), out, text_column="txt")
    with pytest.raises(UserError, match="one class"):
        prepared(made_up.reviews(50, 0).assign(label=1), out)


def test_images_keep_their_pixels_and_labels(world, out):
    layout = ImageLayout(classes=3, size=8)
    run_script(
        "prepare_images",
        PrepareImages(dataset=world / "mirror/pictures", layout=layout, channels=3),
        out,
    )
    arrays = load_file(out / "test.safetensors")
    assert arrays["label"].tolist() == (arrays["row_id"] % 3).tolist()
    assert arrays["pixels"].mean((2, 3)).argmax(1).tolist() == arrays["label"].tolist()


@pytest.mark.parametrize("split", ["train", "test"])
@pytest.mark.parametrize(("kept", "holds"), [("label == 1", "one class"), ("label < 0", "no rows")])
@pytest.mark.parametrize("kind", ["texts", "images"])
def test_a_split_needs_two_classes(tmp_path, kind, kept, holds, split):
    rows, split_up, layout = {
        "texts": (made_up.reviews(40, 0), split_texts, TextLayout(labels=["bad", "good"])),
        "images": (made_up.pictures(12, 0), split_images, ImageLayout(classes=3, size=8)),
    }[kind]
    for name in ("train", "test"):
        (rows.query(kept) if name == split else rows).to_parquet(tmp_path / f"{name}.parquet")
    with pytest.raises(UserError, match=f"The {split} split holds {holds}"):
        split_up(tmp_path, layout)


def offer(file, **more):
    return Download(url=file.as_uri(), sha256=hashlib.sha256(file.read_bytes()).hexdigest(), **more)


def test_a_download_with_another_checksum_is_refused(tmp_path, out):
    (tmp_path / "words.txt").write_text("one")
    source = offer(tmp_path / "words.txt")
    (tmp_path / "words.txt").write_text("two")
    with pytest.raises(UserError, match="checksum"):
        download(source, out)
    assert not list(out.iterdir())


def test_only_the_named_member_is_unpacked(tmp_path, out):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("package/lists.py", "raise SystemExit\nSTOP = set(['a', 'the'])")
        archive.writestr("package/other.py", "")
    with tarfile.open(tmp_path / "b.tar.gz", "w:gz") as archive:
        for name in ("top/data/x", "top/database"):
            archive.addfile(tarfile.TarInfo(name), io.BytesIO())
    download(offer(tmp_path / "a.zip", member="package/lists.py"), out)
    download(offer(tmp_path / "b.tar.gz", member="top/data"), out)
    assert sorted(file.name for file in out.iterdir()) == ["lists.py", "x"]
    assert words_in(out / "lists.py", "STOP") == ["a", "the"]


def test_a_split_in_the_hubs_shards_is_joined_in_order(tmp_path, out):
    (tmp_path / "copy/data").mkdir(parents=True)
    for name, number in (
        ("train-00001-of-00002", 2),
        ("train-00000-of-00002", 1),
        ("train_sft", 9),
    ):
        pd.DataFrame({"x": [number]}).to_parquet(tmp_path / f"copy/data/{name}.parquet")
    fetch_dataset(DataSource(path=tmp_path / "copy"), ["train"], out)
    assert pd.read_parquet(out / "train.parquet")["x"].tolist() == [1, 2]


@pytest.mark.parametrize("numbered", [False, True])
def test_prompts_read_in_batches_are_those_that_the_whole_table_gives(
    tmp_path, monkeypatch, numbered
):
    monkeypatch.setattr("layerwise.data.fetch.parquet.BATCH_ROWS", 7)
    rows = pd.DataFrame({"row_id": np.arange(100) + 2 * numbered, "Kind": np.arange(100) % 3})
    rows["prompt"], rows["response"] = [f"Q{n % 40}" for n in range(100)], rows["row_id"].map(str)
    chats = [[{"role": "assistant", "content": answer}] for answer in rows["response"]]
    stored = rows.assign(chat=chats).rename(columns={"row_id": "source_row"} if numbered else {})
    stored.to_parquet(tmp_path / "train.parquet", row_group_size=30)
    columns = {"prompt": "prompt", "response": "chat", "refusal": "prompt"}
    layout = PromptLayout(columns=columns, where={"kind": "1"}, size=20)
    expected = rows[rows["Kind"] == 1].drop_duplicates("prompt").sample(frac=1, random_state=0)
    expected = expected[:20].drop(columns="Kind").assign(refusal=expected["prompt"])
    sample = draw_prompts(layout, tmp_path / f"{layout.split}.parquet")
    pd.testing.assert_frame_equal(sample, expected.reset_index(drop=True), check_like=True)


@pytest.mark.parametrize(("shard_bytes", "zipped"), [(2**12, True), (2**30, False)])
def test_pickled_weights_are_read_only_on_request(
    world, tmp_path, out, monkeypatch, shard_bytes, zipped
):
    monkeypatch.setattr("layerwise.data.fetch.pickles.SHARD_BYTES", shard_bytes)
    model = made_up.trained_classifier()
    made_up.save(model, tmp_path / "old")
    (tmp_path / "old/model.safetensors").unlink()
    torch.save(
        model.state_dict(),
        tmp_path / "old/pytorch_model.bin",
        _use_new_zipfile_serialization=zipped,
    )
    with pytest.raises(UserError, match="pickled_weights"):
        fetch_model(ModelSource(path=tmp_path / "old"), out)
    fetch_model(ModelSource(path=tmp_path / "old", pickled_weights=True), out)
    assert (
        Classifier.load(out).trunk_digest() == Classifier.load(world / "classifier").trunk_digest()
    )


@pytest.mark.parametrize(
    ("labels", "classes", "expected"),
    [
        ([" Good", "BAD"], ["bad", "good"], [1, 0]),
        (["1.0", "0"], ["bad", "good"], [1, 0]),
        ([1.0, 0.0], ["bad", "good"], [1, 0]),
        ([1, 2], ["1", "2"], [0, 1]),
        (["1", "0"], ["1", "0"], [0, 1]),
        ([1, 0], ["1", "0"], [1, 0]),
        (["1.0", "2.0"], ["1.0", "2.0", "3.0"], [0, 1]),
    ],
)
def test_labels_are_read_as_names_or_as_positions(labels, classes, expected):
    assert class_numbers(pd.Series(labels), classes).tolist() == expected


@pytest.mark.parametrize("kind", [str, int, float])
@pytest.mark.parametrize("first", [0, 1])
def test_a_split_that_lacks_a_class_is_read_as_the_other_split_is(tmp_path, kind, first):
    splits = {"train": [first, first + 1, first + 2, 9], "test": [1, 2]}
    for split, labels in splits.items():
        rows = pd.DataFrame({"text": "a", "label": [kind(each) for each in labels]})
        rows.to_parquet(tmp_path / f"{split}.parquet")
    layout = TextLayout(labels=["1", "2", "3"], drop_labels=["9"])
    train, test = (read_texts(tmp_path, split, layout)[0]["label"].tolist() for split in splits)
    assert (train, test) == ([0, 1, 2], [1 - first, 2 - first])
