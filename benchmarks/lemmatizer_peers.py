"""Each lemmatizer behind one interface: `train` writes a model to a path, and `load` gives a function from
sentences, as lists of words, to their lemmas. A training word is (form, lemma, part of speech)."""

import random
import tempfile
from pathlib import Path
from unittest import mock


class Wordgrain:
    @staticmethod
    def train(language, train, dev, path):
        from wordgrain import Lemmatizer

        pairs = [[[word[:2] for word in sentence] for sentence in part] for part in (train, dev)]
        Lemmatizer.train(*pairs).save(path)

    @staticmethod
    def load(language, path):
        from wordgrain import Lemmatizer

        return Lemmatizer.load(Path(path)).lemmatize_batch


class Simplemma:
    """It brings its own dictionaries, and ignores context."""

    train = None

    @staticmethod
    def load(language, path):
        import simplemma

        lemmatize = simplemma.Lemmatizer().lemmatize
        return lambda sentences: [[lemmatize(form, language) for form in forms] for forms in sentences]


class UDPipe:
    SETTINGS = "models=1;templates=lemmatizer;use_lemma=1;provide_lemma=1;use_xpostag=0;use_feats=0;iterations=6"

    @staticmethod
    def _sentence(words):
        from ufal import udpipe

        sentence = udpipe.Sentence()
        for form, *labels in words:
            word = sentence.addWord(form)
            if labels:
                word.lemma, word.upostag = labels
        return sentence

    @classmethod
    def train(cls, language, train, dev, path):
        from ufal import udpipe

        parts = [udpipe.Sentences(), udpipe.Sentences()]
        for sentences, part in zip((train, dev), parts, strict=True):
            for words in sentences:
                part.push_back(cls._sentence(words))
        model = udpipe.Trainer.train("morphodita_parsito", *parts, "none", cls.SETTINGS, "none")
        Path(path).write_bytes(model if isinstance(model, bytes) else model.encode(errors="surrogateescape"))

    @classmethod
    def load(cls, language, path):
        from ufal import udpipe

        model = udpipe.Model.load(str(path))

        def lemmatize(forms):
            sentence = cls._sentence([form] for form in forms)
            model.tag(sentence, udpipe.Model.DEFAULT)
            return [word.lemma for word in sentence.words][1:]

        return lambda sentences: list(map(lemmatize, sentences))


class Spacy:
    """The edit tree lemmatizer, on its default encoder."""

    EPOCHS = 8

    @classmethod
    def train(cls, language, train, dev, path):
        import spacy
        from spacy.tokens import Doc
        from spacy.training import Example
        from thinc.api import NumpyOps, set_current_ops

        set_current_ops(NumpyOps(use_blis=False))
        spacy.util.fix_random_seed(0)
        nlp = spacy.blank("xx")
        nlp.add_pipe("trainable_lemmatizer", config={"top_k": 3, "min_tree_freq": 1})
        examples = []
        for words in train:
            forms, lemmas, _ = map(list, zip(*words, strict=True))
            examples.append(Example(Doc(nlp.vocab, forms), Doc(nlp.vocab, forms, lemmas=lemmas)))
        optimizer = nlp.initialize(lambda: examples)
        for _ in range(cls.EPOCHS):
            random.shuffle(examples)
            for batch in spacy.util.minibatch(examples, 32):
                nlp.update(batch, sgd=optimizer, drop=0.1)
        nlp.to_disk(path)

    @staticmethod
    def load(language, path):
        import spacy
        from spacy.tokens import Doc
        from thinc.api import NumpyOps, set_current_ops

        set_current_ops(NumpyOps(use_blis=False))
        nlp = spacy.load(path)
        return lambda sentences: [
            [token.lemma_ for token in doc] for doc in nlp.pipe(Doc(nlp.vocab, forms) for forms in sentences)
        ]


class Stanza:
    """Its dictionary and its sequence-to-sequence model, without parts of speech: no system here is given any."""

    EPOCHS = 15

    @classmethod
    def train(cls, language, train, dev, path):
        import torch
        from stanza.models import lemmatizer

        Path(path).mkdir(exist_ok=True)
        Path(path, "resources.json").write_text("{}")
        with tempfile.TemporaryDirectory() as folder:
            for name, sentences in {"train": train, "eval": dev}.items():
                rows = (
                    "".join(
                        f"{at + 1}\t{form}\t{lemma}\tX\t_\t_\t{at}\tdep\t_\t_\n"
                        for at, (form, lemma, _) in enumerate(words)
                    )
                    for words in sentences
                )
                Path(folder, name).write_text("\n".join([*rows, ""]), encoding="utf-8")
            files = ["--train_file", f"{folder}/train", "--eval_file", f"{folder}/eval", "--save_dir", str(path)]
            settings = ["--shorthand", f"{language}_own", "--save_name", "lemma.pt", "--num_epoch", str(cls.EPOCHS)]
            # Stanza asks for PyTorch's old file format, which PyTorch 2.16 then refuses to load for it.
            save = torch.save
            with mock.patch("torch.save", lambda model, file, **_: save(model, file)):
                lemmatizer.main([*files, *settings, "--no_pos", "--cpu"])

    @staticmethod
    def load(language, path):
        import stanza

        local = {"dir": str(path), "download_method": None, "allow_unknown_language": True, "use_gpu": False}
        models = {"processors": "tokenize,lemma", "tokenize_pretokenized": True, "lemma_model_path": f"{path}/lemma.pt"}
        nlp = stanza.Pipeline(language, **local, **models)
        return lambda sentences: [[word.lemma for word in one.words] for one in nlp(sentences).sentences]


SYSTEMS = {"wordgrain": Wordgrain, "simplemma": Simplemma, "udpipe": UDPipe, "spacy": Spacy, "stanza": Stanza}


def bundled(method):
    def load(language):
        from wordgrain import Lemmatizer

        return getattr(Lemmatizer.load(language), method)

    return load


def spacy_model(language):
    """Its `md` model, without the parser and the entities, which lemmas and tags do not need."""
    import spacy
    from spacy.tokens import Doc

    nlp = spacy.load(f"{language}_core_{'web' if language == 'en' else 'news'}_md", exclude=["parser", "ner", "senter"])
    return lambda sentences: [
        [(token.lemma_, token.pos_, str(token.morph)) for token in doc]
        for doc in nlp.pipe(Doc(nlp.vocab, forms) for forms in sentences)
    ]


def pymorphy(language):
    import pymorphy3

    parse = pymorphy3.MorphAnalyzer(lang={"ru": "ru"}[language]).parse
    return lambda sentences: [[parse(form)[0].normal_form for form in forms] for forms in sentences]


def hanta(language):
    from HanTa import HanoverTagger

    tagger = HanoverTagger.HanoverTagger({"de": "morphmodel_ger.pgz", "en": "morphmodel_en.pgz"}[language])
    return lambda sentences: [[lemma for _, lemma, _ in tagger.tag_sent(forms)] for forms in sentences]


# Systems with their own models. Each gives for a language a function from sentences to lemmas, or to lemmas with tags.
READY_MADE = {
    "wordgrain": bundled("lemmatize_batch"),
    "wordgrain with tags": bundled("analyze_batch"),
    "simplemma": lambda language: Simplemma.load(language, None),
    "spacy": spacy_model,
    "pymorphy3": pymorphy,
    "hanta": hanta,
}
