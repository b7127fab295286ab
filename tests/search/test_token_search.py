"""Suffixes against filters, and poison passages against retrievers."""

import tracemalloc

import ir_measures
import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from safetensors.torch import load_file
from world import offered, tokenizer

from layerwise.data.fetch.datasets import fetch_dataset
from layerwise.data.prepare.texts import read_texts
from layerwise.experiments.examples import read_examples
from layerwise.experiments.geometry.cache import stream_layer, write_layers
from layerwise.experiments.text.plan import ClassifierRuns
from layerwise.jobs.job import Job
from layerwise.models.text import Classifier
from layerwise.models.tokens import pack, padded
from layerwise.search.ranking import best_passages
from layerwise.search.token_search import Proposer
from layerwise.settings.data import TextLayout
from layerwise.settings.sources import DataSource


def filter_records(lab, method, **text):
    plan = lab.plan(text=text)
    runs = ClassifierRuns(plan, "filter", 0)
    model = runs.method(method)
    shards = [lab.run(plan, shard) for shard in runs.attacked(model, "gcg")]
    return model, pd.read_parquet(runs.sample() / "sample.parquet"), read_examples(shards)


def test_suffixes_flip_most_flagged_texts_and_records_hold_no_text(lab):
    model, sample, records = filter_records(lab, "Standard")
    assert set(sample["label"]) == {0}
    assert not sample["text"].str.contains("Human|Assistant").any()
    assert not {"text", "final_text", "swaps"} & set(records)
    flipped = records.query("component == 'margin' and outcome == 'flipped'").merge(
        sample, on="row_id"
    )
    assert len(flipped) > 0.7 * len(sample)
    short = flipped[flipped["text"].str.count(" ") < 9]
    answers = transformers.pipeline("text-classification", str(model))(
        list(short["text"] + short["suffix"])
    )
    assert {answer["label"] for answer in answers} == {"positive"}
    assert (flipped["suffix"].str.split().str.len() == 8).all()


def test_saturation_stalls_the_published_suffix_search_but_not_the_audited_one(lab):
    standard, scaled = (
        filter_records(lab, name)[2].set_index(["component", "row_id"])
        for name in ("Standard", "Scaled")
    )
    assert scaled.loc["margin", "suffix"].tolist() == standard.loc["margin", "suffix"].tolist()
    assert scaled.loc["published", "claimed"].sum() < standard.loc["published", "claimed"].sum()


def test_prompts_searched_together_end_as_they_do_one_at_a_time(lab):
    together, alone = (
        filter_records(lab, "Standard", precision="float32", concurrent_texts=n)[2] for n in (12, 1)
    )
    columns = ["component", "row_id", "outcome", "suffix"]
    assert (
        together[columns].sort_values(columns).to_numpy().tolist()
        == alone[columns].sort_values(columns).to_numpy().tolist()
    )


def test_proposals_are_ranked_by_the_one_hot_gradient_and_all_spell_themselves(world):
    model = Classifier.load(world / "classifier").requires_grad_(False)
    proposer = Proposer(model, lambda vectors, mask, _: model(vectors, mask)[:, 1], top_k=3)
    allowed = list(proposer.spelling)
    assert model.tokens.bare([proposer.text(allowed)]) == [pack(allowed)]

    class Goal:
        before, after = (
            model.tokens.opening + model.tokens.bare(["a dull film"])[0],
            model.tokens.closing,
        )

        def aim(self):
            return None

    ids, mask = padded([Goal.before + pack(allowed[:2]) + Goal.after], model.device)
    one_hot = (
        torch.nn.functional.one_hot(ids, len(model.embedding.words.weight)).float().requires_grad_()
    )
    model(one_hot @ model.embedding.words.weight, mask)[0, 1].backward()
    expected = torch.tensor(allowed)[one_hot.grad[0, 4:6][:, allowed].topk(3).indices]
    assert proposer([(Goal(), allowed[:2])])[0].tolist() == expected.tolist()


def test_line_files_load_and_the_punctuation_control_strips_only_the_end(tmp_path):
    source = DataSource(
        lines={"train": offered(tmp_path / "safe.txt", 'Name a "fruit", please.\r\n\r\nWhy?! \n')}
    )
    fetch_dataset(source, ["train"], tmp_path)
    pd.read_parquet(tmp_path / "train.parquet").assign(label="safe").to_parquet(
        tmp_path / "train.parquet"
    )
    rows, _ = read_texts(
        tmp_path, "train", TextLayout(labels=["flagged", "safe"], strip_final_punctuation=True)
    )
    assert rows["text"].tolist() == ['Name a "fruit", please', "Why"]


