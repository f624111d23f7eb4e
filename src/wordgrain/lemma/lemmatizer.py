"""The public face of the lemma half."""

import functools
import itertools
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import wordgrain
from wordgrain.errors import WordgrainError, shown
from wordgrain.io.arguments import as_list
from wordgrain.io.options import InputOptions
from wordgrain.io.packed import Packed
from wordgrain.io.paths import PathLike
from wordgrain.lemma import storage
from wordgrain.lemma.conventions import Conventions
from wordgrain.lemma.dictionary import Dictionary
from wordgrain.lemma.found import find_words
from wordgrain.lemma.ranking import Engine, Given, Guesses, NotWords, Ranking, Tagged, Tags
from wordgrain.lemma.reading import Depth, Readers
from wordgrain.lemma.tags import tag_number
from wordgrain.lemma.terms import Terms
from wordgrain.lemma.text.splitting import Token
from wordgrain.lemma.text.texts import Texts, one_text, texts_from
from wordgrain.lemma.treebank import Treebank, labelled_of, pairs_of, read_treebank

_WORDS_OF_A_SENTENCE = 3

type Upos = Iterable[str | None]


class Word(NamedTuple):
    """`start` and `end` count code points of the text. `seen` says whether training had this form, if that is known.

    `upos` and `feats` are as in `Analysis`.
    """

    form: str
    lemma: str
    start: int
    end: int
    sentence: int
    confidence: float
    seen: bool | None
    upos: str | None = None
    feats: str | None = None


class Analysis(NamedTuple):
    """`feats` is like `Case=Nom|Number=Plur`, and empty if there are none. A model without tags gives None for both."""

    lemma: str
    upos: str | None
    feats: str | None


class Annotation(list[Word]):
    """A list of words, which a notebook shows in colour."""

    def _repr_html_(self) -> str:
        from wordgrain.display.notebooks import words_html

        sentences = itertools.groupby(self, lambda word: word.sentence)
        return words_html([(word.form, word.lemma, word.confidence) for word in words] for _, words in sentences)


