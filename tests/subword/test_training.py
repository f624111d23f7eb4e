import math
import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import reference_methods as reference
import tokenizers
from awkward_text import HARD_INPUTS, awkward_texts

from wordgrain import Tokenizer, WordgrainError
from wordgrain.io.packed import pack
from wordgrain.subword.encode.token_tables import byte_lexicon
from wordgrain.subword.kernels.skipgram import DIMENSIONS, STRIDE
from wordgrain.subword.training import counting, sage
from wordgrain.subword.training.embedding import embed
from wordgrain.subword.training.estimating import expected_counts, make_lattice
from wordgrain.subword.training.substrings import common_substrings
from wordgrain.subword.training.trainers import ALGORITHMS


def invented_corpus():
    """Stems with a skewed frequency, each with some of a few affixes."""
    generator = random.Random(0)
    stems = ["".join(generator.choice("bdklmprst") + generator.choice("aeiou") for _ in range(3)) for _ in range(300)]
    weights = [1 / rank for rank in range(5, 305)]

    def word():
        return (
            generator.choice(["", "", "un"])
            + generator.choices(stems, weights)[0]
            + generator.choice(["", "", "ny", "ch", "wig"])
        )

    return stems, [" ".join(word() for _ in range(12)) + ".\n" for _ in range(1500)]


STEMS, TEXTS = invented_corpus()
AWKWARD = awkward_texts(300, seed=4)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_sizes_special_tokens_and_round_trips(algorithm, tmp_path):
    trained = Tokenizer.train(iter(TEXTS + AWKWARD), algorithm, [700, 900], special_tokens=["<s>", "<|endoftext|>"])
    assert [tokenizer.vocab_size for tokenizer in trained] == [700, 900]
    own = {"bpe": "merges", "wordpiece": "longest_prefix", "sage": "longest_prefix"}.get(algorithm, "likelihood")
    texts = [*HARD_INPUTS, *awkward_texts(500, seed=5), "a##© café ### a#"]
    for tokenizer in trained:
        assert tokenizer.method == own
        assert tokenizer.encode("<s>", parse_special=True) == [tokenizer.vocab_size - 2]
        assert ("likelihood" in tokenizer.methods) == (algorithm not in ("bpe", "wordpiece"))
        for method in tokenizer.methods:
            assert tokenizer.decode_batch(tokenizer.with_method(method).encode_batch(texts)) == texts
        assert len(tokenizer.encode(TEXTS[0])) < len(TEXTS[0]) / 2
    trained[0].export(tmp_path)
    theirs = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    assert theirs.decode(trained[0].encode(TEXTS[0])) == TEXTS[0]
    assert [one.ids for one in theirs.encode_batch(AWKWARD)] == trained[0].encode_batch(
        AWKWARD, parse_special=True
    ).tolist()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_same_file_on_every_run(algorithm, tmp_path):
    for name in "ab":
        Tokenizer.train(TEXTS, algorithm, 600).save(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.parametrize("texts", [TEXTS, AWKWARD, ["a" * length + "ab" * length for length in range(60)]])
def test_bpe_is_what_the_library_learns_from_the_text(texts):
    theirs = tokenizers.Tokenizer(tokenizers.models.BPE())
    theirs.pre_tokenizer = split = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=True)
    theirs.train_from_iterator(
        texts, tokenizers.trainers.BpeTrainer(vocab_size=350, initial_alphabet=split.alphabet(), show_progress=False)
    )
    ours = Tokenizer.train(texts, "bpe", [350, 360], pattern="gpt2", prefix_space=True)[0]
    assert ours.encode_batch(texts).tolist() == [one.ids for one in theirs.encode_batch(texts)]


def test_the_dial_at_zero_gives_the_shortest_output():
    lengths = [sum(Tokenizer.train(TEXTS, size=900, dial=dial).count_batch(TEXTS)) for dial in (0, 100)]
    assert lengths[0] < min(lengths[1], sum(Tokenizer.train(TEXTS, "bpe", 900).count_batch(TEXTS)))


