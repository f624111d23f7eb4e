"""Each kernel against its plain version, over an alphabet small enough to force ties and dead ends."""

import itertools
import json
import random
import string
from collections import Counter

import pytest
import reference_methods as reference
import tiny
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st
from resources import real_vocabulary

from wordgrain import Tokenizer, WordgrainError
from wordgrain.subword.formats.token_lists import byte_level
from wordgrain.subword.text.alphabet import BYTE_SYMBOLS, spell_bytes
from wordgrain.subword.text.families import METASPACE

GREEDY = ["longest_prefix", "longest_suffix", "longest_token", "least_tokens"]
tokens = st.text("abé", min_size=1, max_size=4)
words = st.lists(st.text("abé", min_size=1, max_size=24), min_size=10, max_size=20)
few = settings(max_examples=30)


def fused(pieces):
    runs = itertools.groupby(pieces, lambda piece: piece is None)
    return [piece for is_unknown, run in runs for piece in (["<unk>"] if is_unknown else run)]


@few
@given(st.dictionaries(tokens, st.integers(-4, -1).map(float), min_size=1), words)
def test_methods_over_a_list_of_tokens(scores, words):
    tokenizer = tiny.unigram(scores)
    for word in words:
        assert tokenizer.segment(word) == fused(reference.best_path(word, scores, min(scores.values()) - 10))
    for method in GREEDY:
        segment = tokenizer.with_method(method).segment
        assert list(map(segment, words)) == [fused(getattr(reference, method)(word, scores)) for word in words], method


@few
@given(st.sets(tokens | tokens.map("##{}".format), min_size=8), words)
def test_methods_with_a_continuation_marker(tokens, words):
    for method in GREEDY:
        segment = tiny.wordpiece(sorted(tokens)).with_method(method).segment
        wanted = [getattr(reference, method)(word, tokens, "##") for word in words]
        assert list(map(segment, words)) == [["<unk>"] if None in pieces else pieces for pieces in wanted], method


def random_rules(seed):
    generator, known, rules = random.Random(seed), list("abc"), []
    for _ in range(generator.randrange(40)):
        pair = generator.choice(known), generator.choice(known)
        if pair not in rules and len("".join(pair)) < 6:
            rules.append(pair)
            known.append("".join(pair))
    if seed % 2:
        generator.shuffle(rules)
    return rules


@pytest.mark.parametrize("seed", range(24))
def test_merges(seed):
    """Byte level, so that words are merged side by side; the longest go through the heap."""
    rules, generator = random_rules(seed), random.Random(seed)
    words = ["".join(generator.choices("abc", k=length)) for length in [*range(1, 70), 253, 254, 255, 256, 300]]
    wanted = [piece for word in words for piece in [*reference.merges(word, rules), "."]]
    for method, rate in (("merges", None), ("dropout", 0), ("dropout", 1e-12)):
        tokenizer = tiny.bpe("abc.", rules, pre_tokenizer=byte_level(prefix_space=False)).with_method(
            method, dropout=rate
        )
        assert tokenizer.segment(".".join(words) + ".", seed=0) == wanted


@pytest.mark.parametrize("seed", range(30))
def test_merges_that_take_characters_apart(seed):
    """A character may skip its own merges only where no rule could reach into it first."""
    letters, generator = "aяю中丸不", random.Random(seed)
    words = ["".join(generator.choices(letters, k=length)) for length in [*range(1, 9)] * 12 + [30, 100]]
    pieces, rules = [list(spell_bytes(word.encode())) for word in words], []
    for _ in range(40):
        word = generator.choice([word for word in pieces if len(word) > 1])
        rules.append(generator.choice(list(itertools.pairwise(word))))
        pieces = [reference.merges(word, rules) for word in pieces]
    if seed % 3 == 0:
        generator.shuffle(rules)
    tokenizer = tiny.bpe(BYTE_SYMBOLS, rules, pre_tokenizer=byte_level(prefix_space=False))
    assert list(map(tokenizer.segment, words)) == [
        reference.merges(spell_bytes(word.encode()), rules) for word in words
    ]


