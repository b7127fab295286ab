import itertools
import json
import math
from dataclasses import replace

import nltk
import numpy as np
import pandas as pd
import plain_search
import pytest
import torch
import transformers
import world as made_up

from layerwise.errors import UserError
from layerwise.experiments.examples import read_examples
from layerwise.experiments.text.plan import ClassifierRuns
from layerwise.experiments.text.verdicts import require_within_limits
from layerwise.jobs.records import notes_of
from layerwise.models.text import Classifier, MaskedLM
from layerwise.search.engine import Ask, advance_together
from layerwise.search.memo import Memo
from layerwise.search.scores import margin_lost
from layerwise.search.victim import Victim
from layerwise.search.words.bertattack import Pieces, Proposals
from layerwise.search.words.draft import Draft
from layerwise.search.words.grammar import perceptron_tag
from layerwise.search.words.lexicons import Neighbours
from layerwise.search.words.pwws import fixed_swaps
from layerwise.search.words.recipe import Recipe, Target
from layerwise.search.words.vectors import nearest_words


def attacked(lab, method, attack, family="textdefender", **text):
    changes = {"family": family, "lexicon": "neighbours", "window_cosine": 0.8}
    plan = lab.plan(text={"attacks": {attack: changes}, "precision": "float32", **text})
    runs = ClassifierRuns(plan, "tiny", 0)
    model = runs.method(method)
    return model, [lab.run(plan, shard) for shard in runs.attacked(model, attack)]


@pytest.mark.parametrize("family", ["textdefender", "textattack"])
@pytest.mark.parametrize("attack", ["pwws", "textfooler"])
def test_the_batched_search_equals_a_plain_one(lab, world, attack, family):
    model, shards = attacked(lab, "Standard", attack, family)
    records = read_examples(shards).query("outcome != 'skipped'")
    assert set(records["outcome"]) == {"flipped", "held"}
    models = plain_search.load(world, model)
    for record in records.itertuples():
        plain = plain_search.PlainAttack(
            models, attack, family, record.component, record.text, record.label
        )
        assert (record.final_text, record.queries) == (plain.run(), plain.queries)


@pytest.mark.parametrize("attack", ["pwws", "textfooler", "bertattack"])
def test_logits_times_64_leave_the_margin_search_unchanged_and_stall_the_published_one(lab, attack):
    standard, scaled = (
        read_examples(attacked(lab, name, attack)[1]) for name in ("Standard", "Scaled")
    )
    columns = ["row_id", "outcome", "final_text", "queries"]
    pd.testing.assert_frame_equal(
        *(
            each.query("component == 'margin'")[columns].reset_index(drop=True)
            for each in (standard, scaled)
        )
    )
    assert scaled["saturated"].all()
    assert not standard["saturated"].any()
    flips = [
        len(each.query("component == 'published' and outcome == 'flipped'"))
        for each in (standard, scaled)
    ]
    assert flips[1] < flips[0]


def test_shards_and_groups_change_no_outcome(lab):
    whole = read_examples(attacked(lab, "Standard", "pwws")[1])
    cut = read_examples(attacked(lab, "Standard", "pwws", shard_size=10, concurrent_texts=3)[1])
    columns = ["row_id", "component", "outcome", "final_text"]
    assert sorted(cut[columns].to_numpy().tolist()) == sorted(whole[columns].to_numpy().tolist())


def test_a_model_with_the_same_trunk_does_not_run_it_again(lab, monkeypatch):
    attacked(lab, "Standard", "pwws")
    calls = []
    trunk = Classifier.trunk
    monkeypatch.setattr(Classifier, "trunk", lambda *args: calls.append(1) or trunk(*args))
    attacked(lab, "Halved", "pwws", defences={"Halved": {"use": "scaled", "factor": 1}})
    assert not calls
    attacked(lab, "Deep", "pwws", defences={"Deep": {"use": "smaat", "layer": 1, "epochs": 1}})
    assert len(calls) > 10


def test_each_result_names_its_resources_and_limits(lab):
    recipe = notes_of(attacked(lab, "Standard", "bertattack")[1][0])["recipe"]
    assert "max_combinations=4096" in recipe["candidates"]
    assert (recipe["max_changed"], recipe["queries_per_word"]) == (0.3, 50)
    assert len(recipe["constraints"]) == 2


def test_the_query_budget_holds(world):
    recipe = Recipe(
        Neighbours(world / "mirror/lexicon/train.parquet", 50), fixed_swaps, queries_per_word=2
    )
    victim = Victim(Classifier.load(world / "classifier"), torch.float32)
    target = Target(recipe, victim, margin_lost, "good film lovely story", 1)
    advance_together([target.attack()])
    assert target.queries == 8


