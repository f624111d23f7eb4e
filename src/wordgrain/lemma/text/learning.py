"""Learning from a treebank how it cuts text into words."""

import copy
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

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
_IN_A_BLOCK = 100  # sentences
# A contraction is ambiguous if each of its two readings has this many tokens, and one in _RARELY of them all.
_FEWEST_AMBIGUOUS, _RARELY = 10, 20
_WITH_COLON, _ELISION = re.compile(r"\w+:[^\W\d]+"), re.compile(r"[^\W\d]+'")
_WITH_SIGN, _FEWEST_WHOLE = re.compile(r"\b[^\W\d_]+(?:[$°]|[/&][^\W\d_]+\b)"), 3
# A language joins its compounds if this share of its distinct words is so long.
_COMPOUND_SHARE, _LONG_WORD = 0.04, 15


def blocks_of(sentences: Sequence[Sentence]) -> list[Sequence[Sentence]]:
    """Training data may come from treebanks of unlike habits, so some things are judged a block at a time."""
    return [sentences[at : at + _IN_A_BLOCK] for at in range(0, len(sentences), _IN_A_BLOCK)]


def marks_contractions(block: Sequence[Sentence]) -> bool:
    return any(sentence.contractions for sentence in block)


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
    marked = (one for block in blocks_of(sentences) if marks_contractions(block) for one in block)
    whole = Counter(plain_key(form) for one in marked for form, first, past in one.tokens() if past == first + 1)
    for (written, parts), count in reversed(splits.most_common()):
        is_ambiguous = min(count, whole[written]) >= max(_FEWEST_AMBIGUOUS, (count + whole[written]) / _RARELY)
        # `captains` for `captain's` is a slip of the pen, and elsewhere such a word is mostly a plural.
        is_slip = written.isalpha() and parts[-1] == "s" and "'s" in conventions.endings
        if (count > whole[written] and not is_slip) or is_ambiguous:
            conventions.contractions[written] = list(parts)
        if is_ambiguous and written not in conventions.ambiguous:
            conventions.ambiguous.append(written)
        if written == "-".join(parts) and (ending := f"-{parts[-1]}") in conventions.endings:
            conventions.endings[ending] = [parts[-1]]
        if written == "".join(parts):
            hosts[parts[1:]].add(parts[0])
    for parts, own_hosts in hosts.items():
        ending = "".join(parts)
        others = (
            sum(form.endswith(ending) and form[: -len(ending)] in counts for form in counts)
            if len(own_hosts) >= _PRODUCTIVE
            else 0
        )
        if len(own_hosts) >= max(_PRODUCTIVE, others):
            conventions.endings[ending] = list(parts)
            conventions.hosts += sorted({host[-2:] for host in own_hosts if ending.isalpha()} - set(conventions.hosts))


def _abbreviations(sentences: Sequence[Sentence], counts: Counter[str]) -> list[str]:
    """Forms with a full stop, unless the same letters more often end a sentence; and those that one mostly follows."""
    final = Counter(plain_key("".join(sentence.forms[-2:])) for sentence in sentences if sentence.forms[-1:] == ["."])
    dotted = (form for form in counts if form.endswith(".") and form[:-1].isalpha())
    inner = Counter(
        f"{plain_key(form)}."
        for sentence in sentences
        for form, following in itertools.pairwise(sentence.forms[:-2])
        if following == "." and form.isalpha()
    )
    apart = [form for form, count in inner.items() if count > 1 and 2 * count > counts[form[:-1]]]
    return apart + [form for form in dotted if counts[form] > final[form] and 20 * counts[form] > counts[form[:-1]]]


def _attached_stops(sentences: Sequence[Sentence], is_owner: Callable[[str], bool]) -> tuple[int, int]:
    """Inside sentences, after such words: how many stops are part of the word, and how many are words of their own."""
    attached = apart = 0
    for sentence in sentences:
        for form, following, later in zip(sentence.forms, sentence.forms[1:], sentence.forms[2:], strict=False):
            attached += form.endswith(".") and is_owner(form[:-1])
            apart += following == "." and is_owner(form) and later[0].isalnum()
    return attached, apart