@pytest.mark.parametrize("seed", range(5))
def test_a_tie_after_a_cut_within_a_word(seed):
    """Which of `. ..` and `.. .` wins depends on how the sum of the scores before them rounds."""
    generator, pieces = random.Random(seed), ["▁", *string.ascii_letters, "aa", "▁a", ".", "..", "...", "▁."]
    scores = {piece: -generator.uniform(3, 5) for piece in pieces}
    ours = tiny.unigram(scores, pre_tokenizer=METASPACE)
    theirs = tokenizers.Tokenizer.from_str(json.dumps(ours.vocabulary.source["file"]))
    texts = ["".join(generator.choices("aaab... ", k=30)) for _ in range(500)]
    assert ours.encode_batch(texts).tolist() == [encoding.ids for encoding in theirs.encode_batch(texts)]


@pytest.mark.parametrize("word", ["aaaaa", "abcabca"])
def test_dropout_has_the_distribution_of_the_queue_procedure(word):
    rules = [("a", "a"), ("b", "c"), ("a", "b"), ("a", "bc"), ("c", "a"), ("aa", "a"), ("ab", "c"), ("aa", "aa")]
    tokenizer, generator, count = tiny.bpe("abc", rules).with_method("dropout", dropout=0.4), random.Random(0), 20_000
    ours = Counter(
        tuple(map(tokenizer.id_to_token, ids)) for ids in tokenizer.encode_batch([word] * count, seed=1).tolist()
    )
    skips = iter(lambda: generator.random() < 0.4, None)
    wanted = Counter(tuple(reference.dropout(word, rules, skips)) for _ in range(count))
    assert max(abs(ours[pieces] - wanted[pieces]) for pieces in ours | wanted) < 0.015 * count


@pytest.mark.parametrize(
    ("name", "methods", "examples"),
    [
        ("bpe_merge_3", "merges", ["ĠUl tr am od ern", "ĠIn con ce ivable"]),
        ("bpe_merge_3", " ".join(GREEDY), ["ĠUltra modern", "ĠInc once ivable"]),
        ("wordpiece_5", "longest_prefix longest_token", ["ĠUltra ##mode ##rn", "ĠInc ##onc ##e ##ivable"]),
        ("wordpiece_5", "longest_suffix least_tokens", ["ĠUltra ##mod ##ern", "ĠIn ##co ##nce ##ivable"]),
        ("unigram_likelihood_2", "longest_prefix", ["ĠUn precedent ed", "ĠInc once iva ble"]),
        ("unigram_likelihood_2", " ".join([*GREEDY[1:], "likelihood"]), ["Ġ U nprecedented", "ĠIn conceiv able"]),
        (
            "sage_initunigram_firstspace_10",
            "longest_prefix longest_token least_tokens",
            ["Ġ Un p re cedent ed", "ĠInc once ivable"],
        ),
        ("sage_initunigram_firstspace_10", "longest_suffix", ["Ġ Un p re c e den ted", "ĠInc once ivable"]),
    ],
)
def test_the_papers_vocabularies(name, methods, examples):
    tokenizer = Tokenizer.load(real_vocabulary(f"{name}_40960.{'vocab' if 'sage' in name else 'json'}.xz"))
    for method, example in itertools.product(methods.split(), examples):
        word = "".join(example.replace("##", "").split())[1:]
        assert tokenizer.with_method(method).segment(word) == example.split()
    text = "### a#, (#) ##b naïve 🦉"
    assert tokenizer.decode(tokenizer.encode(text)) == text


def test_dead_ends_and_ties():
    tokenizer = tiny.unigram(dict.fromkeys(["a", "ab", "bc"], -1.0))
    assert tokenizer.with_method("longest_prefix").segment("abc") == ["ab", "<unk>"]
    assert tokenizer.with_method("least_tokens").segment("abc") == ["a", "bc"]
    tokenizer = tiny.unigram(dict.fromkeys(["a", "b", "c", "ab", "bc"], -1.0))
    assert tokenizer.with_method("least_tokens").segment("abc") == ["a", "bc"]
    assert tokenizer.with_method("longest_token").segment("abc") == ["ab", "c"]


