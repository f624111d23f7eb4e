"""Look for slow paths: every job and interface beside its nearest peer, on kinds of text that nothing was tuned on.

Each cell is the peer's time over ours, on one core. A contestant is loaded afresh in each round, and then
meets each input once; contestants take turns, and the median counts. Commands are timed as whole processes.
"""

import importlib.util
import json
import lzma
import random
import re
import statistics
import string
import subprocess
import sys
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path

import harness
import tokenizer_peers
from real_vocabularies import ON_HUB, vocabulary_path

SCRATCH = tempfile.TemporaryDirectory()
SPACED = ["one sentence", "code", "chat", "no repeats"]  # what an English lemmatizer can take
LEMMA_CHARACTERS = 500_000
_SPOKEN = r'["“]([A-Z][^"”\n]{5,60})["”]'


def inputs(data):
    generator = random.Random(0)
    with lzma.open(data / "models" / "en" / "test" / "en_pud-test.conllu.xz", "rt", encoding="utf-8") as lines:
        sentences = [line.removeprefix("# text = ").strip() for line in lines if line.startswith("# text = ")]
    dialogue = [line for text in harness.read_corpus(data, "test") for line in re.findall(_SPOKEN, text)]
    tails = ["", "", " lol", "!!", " 😂", " 👍🏽", "...", " @sam", " #tbt", " :)"]
    return {
        "one sentence": sentences,
        "code": harness.source_code(),
        "chat": [text.lower() + generator.choice(tails) for text in dialogue],
        "Chinese": harness.read_corpus(data, "multilingual", "zh"),
        "Thai": harness.read_corpus(data, "multilingual", "th"),
        "no repeats": [
            " ".join("".join(generator.choices(string.ascii_lowercase, k=7)) for _ in range(100)) for _ in range(1500)
        ],
    }


class Contestant:
    """`batch` takes a list of inputs, and `single` one. `prepare` makes an input of a text, and is not timed."""

    def __init__(self, batch, single=None, prepare=lambda texts: texts, calls=2000):
        self.batch, self.single, self.prepare, self.calls = batch, single or (lambda one: batch([one])), prepare, calls

    def seconds(self, kind, texts):
        given = self.prepare(texts[: self.calls] if kind == "one sentence" else texts)
        started = harness.start_clock()
        _ = list(map(self.single, given)) if kind == "one sentence" else self.batch(given)
        return time.perf_counter() - started


def tokenizer_job(name, vocabulary, task):
    def make():
        calls = getattr(tokenizer_peers, name)({"json": str(vocabulary_path(vocabulary))})
        if task != "decode":
            return Contestant(calls[task][0], calls["sentence"][0] if task == "encode" else calls.get("one offsets"))
        encode = load(vocabulary).encode_batch
        return Contestant(
            calls[task][0], calls.get("one decode"), lambda texts: encode(texts, add_special_tokens=False).tolist()
        )

    return make


def load(vocabulary):
    from wordgrain import Tokenizer

    return Tokenizer.load(ON_HUB[vocabulary][0])


def english():
    from wordgrain import Lemmatizer

    return Lemmatizer.load("en")


def simplemma():
    import simplemma

    return simplemma.Lemmatizer()


def our_training(algorithm):
    from wordgrain import Tokenizer

    return lambda: Contestant(lambda texts: Tokenizer.train(texts, algorithm, 2000, pattern="gpt2"))


def their_training(algorithm):
    import tokenizers

    def train(texts):
        tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE() if algorithm == "bpe" else tokenizers.models.Unigram())
        tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
        kind = tokenizers.trainers.BpeTrainer if algorithm == "bpe" else tokenizers.trainers.UnigramTrainer
        tokenizer.train_from_iterator(texts, kind(vocab_size=2000, show_progress=False))

    return lambda: Contestant(train)


def padded(make_tokenizer):
    def make():
        tokenizer = make_tokenizer()
        options = {"padding": True, "truncation": True, "return_tensors": "pt"}
        return Contestant(lambda texts: [tokenizer(texts[at : at + 64], **options) for at in range(0, len(texts), 64)])

    return make


def our_transformers_tokenizer():
    from wordgrain.integrations.transformers import to_transformers

    return to_transformers(load("bert-uncased"))


def their_transformers_tokenizer():
    import transformers

    return transformers.AutoTokenizer.from_pretrained(ON_HUB["bert-uncased"][0])


def as_words(texts):
    return [text.split() for text in texts]


def our_words():
    lemmatizer = english()
    return Contestant(lemmatizer.lemmatize_batch, lemmatizer.lemmatize, as_words)


def their_words():
    lemmatize = simplemma().lemmatize
    return Contestant(lambda sentences: [[lemmatize(word, "en") for word in one] for one in sentences], None, as_words)


