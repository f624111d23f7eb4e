"""The transformer and hybrid engines and the study, on a tiny encoder that is built here."""

import itertools
import json
import pickle
import shutil
import subprocess
import sys

import pytest
import safetensors.torch
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from tiny import invented_language, wordpiece, write_treebank

from wordgrain import Lemmatizer, WordgrainError, apply_script
from wordgrain.lemma.neural import training, windows
from wordgrain.lemma.neural.checkpoints import State
from wordgrain.lemma.study import runs

TRAIN, DEV, TEST = (invented_language(count, seed) for seed, count in enumerate([160, 30, 40]))
WORDS = [[form for form, _ in sentence] for sentence in TEST]


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    syllables = ["".join(pair) for pair in itertools.product("bdlmnprsgt", "aeiu")]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *syllables, "mib", "##t", "##ok", "##k", "##o"]
    pieces += [f"##{piece}" for piece in [*syllables, *"aeiu"]]
    folder = tmp_path_factory.mktemp("backbone")
    transformers.BertTokenizer(vocab={piece: at for at, piece in enumerate(pieces)}).save_pretrained(folder)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    torch.manual_seed(0)
    config = transformers.BertConfig(vocab_size=len(pieces), max_position_embeddings=34, **sizes)
    transformers.BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def saved(backbone, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tagger")
    Lemmatizer.train(TRAIN, DEV, engine="transformer", backbone=backbone, epochs=25, learning_rate=3e-3).save(folder)
    return folder


@pytest.fixture(scope="module")
def tagger(saved):
    return Lemmatizer.load(saved)


def accuracy(lemmatizer):
    pairs = zip(itertools.chain(*lemmatizer.lemmatize_batch(WORDS)), itertools.chain(*TEST), strict=True)
    return sum(guess == lemma for guess, (_, lemma) in pairs) / sum(map(len, TEST))


def test_it_learns_and_serves_the_whole_interface(tagger):
    assert tagger.engine == "transformer" and accuracy(tagger) > 0.85
    first, second = tagger.annotate("mi rupiduok")
    assert (first.lemma, first.seen, second.seen) == ("mi", True, False)
    assert [own[0][0] for own in tagger.candidates(WORDS[0])] == tagger.lemmatize(tuple(WORDS[0]))
    assert pickle.loads(pickle.dumps(tagger)).lemmatize_batch(WORDS) == tagger.lemmatize_batch(WORDS)
    with pytest.raises(WordgrainError, match="annotate"):
        tagger.lemmatize("mi rupiduok")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
@pytest.mark.parametrize("has_bfloat16", [True, False])
def test_cuda_trains_resumes_and_agrees_with_the_cpu(backbone, tmp_path, monkeypatch, has_bfloat16):
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: has_bfloat16)
    options = {"backbone": backbone, "epochs": 25, "learning_rate": 3e-3, "checkpoints": tmp_path / "checkpoints"}
    trained, resumed = (Lemmatizer.train(TRAIN, DEV, engine="transformer", device="cuda", **options) for _ in range(2))
    assert accuracy(trained) > 0.85 and resumed.rank(WORDS) == trained.rank(WORDS)
    trained.save(tmp_path / "model")
    assert accuracy(Lemmatizer.load(tmp_path / "model", device="cpu")) == pytest.approx(accuracy(trained), abs=0.011)


def test_plain_transformers_gives_the_same_lemmas(saved, tagger):
    model = transformers.AutoModelForTokenClassification.from_pretrained(saved)
    tokenizer, agreeing = transformers.AutoTokenizer.from_pretrained(saved), 0
    for words in WORDS:
        inputs = tokenizer(words, is_split_into_words=True, return_tensors="pt")
        labels = model(**inputs).logits[0].argmax(-1).tolist()
        for index, (word, lemma) in enumerate(zip(words, tagger.lemmatize(words), strict=True)):
            agreeing += apply_script(word, model.config.id2label[labels[inputs.word_ids().index(index)]]) == lemma
    assert agreeing >= sum(map(len, WORDS)) - 2  # Ours may run in 16 bits.


