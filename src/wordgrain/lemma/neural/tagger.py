"""Running a transformer that labels words with edit scripts."""

import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from wordgrain.errors import WordgrainError, shown
from wordgrain.io.reading import parse_json, read_bytes, text_lines
from wordgrain.io.writing import write_json
from wordgrain.jit.memory import F32
from wordgrain.lemma.fast.kernels.state import MAX_WORD
from wordgrain.lemma.lexicon.lexicon import CompiledLexicon
from wordgrain.lemma.neural import windows
from wordgrain.lemma.neural.encoder import Encoder, choose_device, for_running, logits_of
from wordgrain.lemma.ranking import Ranking, RankingEngine
from wordgrain.lemma.schemes import SCHEMES, apply_script, recognise_scheme
from wordgrain.lemma.text.characters import PLAIN_FORMS, character_table
from wordgrain.lemma.text.kernels.state import Knowledge
from wordgrain.lemma.text.rules import Counted, make_knowledge

TAGGER_FILE = "tagger.json"
_LABEL_FILES = ("labels.txt", "labels.json")
_PIECES_AT_ONCE = {"cpu": 1024, "cuda": 16_384}
# The search for labels that fit ends this far below the best one, in log probability, or after so many.
_HOPELESS, _MOST_LABELS = 12.0, 32


class Fit(NamedTuple):
    """A label that fits a word."""

    label: int
    lemma: str
    probability: float


class TrainingWords(NamedTuple):
    forms: frozenset[str]
    lemmas: frozenset[str]


def normalized(word: str) -> str:
    return unicodedata.normalize("NFC", word) if len(word) <= MAX_WORD else word


class Tagger(RankingEngine):
    """The transformer engine. A model that we did not train has no `words`."""

    name = "transformer"

    def __init__(
        self, encoder: Encoder, labels: list[str], scheme: str, words: TrainingWords | None, device: str | None
    ) -> None:
        self.encoder, self.labels, self.scheme = encoder, labels, scheme
        self._words, self._device = words, device
        self._model = for_running(encoder.model, choose_device(device))

    @classmethod
    def load(cls, folder: Path, device: str | None) -> Tagger:
        choose_device(device)
        labels, path = _read_labels(folder), folder / TAGGER_FILE
        scheme, method, words = _read_facts(path) if path.is_file() else (recognise_scheme(labels, folder), None, None)
        encoder = Encoder.load(folder, has_method=method is not None)
        if (outputs := encoder.model.config.num_labels) != len(labels):
            raise WordgrainError(f"{folder}: it lists {len(labels)} labels, but the model has {outputs}; list them all")
        return cls(encoder, labels, scheme, words, device)

    def save(self, folder: Path) -> None:
        config = self.encoder.model.config
        config.id2label = dict(enumerate(self.labels))
        config.label2id = {label: index for index, label in enumerate(self.labels)}
        self.encoder.save(folder)
        if self._words:
            method = self.encoder.tokenizer.method if self.encoder.library_tokenizer is None else None
            words = {kind: sorted(own) for kind, own in self._words._asdict().items()}
            write_json(folder / TAGGER_FILE, {"scheme": self.scheme, "method": method, **words})

    @property
    def device(self) -> str | None:
        return self._device

    def knowledge(self) -> Knowledge:
        trained = map(Counted.once, self._words or ())
        return make_knowledge(character_table({}, PLAIN_FORMS), CompiledLexicon(), *trained)

    def has_seen(self, form: str) -> bool | None:
        return form in self._words.forms if self._words else None

    def scores(self, sentences: Sequence[Sequence[str]]) -> Iterator[tuple[int, str, F32]]:
        """For each word that can be labelled, in no order: its number, its NFC form, and its log probabilities.

        These have two rows: the labels' at its first piece, and at its last.
        """
        sentences = [list(map(normalized, sentence)) for sentence in sentences]
        forms = [form for sentence in sentences for form in sentence]
        rows = windows.cut(self.encoder.running_tokenizer, sentences, self.encoder.width)
        for batch in windows.by_length(rows, _PIECES_AT_ONCE.get(self._model.device.type, 4096)):
            with torch.inference_mode():
                scores = logits_of(self._model, batch).log_softmax(-1).cpu().numpy()
            for word, own in zip(np.concatenate([window.words for window in batch]).tolist(), scores, strict=True):
                if len(forms[word]) <= MAX_WORD:
                    yield word, forms[word], own

    def fits(self, form: str, scores: F32) -> list[Fit]:
        """The likely labels among those that fit, best first. Their probabilities add up to one."""
        found: list[tuple[int, str]] = []
        for label in np.argsort(-scores):
            if found and (len(found) == _MOST_LABELS or scores[label] < scores[found[0][0]] - _HOPELESS):
                break
            if lemma := apply_script(form, self.labels[label], self.scheme):
                found.append((int(label), normalized(lemma)))
        weights = np.exp(scores[[label for label, _ in found]] - (scores[found[0][0]] if found else 0))
        return [Fit(*one, share) for one, share in zip(found, (weights / weights.sum()).tolist(), strict=True)]

    def rank(self, sentences: list[list[str]]) -> list[Ranking]:
        """A lemma has the probability of its best label. A word that no label fits is its own lemma."""
        forms = [normalized(word) for sentence in sentences for word in sentence]
        candidates: list[dict[str, float]] = [{} for _ in forms]
        for word, form, scores in self.scores(sentences):
            for fit in self.fits(form, scores[0]):
                candidates[word].setdefault(fit.lemma, fit.probability)
        return [
            Ranking(list(own.items()) or [(form, 1.0)], self.has_seen(form))
            for form, own in zip(forms, candidates, strict=True)
        ]


def _read_facts(path: Path) -> tuple[str, str | None, TrainingWords]:
    match parse_json(read_bytes(path), str(path)):
        case {"scheme": scheme, "method": method, "forms": list(forms), "lemmas": list(lemmas)} if (
            scheme in SCHEMES and all(isinstance(word, str) for word in forms + lemmas)
        ):
            return scheme, method, TrainingWords(frozenset(forms), frozenset(lemmas))
    raise WordgrainError(f"{path}: not the description of a tagger; train or copy the model again")


def _in_order(labels: Any) -> Any:
    """A list as it is; a map from ids to labels, or from labels to ids, as a list."""
    if not isinstance(labels, dict):
        return labels
    if all(isinstance(index, int) for index in labels.values()):
        labels = {str(index): label for label, index in labels.items()}
    return [labels.get(str(index)) for index in range(len(labels))]


def _read_labels(folder: Path) -> list[str]:
    """From `id2label` in the configuration or, where that has only the library's stand-ins, a labels file."""
    path = folder / "config.json"
    config = parse_json(read_bytes(path), str(path))
    labels = _in_order(config.get("id2label", {}) if isinstance(config, dict) else None)
    if isinstance(labels, list) and all(label == f"LABEL_{index}" for index, label in enumerate(labels)):
        path = next((folder / name for name in _LABEL_FILES if (folder / name).is_file()), path)
        if path.name not in _LABEL_FILES:
            raise WordgrainError(
                f"{folder}: its labels have only names like LABEL_0; put its edit scripts in id2label, "
                "or one a line in labels.txt"
            )
        data = read_bytes(path)
        labels = _in_order(parse_json(data, str(path))) if path.suffix == ".json" else text_lines(data, path)
    if not (isinstance(labels, list) and all(isinstance(label, str) for label in labels)):
        raise WordgrainError(f"{path}: {shown(labels)} does not give a label for each id; list them all")
    return labels