def their_texts():
    lemmas = simplemma().get_lemmas_in_text
    return Contestant(lambda texts: [list(lemmas(text, "en")) for text in texts])


def their_counts():
    lemmas = simplemma().get_lemmas_in_text
    return Contestant(lambda texts: Counter(lemma for text in texts for lemma in lemmas(text, "en")).most_common())


def our_counts():
    from wordgrain.io.records import Records
    from wordgrain.lemma.tools.batches import batch_of
    from wordgrain.lemma.tools.counting import Counting

    counting = Counting(english())
    return Contestant(
        lambda texts: counting.frequencies([counting.tally(batch_of(Records(Path(), "text", (), texts, texts)), 1)])
    )


def our_scores():
    from wordgrain.lemma.tools.evaluation import Outcome, predict
    from wordgrain.lemma.treebank import read_treebank

    lemmatizer = english()
    return Contestant(
        lambda gold: Outcome(gold, predict(lemmatizer, gold)).scores(),
        prepare=lambda texts: read_treebank([[(word, word) for word in text.split()] for text in texts], None),
    )


def their_scores():
    """spaCy's scorer, on simplemma's lemmas."""
    import spacy

    nlp = spacy_with("simplemma")

    def examples(texts):
        pairs = ([spacy.tokens.Doc(nlp.vocab, words, lemmas=words) for _ in range(2)] for words in as_words(texts))
        return [spacy.training.Example(*pair) for pair in pairs]

    def score(given):
        for example in given:
            nlp(example.predicted)
        return spacy.scorer.Scorer.score_token_attr(given, "lemma")

    return Contestant(score, prepare=examples)


def spacy_with(name, **config):
    import spacy

    lemmatize, nlp = simplemma().lemmatize, spacy.blank("en")

    def component(doc):
        for token in doc:
            token.lemma_ = lemmatize(token.text, "en")
        return doc

    spacy.Language.component(f"simplemma{id(component)}", func=component)
    nlp.add_pipe(f"simplemma{id(component)}" if name == "simplemma" else name, config=config)
    return nlp


def spacy_job(name, **config):
    def make():
        nlp = spacy_with(name, **config)
        return Contestant(lambda docs: list(nlp.pipe(docs)), nlp, lambda texts: list(map(nlp.make_doc, texts)))

    return make


def sklearn_job(is_ours):
    def make():
        from sklearn.feature_extraction.text import TfidfVectorizer

        from wordgrain.integrations.sklearn import LemmaAnalyzer

        lemmas = simplemma().get_lemmas_in_text
        analyzer = (
            LemmaAnalyzer() if is_ours else lambda text: [one.lower() for one in lemmas(text, "en") if one.isalnum()]
        )
        return Contestant(TfidfVectorizer(analyzer=analyzer).fit_transform, analyzer)

    return make


def arrow_job():
    import pyarrow

    from wordgrain.integrations.arrow import tokenize

    tokenizer = load("gpt2")
    return Contestant(lambda column: tokenize(column, tokenizer, threads=1), prepare=pyarrow.array)


def process(*arguments):
    def write(texts):
        path = Path(SCRATCH.name, "in.jsonl")
        path.write_text("".join(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in texts), "utf-8")
        return [path]

    def run(paths):
        subprocess.run([sys.executable, *arguments, paths[0]], check=True, stdout=subprocess.DEVNULL)

    return lambda: Contestant(run, prepare=write, calls=1)


_GIGATOKEN = """
import awkward, gigatoken, sys
rows = gigatoken.Tokenizer(sys.argv[1]).encode_files(gigatoken.JsonlFileSource([sys.argv[2]]), parallel=False)
awkward.flatten(rows).to_numpy().astype("<u2").tofile(sys.argv[2] + ".bin")
"""
_SIMPLEMMA = """
import json, simplemma, sys
for line in open(sys.argv[1], encoding="utf-8"):
    row = json.loads(line)
    print(json.dumps(row | {"lemmas": simplemma.text_lemmatizer(row["text"], "en")}))
"""


