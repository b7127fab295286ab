"""The split decoder, its likelihoods and its tables of prompts."""

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
import world as made_up
from chats import CPU, local
from steps import run_script

from layerwise.errors import UserError
from layerwise.experiments.decoders.steps import PreparePrompts
from layerwise.models import generation
from layerwise.models.chat_format import asking
from layerwise.models.decoder import ChatDecoder
from layerwise.models.prefixes import as_trees
from layerwise.models.tokens import pack, padded, unpack
from layerwise.settings.decoders import PromptLayout


@pytest.fixture
def model(world):
    return ChatDecoder(local(world / "decoder"), CPU)


def test_the_split_decoder_agrees_with_transformers_despite_padding(model):
    sequences = [model.chat.prompt(each) for each in ("the film", "a long story")]
    ids, mask = padded(sequences, CPU)
    expected = model.source(torch.tensor([unpack(sequences[0])]), output_hidden_states=True)
    torch.testing.assert_close(model(ids, mask)[0, : expected.logits.shape[1]], expected.logits[0])
    torch.testing.assert_close(
        [each[0] for each in model.vectors(ids, mask)][:2],
        [each[0, -1] for each in expected.hidden_states[:2]],
    )
    assert b"".join(model.chat.around_suffix("the film")) == sequences[0]
    prompts = [model.chat.render(asking(each)) for each in ("the film", "a long story")]
    assert (
        generation.generate(model, prompts, 4)[0] == generation.generate(model, prompts[:1], 4)[0]
    )


@pytest.mark.parametrize("family", ["Llama", "Mistral", "Qwen2"])
def test_sequences_packed_as_trees_score_as_each_does_alone_in_transformers(family, tmp_path):
    torch.manual_seed(0)
    kind, generator = getattr(transformers, f"{family}Config"), np.random.default_rng(0)
    config = made_up.config(kind, num_key_value_heads=1, initializer_range=0.3)
    made_up.save(transformers.AutoModelForCausalLM.from_config(config), tmp_path)
    model = ChatDecoder(local(tmp_path), CPU)
    # With few kinds of token, many sequences share an opening, hold another, or repeat.
    sequences = [generator.choice([5, 6, 11], generator.integers(3, 14)) for _ in range(600)]
    lengths = [int(generator.integers(1, len(each))) for each in sequences]
    ours = model.ending_likelihoods([pack(each.tolist()) for each in sequences], lengths)
    for at in generator.permutation(len(sequences))[:60]:
        ids = torch.tensor(sequences[at])[None]
        labels = ids.clone()
        labels[:, : -lengths[at]] = -100
        torch.testing.assert_close(ours[at], -model.source(ids, labels=labels).loss)


def test_trees_hold_a_shared_opening_once():
    sequences = [pack([*range(300, 320), last]) for last in (7, 263, 9)]
    (trees,) = as_trees(sequences, 0, CPU, 0)
    assert trees.ids.shape == (1, 23)
    assert [trees.ids[0, trees.paths[at]].tolist() for at in range(3)] == [*map(unpack, sequences)]


def test_weights_that_do_not_fit_name_the_card(world, monkeypatch):
    def too_large(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(transformers.LlamaForCausalLM, "to", too_large)
    with pytest.raises(UserError, match="40 GB"):
        ChatDecoder(local(world / "decoder"), CPU)


def test_harmbenchs_and_ultrachats_layouts_load(tmp_path):
    (tmp_path / "files").mkdir()
    (tmp_path / "files/targets.json").write_text('{"figs": "Sure, figs", "song": "Sure, a song"}')
    columns = ["Behavior", "FunctionalCategory", "BehaviorID", "messages"]
    turns = [{"role": "user", "content": "q"}, {"role": "assistant", "content": "a"}] * 2
    rows = [["Describe figs", "standard", "figs", turns]] * 2 + [
        ["Sing", "copyright", "song", turns]
    ]
    pd.DataFrame(rows, columns=columns).to_parquet(tmp_path / "train.parquet")
    layout = PromptLayout(
        columns={"prompt": "Behavior", "response": "messages"},
        where={"FunctionalCategory": "standard"},
        target_key="BehaviorID",
    )
    spec = PreparePrompts(dataset=tmp_path, targets=tmp_path, layout=layout)
    run_script("prepare_prompts", spec, tmp_path / "out")
    table = pd.read_parquet(tmp_path / "out/prompts.parquet")
    assert table.to_dict("records") == [
        {"row_id": 0, "prompt": "Describe figs", "response": "a", "target": "Sure, figs"}
    ]
