"""Cutting a token into its words: at hyphens, after an elision, before an ending, or by the table of contractions.

The token lies in `splitter.folded`, and a part of it is given by its first character and the one past its last.
"""

from wordgrain.io.kernels.utf8 import read_character, write_character
from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.machine import copy
from wordgrain.jit.memory import U32, Bytes
from wordgrain.lemma.tags import ADJ, AUX, NO_TAG, NOUN, PROPN, VERB
from wordgrain.lemma.text.kernels.characters import IS_LETTER, has_flag, is_capital, upper
from wordgrain.lemma.text.kernels.knowledge import (
    APOSTROPHE,
    COMMONEST_TAG,
    HYPHEN,
    LISTED_TAGS,
    as_listed,
    as_trained,
    field_of,
    fold,
    frequency_of,
    is_known,
    rule_for,
    trained_tokens,
)
from wordgrain.lemma.text.kernels.state import (
    AMBIGUOUS,
    CONTINUES_TOKEN,
    CONTRACTION,
    ELISION,
    ENDING,
    HOST_ENDING,
    IS_DASH,
    IS_VERB,
    MAY_STAY_WHOLE,
    PART_COUNT_BITS,
    WHOLE_PART,
    Splitter,
)
from wordgrain.lemma.text.kernels.words import add_twin, add_word

_VERBS, _CONTENT = 1 << VERB | 1 << AUX | 1 << NO_TAG, 1 << NOUN | 1 << VERB | 1 << ADJ | 1 << PROPN | 1 << NO_TAG
_LONGEST_HOST_ENDING, _SHORTEST_UNKNOWN_HOST, _SHORTEST_HOST = 4, 6, 2
# A word that is at least this common, as twice its Zipf value, is not taken for a rare verb with a pronoun.
_COMMON_LEVEL = 7
_STRESSED, _UNSTRESSED, _LETTER_E = tuple(map(ord, "áéíóú")), tuple(map(ord, "aeiou")), ord("e")


@inline
def emit(splitter: Splitter, form: int, start: int, end: int, marks: int) -> None:
    """Add a word to the passage. If that is full, its count goes past its size."""
    passage, at = splitter.passage, splitter.passage.count
    if at < len(passage.forms):
        passage.forms[at], passage.starts[at], passage.ends[at], passage.marks[at] = form, start, end, marks
    passage.count = at + 1


@kernel
def emit_text(splitter: Splitter, text: Bytes, start: int, end: int, marks: int) -> None:
    emit(splitter, add_word(splitter.words, splitter.knowledge.characters, text, start, end), start, end, marks)


@inline
def _emit_part(splitter: Splitter, text: Bytes, first: int, past: int, marks: int) -> None:
    emit_text(splitter, text, splitter.places[first], splitter.places[past], marks)


@inline
def _is_capital_at(splitter: Splitter, text: Bytes, index: int) -> bool:
    return is_capital(splitter.knowledge.characters, read_character(text, splitter.places[index])[0])


@kernel
def _emit_spelled(splitter: Splitter, text: Bytes, word: U32, first: int, past: int, marks: int) -> None:
    """A word that is no substring of its contraction has the span of that, and its casing."""
    characters, size = splitter.knowledge.characters, 0
    has_capital = _is_capital_at(splitter, text, first)
    has_capitals = has_capital and past - first > 1 and _is_capital_at(splitter, text, first + 1)
    for at in range(len(word)):
        is_raised = has_capitals or (has_capital and at == 0 and not marks & CONTINUES_TOKEN)
        size = write_character(splitter.draft, size, upper(characters, word[at]) if is_raised else word[at])
    form = add_word(splitter.words, characters, splitter.draft, 0, size)
    emit(splitter, form, splitter.places[first], splitter.places[past], marks)


@inline
def _parts(rule: int) -> tuple[int, int]:
    """The first of a rule's words in `Rules.parts`, and the one past its last."""
    return rule >> PART_COUNT_BITS, (rule >> PART_COUNT_BITS) + (rule & (1 << PART_COUNT_BITS) - 1)


@inline
def _part_text(splitter: Splitter, part: int) -> U32:
    return splitter.rules.part_text[splitter.rules.part_bounds[part] : splitter.rules.part_bounds[part + 1]]


@inline
def _spells(splitter: Splitter, rule: int, written: U32) -> bool:
    """Whether a rule's words, one after the other, are what is written."""
    bounds, (first, past) = splitter.rules.part_bounds, _parts(rule)
    is_same = bounds[past] - bounds[first] == len(written)
    for at in range(len(written) if is_same else 0):
        is_same &= fold(splitter.knowledge.characters, splitter.rules.part_text[bounds[first] + at]) == written[at]
    return is_same