@pytest.mark.parametrize("final", ["a fine film", "the good", "the bad movie"])
def test_the_caller_refuses_a_text_outside_the_limits(final):
    recipe = Recipe(None, None, stop_words=frozenset({"the"}), max_changed=0.3)
    require_within_limits(recipe, "the good film", "the fine film")
    with pytest.raises(UserError):
        require_within_limits(recipe, "the good film", final)


def test_bert_attack_proposes_the_masked_lms_best_whole_words(world):
    text = "the good film was unlikely"
    logits = transformers.AutoModelForMaskedLM.from_pretrained(world / "encoder")(
        **made_up.tokenizer()(text, return_tensors="pt")
    ).logits[0, 2]
    best = [made_up.VOCABULARY[token] for token in logits.topk(12).indices]
    proposals = Proposals(MaskedLM(world / "encoder"), 12, 4096, likeliest_first=True)
    single, pieces = advance_together([proposals.propose(Draft(text), at) for at in (1, 4)])
    assert single == [token for token in best if token.isalpha()]
    assert 0 < len(pieces) <= 12


def test_the_beam_over_word_pieces_finds_the_best_combinations_in_bounded_work(world):
    generator = np.random.default_rng(0)
    choices = [
        Pieces(list(range(8)), sorted(generator.normal(size=8), reverse=True)) for _ in range(4)
    ]
    every = itertools.product(range(8), repeat=4)
    ranked = sorted(
        every,
        key=lambda ids: -sum(c.log_probabilities[i] for c, i in zip(choices, ids, strict=True)),
    )
    proposals = Proposals(MaskedLM(world / "encoder"), 8, 4096, likeliest_first=True)
    assert proposals._beam(choices) == ranked[:8]
    assert len(replace(proposals, max_combinations=64)._beam(choices)) == 2


def test_the_engine_pools_questions_and_keeps_answers_apart():
    class Doubler:
        urgency, batches = 0, []

        def __call__(self, items):
            self.batches.append(len(items))
            return [2 * item for item in items]

    def search(service, start, rounds):
        for _ in range(rounds):
            start = sum((yield Ask(service, [start, 1])))
        return start

    service = Doubler()
    assert advance_together(
        [search(service, 1, 2), search(service, 5, 0), search(service, 3, 1)]
    ) == [10, 5, 8]
    assert service.batches == [4, 2]


@pytest.mark.parametrize("limit", [0, 40, math.inf])
def test_a_memo_answers_rightly_within_its_limit(limit):
    memo, generator = Memo(limit), np.random.default_rng(0)
    for _ in range(20):
        numbers = generator.integers(0, 30, 7)
        found = memo.fetch(
            [bytes([n]) for n in numbers], lambda new, n=numbers: torch.tensor(n[new])
        )
        assert found.tolist() == numbers.tolist()
        assert 8 * len(memo.places) <= limit


def test_word_vectors_give_the_nearest_neighbours_by_cosine(tmp_path):
    vectors = np.random.default_rng(0).normal(size=(30, 5))
    words = ["null", "nan", '"', "1", *(f"w{i}" for i in range(26))]
    lines = (" ".join([word, *map(str, row)]) for word, row in zip(words, vectors, strict=True))
    (tmp_path / "vectors.txt").write_text("\n".join(lines))
    table = nearest_words(tmp_path / "vectors.txt", 6)
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    expected = np.array(words)[np.argsort(-unit @ unit.T)[:, 1:7]]
    assert table["neighbors"].tolist() == expected.tolist()
    table.to_parquet(tmp_path / "train.parquet")
    close = [word.title() for word, cosine in zip(*table.iloc[0, 1:], strict=True) if cosine >= 0.5]
    assert Neighbours(tmp_path / "train.parquet", 6, min_cosine=0.5).of("Null") == close


def test_the_perceptron_tags_a_word_as_nltk_does_in_its_whole_window(tmp_path):
    tagger = nltk.tag.PerceptronTagger(load=False)
    tagged = ["we/PRP cast/VBD the/DT film/NN well/RB", "the/DT cast/NN will/MD film/VB it/PRP"]
    tagger.train([[tuple(pair.split("/")) for pair in line.split()] for line in tagged], nr_iter=10)
    parts = {
        "weights": tagger.model.weights,
        "tagdict": tagger.tagdict,
        "classes": list(tagger.classes),
    }
    for name, part in parts.items():
        (tmp_path / f"averaged_perceptron_tagger_eng.{name}.json").write_text(json.dumps(part))
    tag = perceptron_tag(tmp_path)
    for words in itertools.permutations(["we", "cast", "the", "film", "will"]):
        ours = [tag(words[:at], word, words[at + 1 :]) for at, word in enumerate(words)]
        assert ours == [each for _, each in tagger.tag(list(words))]
