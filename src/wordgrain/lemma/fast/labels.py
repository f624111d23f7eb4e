"""The training sentences: their spelling, and the pairs that are counted from them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from wordgrain.lemma.fast.kernels.state import MAX_WORD
from wordgrain.lemma.fast.model import Pair
from wordgrain.lemma.tags import IMPLIED, NO_TAG
from wordgrain.lemma.treebank import Labelled

# A word as `treebank.Labelled` has it, and then the one tag that it is counted under.
type Token = tuple[str, str | None, int, str | None, int]
type Sentence = Sequence[Token]
# A bit in a token's set of tags: its form is to be described as if the lexicon lacked it.
HIDDEN = IMPLIED << 1


def is_exact(tag_set: int) -> bool:
    return 0 < tag_set < IMPLIED


def with_likely_tags(sentences: Sequence[Sequence[Labelled]], has_tags: bool) -> list[Sentence]:
    """A word whose tag is open counts under the commonest that fits, among the words with its form or its lemma."""
    words = Counter(word for sentence in sentences for word in sentence)
    votes: defaultdict[object, Counter[int]] = defaultdict(Counter)
    for (form, lemma, tag_set, _), count in words.items():
        for key in ((form.lower(), lemma), lemma) if is_exact(tag_set) else ():
            votes[key][tag_set.bit_length() - 1] += count

    def token(form: str, lemma: str | None, tag_set: int, features: str | None) -> Token:
        if not has_tags:
            return form, lemma, 0, None, NO_TAG
        allowed = [tag for tag in range(NO_TAG) if tag_set >> tag & 1]
        voted = (tag for key in ((form.lower(), lemma), lemma) if key in votes for tag, _ in votes[key].most_common())
        tag = next((tag for tag in voted if tag in allowed or not allowed), allowed[0] if allowed else NO_TAG)
        return form, lemma, tag_set, features, tag

    tokens = {word: token(*word) for word in words}
    return [[tokens[word] for word in sentence] for sentence in sentences]


def respelled(
    sentences: Sequence[Sentence], forms: Callable[[str], str], lemmas: Callable[[str], str]
) -> list[Sentence]:
    distinct = {token for sentence in sentences for token in sentence}
    new = {one: (forms(one[0]) or one[0], one[1] and lemmas(one[1]), *one[2:]) for one in distinct}
    return [[new[token] for token in sentence] for sentence in sentences]


def count_pairs(sentences: Iterable[Sentence]) -> Counter[Pair]:
    pairs: Counter[Pair] = Counter()
    for (form, lemma, _, _, tag), count in Counter(token for sentence in sentences for token in sentence).items():
        if lemma and 0 < len(form) <= MAX_WORD and len(lemma) <= MAX_WORD:
            pairs[form, lemma, tag] += count
    return pairs