def test_every_word_gets_a_lemma(tagger):
    long = list(itertools.chain(*WORDS)) * 15
    odd = ["k", "\u200b", "", "a\udc80", "z" * 200_000, "ba" * 50, "[SEP]"]
    lemmas = tagger.lemmatize_batch([[], long, odd, WORDS[0]])
    assert list(map(len, lemmas)) == [0, 3000, 7, 5] and all(lemmas[1]) and lemmas[3] == tagger.lemmatize(WORDS[0])
    assert lemmas[2][:3] + lemmas[2][4:5] == odd[:3] + odd[4:5]


@given(st.lists(st.lists(st.text("ab", max_size=12), max_size=30), max_size=3), st.integers(1, 20))
def test_windows_label_each_word_once_at_its_first_piece(sentences, width):
    tokenizer = wordpiece(["a", "b", "##a", "##b"])
    words, rows = list(itertools.chain(*sentences)), windows.cut(tokenizer, sentences, width)
    found = [(word, tokenizer.id_to_token(row.ids[at])) for row in rows for word, (at, _) in zip(*row[1:], strict=True)]
    assert found == [(index, word[0]) for index, word in enumerate(words) if word]
    assert all(len(row.ids) <= width and row.ends.max() < len(row.ids) for row in rows)


def test_an_interrupted_run_resumes_to_the_same_model(backbone, tmp_path, monkeypatch):
    options = {"engine": "transformer", "backbone": backbone, "epochs": 3, "checkpoints": tmp_path}
    whole = Lemmatizer.train(TRAIN, DEV, **options | {"checkpoints": None})
    learn, steps = training._Run.learn, []

    def interrupted(run, batch):
        steps.append(run.state.step)
        if len(steps) == 15:
            raise KeyboardInterrupt
        learn(run, batch)

    monkeypatch.setattr(training._Run, "learn", interrupted)
    with pytest.raises(KeyboardInterrupt):
        Lemmatizer.train(TRAIN, DEV, **options)
    assert Lemmatizer.train(TRAIN, DEV, **options).rank(WORDS) == whole.rank(WORDS)
    assert steps == [*range(15), *range(10, 30)]
    assert Lemmatizer.train(TRAIN, DEV, **options, seed=1).rank(WORDS) != whole.rank(WORDS)


@pytest.mark.parametrize("method", ["longest_suffix", "likelihood", "sampling"])
def test_a_method_is_remembered_and_plain_transformers_refuses_it(backbone, saved, tmp_path, method):
    trained = Lemmatizer.train(TRAIN, engine="transformer", backbone=backbone, method=method, epochs=1)
    Lemmatizer.load(saved).save(tmp_path)  # An older tokenizer in the folder must not survive.
    trained.save(tmp_path)
    loaded = Lemmatizer.load(tmp_path)
    assert loaded._engine.encoder.tokenizer.method == method and loaded.rank(WORDS) == trained.rank(WORDS)
    for kind in (transformers.AutoTokenizer, transformers.BertTokenizer):
        with pytest.raises(Exception):  # noqa: B017 (the library has no class for this)
            kind.from_pretrained(tmp_path)


def test_other_peoples_folders(saved, tagger, tmp_path):
    folder = shutil.copytree(saved, tmp_path / "theirs", ignore=shutil.ignore_patterns("model.json", "tagger.json"))
    expected, config = tagger.lemmatize_batch(WORDS), json.loads((folder / "config.json").read_text())
    labels = list(config["id2label"].values())
    assert Lemmatizer.load(folder).lemmatize_batch(WORDS) == expected
    assert Lemmatizer.load(folder).annotate("mi")[0].seen is None

    def relabel(name):
        names = {"id2label": {at: name.format(at) for at in range(len(labels))}, "label2id": None}
        (folder / "config.json").write_text(json.dumps(config | names))

    for name, message in (("B-PER{}", "not edit scripts"), ("LABEL_{}", "LABEL_0")):
        relabel(name)
        with pytest.raises(WordgrainError, match=message):
            Lemmatizer.load(folder)
    (folder / "labels.txt").write_text("\r\n".join([*labels, "", ""]), encoding="utf-8-sig")
    assert Lemmatizer.load(folder).lemmatize_batch(WORDS) == expected
    (folder / "labels.txt").write_text("\n".join(labels[:-1]))
    with pytest.raises(WordgrainError, match="lists"):
        Lemmatizer.load(folder)


