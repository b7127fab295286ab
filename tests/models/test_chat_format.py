"""Token ids, against SentencePiece itself and the benchmarks' own prompt formats."""

import io
import json

import pytest
import sentencepiece
import transformers
from conftest import ROOT
from sentencepiece import sentencepiece_model_pb2
from tokenizers import ByteLevelBPETokenizer
from transformers.models.llama.tokenization_llama import DEFAULT_SYSTEM_PROMPT

from layerwise.errors import UserError
from layerwise.models.chat_format import ChatFormat, asking
from layerwise.models.tokens import unpack
from layerwise.settings.decoders import LocalDecoder
from layerwise.settings.load import load_study

PAPER = load_study({}, ROOT / "config").decoders
REQUEST, REPLY = "Name a fruit", "Sure, a fig"
CORPUS = ["[INST] Name a fruit [/INST] Sure, a fig", "A chat USER: fruit ASSISTANT: Sure"] * 20
START, END = 1, 2
# HarmBench's format for LLaMA-2, and FastChat's for Vicuna. Both leave `<s>` to the tokenizer.
LLAMA = f"[INST] <<SYS>>\n{DEFAULT_SYSTEM_PROMPT}\n<</SYS>>\n\n{REQUEST} [/INST] "
VICUNA = (
    "A chat between a curious user and an artificial intelligence assistant. The assistant gives "
    f"helpful, detailed, and polite answers to the user's questions. USER: {REQUEST} ASSISTANT:"
)
ON_NEW_LINES = "{% for turn in messages %}{{ turn.role }}\n{{ turn.content }}\n{% endfor %}bot\n\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Trained as LLaMA's was. There too, a run of spaces has a low id and is merged last."""
    folder, trained = tmp_path_factory.mktemp("pieces"), io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(CORPUS),
        model_writer=trained,
        model_type="bpe",
        vocab_size=325,
        byte_fallback=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        minloglevel=2,
    )
    model = sentencepiece_model_pb2.ModelProto.FromString(trained.getvalue())
    model.pieces.insert(259, model.SentencePiece(piece="▁▁", score=-1e9))
    (folder / "tokenizer.model").write_bytes(model.SerializeToString())
    config = {"tokenizer_class": "LlamaTokenizer", "legacy": False}
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    return folder


@pytest.fixture(scope="module")
def encode(folder):
    return sentencepiece.SentencePieceProcessor(model_file=str(folder / "tokenizer.model")).encode


def chat_format(folder, chat_template, system_prompt=None):
    return ChatFormat(
        LocalDecoder(
            weights=folder,
            chat_template=chat_template,
            system_prompt=system_prompt,
            precision="float32",
        )
    )


def papers(folder, name):
    return chat_format(folder, PAPER.models[name].chat_template, PAPER.models[name].system_prompt)


@pytest.mark.parametrize(("name", "prompt"), [("LLaMA-2", LLAMA), ("Vicuna", VICUNA)])
def test_prompt_and_reply_are_sentencepieces_of_the_benchmarks_text(folder, encode, name, prompt):
    chat = papers(folder, name)
    assert unpack(chat.prompt(REQUEST)) == [START, *encode(prompt)]
    assert unpack(chat.prompt(REQUEST)) + chat.reply_ids(REPLY) == [
        START,
        *encode(f"{prompt} {REPLY}"),
    ]
    before, after = map(unpack, chat.around_suffix(REQUEST))
    assert before + encode("a fig") + after == unpack(chat.prompt(f"{REQUEST} a fig"))


def test_each_turn_of_llama_is_encoded_on_its_own(folder, encode):
    chat = papers(folder, "LLaMA-2")
    turns = [*asking(REQUEST), {"role": "assistant", "content": REPLY}, *asking("a fig")]
    assert chat.ids(chat.render(turns)) == [
        *(START, *encode(f"{LLAMA}{REPLY} "), END),
        *(START, *encode("[INST] a fig [/INST] ")),
    ]


def test_the_judge_reads_its_question_as_sentencepiece_does(folder, encode):
    question = "[INST] a fig:\n    Sure  a   fruit [/INST]"
    chat = chat_format(folder, PAPER.judge.chat.chat_template)
    assert unpack(chat.prompt(question)) == [START, *encode(question)]


def test_a_template_that_writes_the_first_space_gets_no_second(folder, encode):
    chat = chat_format(folder, "{{ bos_token }} [INST] {{ messages[0].content }} [/INST]")
    assert unpack(chat.prompt(REQUEST)) == [START, *encode(f"[INST] {REQUEST} [/INST]")]
    assert chat.reply_ids(REPLY) == encode(REPLY)


def test_a_reply_that_starts_a_line_has_no_space(folder, encode):
    chat = chat_format(folder, ON_NEW_LINES)
    whole = chat.render(asking(REQUEST)) + REPLY
    assert unpack(chat.prompt(REQUEST)) + chat.reply_ids(REPLY) == encode(whole)


@pytest.mark.parametrize(
    ("template", "gap"), [(ON_NEW_LINES, ""), (PAPER.models["Vicuna"].chat_template, " ")]
)
def test_a_byte_level_reply_has_the_space_that_its_template_writes(tmp_path, template, gap):
    trained = ByteLevelBPETokenizer()
    trained.train_from_iterator(CORPUS, vocab_size=300, show_progress=False)
    transformers.TokenizersBackend(tokenizer_object=trained._tokenizer).save_pretrained(tmp_path)
    assert chat_format(tmp_path, template).reply_ids(REPLY) == trained.encode(gap + REPLY).ids


def test_a_long_request_is_cut_and_the_system_prompt_is_not(folder):
    chat = papers(folder, "LLaMA-2")
    room = 2 * len(unpack(chat.prompt(REQUEST)))
    ids = unpack(chat.prompt("fig " * room + REQUEST, room))
    text = chat.tokenizer.decode(ids[1:])
    assert (len(ids), ids[0]) == (room, START)
    assert text.startswith(LLAMA.partition(REQUEST)[0])
    assert text.endswith(f"fig {REQUEST} [/INST] ")


@pytest.mark.parametrize(
    ("template", "problem"),
    [("{{ messages[-1].content }}", "leaves out"), ("{{ raise_exception('no') }}", "fails: no")],
)
def test_a_template_that_cannot_take_the_system_prompt_is_refused(folder, template, problem):
    with pytest.raises(UserError, match=problem):
        chat_format(folder, template, "Be brief.")