def jobs():
    """By title: the peer's name, how to make ours and the peer, and the kinds of input, or None for all."""
    table = {}
    for task, title in {"encode": "Encoding", "offsets": "Offsets", "decode": "Decoding"}.items():
        for vocabulary, fastest in {"gpt2": "gigatoken", "bert-uncased": "nanotoken", "xlm-r": "tokie"}.items():
            peer = "tokenizers" if task == "offsets" else fastest
            contestants = (tokenizer_job(name, vocabulary, task) for name in ("wordgrain", peer))
            table[f"{title}, {vocabulary}"] = peer, *contestants, None
    large, gpt2 = ["code", "chat", "Chinese", "Thai", "no repeats"], str(vocabulary_path("gpt2"))
    for algorithm in ("bpe", "unigram"):
        table[f"Training, {algorithm}"] = "tokenizers", our_training(algorithm), their_training(algorithm), large
    to_bin = "-m", "wordgrain", "tokenize", "-v", gpt2, "--no-eod", "-o", f"{SCRATCH.name}/out.bin"
    return table | {
        "Lemmas of words": ("simplemma", our_words, their_words, SPACED),
        "Lemmas of raw text": ("simplemma", lambda: Contestant(english().lemmatize_texts), their_texts, SPACED),
        "Lemmas, counting": ("simplemma", our_counts, their_counts, SPACED),
        "Lemmas, evaluating": ("simplemma, spaCy's scorer", our_scores, their_scores, SPACED),
        "Lemmas in spaCy": ("simplemma", spacy_job("wordgrain_lemmatizer", tags=False), spacy_job("simplemma"), SPACED),
        "Lemmas in scikit-learn": ("simplemma", sklearn_job(True), sklearn_job(False), SPACED),
        "Transformers, padded batches of 64": (
            "AutoTokenizer",
            padded(our_transformers_tokenizer),
            padded(their_transformers_tokenizer),
            None,
        ),
        "Arrow": ("our encode_batch", arrow_job, tokenizer_job("wordgrain", "gpt2", "encode"), large),
        "Command: tokenize": ("gigatoken", process(*to_bin), process("-c", _GIGATOKEN, gpt2), None),
        "Lemmas, the command": (
            "simplemma",
            process("-m", "wordgrain", "lemmatize"),
            process("-c", _SIMPLEMMA),
            SPACED,
        ),
    }


def can_race(peer):
    """tokie has no build for Python 3.15, so its rows need a run under 3.14."""
    return peer != "tokie" or importlib.util.find_spec(peer) is not None


def shortened(texts, characters):
    step = max(1, sum(map(len, texts)) // characters)
    return [text[:50_000] for text in texts[::step]]


def race(title, makers, texts, rounds):
    if title.startswith(("Lemmas", "Training")):
        texts = {kind: shortened(own, LEMMA_CHARACTERS) for kind, own in texts.items()}
    times = [{kind: [] for kind in texts} for _ in makers]
    for _ in range(rounds):
        for make, own in zip(makers, times, strict=True):
            contestant = make()
            contestant.batch(contestant.prepare(["Warming up, " * 99]))
            if "one sentence" in texts:
                contestant.single(contestant.prepare(["Warming up."])[0])
            for kind, given in texts.items():
                own[kind].append(contestant.seconds(kind, given))
    return {kind: statistics.median(times[1][kind]) / statistics.median(times[0][kind]) for kind in texts}


def loading(rounds):
    def tokenizer(name, vocabulary):
        return lambda: getattr(tokenizer_peers, name)({"json": str(vocabulary_path(vocabulary))})["sentence"][0]("a")

    def fresh_simplemma():
        from simplemma import Lemmatizer, strategies

        strategy = strategies.DefaultStrategy(dictionary_factory=strategies.DefaultDictionaryFactory())
        return Lemmatizer(lemmatization_strategy=strategy).lemmatize("cats", "en")

    pairs = {
        f"{vocabulary}, against {peer}": (tokenizer("wordgrain", vocabulary), tokenizer(peer, vocabulary))
        for vocabulary, peer in {"gpt2": "gigatoken", "bert-uncased": "nanotoken", "xlm-r": "tokie"}.items()
        if can_race(peer)
    }
    pairs["English lemmas, against simplemma"] = lambda: english().lemmatize(["cats"]), fresh_simplemma
    harness.print_header("Loading, up to the first result", "What", "Our seconds", "Ratio")
    for title, calls in pairs.items():
        ours, theirs = zip(*([harness.seconds(call) for call in calls] for _ in range(rounds)), strict=True)
        harness.print_row(
            title, f"{statistics.median(ours):.2f}", f"{statistics.median(theirs) / statistics.median(ours):.1f}"
        )


if __name__ == "__main__":
    parser = harness.parser(__doc__)
    parser.add_argument("--jobs", nargs="+", default=[""], help="only those whose titles have one of these words")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    harness.pin()
    warnings.filterwarnings("ignore", "the corpus is too small")
    harness.print_machine()
    texts = inputs(options.data)
    print(", ".join(f"{kind} {sum(len(text.encode()) for text in own) / 1e6:.1f} MB" for kind, own in texts.items()))
    harness.print_header("The peer's time over ours", "Job", "Peer", *(kind[0].upper() + kind[1:] for kind in texts))
    for title, (peer, *makers, kinds) in jobs().items():
        if any(word in title for word in options.jobs) and can_race(peer):
            ratios = race(title, makers, {kind: texts[kind] for kind in kinds or texts}, options.rounds)
            harness.print_row(title, peer, *(f"{ratios[kind]:.1f}" if kind in ratios else "" for kind in texts))
    if any(word in "Loading" for word in options.jobs):
        loading(options.rounds)
