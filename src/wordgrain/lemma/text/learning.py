"""Learning from a treebank how it cuts text into words."""

import copy
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import regex

from wordgrain.io.conllu import Sentence
from wordgrain.lemma.conventions import Conventions, plain_key
from wordgrain.lemma.text.languages import LANGUAGES

_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]")
_HYPHENATED = re.compile(r"[^\W\d]+-[^\W\d]+")
# A language's markers must make up this share of the words, and each be at least one word in _RAREST_MARKER.
_MARKER_SHARE, _RAREST_MARKER = 0.04, 2000
# An ending is split off other words too once it has followed this many.
_PRODUCTIVE = 5


def _guess_language(counts: Counter[str]) -> str | None:
    def share(code: str) -> float:
        found = [counts[word] for word in LANGUAGES[code].markers.split()]
        return sum(found) / counts.total() if min(found) * _RAREST_MARKER > counts.total() else 0.0

    best = max(LANGUAGES, key=share)
    return best if share(best) > _MARKER_SHARE else None


def _supply(conventions: Conventions, code: str, counts: Counter[str]) -> None:
    """Only what this treebank does split: it is no use to offer the model words that it never saw."""
    language = LANGUAGES[code]
    for entry in language.contractions.split():
        written, _, meant = entry.partition("=")
        if 10 * counts[written] <= min(counts[word] for word in meant.split("+")):
            conventions.contractions[written] = meant.split("+")
    endings = {ending.replace("+", ""): ending.split("+") for ending in language.endings.split()}
    for ending, words in endings.items():
        attached = sum(count for form, count in counts.items() if form.endswith(ending) and form != ending)
        if "'" not in ending or attached <= counts[ending]:
            conventions.endings[ending] = words
    conventions.hosts += language.hosts.split()
    conventions.elisions += language.elisions.split()
    conventions.abbreviations += language.abbreviations.split()


def _learn_contractions(conventions: Conventions, sentences: Sequence[Sentence], counts: Counter[str]) -> None:
    splits: Counter[tuple[str, tuple[str, ...]]] = Counter()
    for sentence in sentences:
        for written, first, past in sentence.contractions:
            if len(words := sentence.forms[first:past]) > 1:
                splits[plain_key(written), tuple(map(plain_key, words))] += 1
    hosts = defaultdict(set)
    for (written, parts), count in reversed(splits.most_common()):
        if count > counts[written]:
            conventions.contractions[written] = list(parts)
        if written == "".join(parts):
            hosts[parts[1:]].add(parts[0])
    for parts, own_hosts in hosts.items():
        ending = "".join(parts)
        whole = (
            sum(form.endswith(ending) and form[: -len(ending)] in counts for form in counts)
            if len(own_hosts) >= _PRODUCTIVE
            else 0
        )
        if len(own_hosts) >= max(_PRODUCTIVE, whole):
            conventions.endings[ending] = list(parts)
            conventions.hosts += sorted({host[-2:] for host in own_hosts if ending.isalpha()} - set(conventions.hosts))


def _abbreviations(sentences: Sequence[Sentence], counts: Counter[str]) -> list[str]:
    """Forms with a full stop, unless the same letters more often end a sentence."""
    final = Counter(plain_key("".join(sentence.forms[-2:])) for sentence in sentences if sentence.forms[-1:] == ["."])
    dotted = (form for form in counts if form.endswith(".") and form[:-1].isalpha())
    return [form for form in dotted if counts[form] > final[form] and 20 * counts[form] > counts[form[:-1]]]


def learn_conventions(
    sentences: Sequence[Sentence], language: str | None, base: Conventions | None = None
) -> tuple[Conventions, str | None]:
    """`language` picks the supplied contractions. By default it is recognised, and so it is returned too."""
    counts = Counter(plain_key(form) for sentence in sentences for form in sentence.forms)
    conventions = copy.deepcopy(base) or Conventions(
        splits_hyphens=counts["-"] > 3 * sum(count for form, count in counts.items() if _HYPHENATED.fullmatch(form)),
        has_spaces=2 * sum(count for form, count in counts.items() if _UNSPACED.match(form)) < counts.total(),
    )
    language = language or _guess_language(counts)
    if language in LANGUAGES and base is None:
        _supply(conventions, language, counts)
    _learn_contractions(conventions, sentences, counts)
    conventions.abbreviations = sorted({*conventions.abbreviations, *_abbreviations(sentences, counts)})
    return conventions, language
