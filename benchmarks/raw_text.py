"""Lemmatizing raw text beside the peers: cutting it, terms for search, and the speed of each interface."""

import json
import statistics
import subprocess
import sys
import tempfile
import textwrap
import time
from collections import Counter
from pathlib import Path

import harness
from bundled import LANGUAGES, read_gold

SNOWBALL = {"en": "english", "es": "spanish", "ru": "russian", "de": "german", "fr": "french", "it": "italian"}
SNOWBALL |= {"pt": "portuguese", "pl": "polish", "cs": "czech", "sv": "swedish", "fi": "finnish"}


def load_spacy(language, **options):
    import spacy

    return spacy.load(f"{language}_core_{'web' if language == 'en' else 'news'}_md", **options)


def wrapped_paragraphs(gold):
    """Ten sentences to a paragraph, in lines of 70 characters."""
    paragraphs = (" ".join(sentence.text for sentence in gold[at : at + 10]) for at in range(0, len(gold), 10))
    return [textwrap.fill(one, 70, break_long_words=False, break_on_hyphens=False) for one in paragraphs]


def cut_by_command(language, paragraphs):
    """The command must find out for itself that the lines are wrapped."""
    from wordgrain.io.options import InputOptions
    from wordgrain.lemma.treebank import read_file

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.txt").write_text("\n\n".join(paragraphs) + "\n", encoding="utf-8")
        command = ["lemmatize", "-m", language, "in.txt", "-o", "out.conllu"]
        subprocess.run([sys.executable, "-m", "wordgrain", *command], cwd=folder, check=True)
        return read_file(Path(folder, "out.conllu"), InputOptions())


def cut_by_spacy(language, paragraphs):
    """Its parser finds the sentences. It is given the paragraphs without their line breaks."""
    from wordgrain.io.conllu import Sentence

    docs = load_spacy(language, exclude=["ner", "lemmatizer"]).pipe(" ".join(one.split()) for one in paragraphs)
    words = ([token.text for token in sentence] for doc in docs for sentence in doc.sents)
    return [Sentence(0, "words", forms=forms, lemmas=forms) for forms in words]


def cutting(options):
    from wordgrain.lemma.tools.raw_evaluation import raw_scores

    columns = "Sentences", "spaCy's", "Words", "spaCy's"
    harness.print_header("F1 of sentences and words in wrapped paragraphs", "Language", *columns)
    ours = []
    for language in LANGUAGES:
        gold = read_gold(options.data, language)
        systems = [cut_by_command, *[cut_by_spacy] * (language not in ("cs", "ru") and options.peers)]
        scores = [raw_scores(Path(language), gold, cut(language, wrapped_paragraphs(gold))) for cut in systems]
        cells = ([*(f"{own[key]:.3f}" for own in scores), ""][:2] for key in ("sentence_f1", "word_f1"))
        harness.print_row(language, *(cell for pair in cells for cell in pair))
        ours.append(scores[0])
    means = [f"{statistics.mean(own[key] for own in ours):.3f}" for key in ("sentence_f1", "word_f1")]
    harness.print_row("Mean", means[0], "", means[1], "")


def content_words(gold):
    """Each distinct noun, verb and adjective in lower case, with its commonest lemma."""
    from wordgrain.lemma.tools.evaluation import CONTENT_TAGS

    pairs = Counter(
        (form.lower(), lemma.lower().replace("ё", "е"))
        for sentence in gold
        for form, lemma, (upos, _) in zip(sentence.forms, sentence.lemmas, sentence.tags(), strict=True)
        if lemma and upos in CONTENT_TAGS and form.isalpha()
    )
    return dict(pair for pair, _ in reversed(pairs.most_common()))