@kernel
def _emit_rule(splitter: Splitter, text: Bytes, rule: int, first: int, past: int, marks: int, is_spelled: bool) -> None:
    """The first of its words gets `marks`. With `is_spelled` they all share the span."""
    for part in range(_parts(rule)[0], _parts(rule)[1]):
        if is_spelled:
            _emit_spelled(splitter, text, _part_text(splitter, part), first, past, marks)
        else:
            _emit_part(splitter, text, first, first + len(_part_text(splitter, part)), marks)
            first += len(_part_text(splitter, part))
        marks = CONTINUES_TOKEN


@inline
def _copy_unstressed(word: U32, target: U32) -> bool:
    """A verb gains an accent when pronouns follow it: `dándole` is `dando` and `le`. Return whether it had one."""
    had_accent = False
    for at in range(len(word)):
        target[at] = word[at]
        for vowel in range(len(_STRESSED)):
            if word[at] == _STRESSED[vowel]:
                target[at], had_accent = _UNSTRESSED[vowel], True
    return had_accent


@kernel
def _may_be_verb(splitter: Splitter, word: U32) -> bool:
    trained = as_trained(splitter.knowledge, word)
    tags = as_listed(splitter.knowledge, word) | (1 << field_of(trained, COMMONEST_TAG) if trained else 0)
    return tags & _VERBS != 0


@inline
def _ends_like_host(splitter: Splitter, host: U32) -> bool:
    for length in range(1, min(len(host), _LONGEST_HOST_ENDING) + 1):
        if rule_for(splitter, HOST_ENDING, host[len(host) - length :]):
            return True
    return False


@kernel
def _is_host(splitter: Splitter, word: U32, length: int, had_accent: bool, is_capitalized: bool) -> bool:
    """Whether splitter.other[:length], which `word` starts with, is a verb before its pronouns."""
    knowledge, host, listed = splitter.knowledge, splitter.other[:length], as_listed(splitter.knowledge, word)
    if listed & LISTED_TAGS & ~_VERBS or length < _SHORTEST_HOST:
        return False
    if _ends_like_host(splitter, host):
        splitter.other[length] = _LETTER_E  # An Italian infinitive loses this letter.
        is_likely = length >= _SHORTEST_UNKNOWN_HOST and not is_capitalized and not listed
        if _may_be_verb(splitter, host) or _may_be_verb(splitter, splitter.other[: length + 1]) or is_likely:
            return True
    # Any other form of a verb may be an imperative. It takes a lexicon to tell that from a word that only looks so.
    if had_accent and listed and is_known(knowledge, host):
        return True
    if not as_listed(knowledge, host) & 1 << VERB:
        return False
    level = frequency_of(knowledge, word)
    return had_accent or (not listed and level < min(_COMMON_LEVEL, frequency_of(knowledge, host) - is_capitalized))


@kernel
def _split_pronouns(splitter: Splitter, text: Bytes, rule: int, first: int, cut: int, past: int) -> bool:
    """Emit a verb and the words of its ending, if what stands before `cut` is a verb."""
    word, length, is_capitalized = splitter.folded[first:past], cut - first, _is_capital_at(splitter, text, first)
    has_own_accent = _ends_like_host(splitter, word[:length]) and _may_be_verb(splitter, word[:length])
    had_accent = _copy_unstressed(word[:length], splitter.other) and not has_own_accent
    verb, is_respelled = splitter.passage.count, had_accent and _is_host(splitter, word, length, True, is_capitalized)
    if not is_respelled:
        copy(splitter.other, 0, word, 0, length)
        if not _is_host(splitter, word, length, False, is_capitalized):
            return False
    marks = _host_marks(splitter, length)
    if is_respelled:
        _emit_spelled(splitter, text, splitter.other[:length], first, past, marks)
    else:
        _emit_part(splitter, text, first, cut, marks)
    _emit_rule(splitter, text, rule, first if is_respelled else cut, past, CONTINUES_TOKEN, is_respelled)
    is_imperative = is_respelled or marks == IS_VERB
    if verb < len(splitter.passage.forms) and is_imperative and as_listed(splitter.knowledge, word):
        # Alone, `sienta` might be of `sentir`. The lexicon knows that `siéntate` is of `sentar`.
        words, characters, forms = splitter.words, splitter.knowledge.characters, splitter.passage.forms
        whole = add_word(words, characters, text, splitter.places[first], splitter.places[past])
        forms[verb] = add_twin(words, characters, forms[verb], whole)
    return True


