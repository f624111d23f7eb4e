"""The forms of a lexicon as a minimal acyclic automaton, in which words share their starts and their endings.

A state is a run of arcs. An arc is one word: a label in its low byte, a bit on the state's last arc, and how far
back its target lies. The label END has no target, but the number of the form's first reading. A letter is one label
or, past the first 254, ESCAPE and two more.
"""

from wordgrain.jit.dialect import entry, inline, kernel
from wordgrain.jit.hashing import EMPTY_HASH, extend_hash
from wordgrain.jit.machine import shift_right
from wordgrain.jit.memory import I32, I64, U32, Struct
from wordgrain.lemma.lexicon.kernels.state import NOT_LISTED, Lexicon

END, ESCAPE = 0, 255
LABEL_MASK, LAST_ARC, VALUE_SHIFT = 0xFF, 1 << 8, 9
LABELS = 256
_NO_STATE = -1
_ESCAPED_BASE = 255  # The two labels after ESCAPE count from 1, since neither may be END.


class Draft(Struct):
    """The automaton so far, and the states along the last form, to which later forms may still add arcs."""

    arcs: I64
    used: int
    register: I64  # a hash table of the finished states, each as its first arc plus one
    open_arcs: I64  # LABELS for each depth, with their targets in place of distances
    open_counts: I64
    labels: I64
    last_labels: I64


@inline
def _follow(arcs: I64, state: int, label: int) -> int:
    """The arc with this label, or _NO_STATE."""
    while arcs[state] & LABEL_MASK != label:
        if arcs[state] & LAST_ARC:
            return _NO_STATE
        state += 1
    return state


@inline
def target_of(arcs: I64, arc: int) -> int:
    return arc - (arcs[arc] >> VALUE_SHIFT)


@inline
def _label(letter: int, index: int) -> int:
    """Label 0, 1 or 2 of a letter."""
    if index == 0:
        return min(letter, ESCAPE)
    return 1 + ((letter - ESCAPE) // _ESCAPED_BASE if index == 1 else (letter - ESCAPE) % _ESCAPED_BASE)


@kernel
def find_readings(lexicon: Lexicon, form: U32) -> int:
    """The number of a form's first reading, or NOT_LISTED."""
    arcs, letters, state = lexicon.arcs, lexicon.letters, lexicon.root
    for at in range(len(form)):
        letter = letters[form[at]] if form[at] < len(letters) else 0
        if letter == 0:
            return NOT_LISTED
        for index in range(1 if letter < ESCAPE else 3):
            arc = _follow(arcs, state, _label(letter, index))
            if arc == _NO_STATE:
                return NOT_LISTED
            state = target_of(arcs, arc)
    return arcs[state] >> VALUE_SHIFT if arcs[state] & LABEL_MASK == END else NOT_LISTED


@entry
def find_all_readings(lexicon: Lexicon, text: U32, bounds: I64, found: I64) -> None:
    for index in range(len(found)):
        found[index] = find_readings(lexicon, text[bounds[index] : bounds[index + 1]])


@inline
def _finished_arc(arc: int, at: int, is_last: bool) -> int:
    """An open arc as it would be stored at a place."""
    value = arc >> VALUE_SHIFT if arc & LABEL_MASK == END else at - (arc >> VALUE_SHIFT)
    return value << VALUE_SHIFT | arc & LABEL_MASK | LAST_ARC * is_last


@inline
def _is_same_state(arcs: I64, state: int, own: I64) -> bool:
    for index in range(len(own)):
        if arcs[state + index] != _finished_arc(own[index], state + index, index + 1 == len(own)):
            return False
    return True


@kernel
def _finish_state(draft: Draft, depth: int) -> int:
    """Store the open state at a depth unless an equal one is stored already, and return where it is."""
    own, code = draft.open_arcs[depth * LABELS : depth * LABELS + draft.open_counts[depth]], EMPTY_HASH
    draft.open_counts[depth] = 0
    for index in range(len(own)):
        code = extend_hash(code, own[index])
    slot = shift_right(code, 1) % len(draft.register)
    while draft.register[slot]:
        if _is_same_state(draft.arcs, draft.register[slot] - 1, own):
            return draft.register[slot] - 1
        slot = (slot + 1) % len(draft.register)
    state = draft.used
    for index in range(len(own)):
        draft.arcs[state + index] = _finished_arc(own[index], state + index, index + 1 == len(own))
    draft.register[slot], draft.used = state + 1, state + len(own)
    return state


@inline
def _add_arc(draft: Draft, depth: int, label: int, value: int) -> None:
    draft.open_arcs[depth * LABELS + draft.open_counts[depth]] = value << VALUE_SHIFT | label
    draft.open_counts[depth] += 1


@inline
def _finish_states(draft: Draft, deepest: int, kept: int) -> None:
    for depth in range(deepest, kept, -1):
        _add_arc(draft, depth - 1, draft.last_labels[depth - 1], _finish_state(draft, depth))


@entry
def build_automaton(lexicon: Lexicon, draft: Draft, text: U32, bounds: I64, order: I64, readings: I32) -> int:
    """Add the distinct forms that `order` lists in the order of their code points. Return the root."""
    labels, last_length = draft.labels, 0
    for index in range(len(order)):
        length = shared = 0
        for at in range(bounds[order[index]], bounds[order[index] + 1]):
            letter = lexicon.letters[text[at]]
            for part in range(1 if letter < ESCAPE else 3):
                labels[length], length = _label(letter, part), length + 1
        while shared < min(length, last_length) and labels[shared] == draft.last_labels[shared]:
            shared += 1
        _finish_states(draft, last_length, shared)
        for at in range(shared, length):
            draft.last_labels[at] = labels[at]
        _add_arc(draft, length, END, readings[index])
        last_length = length
    _finish_states(draft, last_length, 0)
    return _finish_state(draft, 0)


@inline
def spell(labels: I64, alphabet: U32, form: U32) -> int:
    """Write the code points of a path's labels, and return their number. `alphabet` has them by letter."""
    at = length = 0
    while at < len(labels):
        letter = labels[at]
        if letter == ESCAPE and at + 2 < len(labels):
            letter, at = ESCAPE + (labels[at + 1] - 1) * _ESCAPED_BASE + labels[at + 2] - 1, at + 2
        form[length], length, at = alphabet[min(letter, len(alphabet) - 1)], length + 1, at + 1
    return length
