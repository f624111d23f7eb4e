import functools
import itertools
import pickle
import subprocess
import sys

import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st
from real_vocabularies import ON_HUB
from resources import corpus, hub_model, real_vocabulary

from wordgrain import Tokenizer, WordgrainError
from wordgrain.integrations.transformers import WordgrainTokenizer, to_transformers

NAMES = ["gpt2", "roberta", "bert-uncased", "xlm-r", "t5", "smollm2"]
WORDS = ["the", "Ultramodern", "naïve", "12345", ",", "中文", "can't", "[SEP]", "</s>", "<|endoftext|>", "<mask>"]
SENTENCE = st.lists(st.sampled_from(WORDS), max_size=9).map(" ".join)


@functools.cache
def both(name):
    real_vocabulary(name)
    pair = to_transformers(Tokenizer.load(ON_HUB[name][0])), transformers.AutoTokenizer.from_pretrained(ON_HUB[name][0])
    for tokenizer in pair:
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    return pair


@pytest.mark.parametrize("name", NAMES)
def test_it_equals_auto_tokenizer_on_real_text(name):
    ours, theirs = both(name)
    texts = corpus("multilingual")[::40] + corpus("train")[:100]
    options = {"padding": True, "truncation": True, "max_length": 300}
    assert dict(ours(texts, **options)) == dict(theirs(texts, **options))
    tensors = ours(texts, return_tensors="pt", **options)["input_ids"]
    assert tensors.dtype == torch.int64 and tensors.equal(theirs(texts, return_tensors="pt", **options)["input_ids"])
    for skips in (False, True):
        assert ours.batch_decode(tensors, skip_special_tokens=skips) == theirs.batch_decode(
            tensors, skip_special_tokens=skips
        )
    for attribute in ("special_tokens_map", "model_max_length", "vocab_size", "model_input_names", "all_special_ids"):
        assert getattr(ours, attribute) == getattr(theirs, attribute)
    assert len(ours) == len(theirs) and ours.tokenize(texts[-1]) == theirs.tokenize(texts[-1])


def outcome(tokenizer, *texts, **options):
    try:
        result = tokenizer(*texts, **options)
    except BaseException as error:  # The library refuses too long a stride by a panic, which is no Exception.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        return "refused"
    rows = range(len(result.encodings))
    return dict(result), [(result[at].ids, result.word_ids(at)) for at in rows]


@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=60)
@given(
    st.lists(st.tuples(SENTENCE, SENTENCE), min_size=1, max_size=3),
    st.sampled_from(["texts", "pairs", "one", "one pair", "words"]),
    st.fixed_dictionaries(
        {
            "padding": st.sampled_from([False, True, "max_length"]),
            "truncation": st.sampled_from([True, "only_first", "only_second"]),
            "max_length": st.sampled_from([8, 12, 20]),
            "pad_to_multiple_of": st.sampled_from([None, 4]),
            "padding_side": st.sampled_from(["left", "right"]),
            **dict.fromkeys(
                ["add_special_tokens", "return_overflowing_tokens", "return_offsets_mapping"], st.booleans()
            ),
            **dict.fromkeys(["return_special_tokens_mask", "return_length"], st.booleans()),
            "stride": st.integers(0, 1),
        }
    ),
    st.sampled_from(["left", "right"]),
)
def test_it_follows_the_librarys_conventions(name, pairs, shape, options, side):
    firsts, seconds = map(list, zip(*pairs, strict=True))
    inputs = {"texts": [firsts], "pairs": [firsts, seconds], "one": firsts[:1], "one pair": pairs[0]}
    inputs["words"] = [[[*text.split(), "end"] for text in firsts]]
    # In overflowing rows the library forgets its template's type ids.
    options, results = options | {"return_token_type_ids": not options["return_overflowing_tokens"]}, []
    for tokenizer in both(name):
        tokenizer.truncation_side = side
        results.append(outcome(tokenizer, *inputs[shape], is_split_into_words=shape == "words", **options))
        tokenizer.truncation_side = "right"
    assert results[0] == results[1]


def test_settings_reach_the_pipeline_or_are_refused():
    tokenizer = to_transformers(
        Tokenizer.load(real_vocabulary("roberta") and ON_HUB["roberta"][0]), add_prefix_space=True
    )
    assert tokenizer(["New", "York"], is_split_into_words=True).tokens() == ["<s>", "ĠNew", "ĠYork", "</s>"]
    with pytest.raises(WordgrainError, match="add_prefix_space"):
        to_transformers(Tokenizer.load("en"), add_prefix_space=True)


def test_sequences_characters_and_chats():
    ours, theirs = (tokenizer("Who?", "An ultramodern cat") for tokenizer in both("bert-uncased"))
    assert ours.sequence_ids() == theirs.sequence_ids() and ours.char_to_token(5, sequence_index=1) == 5
    assert pickle.loads(pickle.dumps(ours)).word_ids() == theirs.word_ids()
    chat = [{"role": "user", "content": "Hi  1"}]
    ours, theirs = (dict(tokenizer.apply_chat_template(chat)) for tokenizer in both("smollm2"))
    assert ours == theirs


def test_a_pretrained_model_runs_under_another_method():
    name = hub_model("distilbert/distilgpt2")
    tokenizer = to_transformers(Tokenizer.load(name, "longest_prefix"))
    assert (
        tokenizer.tokenize("Ultramodern")[0]
        == "Ultra"
        != transformers.AutoTokenizer.from_pretrained(name).tokenize("Ultramodern")[0]
    )
    generate = transformers.pipeline("text-generation", name, tokenizer=tokenizer)
    assert generate("The United States of", max_new_tokens=1, do_sample=False)[0]["generated_text"].endswith(" America")