@inline
def _host_marks(splitter: Splitter, length: int) -> int:
    """An infinitive is plain to see, and may be an auxiliary."""
    return 0 if length > _SHORTEST_HOST and _ends_like_host(splitter, splitter.other[:length]) else IS_VERB


@kernel
def _emit_stem(splitter: Splitter, text: Bytes, first: int, past: int) -> None:
    """For a part without elisions, or endings that start with a sign."""
    word, rule = splitter.folded[first:past], rule_for(splitter, CONTRACTION, splitter.folded[first:past])
    if rule:
        marks = MAY_STAY_WHOLE if rule_for(splitter, AMBIGUOUS, word) else 0
        _emit_rule(splitter, text, rule, first, past, marks, not _spells(splitter, rule, word))
        return
    for cut in range(max(past - splitter.rules.longest_ending, first + 1), past):
        rule = rule_for(splitter, ENDING, splitter.folded[cut:past])
        if (
            rule
            and not as_trained(splitter.knowledge, word)
            and _split_pronouns(splitter, text, rule, first, cut, past)
        ):
            return
    _emit_part(splitter, text, first, past, 0)


@kernel
def _signed_ending(splitter: Splitter, first: int, past: int) -> int:
    """Where an ending with an apostrophe or a hyphen starts, such as `n't` or `-il`. It is `past` if there is none."""
    folded, has_sign = splitter.folded, False
    longest = past
    for cut in range(past - 1, max(past - splitter.rules.longest_ending - 1, first), -1):
        has_sign |= not has_flag(splitter.knowledge.characters, folded[cut], IS_LETTER)
        longest = cut if has_sign and rule_for(splitter, ENDING, folded[cut:past]) else longest
    if longest == past or rule_for(splitter, CONTRACTION, folded[first:past]):
        return past
    return past if folded[longest] == HYPHEN and trained_tokens(splitter.knowledge, folded[first:past]) > 0 else longest


@kernel
def _emit_with_clitics(splitter: Splitter, text: Bytes, first: int, past: int) -> None:
    folded = splitter.folded
    for at in range(first, past - 1):
        if folded[at] == APOSTROPHE and rule_for(splitter, ELISION, folded[first : at + 1]):
            if (
                rule_for(splitter, CONTRACTION, folded[first:past])
                or trained_tokens(splitter.knowledge, folded[first:past]) > 0
            ):
                break
            _emit_stem(splitter, text, first, at + 1)
            first = at + 1
    last = _signed_ending(splitter, first, past)
    earlier = _signed_ending(splitter, first, last) if last < past else past
    _emit_stem(splitter, text, first, earlier)
    for start, end in ((earlier, last), (last, past)):
        if start < end:
            rule = rule_for(splitter, ENDING, folded[start:end])
            _emit_ending(splitter, text, rule, start, end)


@inline
def _emit_ending(splitter: Splitter, text: Bytes, rule: int, first: int, past: int) -> None:
    """The treebank may have it as its words without the hyphen, which then stays in their span."""
    is_spelled = not _spells(splitter, rule, splitter.folded[first:past])
    is_own_token = splitter.folded[first] == HYPHEN and not is_spelled
    _emit_rule(splitter, text, rule, first, past, 0 if is_own_token else CONTINUES_TOKEN, is_spelled)


@inline
def _stays_whole(splitter: Splitter, word: U32) -> bool:
    """Whether training has a word with hyphens as one, or the lexicon has it as a word of grammar."""
    listed = as_listed(splitter.knowledge, word) & LISTED_TAGS
    return trained_tokens(splitter.knowledge, word) > 0 or listed & ~_CONTENT != 0


@kernel
def emit_words(splitter: Splitter, text: Bytes, length: int) -> None:
    """Emit the words of splitter.folded[:length]."""
    folded, first, part = splitter.folded, 0, 0
    for at in range(1, length - 1 if splitter.rules.splits_hyphens else 0):
        if folded[at] != HYPHEN:
            continue
        past = at + 1
        while past < length and folded[past] != HYPHEN:
            past += 1
        if part == 0 and (_stays_whole(splitter, folded[:length]) or rule_for(splitter, CONTRACTION, folded[:length])):
            break
        is_bound = rule_for(splitter, WHOLE_PART, folded[part : at + 1]) or rule_for(
            splitter, WHOLE_PART, folded[at:past]
        )
        if at > first and not (is_bound or rule_for(splitter, ENDING, folded[at:past])):
            _emit_with_clitics(splitter, text, first, at)
            _emit_part(splitter, text, at, at + 1, IS_DASH)
            first = at + 1
        part = at + 1
    _emit_with_clitics(splitter, text, first, length)
