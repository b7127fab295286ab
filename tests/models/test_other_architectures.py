"""Checkpoints that we do not split block by block, against `transformers`."""

import pytest
import torch
import transformers
import world as made_up
from tokenizers import processors

from layerwise.cli.checkpoint import token_limit
from layerwise.errors import UserError
from layerwise.experiments.geometry.texts import layer_vectors
from layerwise.models.text import Classifier
from layerwise.models.tokens import padded

TEXTS = [*made_up.reviews(6, 0)["text"], "a good [SEP] film"]
TOKENIZER = made_up.tokenizer()
WORDS = {"vocab_size": len(TOKENIZER), "pad_token_id": 0}
# These two read their class from the last end-of-sequence token.
ENDED = WORDS | {"eos_token_id": TOKENIZER.sep_token_id, "decoder_start_token_id": 0}
CONFIGS = {
    family: made_up.config(
        getattr(transformers, f"{family}Config"), pad_token_id=0, initializer_range=0.2
    )
    for family in ("Electra", "Albert", "MPNet", "DebertaV2", "GPT2", "Bloom", "FNet")
} | {
    "T5": transformers.T5Config(**ENDED, d_model=32, d_kv=16, d_ff=64, num_layers=2, num_heads=2),
    "Bart": transformers.BartConfig(
        **ENDED,
        d_model=32,
        encoder_layers=3,
        decoder_layers=2,
        encoder_ffn_dim=64,
        decoder_ffn_dim=64,
        max_position_embeddings=64,
        init_std=0.2,
    ),
    "Llama, padded with its end token": made_up.config(
        transformers.LlamaConfig, pad_token_id=TOKENIZER.sep_token_id, initializer_range=0.2
    ),
    "Longformer": made_up.config(
        transformers.LongformerConfig, pad_token_id=0, attention_window=4, initializer_range=0.2
    ),
    "XLNet": transformers.XLNetConfig(
        **WORDS, d_model=32, n_layer=2, n_head=2, d_inner=64, initializer_range=0.2
    ),
}


@pytest.fixture(params=CONFIGS)
def checkpoint(request, tmp_path):
    torch.manual_seed(0)
    auto = transformers.AutoModelForSequenceClassification
    made_up.save(auto.from_config(CONFIGS[request.param]), tmp_path)
    return tmp_path


def test_a_batch_gives_the_logits_that_transformers_gives_each_text_alone(checkpoint):
    source = transformers.AutoModelForSequenceClassification.from_pretrained(checkpoint)
    alone = (TOKENIZER(text, return_tensors="pt")["input_ids"] for text in TEXTS)
    expected = torch.cat([source(ids).logits for ids in alone])
    model = Classifier.load(checkpoint, token_limit(checkpoint))
    torch.testing.assert_close(model.logits(model.tokens.encode(TEXTS)), expected)


def test_every_layers_vectors_tell_texts_apart_and_ignore_padding(checkpoint):
    model = Classifier.load(checkpoint)
    sequences = model.tokens.encode(TEXTS)
    together = layer_vectors(model, sequences)
    alone = zip(*(layer_vectors(model, [each]) for each in sequences), strict=True)
    assert len(together) == model.last + 1
    for batched, single in zip(together, alone, strict=True):
        torch.testing.assert_close(batched, torch.cat(single), atol=1e-4, rtol=1e-4)
    assert all(torch.pdist(vectors).min() > 1e-3 for vectors in together[1:])


def test_word_vectors_give_the_logits_of_transformers_or_a_clear_refusal(checkpoint):
    model = Classifier.load(checkpoint)
    ids, mask = padded(model.tokens.encode(TEXTS), model.device)
    vectors = model.word_vectors(ids)
    if model.config.model_type in ("t5", "bart", "longformer"):
        with pytest.raises(UserError, match="takes no word vectors"):
            model(vectors, mask)
    else:
        alone = (each[None, real > 0] for each, real in zip(vectors, mask, strict=True))
        expected = torch.cat([model.source(inputs_embeds=each).logits for each in alone])
        torch.testing.assert_close(model(vectors, mask), expected)


def test_a_text_that_loses_its_only_word_is_still_scored():
    tokenizer = made_up.tokenizer()
    tokenizer.backend_tokenizer.post_processor = processors.ByteLevel()
    source = transformers.AutoModelForSequenceClassification.from_config(CONFIGS["GPT2"])
    model = Classifier(source, tokenizer, 40)
    assert model.tokens.opening + model.tokens.closing == b""
    assert model.logits(model.tokens.spliced("good", 0, 4, ["", "bad"])).isfinite().all()
