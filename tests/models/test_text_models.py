import random

import pytest
import torch
import transformers
import world as made_up
from tokenizers import ByteLevelBPETokenizer, processors

from layerwise.errors import UserError
from layerwise.models.text import Classifier, MaskedLM, MeanEncoder
from layerwise.models.tokens import Tokens, length_of, padded
from layerwise.search.words.draft import Draft

TEXTS = made_up.reviews(12, 0)["text"].tolist()
AWKWARD = [
    "  A (fine),  film:\tunlikely\n\ngood -- it's 3.5/5 ... ",
    "good) plot, «story» naïve 🙂 cast",
    "Film",
    "plot  story,cast [SEP] scene",
]
CONFIGS = {
    "bert": made_up.config(),
    "roberta": made_up.config(transformers.RobertaConfig, pad_token_id=0, type_vocab_size=1),
    "distilbert": made_up.config(transformers.DistilBertConfig, hidden_dim=64),
}


def random_model(auto, family):
    torch.manual_seed(0)
    config = CONFIGS[family]
    config.initializer_range = 0.2
    return auto.from_config(config).eval()


def as_transformers(family, pairs=None):
    types = family == "bert"
    return made_up.tokenizer()(
        TEXTS, pairs, padding=True, return_tensors="pt", return_token_type_ids=types
    )


@pytest.mark.parametrize("family", CONFIGS)
@pytest.mark.parametrize("pairs", [None, TEXTS[::-1]])
def test_every_split_gives_the_logits_and_states_of_transformers(family, pairs):
    source = random_model(transformers.AutoModelForSequenceClassification, family)
    expected = source(**as_transformers(family, pairs), output_hidden_states=True)
    model = Classifier(source, made_up.tokenizer(), 60)
    sequences = model.tokens.encode(TEXTS, pairs)
    torch.testing.assert_close(model.logits(sequences), expected.logits)
    ids, mask = padded(sequences, model.device)
    for layer in range(model.last + 1):
        torch.testing.assert_close(
            model.head(model.trunk(ids, layer, mask), layer, mask), expected.logits
        )
    for ours, theirs in zip(model.vectors(ids, mask), expected.hidden_states, strict=False):
        torch.testing.assert_close(ours, theirs[:, 0])


@pytest.mark.parametrize("family", CONFIGS)
def test_the_masked_lm_and_the_sentence_encoder_agree_with_transformers(family, tmp_path):
    source = random_model(transformers.AutoModelForMaskedLM, family)
    made_up.save(source, tmp_path)
    batch = as_transformers(family)
    expected, real = source(**batch, output_hidden_states=True), batch["attention_mask"] > 0
    masked_lm, encoder = MaskedLM(tmp_path), MeanEncoder(tmp_path)
    inputs = padded(masked_lm.tokens.encode(TEXTS), masked_lm.device)
    torch.testing.assert_close(masked_lm(*inputs)[real], expected.logits[real])
    torch.testing.assert_close(encoder(*inputs)[0], expected.hidden_states[-1][0][real[0]].mean(0))


@pytest.mark.parametrize("family", CONFIGS)
@pytest.mark.parametrize(("lowered", "tolerance"), [(False, 1e-5), (True, 0.05)])
def test_the_weights_gradients_are_those_of_transformers(family, lowered, tolerance):
    source = random_model(transformers.AutoModelForSequenceClassification, family)
    for bias in (each for name, each in source.named_parameters() if name.endswith("bias")):
        bias.data.normal_(0, 0.3)
    model = Classifier(source, made_up.tokenizer(), 60)

    def gradient(logits):
        weights = list(source.parameters())
        each = torch.autograd.grad(logits[:, 0].sum(), weights, materialize_grads=True)
        return torch.nn.utils.parameters_to_vector(each)

    expected = gradient(source(**as_transformers(family)).logits)
    with torch.autocast("cpu", enabled=lowered):
        logits = model(*padded(model.tokens.encode(TEXTS), model.device))
    assert (gradient(logits) - expected).norm() < tolerance * expected.norm()


def test_a_bfloat16_trunk_leaves_the_head_and_the_original_in_float32(world):
    model = Classifier.load(world / "classifier")
    sequences = model.tokens.encode(TEXTS)
    exact, rough = model.logits(sequences), model.frozen(torch.bfloat16).logits(sequences)
    assert rough.dtype == torch.float32
    assert not torch.equal(rough, rough.bfloat16().float())
    torch.testing.assert_close(rough, exact, atol=0.05, rtol=0)
    assert torch.equal(model.logits(sequences), exact)


def byte_level():
    trained = ByteLevelBPETokenizer()
    trained.train_from_iterator(
        TEXTS + AWKWARD * 5, 400, special_tokens=["<s>", "</s>"], show_progress=False
    )
    trained.post_processor = processors.RobertaProcessing(("</s>", 1), ("<s>", 0))
    return transformers.PreTrainedTokenizerFast(tokenizer_object=trained._tokenizer)


@pytest.mark.parametrize("make", [made_up.tokenizer, byte_level])
@pytest.mark.parametrize("limit", [9, 64])
def test_spliced_tokens_equal_tokenising_the_whole_text(make, limit):
    tokens, generator = Tokens(make(), limit), random.Random(0)
    noise = [
        "".join(generator.choices(["good", "a", " ", " ", "\n", ",", ")"], k=12))
        for _ in range(200)
    ]
    for text in AWKWARD + TEXTS + noise:
        draft = Draft(text)
        for position, span in enumerate(draft.spans):
            for (start, end), words in (
                (span, ["unlikely", "[UNK]", "X"]),
                (draft.deletion(position), [""]),
            ):
                whole = tokens.encode([text[:start] + word + text[end:] for word in words])
                assert tokens.spliced(text, start, end, words) == whole, (text, position)


def test_one_length_limit_is_saved_with_the_model_whatever_the_tokenizer_had(world, tmp_path):
    assert transformers.AutoTokenizer.from_pretrained(world / "classifier").model_max_length > 1e9
    Classifier.load(world / "classifier", 20).save(tmp_path)
    tokens, long = Classifier.load(tmp_path).tokens, "good film " * 1000
    assert length_of(tokens.encode([long])[0]) == 20
    assert length_of(tokens.spliced(long, 0, 4, ["unlikely"])[0]) == 20
    assert tokens.is_truncated(long)
    assert not tokens.is_truncated("good film")


def test_a_bare_encoder_is_no_checkpoint(world):
    with pytest.raises(UserError, match="has no trained"):
        Classifier.load(world / "encoder")


def test_a_limit_past_the_models_positions_is_refused(world):
    with pytest.raises(UserError, match="at most 64 tokens"):
        Classifier.load(world / "classifier", 128)