def test_grain_finds_the_morphs():
    tokenizer = Tokenizer.train(TEXTS, size=900)
    ways = [[["Ġun", stem, "wig"], [f"Ġun{stem}", "wig"]] for stem in STEMS[50:150]]
    assert sum(tokenizer.segment("".join(right[0]).replace("Ġ", " ")) in right for right in ways) >= 95


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_too_small_a_corpus(algorithm):
    for texts in (["a"], ["the cat sat on the mat"] * 3):
        with pytest.warns(UserWarning, match="too small for 5,000 tokens"):
            assert Tokenizer.train(texts, algorithm, 5000).vocab_size < 600
    with pytest.raises(WordgrainError, match="no text"):
        Tokenizer.train(["", ""], algorithm)
    with pytest.raises(WordgrainError, match="give at least"):
        Tokenizer.train(TEXTS, algorithm, 100)


def counted(texts):
    found = counting.count_pretokens(Tokenizer.load("en").vocabulary.pipeline, [], texts)
    return dict(zip(found.words, found.counts, strict=True))


def test_counting_forgets_only_rare_words_past_its_limit(monkeypatch):
    monkeypatch.setattr(counting.in_batches, "__defaults__", (5_000,))
    wanted = Counter(word for text in TEXTS for word in text.replace(" ", "| ").replace(".", "|.|").split("|"))
    assert counted(TEXTS) == wanted
    monkeypatch.setattr(counting, "_MOST_BYTES", 12_000)
    found = counted(TEXTS)
    assert len(found) < len(wanted) / 2 and all(found[word] == count for word, count in wanted.most_common(8))


def test_common_substrings():
    tokens, weights = common_substrings(
        pack([b"abcx", b"abcy", b"bc", b"zz"]), np.array([1.0, 2, 4, 8]), np.array([0, 0, 0, 1], bool)
    )
    assert dict(zip(tokens.as_bytes()[256:], weights[256:], strict=True)) == {b"abc": 3, b"bc": 7, b"zz": 8}


def test_expected_counts_against_all_segmentations():
    chances = {b"a": 0.2, b"b": 0.1, b"ab": 0.3, b"ba": 0.15, b"aba": 0.25}

    def segmentations(word):
        return (
            [
                [token, *rest]
                for token in chances
                if word.startswith(token)
                for rest in segmentations(word[len(token) :])
            ]
            if word
            else [[]]
        )

    wanted, words = Counter(), {b"ababa": 2.0, b"bab": 3.0}
    for word, weight in words.items():
        paths = [(path, math.prod(map(chances.get, path))) for path in segmentations(word)]
        for path, chance in paths:
            wanted.update({token: path.count(token) * weight * chance / sum(one for _, one in paths) for token in path})
    lattice = make_lattice(byte_lexicon(pack(list(chances))), pack(list(words)), np.array(list(words.values())))
    assert expected_counts(lattice, np.log(list(chances.values()))) == pytest.approx(
        [wanted[token] for token in chances]
    )


def plain_ablation(lines, vectors):
    def cost(before, span, after):
        tokens, inside = before + span + after, range(len(before), len(before) + len(span))
        pairs = [
            (a, b)
            for a in range(len(tokens))
            for b in range(len(tokens))
            if 0 < abs(a - b) <= 2 and (a in inside or b in inside)
        ]
        return sum(np.logaddexp(0, -vectors[tokens[a]] @ vectors[tokens[b]]) for a, b in pairs)

    losses = Counter()
    for line in lines:
        old = reference.longest_prefix(line, vectors)
        for index, token in enumerate(old):
            if len(token) > 1:
                first = reference.longest_prefix(token[:-1], vectors)[0]
                new = [first, *reference.longest_prefix("".join(old[index:])[len(first) :], vectors)]
                ends = {"".join(old[index:past]): past for past in range(index + 1, len(old) + 1)}
                new = next(new[:size] for size in range(1, len(new) + 1) if "".join(new[:size]) in ends)
                past = ends["".join(new)]
                around = old[max(index - 2, 0) : index], old[past : past + 2]
                losses[token] += cost(around[0], new, around[1]) - cost(around[0], old[index:past], around[1])
    return losses