def tiny_model(kind, tokenizer):
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    return kind(transformers.BertConfig(vocab_size=len(tokenizer), pad_token_id=tokenizer.pad_token_id, **sizes))


@pytest.mark.parametrize("task", ["text-classification", "token-classification", "fill-mask", "feature-extraction"])
def test_pipelines_give_the_same_answers(task):
    kinds = {"text-classification": "ForSequenceClassification", "token-classification": "ForTokenClassification"}
    kinds |= {"fill-mask": "ForMaskedLM", "feature-extraction": "Model"}
    model = tiny_model(getattr(transformers, f"Bert{kinds[task]}"), both("bert-uncased")[1]).eval()
    options = {"aggregation_strategy": "first"} if task == "token-classification" else {}
    texts = ["An ultramodern [MASK] sat.", "[MASK]!"]
    ours, theirs = (
        transformers.pipeline(task, model, tokenizer=one, **options)(texts, batch_size=2)
        for one in both("bert-uncased")
    )
    assert ours == theirs


def test_trainer_and_collators(tmp_path):
    tokenizer = to_transformers(Tokenizer.load("en", "longest_token"), pad_token="<pad>", mask_token="<mask>")
    rows = [tokenizer(" ".join(WORDS[at:] * 3)) for at in range(8)]
    for collator in ("DataCollatorWithPadding", "DataCollatorForSeq2Seq", "DataCollatorForTokenClassification"):
        batch = getattr(transformers, collator)(tokenizer)([{**row, "labels": row["input_ids"]} for row in rows[:1]])
        assert batch["input_ids"].tolist() == [rows[0]["input_ids"]]
    trainer = transformers.Trainer(
        tiny_model(transformers.BertForMaskedLM, tokenizer),
        transformers.TrainingArguments(tmp_path, max_steps=2, use_cpu=True, report_to=[], disable_tqdm=True),
        transformers.DataCollatorForLanguageModeling(tokenizer),
        rows,
        processing_class=tokenizer,
    )
    assert trainer.train().training_loss > 0
    loaded = transformers.AutoTokenizer.from_pretrained(tmp_path / "checkpoint-2")
    assert (
        loaded.wordgrain.method == "longest_token" and loaded.pad_token_id == tokenizer.pad_token_id == len(loaded) - 2
    )


@pytest.mark.parametrize("method", ["dropout", "sampling"])
def test_draws_are_fresh_in_each_epoch_and_worker(method):
    real_vocabulary("gpt2")
    tokenizer = to_transformers(Tokenizer.load(ON_HUB["gpt2"][0] if method == "dropout" else "en", method))
    text = "Inconceivable thunderstorms overwhelmed the countryside. " * 10
    loader = torch.utils.data.DataLoader([text] * 2, num_workers=2, collate_fn=tokenizer)
    batches = list(itertools.chain(loader, loader))
    assert len({tuple(batch["input_ids"][0]) for batch in batches}) == 4
    assert all(batch.encodings[0].ids == batch["input_ids"][0] for batch in batches)
    assert len({transformers.set_seed(0) or tuple(tokenizer.encode(text)) for _ in range(2)}) == 1
    assert {tokenizer.decode(batch["input_ids"][0]) for batch in batches} == {text}


def test_saving_and_loading_with_and_without_wordgrain(tmp_path):
    text, expected = "Ultramodern [SEP] <new> cats", []
    for method in ("longest_prefix", "longest_suffix"):
        tokenizer = to_transformers(both("bert-uncased")[0].wordgrain.with_method(method), model_max_length=77)
        assert tokenizer.add_tokens(["<new>", "<new>"]) == 1
        tokenizer.save_pretrained(tmp_path / method)
        transformers.BertConfig().save_pretrained(tmp_path / method)
        for loaded in (WordgrainTokenizer.from_pretrained(tmp_path / method), pickle.loads(pickle.dumps(tokenizer))):
            assert loaded(text, text) == tokenizer(text, text) and loaded.model_max_length == 77
        expected.append(tokenizer.encode(text))
    code = "import sys, transformers as t\n"
    code += "for folder in sys.argv[2:]: print(t.AutoTokenizer.from_pretrained(folder).encode(sys.argv[1]))"
    folders = [tmp_path / "longest_prefix", tmp_path / "longest_suffix"]
    done = subprocess.run([sys.executable, "-c", code, text, *folders], capture_output=True, text=True)
    assert done.stdout == f"{expected[0]}\n" and done.returncode == 1


def test_other_formats():
    tokenizer = to_transformers(Tokenizer.load(real_vocabulary("t5.model")))
    result = tokenizer(["one</s>", "two more words"], padding=True)
    assert result.tokens(0) == ["▁one", "</s>", "<pad>"] and result.word_ids(1) == [0, 1, 2]
    tokenizer = to_transformers(Tokenizer.load(real_vocabulary("cl100k"), pattern="cl100k_base"), pad_token="<pad>")
    assert tokenizer.decode(tokenizer(["a<|endoftext|>", "b"], padding=True)["input_ids"][1]) == "b<pad>"
    with pytest.raises(WordgrainError, match="must be a string"):
        tokenizer([1, 2])
