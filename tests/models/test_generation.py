"""Greedy and sampled replies."""

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
import world as made_up
from chats import CPU, local

from layerwise.models import generation
from layerwise.models.chat_format import asking
from layerwise.models.decoder import ChatDecoder
from layerwise.models.tokens import padded
from layerwise.runtime import memory

TEXTS = ("the film", "a long story of the film", "good", "a fine plot")


@pytest.fixture
def model(world):
    return ChatDecoder(local(world / "decoder"), CPU)


def replies(model, temperature=0, texts=TEXTS, tokens=12):
    torch.manual_seed(0)
    prompts = [model.chat.render(asking(each)) for each in texts]
    return generation.generate(model, prompts, tokens, temperature)


@pytest.mark.parametrize("temperature", [0, 1])
@pytest.mark.parametrize("room", [1, 40])
def test_replies_are_the_same_however_they_are_batched(model, monkeypatch, room, temperature):
    together = replies(model, temperature)
    monkeypatch.setattr(generation, "room_for_tokens", lambda _: room)
    assert replies(model, temperature) == together
    assert len(set(together)) > 1


def test_a_batch_that_runs_out_of_memory_is_halved(model, monkeypatch):
    expected, continued = replies(model, 1), generation._continued

    def one_at_most(model, prompts, *rest):
        if len(prompts) > 1:
            raise torch.OutOfMemoryError
        return continued(model, prompts, *rest)

    monkeypatch.setattr(memory.FIT, "halvings", 0)
    monkeypatch.setattr(generation, "room_for_tokens", lambda _: 100 >> memory.FIT.halvings)
    monkeypatch.setattr(generation, "_continued", one_at_most)
    assert replies(model, 1) == expected
    assert memory.FIT.halvings == 2


def test_samples_follow_the_models_own_distribution(model):
    ids, mask = padded([model.chat.prompt("the film")], CPU)
    chances = (model(ids, mask)[0, -1] / 0.7).softmax(0)
    words = pd.Series(chances, made_up.VOCABULARY)[[*made_up.GOOD, *made_up.BAD, *made_up.PLAIN]]
    drawn = pd.Series(replies(model, 0.7, ["the film"] * 3000, 1)).value_counts(normalize=True)
    assert words.max() > 0.05
    np.testing.assert_allclose(drawn.reindex(words.index).fillna(0), words, atol=0.015)


@pytest.mark.parametrize("temperature", [0, 1])
def test_a_models_own_generation_settings_do_not_count(model, tmp_path, temperature):
    model.save(tmp_path)
    transformers.GenerationConfig(
        eos_token_id=3,
        do_sample=True,
        top_k=2,
        min_p=0.5,
        repetition_penalty=5.0,
        no_repeat_ngram_size=1,
        num_beams=2,
    ).save_pretrained(tmp_path)
    assert replies(ChatDecoder(local(tmp_path), CPU), temperature) == replies(model, temperature)


def test_a_models_own_end_tokens_count(model, tmp_path):
    model.save(tmp_path)
    transformers.GenerationConfig(eos_token_id=list(range(4, 39))).save_pretrained(tmp_path)
    ending_at_once = ChatDecoder(local(tmp_path), CPU)
    assert replies(ending_at_once) == replies(model, tokens=1) != replies(model)
    assert (
        model.tokens.tokenizer.eos_token_id in ending_at_once.source.generation_config.eos_token_id
    )


def test_a_prompt_near_the_limit_does_not_cut_the_other_replies_short(model, monkeypatch):
    asked = []
    monkeypatch.setattr(
        generation,
        "_continued",
        lambda _, prompts, new, __: asked.append((len(prompts), new)) or [""] * len(prompts),
    )
    limit = model.tokens.max_tokens
    generation.generate(model, ["film", "film " * limit, "plot"], limit - 8)
    assert asked == [(1, limit - limit // 2), (2, limit - 8)]