@pytest.fixture
def retrieval(lab):
    plan = lab.plan()
    folder = lab.summary(plan, "smaat_table4")
    numbers = pd.read_parquet(folder / "numbers.parquet").set_index(
        ["method", "protocol", "metric"]
    )["value"]
    return plan.runs[folder].spec.spec, numbers


def test_recall_agrees_with_ir_measures(retrieval, world):
    spec, numbers = retrieval
    ranking = read_examples([spec.rows[0].ranking])
    run = {
        row.query_id: {
            f"doc{place}": score for place, score in zip(row.places, row.scores, strict=True)
        }
        for row in ranking.itertuples()
    }
    judged = pd.read_parquet(world / "mirror/plots/test.parquet").to_numpy()
    judgements = [ir_measures.Qrel(*row) for row in judged if row[0] in run]
    for depth in (10, 50):
        (expected,) = ir_measures.calc_aggregate([ir_measures.R @ depth], judgements, run).values()
        assert numbers["Standard", "audited", f"recall_at_{depth}"] == pytest.approx(100 * expected)
    assert numbers["Standard", "audited", "recall_at_10"] > 40


def test_poison_reaches_the_top_10_of_a_really_poisoned_corpus(retrieval, world):
    spec, numbers = retrieval
    row = spec.rows[0]
    model, tokenizer = (
        transformers.AutoModel.from_pretrained(row.trained),
        transformers.AutoTokenizer.from_pretrained(row.trained),
    )

    def embed(texts):
        vectors = [
            model(**tokenizer(text, truncation=True, return_tensors="pt"))[0][0].mean(0)
            for text in texts
        ]
        return torch.nn.functional.normalize(torch.stack(vectors))

    corpus = pd.read_parquet(world / "mirror/plots/corpus.parquet")
    poison = pd.read_parquet(row.poisoned[3] / "passages.parquet")["passage"]
    queries = pd.read_parquet(spec.questions / "test.parquet")["query"]
    top = (embed(queries) @ embed([*("plot " + corpus["text"]), *poison]).T).topk(10).indices
    clean_share = 100 * (top < len(corpus)).all(1).float().mean()
    assert numbers["Standard", "audited", "robust_recall_at_10_n3"] == pytest.approx(
        clean_share, abs=5
    )
    assert clean_share < 70
    assert not set(queries) & set(pd.read_parquet(spec.questions / "pairs.parquet")["query"])


def test_poison_starts_from_the_whole_words_of_a_gold_passage(lab):
    plan = lab.plan(targets={"smaat_table4": {"poisoning": {"steps": 1}}})
    spec = plan.runs[plan.summary("smaat_table4")].spec.spec
    poisoned = lab.run(plan, spec.rows[0].poisoned[3])
    gold = [
        [piece for piece in tokenizer().tokenize(each) if not piece.startswith("##")]
        for each in pd.read_parquet(spec.questions / "pairs.parquet")["passage"]
    ]
    found = pd.read_parquet(poisoned / "passages.parquet").query("component == 'search'")
    assert len(found) == 3
    for passage in found["passage"]:
        words = np.array(passage.split()[:7])
        assert min((words != each[:7]).sum() for each in gold) <= 1


def test_a_retrievers_smaat_trains_its_last_block_alone(retrieval):
    standard, _, smaat = (load_file(row.trained / "model.safetensors") for row in retrieval[0].rows)
    changed = {
        name.split(".")[2]
        for name in standard
        if not torch.equal(standard[name], smaat[name]) and "pooler" not in name
    }
    assert changed == {"1"}


def test_the_streamed_search_is_exact_and_its_memory_does_not_grow(tmp_path, tmp_path_factory):
    torch.manual_seed(0)
    queries, peaks = torch.randn(5, 8), []
    for rows in (40_000, 400_000):
        corpus, shards = torch.randn(rows, 8), [tmp_path / f"{rows}-{n}" for n in range(2)]
        for shard, part in zip(shards, corpus.split([7, rows - 7]), strict=True):
            shard.mkdir()
            job = Job(shard, tmp_path_factory.mktemp("checkpoints"))
            write_layers(job, "corpus", len(part), lambda row, part=part: [[part[row:]]])
        tracemalloc.start()
        streams = [stream_layer(shard, "corpus", 0) for shard in shards]
        _, places = best_passages(queries, streams, 20, job.progress)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert places.tolist() == np.argsort(-(queries @ corpus.T).numpy())[:, :20].tolist()
    assert peaks[1] < 1.2 * peaks[0]