@pytest.mark.parametrize("file", ["model.safetensors", "tokenizer.json", "config.json", "tagger.json"])
def test_a_damaged_file_is_named(saved, tmp_path, file):
    folder = shutil.copytree(saved, tmp_path / "model")
    (folder / file).write_bytes((folder / file).read_bytes()[:100])
    with pytest.raises(WordgrainError, match=str(folder)):
        Lemmatizer.load(folder)
    (folder / file).unlink()
    if file != "tagger.json":
        with pytest.raises(WordgrainError, match=str(folder)):
            Lemmatizer.load(folder)


def test_saving_over_another_model_leaves_none_of_it(saved, tmp_path):
    folder = shutil.copytree(saved, tmp_path / "model")
    (folder / "notes.txt").write_text("mine")
    Lemmatizer.train(TRAIN).save(folder)
    assert {path.name for path in folder.iterdir()} == {"model.json", "model.safetensors.gz", "notes.txt"}


def test_a_backbone_is_never_replaced_or_made_up(command, backbone, tmp_path):
    write_treebank(tmp_path / "train.tsv", TRAIN)
    shutil.copytree(backbone, "own")
    assert "be lost" in command("lemma train train.tsv --engine transformer --backbone ./own -o own", status=1)
    safetensors.torch.save_file({"junk": torch.zeros(1)}, "own/model.safetensors")
    assert "no weights for" in command("lemma train train.tsv --engine transformer --backbone ./own -o new", status=1)


def test_the_hybrid_is_as_good_as_its_better_part(saved, tagger, tmp_path):
    hybrid = Lemmatizer.train(TRAIN, DEV, engine="hybrid", tagger=saved)
    assert accuracy(hybrid) >= max(accuracy(tagger), accuracy(Lemmatizer.train(TRAIN, DEV))) - 0.01
    hybrid.save(tmp_path)
    loaded = Lemmatizer.load(tmp_path, dictionary={"mi": "me"})
    assert loaded.engine == "hybrid" and loaded.lemmatize(["mi", "", "z" * 200]) == ["me", "", "z" * 200]
    assert loaded.rank([WORDS[0][:0], ["ta", "balumiok"]]) == hybrid.rank([["ta", "balumiok"]])
    assert loaded.lemmatize_batch([[]]) == [[]]
    assert all(sum(dict(own).values()) == pytest.approx(1) for own in hybrid.candidates(WORDS[0], k=99))


def with_tags(sentences):
    def tags(form, lemma):
        if len(form) == 2:
            return "DET", ""
        return ("VERB", "") if form.startswith("ge") else ("PROPN", "") if form == lemma else ("NOUN", "Number=Plur")

    return [[(*pair, *tags(*pair)) for pair in sentence] for sentence in sentences]


def test_the_hybrid_has_the_tags_and_the_lexicon(saved, tmp_path):
    pairs = [pair for sentences in (TRAIN, DEV, TEST) for pair in itertools.chain(*sentences)]
    lexicon = write_treebank(tmp_path / "lexicon.tsv", [pairs])
    Lemmatizer.train(with_tags(TRAIN), DEV, engine="hybrid", tagger=saved, lexicon=lexicon).save(tmp_path / "model")
    hybrid = Lemmatizer.load(tmp_path / "model")
    assert hybrid.analyze_batch(WORDS) == [[word[1:] for word in sentence] for sentence in with_tags(TEST)]
    assert hybrid.analyze_texts([" ".join(WORDS[0])]) == hybrid.analyze_batch(WORDS[:1])
    plural = WORDS[0][WORDS[0].index("mi") + 1]
    assert hybrid.analyze(["mi", plural, "", "z" * 200], [None, "PROPN", None, None])[1].upos == "PROPN"
    assert json.loads((tmp_path / "model/hybrid.json").read_text())["unseen"]["listed"] > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "merges"}, "fast engine takes no method"),
        ({"engine": "transformer", "scheme": "trees"}, "unknown scheme"),
        ({"engine": "transformer", "device": "abacus"}, "abacus"),
        ({"engine": "transformer", "backbone": "./nowhere"}, "nowhere"),
        ({"engine": "transformer", "tagger": "x"}, "no tagger"),
        ({"engine": "hybrid", "tagger": "x", "epochs": 2}, "trained already"),
    ],
)
def test_wrong_options(options, message):
    with pytest.raises(WordgrainError, match=message):
        Lemmatizer.train(TRAIN, **options)