def _hyphenated(sentences: Sequence[Sentence], counts: Counter[str]) -> tuple[list[str], list[str]]:
    """The distinct words with a hyphen that the treebank keeps whole, and those of its text that it splits."""
    written = {
        plain_key(word)
        for sentence in sentences
        if "-" in sentence.forms
        for word in _HYPHENATED.findall(sentence.text)
    }
    return [form for form in counts if _HYPHENATED.fullmatch(form)], [word for word in written if word not in counts]


def _whole_parts(whole: list[str], split: list[str]) -> list[str]:
    """The starts and the ends of hyphenated words that the treebank mostly keeps whole, though it splits others."""
    kept, cut = (
        Counter(part for first, _, last in (word.partition("-") for word in own) for part in (f"{first}-", f"-{last}"))
        for own in (whole, split)
    )
    return sorted(part for part, count in kept.items() if count > 2 + 2 * cut[part])


def _whole_forms(sentences: Sequence[Sentence], counts: Counter[str]) -> list[str]:
    """Such as `km/h` and `US$`, unless the text has them more often than the words do."""
    forms = [form for form, count in counts.items() if count >= _FEWEST_WHOLE and _WITH_SIGN.fullmatch(form)]
    written = Counter(word for one in sentences for word in _WITH_SIGN.findall(one.text.lower())) if forms else counts
    return sorted(form for form in forms if 2 * counts[form] > written[form])


def _from_scratch(sentences: Sequence[Sentence], counts: Counter[str]) -> Conventions:
    whole, split = _hyphenated(sentences, counts)
    words = [form for form in counts if form.isalpha()]
    stops, ordinals = (_attached_stops(sentences, is_owner) for is_owner in (str.isalpha, str.isdecimal))
    conventions = Conventions(
        splits_hyphens=len(split) > len(whole) if split else counts["-"] > 3 * sum(map(counts.__getitem__, whole)),
        has_spaces=2 * sum(count for form, count in counts.items() if _UNSPACED.match(form)) < counts.total(),
        attaches_stops=stops[0] >= stops[1],
        attaches_ordinals=ordinals[0] > ordinals[1],
        joins_colons=sum(bool(_WITH_COLON.fullmatch(form)) for form in counts) * _RAREST_MARKER > len(counts),
        joins_compounds=sum(len(word) >= _LONG_WORD for word in words) > _COMPOUND_SHARE * len(words),
        keeps_loose_hyphens=sum(form[-1] == "-" and form[:-1].isalpha() for form in counts) * _RAREST_MARKER
        > len(counts),
        whole_forms=_whole_forms(sentences, counts),
    )
    conventions.whole_parts = _whole_parts(whole, split) if conventions.splits_hyphens else []
    conventions.keeps_loose_hyphens &= conventions.joins_compounds and not conventions.splits_hyphens
    return conventions


def learn_conventions(
    sentences: Sequence[Sentence], language: str | None, base: Conventions | None = None
) -> tuple[Conventions, str | None]:
    """`language` picks the supplied contractions. By default it is recognised, and so it is returned too."""
    counts = Counter(plain_key(form) for sentence in sentences for form in sentence.forms)
    conventions = copy.deepcopy(base) or _from_scratch(sentences, counts)
    language = language or _guess_language(counts)
    if language in LANGUAGES and base is None:
        _supply(conventions, language, counts)
    _learn_contractions(conventions, sentences, counts)
    conventions.abbreviations = sorted({*conventions.abbreviations, *_abbreviations(sentences, counts)})
    elisions = (form for form, count in counts.items() if count > 1 and _ELISION.fullmatch(form))
    conventions.elisions = sorted({*conventions.elisions, *elisions})
    return conventions, language