class Lemmatizer:
    """Gives each word its lemma, in context. Threads may share one. Get it from `load` or `train`.

    Lemmas are in NFC, except that an empty word, or one of over 100 characters, comes back as it is.
    """

    def __init__(
        self,
        engine: Engine,
        conventions: Conventions,
        dictionary: Dictionary | None = None,
        language: str | None = None,
        card: str = "",
    ) -> None:
        self._engine, self._conventions, self._dictionary = engine, conventions, dictionary
        self._language, self._card = language, card

    @classmethod
    def load(
        cls,
        source: PathLike,
        *,
        dictionary: Mapping[str, str] | PathLike | None = None,
        device: str | None = None,
        revision: str | None = None,
        encoding: str = "utf-8",
        warm: bool = True,
    ) -> Lemmatizer:
        """Load a bundled or installed name, a folder or a hub name.

        `dictionary` maps forms to lemmas, or is a table of the two in `encoding`. It wins over the model,
        and over a dictionary that was saved with the model.
        A transformer runs on `device`: by default CUDA where there is one.
        With `warm=False` loading is quicker, and the first long job prepares the common words instead.
        """
        given = {} if dictionary is None else Dictionary(dictionary, encoding).entries
        engine, description = storage.read(storage.locate(source, revision), device)
        if warm:
            engine.warm_up()
        entries = {form: lemma for form, lemma in description.dictionary.items() if form.lower() not in given} | given
        return cls(
            engine,
            description.conventions,
            Dictionary(entries) if entries else None,
            description.language,
            description.card,
        )

    @classmethod
    def train(
        cls,
        train: Treebank,
        dev: Treebank | None = None,
        *,
        engine: str = "fast",
        epochs: int | None = None,
        seed: int = 0,
        language: str | None = None,
        lexicon: PathLike | Iterable[PathLike] | Lemmatizer | None = None,
        frequencies: PathLike | None = None,
        base: PathLike | Lemmatizer | None = None,
        scheme: str | None = None,
        backbone: PathLike | None = None,
        method: str | None = None,
        lossless: bool | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        weight_decay: float | None = None,
        device: str | None = None,
        checkpoints: PathLike | None = None,
        tagger: PathLike | None = None,
        input_format: str | None = None,
        encoding: str = "utf-8",
        verbose: bool = False,
    ) -> Lemmatizer:
        """Train a `fast`, `transformer` or `hybrid` engine on treebank files, or on lists of (form, lemma) pairs.

        A word may also have its part of speech, and then its features; the fast engine learns to predict both.
        `lexicon` names tables of forms with their lemmas, or is a model that lends its own. `frequencies` is a table
        of words with their counts, or raw text. `base` is a fast model to start from, with all that it knows.

        `dev` calibrates the confidence, picks a transformer's best epoch and weighs a hybrid's parts. `language`,
        a code such as `es`, picks the contractions that `annotate` splits; by default it is recognised. The same
        data and seed give the same model.

        The options from `scheme` to `checkpoints` are for fine-tuning a transformer. An interrupted run resumes
        from the folder `checkpoints`. A hybrid may instead reuse `tagger`, a transformer that is trained already.
        """
        from wordgrain.lemma.text.learning import learn_conventions
        from wordgrain.lemma.text.weighing import learn_weights, written_sentences
        from wordgrain.lemma.training import Recipe, read_sources

        tuning: dict[str, Any] = {"scheme": scheme, "backbone": backbone, "method": method, "lossless": lossless}
        tuning |= {"batch_size": batch_size, "learning_rate": learning_rate, "weight_decay": weight_decay}
        knowledge = {"lexicon": lexicon, "frequencies": frequencies, "base": base}
        recipe = Recipe(engine, epochs, seed, tuning, device, checkpoints, tagger, verbose, knowledge)
        options = InputOptions(format=input_format, encoding=encoding)
        sentences = read_treebank(train, options)
        held_out = [] if dev is None else pairs_of(read_treebank(dev, options))
        start = base if base is None or isinstance(base, Lemmatizer) else cls.load(base, warm=False)
        dictionary, card, inherited = None, "", None
        if start is not None:
            dictionary, inherited, language = start._dictionary, start._conventions, language or start.language
            card = start.card and f"Adapted to other data from the model that this card describes.\n\n{start.card}"
        conventions, language = learn_conventions(sentences, language, inherited)
        labelled, written = labelled_of(sentences), written_sentences(sentences)
        del sentences  # Their lines take more memory than all that follows.
        lent = lexicon._engine if isinstance(lexicon, Lemmatizer) else lexicon
        sources = read_sources(lent, frequencies, start._engine if start else None, encoding)
        trained = recipe.train(labelled, held_out, sources)
        conventions.weights = conventions.weights or learn_weights(written, conventions, trained.knowledge(), seed)
        return cls(trained, conventions, dictionary, language, card)

    def save(self, folder: PathLike) -> None:
        """Write the model with its dictionary. Of the files in the folder, only an earlier model's are replaced."""
        storage.write(
            Path(folder),
            self._engine,
            storage.Description(self._conventions, self.dictionary, self._language, self._card),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return wordgrain.unpickle, ("Lemmatizer", storage.files_of(self.save), self._engine.device)

    @classmethod
    def _from_pickle(cls, files: dict[str, bytes], device: str | None) -> Lemmatizer:
        with storage.folder_of(files) as folder:
            return cls.load(folder, device=device)

    @property
    def dictionary(self) -> dict[str, str]:
        """A copy of the user's own lemmas, by form."""
        return dict(self._dictionary.entries) if self._dictionary else {}

    def __repr__(self) -> str:
        return f"<Lemmatizer: {self.engine}>"

    @property
    def engine(self) -> str:
        return self._engine.name

    @property
    def language(self) -> str | None:
        """A code such as `de`, if it is known."""
        return self._language

    @property
    def card(self) -> str:
        """In Markdown, what the model was made from, with credits and licences. It is empty if there is no card."""
        return self._card

    @property
    def has_tags(self) -> bool:
        """Whether the model predicts parts of speech and features, and so can also be given some."""
        return self._engine.has_tags

    def lemmatize(self, words: Iterable[str], upos: Upos | None = None) -> list[str]:
        """One lemma for each word of a sentence. `upos` gives each word's part of speech, or None to leave it open."""
        lemmas = self.lemmatize_batch([words], None if upos is None else [upos])[0]
        _warn_of_sentences(words)
        return lemmas

    def analyze(self, words: Iterable[str], upos: Upos | None = None) -> list[Analysis]:
        """As `lemmatize`, with the part of speech and the features that go with each lemma."""
        analyses = self.analyze_batch([words], None if upos is None else [upos])[0]
        _warn_of_sentences(words)
        return analyses

    def analyze_batch(
        self, sentences: Iterable[Iterable[str]], upos: Iterable[Upos] | None = None
    ) -> list[list[Analysis]]:
        listed, (guesses, tags) = self._tag(sentences, upos)
        analyses = _analyses(guesses.lemmas, tags)
        return [list(itertools.islice(analyses, len(words))) for words in listed]

    def _given(self, sentences: list[list[str]], upos: Iterable[Upos]) -> Given:
        rows = [
            as_list(row, "parts of speech", "give one for each word")
            for row in as_list(upos, "rows of tags", "give one for each sentence")
        ]
        if list(map(len, rows)) != list(map(len, sentences)):
            raise WordgrainError("upos has not one entry for each word; give None for a word whose tag is open")
        tags = list(itertools.chain.from_iterable(rows))
        if not self.has_tags and any(tag is not None for tag in tags):
            raise WordgrainError("this model has no parts of speech; leave upos out, or train it on CoNLL-U with UPOS")
        return list(map(tag_number, tags)) if self.has_tags else None

    def _tag(self, sentences: Any, upos: Iterable[Upos] | None) -> tuple[list[list[str]], Tagged]:
        given = None
        if upos is not None:
            sentences = [_as_list(words, "words") for words in _as_list(sentences, "sentences")]
            given = self._given(sentences, upos)
        listed, tagged = self._run(lambda lists: self._engine.tag(lists, given), sentences)
        self._overrule(listed, tagged.guesses)
        return listed, tagged

    def tag(self, sentences: Iterable[Iterable[str]], upos: Iterable[Upos] | None = None) -> Tagged:
        """For all the words of these sentences: what `guess` gives, and a list of their (upos, feats)."""
        return self._tag(sentences, upos)[1]

    def _run[Result](self, method: Callable[[Any], Result], sentences: Any) -> tuple[list[list[str]], Result]:
        """Lists of strings go to the engine unchecked. Anything else is converted, or refused, once it objects."""
        listed = sentences if type(sentences) is list else _as_list(sentences, "sentences")
        try:
            return listed, method(listed)
        except NotWords:
            listed = list(map(_as_words, listed))
            return listed, method(listed)

    def _own_lemmas(self, sentences: list[list[str]]) -> Iterator[tuple[int, str]]:
        """The dictionary's, each with its word's number through all the sentences."""
        if self._dictionary is None:
            return
        for index, form in enumerate(itertools.chain.from_iterable(sentences)):
            if lemma := self._dictionary.get(form):
                yield index, lemma

    def _overrule(self, sentences: list[list[str]], guesses: Guesses) -> None:
        for index, lemma in self._own_lemmas(sentences):
            guesses.lemmas[index], guesses.confidences[index] = lemma, 1.0

    def lemmatize_batch(
        self, sentences: Iterable[Iterable[str]], upos: Iterable[Upos] | None = None
    ) -> list[list[str]]:
        if upos is not None:
            listed, tagged = self._tag(sentences, upos)
            flat = iter(tagged.guesses.lemmas)
            return [list(itertools.islice(flat, len(words))) for words in listed]
        listed, lemmas = self._run(self._engine.lemmatize, sentences)
        if self._dictionary is None:
            return lemmas
        own: Callable[[str], str | None] = self._dictionary.get
        return [
            [own(form) or lemma for form, lemma in zip(*one, strict=True)] for one in zip(listed, lemmas, strict=True)
        ]

    def guess(self, sentences: Iterable[Iterable[str]]) -> Guesses:
        """For all the words of these sentences: lists of their `lemmas`, `confidences` and whether they were `seen`."""
        listed, guesses = self._run(self._engine.guess, sentences)
        self._overrule(listed, guesses)
        return guesses

    def rank(self, sentences: Iterable[Iterable[str]]) -> list[Ranking]:
        """For all the words of these sentences, in one list: their candidates, and whether they were seen."""
        listed = list(map(_as_words, _as_list(sentences, "sentences")))
        rankings = self._engine.rank(listed)
        for index, lemma in self._own_lemmas(listed):
            rankings[index] = Ranking([(lemma, 1.0)], rankings[index].seen)
        return rankings

    def candidates(self, words: Iterable[str], k: int = 3) -> list[list[tuple[str, float]]]:
        """For each word up to `k` lemmas with their probabilities, best first. Hopeless ones are left out."""
        if k < 1:
            raise WordgrainError(f"k is {k}; ask for at least one candidate")
        return [ranking.candidates[:k] for ranking in self.rank([words])]

    @functools.cached_property
    def _readers(self) -> Readers:
        return Readers(self._engine, self._conventions, self._dictionary)

    @functools.cached_property
    def _terms(self) -> Terms:
        return Terms(self._engine, self._conventions, self._dictionary)

    def split(self, text: str) -> list[list[Token]]:
        """Raw text as sentences of (form, start, end), cut as the training data was."""
        found = find_words(self._readers, one_text(text), Depth.WORDS)
        return found.by_sentence(list(_named(Token, zip(found.forms, *found.spans(), strict=True))))

    def split_words(self, text: str) -> list[list[str]]:
        """Raw text as sentences of words, as `split` cuts them, but without their spans."""
        found = find_words(self._readers, one_text(text), Depth.WORDS)
        return found.by_sentence(found.forms)

    def lemmatize_texts(self, texts: Iterable[str], *, threads: int | None = None) -> list[list[str]]:
        """The lemmas of each raw text, in one list for all its sentences. Much text takes all cores, or `threads`."""
        return self._readers.rows(_as_texts(texts), threads)

    def analyze_texts(self, texts: Iterable[str], *, threads: int | None = None) -> list[list[Analysis]]:
        """As `lemmatize_texts`, with the tags."""
        found = find_words(self._readers, _as_texts(texts), Depth.TAGS, threads)
        return found.by_row(list(_analyses(found.lemmas, found.tags)))

    def terms(self, texts: Iterable[str], *, threads: int | None = None) -> list[list[str]]:
        """For search: each text's words as caseless lemmas that depend on no context. Punctuation is left out."""
        return self._terms.of_texts(_as_list(texts, "texts"), threads)

    def annotate(self, text: str) -> list[Word]:
        """Split raw text into sentences and words, and analyze them. A contraction comes as its words."""
        found = find_words(self._readers, one_text(text), Depth.TAGS)
        columns = *found.spans(), found.sentence_numbers(), found.confidences.tolist(), found.were_seen()
        fields = zip(found.forms, found.lemmas, *columns, strict=True)
        return Annotation(_named(Word, map(tuple.__add__, fields, found.tags, strict=True)))


def _named[Result](kind: type[Result], fields: Iterable[tuple[Any, ...]]) -> Iterator[Result]:
    """Named tuples, made twice as fast as by their constructor."""
    return map(tuple.__new__, itertools.repeat(kind), fields)  # type: ignore[arg-type]


def _analyses(lemmas: list[str], tags: list[Tags]) -> Iterator[Analysis]:
    return _named(Analysis, map(tuple.__add__, zip(lemmas), tags, strict=True))


def _warn_of_sentences(words: Iterable[str]) -> None:
    """For a list that seems to hold sentences. Words may have spaces, as `New York` has, so this is no error."""
    if type(words) is not list or not words or " " not in words[0]:
        return
    spelled = sum(part[0].isalpha() for part in words[0].split())
    if spelled >= _WORDS_OF_A_SENTENCE and all(" " in word for word in words):
        message = f"{shown(words[0])} is taken for one word; for raw text, use lemmatize_texts or analyze_texts"
        warnings.warn(message, stacklevel=3)


def _as_texts(texts: Any) -> Texts:
    return texts_from(texts if isinstance(texts, Packed) else _as_list(texts, "texts"))


def _as_list(items: Any, what: str) -> list[Any]:
    return as_list(items, what, "use annotate for raw text")


def _as_words(sentence: Any) -> list[str]:
    words = _as_list(sentence, "words")
    for index, word in enumerate(words):
        if not isinstance(word, str):
            raise WordgrainError(
                f"word {index}, {shown(word)}, is not a string; use lemmatize_batch for many sentences"
            )
    return words