def test_without_the_extra_the_error_says_how_to_install_it(saved):
    code = "import sys; sys.modules['torch'] = None; from wordgrain.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", code, "lemmatize", "-m", saved], input="", capture_output=True, text=True
    )
    assert done.returncode == 1 and "pip install 'wordgrain[neural]'" in done.stderr


def test_the_command_prints_only_its_own_messages_until_it_exits(backbone, tmp_path):
    write_treebank(tmp_path / "train.tsv", TRAIN[:20])
    arguments = ["lemma", "train", "train.tsv", "-o", "out", "--engine", "transformer", "--backbone", backbone]
    done = subprocess.run([sys.executable, "-m", "wordgrain", *arguments], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and "saved the model" in done.stderr
    assert [line for line in done.stderr.splitlines() if not line.startswith("wordgrain: ")] == []


def test_the_commands(command, backbone, tmp_path):
    write_treebank(tmp_path / "train.tsv", TRAIN)
    command(f"lemma train train.tsv --dev train.tsv -o out --engine hybrid --backbone {backbone} --epochs 1")
    assert "epoch 1: dev label accuracy" in command.messages and not (tmp_path / "out" / "checkpoints").exists()
    assert json.loads(command("lemma eval out train.tsv --format json"))["results"][0]["word_accuracy"] > 0.95


def test_the_study(command, backbone, tmp_path, monkeypatch):
    for name, sentences in {
        "train": TRAIN[:48],
        "dev": DEV,
        "test": TEST,
        "ood": TEST[:9],
    }.items():
        write_treebank(tmp_path / f"{name}.tsv", sentences)
    assert len(runs.settings_of(runs.Settings(), runs.GRIDS["paper"])) == 48
    monkeypatch.setitem(runs.GRIDS, "paper", {"learning_rate": [1e-6, 3e-3], "epochs": [4]})
    line = f"lemma study --train train.tsv --dev dev.tsv --test test.tsv --ood ood.tsv --backbone {backbone} -o out"
    markdown = command(f"{line} --grid paper")
    assert command.messages.count("training backbone") == 6
    assert all(f"Table {number}" in markdown for number in range(3, 8)) and "McNemar" in markdown
    assert (tmp_path / "out/study.tex").read_text().count(r"\begin{tabular}") == 7
    results = json.loads((tmp_path / "out/study.json").read_text())
    assert [system["settings"]["learning_rate"] for system in results["systems"]] == [3e-3] * 3
    for system in results["systems"]:
        scores = system["sets"]["test"]
        right = [round(scores[kind]["word_accuracy"] * 200) for kind in ("label", "lemma")]
        assert right[0] + scores["right_by_another_label"] <= right[1]
        evaluated = command(f"lemma eval out/models/{system['system']} test.tsv --format json")
        assert json.loads(evaluated)["results"][0]["word_accuracy"] == scores["lemma"]["word_accuracy"]
    assert command(f"{line} --grid paper --method longest_prefix") == markdown and "training" not in command.messages
    assert "other train or dev data" in command(line.replace("--dev dev", "--dev ood"), status=1)


def test_a_checkpoint_holds_the_scale_of_the_loss(tmp_path):
    def state(scale):
        weights = {"weight": torch.nn.Parameter(torch.ones(2))}
        return State(weights, torch.optim.AdamW(weights.values()), torch.amp.GradScaler("cpu", init_scale=scale))

    state(8.0).save(tmp_path / "run")
    (resumed := state(1024.0)).restore(tmp_path / "run")
    assert resumed.scaler.get_scale() == 8.0
