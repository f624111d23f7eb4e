"""Finding likely annotation errors in a treebank, by cross-validation."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from wordgrain.errors import WordgrainError
from wordgrain.io.conllu import Sentence
from wordgrain.io.unicode import composed
from wordgrain.lemma.lemmatizer import Lemmatizer
from wordgrain.lemma.treebank import pairs_of
from wordgrain.progress import progress

_REACH = 50  # words on each side of a suspect that are shown


class Suspect(NamedTuple):
    sentence: int
    word: int
    suggestion: str
    confidence: float


def find_suspects(sentences: Sequence[Sentence], folds: int, seed: int) -> list[Suspect]:
    """The words whose lemma a model trained on the other sentences disputes, most confident first.

    The model trusts even a single example, which may itself be the error. So its probability is discounted by
    how seldom the treebank gives this form the suggestion, and by how often it repeats the disputed lemma.
    """
    labelled = pairs_of(sentences)
    if len(labelled) < folds:
        raise WordgrainError(f"{folds} folds need as many sentences, and there are {len(labelled)}; give more")
    counts = Counter(pair for sentence in labelled for pair in sentence)
    suspects = []
    with progress("Cross-validating") as report:
        for fold in range(folds):
            model = Lemmatizer.train([one for number, one in enumerate(labelled) if number % folds != fold], seed=seed)
            numbers = range(fold, len(labelled), folds)
            words = ((number, *word) for number in numbers for word in enumerate(labelled[number]))
            lemmas, chances, _ = model.guess(sentences[at].forms for at in numbers)
            for (number, index, (form, gold)), lemma, chance in zip(words, lemmas, chances, strict=True):
                if gold is not None and lemma != composed(gold):
                    support = (counts[form, lemma] + 1) / (counts[form, lemma] + 2) / counts[form, gold]
                    suspects.append(Suspect(number, index, lemma, chance * support))
            report((fold + 1) / folds)
    return sorted(suspects, key=lambda suspect: (-suspect.confidence, suspect.sentence, suspect.word))


def in_sentence(sentence: Sentence, word: int) -> str:
    """The sentence with this word between double brackets. Of a very long one, only the words around it."""
    first, past = max(word - _REACH, 0), word + _REACH + 1
    before, after = sentence.forms[first:word], sentence.forms[word + 1 : past]
    return " ".join(
        [*"…" * (first > 0), *before, f"[[{sentence.forms[word]}]]", *after, *"…" * (past < len(sentence.forms))]
    )