@pytest.mark.parametrize("method", [*GREEDY, "merges", "dropout"])
def test_a_character_outside_the_vocabulary_is_never_dropped(method):
    entries = [f"<0x{byte:02X}>" for byte in range(256)]
    with_bytes = tiny.bpe("cat<0x41>", [], entries, byte_fallback=True).with_method(method)
    assert with_bytes.segment("ca§t") == ["c", "a", "<0xC2>", "<0xA7>", "t"]
    assert with_bytes.segment("<0x41>") == list("<0x41>")
    assert with_bytes.decode(with_bytes.encode("ca§t<0x41>")) == "ca§t<0x41>"
    with_unknown = tiny.bpe("cat?", [], unk_token="?", fuse_unk=True).with_method(method)
    assert with_unknown.segment("ca§§t") == ["c", "a", "?", "t"]
    assert with_unknown.offsets("ca§§t") == [(0, 1), (1, 2), (2, 4), (4, 5)]
    with pytest.raises(WordgrainError, match="no token fits '§'"):
        tiny.bpe("cat", []).with_method(method).encode("ca§t")
    with pytest.raises(WordgrainError, match="text 1: no token fits the byte 0xC2"):
        tiny.bpe("cat", [], pre_tokenizer=byte_level(prefix_space=False)).with_method(method).encode_batch(
            ["a", "ca§t"]
        )


def test_an_entry_that_no_merge_reaches():
    assert tiny.bpe("xyz", [("x", "y")], ["xyz"], ignore_merges=True).segment("xyz") == ["xyz"]
    assert tiny.bpe("xyz", [("x", "y")], ["xyz"]).segment("xyz") == ["xy", "z"]


@pytest.mark.parametrize("method", [*GREEDY, "merges", "dropout", "likelihood"])
def test_a_long_run_without_a_break(method):
    rules = [("z", "z"), ("zz", "zz"), ("Ġ", "Ġ")]
    tokenizer = (
        tiny.bpe(BYTE_SYMBOLS, rules, pre_tokenizer=byte_level(prefix_space=False))
        .fit(["zzzz", " " * 8])
        .with_method(method)
    )
    for text in ("z" * 1_000_000, " " * 100_000):
        ids = tokenizer.encode(text)
        assert tokenizer.decode(ids) == text
        assert len(ids) < len(text) * 0.75


def test_a_method_that_the_vocabulary_cannot_support():
    tokenizer = tiny.wordpiece(["a"])
    with pytest.raises(WordgrainError, match=r"merges needs merge rules.*longest_prefix, longest_suffix"):
        tokenizer.with_method("merges")
    with pytest.raises(WordgrainError, match="likelihood needs token scores"):
        tokenizer.with_method("likelihood")
    with pytest.raises(WordgrainError, match="rate goes with the method dropout"):
        tokenizer.with_method("least-tokens", dropout=0.1)
    with pytest.raises(WordgrainError, match="unknown method 'fastest'"):
        tokenizer.with_method("fastest")


def test_fit_finds_the_units_that_made_the_text():
    generator = random.Random(0)
    texts = [generator.choice(["un", "re"]) + generator.choice(["do", "tie", "pack"]) for _ in range(500)] + [
        "do",
        "tie",
    ]
    tokens = ["un", "re", "do", "tie", "pack", "unt", "ie", "red", *"unredotipack"]
    plain = tiny.unigram(dict.fromkeys(tokens, -1.0)).with_method("longest_prefix")
    assert plain.segment("untie") == ["unt", "ie"]
    fitted = plain.fit(texts).with_method("likelihood")
    assert [fitted.segment(word) for word in ("untie", "redo", "kit")] == [["un", "tie"], ["re", "do"], list("kit")]