@pytest.mark.parametrize("seed", range(5))
def test_ablation_against_a_plain_version(seed):
    generator = random.Random(seed)
    names = list(
        dict.fromkeys([*"ab", *("".join(generator.choices("ab", k=generator.randint(2, 5))) for _ in range(12))])
    )
    lines = ["".join(generator.choices("ab", k=generator.randint(1, 40))) for _ in range(30)]
    vectors = np.zeros((len(names), STRIDE), np.float32)
    vectors[:, :DIMENSIONS] = np.random.default_rng(seed).normal(0, 0.4, (len(names), DIMENSIONS))
    sample = sage.tokenized(
        *(pack([text.encode() for text in texts]) for texts in (lines, names)), np.ones(len(names), bool)
    )
    wanted = plain_ablation(lines, dict(zip(names, vectors.astype(float), strict=True)))
    assert sage.ablation_losses(sample, vectors) == pytest.approx([wanted[name] for name in names], abs=1e-2)


def test_one_pruning_step_against_a_plain_version(tmp_path):
    """The tokens that occur are ranked by their loss, and the lowest go. Those that do not occur are left out."""
    start = Tokenizer.train(TEXTS, "bpe", 500).vocabulary.pieces
    names = [*map(chr, range(256)), *(piece.replace("Ġ", " ").replace("Ċ", "\n") for piece in start[256:])]
    tokens, lines = [name.encode("latin-1") for name in names], TEXTS[:100]
    run = sage._Run(tmp_path / "checkpoint", lambda: (tokens, np.zeros(len(tokens))))
    run.shrink(pack([line.encode() for line in lines]), 350, 0, lambda _: None)
    losses = plain_ablation(lines, dict(zip(names, run.state["vectors"].astype(float), strict=True)))
    kept = [token.decode() for token in run.result(350).tokens[256:]]
    assert len(kept) == 94 < len(losses) and set(kept) < set(losses)
    assert min(map(losses.get, kept)) > max(losses[name] for name in losses if name not in kept) - 1e-2


def test_embeddings_bring_together_what_occurs_together():
    generator = np.random.default_rng(0)
    tokens = (generator.integers(50, size=(4000, 10)) + 50 * (np.arange(4000) % 2)[:, None]).astype(np.int32)
    vectors = embed(tokens.ravel(), np.arange(4001) * 10, 100, generator, lambda _: None)
    similarity = vectors @ vectors.T
    assert similarity[:50, :50].min() > similarity[:50, 50:].max()


def test_sage_resumes_after_an_interruption(monkeypatch, mirror):
    calls, ablate, stop_at = [], sage.ablation_losses, None

    def counted(*args):
        calls.append(args)
        if len(calls) == stop_at:
            raise KeyboardInterrupt
        return ablate(*args)

    monkeypatch.setattr(sage, "ablation_losses", counted)
    wanted = Tokenizer.train(TEXTS, "sage", [500, 700], seed=3)
    steps = len(calls)
    stop_at = 2 * steps - 1
    with pytest.raises(KeyboardInterrupt):
        Tokenizer.train(TEXTS, "sage", [500, 700], seed=3)
    resumed = Tokenizer.train(TEXTS, "sage", [500, 700], seed=3)
    assert [one.vocabulary_hash for one in resumed] == [one.vocabulary_hash for one in wanted]
    assert len(calls) == 2 * steps + 1 > 5


def test_the_command(command):
    Path("corpus.txt").write_text("".join(TEXTS))
    command("vocab train corpus.txt --algorithm unigram --size 400 --size 90000 --special-token '<s>' -o out/v.json.gz")
    assert "too small for 90,000 tokens" in command.messages
    wanted = Tokenizer.train("corpus.txt", "unigram", [400, 2000], special_tokens=["<s>"])[0]
    assert Tokenizer.load("out/v-400.json.gz").vocab_size == wanted.vocab_size == 400
    assert "cannot write" in command("vocab train corpus.txt -o out", status=1)