def pair_f1(lemmas, terms):
    """Over the pairs of words: those that share a term against those that share a lemma."""

    def pairs(keys):
        return sum(count * (count - 1) // 2 for count in Counter(keys).values())

    return 2 * pairs(zip(lemmas, terms, strict=True)) / (pairs(lemmas) + pairs(terms))


def searching(options):
    import simplemma
    import Stemmer

    from wordgrain import Lemmatizer

    harness.print_header("F1 over pairs of distinct content words", "Language", "`terms`", "simplemma", "Snowball")
    for language in LANGUAGES:
        words = content_words(read_gold(options.data, language))
        systems = (
            list(map(tuple, Lemmatizer.load(language).terms(list(words)))),
            [simplemma.lemmatize(word, language).lower() for word in words],
            Stemmer.Stemmer(SNOWBALL[language]).stemWords(list(words)),
        )
        harness.print_row(language, *(f"{pair_f1(list(words.values()), terms):.3f}" for terms in systems))


def simplemma_texts():
    import simplemma

    lemmas = simplemma.Lemmatizer().get_lemmas_in_text
    return lambda text: list(lemmas(text, "en"))


def spacy_component(name, **config):
    """Only the component is timed: the documents are made beforehand."""
    import simplemma
    import spacy

    lemmatize, nlp = simplemma.Lemmatizer().lemmatize, spacy.blank("en")

    def component(doc):
        for token in doc:
            token.lemma_ = lemmatize(token.text, "en")
        return doc

    spacy.Language.component("simplemma", func=component)
    nlp.add_pipe(name, config=config)
    return lambda docs: list(nlp.pipe(docs)), lambda texts: list(map(nlp.make_doc, texts))


def our_job(job):
    """A function to time, and one that makes its input from the texts."""
    import pyarrow

    from wordgrain import Lemmatizer
    from wordgrain.integrations import arrow
    from wordgrain.integrations.sklearn import LemmaAnalyzer
    from wordgrain.io.records import Records
    from wordgrain.lemma.tools.batches import batch_of
    from wordgrain.lemma.tools.counting import Counting

    if job.startswith("spacy"):
        return spacy_component("wordgrain_lemmatizer", tags=job == "spacy")
    lemmatizer = Lemmatizer.load("en")
    counting, analyzer = Counting(lemmatizer), LemmaAnalyzer(lemmatizer)

    def count(texts):
        return counting.frequencies([counting.tally(batch_of(Records(Path(), "text", (), texts, texts)), None)])

    return {
        "texts": (lemmatizer.lemmatize_texts, list),
        "analyzer": (lambda texts: list(map(analyzer, texts)), list),
        "counting": (count, list),
        "arrow": (lambda column: arrow.lemmatize(column, lemmatizer), pyarrow.array),
        "annotate": (lambda texts: list(map(lemmatizer.annotate, texts)), list),
    }[job]


def their_job(job):
    import pyarrow

    if job.startswith("spacy"):
        return spacy_component("simplemma")
    if job == "annotate":
        nlp = load_spacy("en", exclude=["parser", "ner"])
        return lambda texts: [[(one.lemma_, one.pos_, one.morph) for one in doc] for doc in nlp.pipe(texts)], list
    lemmas = simplemma_texts()

    def count(texts):
        return Counter(lemma for text in texts for lemma in lemmas(text) if lemma.isalnum()).most_common()

    return {
        "texts": (lambda texts: list(map(lemmas, texts)), list),
        "analyzer": (lambda texts: [[one.lower() for one in lemmas(text) if one.isalnum()] for text in texts], list),
        "counting": (count, list),
        "arrow": (lambda column: pyarrow.array(list(map(lemmas, column.to_pylist()))), pyarrow.array),
    }[job]


def run_job(system, job, path, step, cores):
    harness.pin(cores)
    run, prepare = (our_job if system == "wordgrain" else their_job)(job)
    run(prepare(["Warming up, twice. " * 9]))
    with Path(path).open(encoding="utf-8") as lines:
        given = prepare([json.loads(line)["text"] for line in lines][::step])
    return harness.seconds(lambda: run(given))


SIMPLEMMA_SCRIPT = """
import json, simplemma, sys
for line in open(sys.argv[1], encoding="utf-8"):
    row = json.loads(line)
    words = {"forms": simplemma.simple_tokenizer(row["text"]), "lemmas": simplemma.text_lemmatizer(row["text"], "en")}
    print(json.dumps(row | words, ensure_ascii=False))
"""
# By title: the job, the peer, the corpus, and which of every so many documents are taken.
JOBS = {
    "`lemmatize_texts`": ("texts", "simplemma", "test", 1),
    "`LemmaAnalyzer`": ("analyzer", "simplemma", "test", 1),
    "Counting": ("counting", "simplemma", "test", 1),
    "An Arrow column": ("arrow", "simplemma", "train", 1),
    "The command, JSON Lines in and out": ("command", "simplemma", "train", 1),
    "`annotate`": ("annotate", "spaCy `md`", "test", 10),
    "The spaCy component": ("spacy", "simplemma", "test", 2),
    "The same with `tags` off": ("spacy lemmas", "simplemma", "test", 2),
}


def time_job(system, job, path, step, cores):
    if job != "command":
        return harness.in_fresh_process(
            __file__, {"system": system, "job": job, "path": str(path), "step": step, "cores": cores}
        )
    arguments = ["-m", "wordgrain", "lemmatize"] if system == "wordgrain" else ["-c", SIMPLEMMA_SCRIPT]
    started = time.perf_counter()
    subprocess.run(
        [sys.executable, *arguments, path], check=True, stdout=subprocess.DEVNULL, preexec_fn=lambda: harness.pin(cores)
    )
    return time.perf_counter() - started


def speed(options):
    harness.print_header(
        "Speed on English prose and code", "Job", "MB", "Ours, s", "Peer", "Its s", "Ratio", "Two cores over one"
    )
    with tempfile.TemporaryDirectory() as folder:
        corpora = {name: harness.read_corpus(options.data, name) for name in ("train", "test")}
        for name, texts in corpora.items():
            rows = (json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in texts)
            Path(folder, f"{name}.jsonl").write_text("".join(rows), encoding="utf-8")
        for title, (job, peer, corpus, step) in JOBS.items():
            runs = [
                ("wordgrain", 1),
                (peer, 1),
                *[("wordgrain", 2)] * (job in ("texts", "counting", "arrow", "command")),
            ]
            path = Path(folder, f"{corpus}.jsonl")
            rounds = [
                [time_job(system, job, path, step, cores) for system, cores in runs] for _ in range(options.rounds)
            ]
            ours, theirs, *both = map(statistics.median, zip(*rounds, strict=True))
            size = sum(len(text.encode()) for text in corpora[corpus][::step]) / 1e6
            gain = f"{ours / both[0]:.2f}" if both else ""
            harness.print_row(title, f"{size:.1f}", f"{ours:.2f}", peer, f"{theirs:.2f}", f"{theirs / ours:.1f}", gain)


if __name__ == "__main__":
    harness.serve_job(run_job)
    parts = {part.__name__: part for part in (cutting, searching, speed)}
    parser = harness.parser(__doc__)
    parser.add_argument("--parts", nargs="+", default=list(parts), choices=parts)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--no-peers", dest="peers", action="store_false", help="leave spaCy out of the cutting")
    options = parser.parse_args()
    harness.print_machine()
    for name in options.parts:
        parts[name](options)
