"""Compiling entries and frequencies into a lexicon."""

import re
import unicodedata
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import compress

import numpy as np

from wordgrain.io.packed import Packed, gather, pack_code_points
from wordgrain.jit.hashing import SPREAD
from wordgrain.jit.memory import F64, I32, I64, U32
from wordgrain.lemma.lexicon.kernels import automaton, preparing, state, words
from wordgrain.lemma.lexicon.lexicon import LETTERS, CompiledLexicon
from wordgrain.lemma.lexicon.reading import Entries, Tag

_MOST_COUNTED = 400_000  # Rarer words than these are mostly names and misspellings.
_FULLEST = 0.75
_MOST_PARTS = 63
_TAG_PART = re.compile(r"[\w+]+")
# An accent is optional if at least this many common forms have it, and most are commoner without it.
_FEWEST_ACCENTED, _ACCENTED_LOOKED_AT = 200, 400_000


def optional_accents(entries: Entries, frequencies: Mapping[str, float]) -> dict[str, str]:
    """Letters whose accent the lexicon writes and most people do not, such as Russian ё, each with its bare letter."""
    met, dropped = Counter[str](), Counter[str]()
    for form in entries.forms[:: len(entries.forms) // _ACCENTED_LOOKED_AT + 1]:
        for letter in () if form.isascii() else set(form):
            if (bare := unicodedata.normalize("NFD", letter)[0]) != letter and unicodedata.decomposition(letter):
                counts = [frequencies.get(one, 0) for one in (form, form.replace(letter, bare))]
                met[letter] += any(counts)
                dropped[letter] += counts[1] > counts[0]
    found = [letter for letter, count in met.items() if count >= _FEWEST_ACCENTED and dropped[letter] > 0.8 * count]
    return {
        case: unicodedata.normalize("NFD", case)[0]
        for letter in found
        for case in {letter, letter.upper()}
        if len(case) == 1
    }


def _numbered(items: Sequence[object]) -> tuple[I32, list]:  # type: ignore[type-arg]
    """Each item's number, and the distinct items."""
    numbers = {item: number for number, item in enumerate(dict.fromkeys(items))}
    return np.fromiter(map(numbers.__getitem__, items), np.int32, len(items)), list(numbers)


def _tag_table(tags: Sequence[Tag]) -> I64:
    """Two rows for each tag: for a lemma in lower case, and for one with a capital."""
    parts = [set(_TAG_PART.findall(tag.text.replace("+", " "))) for tag in tags]
    commonest = Counter(part for own in parts for part in sorted(own)).most_common(_MOST_PARTS)
    bits = {part: 1 << at for at, (part, _) in enumerate(commonest)}
    rows = [
        (tag.upos, is_capital, sum(bits.get(part, 0) for part in own), zlib.crc32(repr((*tag, is_capital)).encode()))
        for tag, own in zip(tags, parts, strict=True)
        for is_capital in (0, 1)
    ]
    return np.array(rows, np.int64)


def _edits(forms: Packed, lemmas: Packed, lemma_numbers: I32) -> tuple[I64, I32, U32]:
    """The number of each entry's edit, the first four columns of a reading for each edit, and the added letters."""
    count = len(forms)
    entries = preparing.Entries(
        form_text=forms.text,
        form_bounds=forms.bounds,
        lemma_text=lemmas.text,
        lemma_bounds=lemmas.bounds,
        lemmas=lemma_numbers,
        cut_starts=np.empty(count, np.int32),
        kept=np.empty(count, np.int32),
        edit_codes=np.empty(count, np.int64),
    )
    preparing.find_edits(entries)
    _, firsts, numbers = np.unique(entries.edit_codes, return_index=True, return_inverse=True)
    starts, kept, own = entries.cut_starts[firsts], entries.kept[firsts], lemma_numbers[firsts]
    endings, distinct = _numbered(list(gather(lemmas.text, lemmas.bounds[own] + kept, lemmas.lengths[own] - kept)))
    added = pack_code_points(distinct)
    columns = [starts, forms.lengths[firsts] - starts - kept, added.bounds[endings], added.lengths[endings]]
    return numbers, np.stack(columns, axis=1).astype(np.int32), added.text


def _readings(form_numbers: I64, edit_numbers: I64, tag_numbers: I64, edits: I32) -> tuple[I32, I32]:
    """The table of readings, and each form's first row in it. Forms that have the same readings share the rows."""
    tags = int(tag_numbers.max()) + 1
    kinds, kind_numbers = np.unique(edit_numbers * tags + tag_numbers, return_inverse=True)
    owners, own = np.divmod(np.unique(form_numbers * len(kinds) + kind_numbers), len(kinds))
    is_kept = np.arange(len(owners)) - np.searchsorted(owners, owners) < state.MOST_READINGS
    owners, own = owners[is_kept], kinds[own[is_kept]]
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    mixed = (own + 1) * SPREAD
    codes = np.add.reduceat((mixed ^ mixed >> 31) * SPREAD ^ mixed >> 17, starts)
    _, firsts, sets = np.unique(codes, return_index=True, return_inverse=True)
    order = np.argsort(firsts)  # Neighbouring forms then have neighbouring rows, which compresses better.
    rows = gather(own, starts[firsts[order]], np.diff(starts, append=len(own))[firsts[order]])
    edit, tag = np.divmod(rows.text[: rows.bounds[-1]], tags)
    is_last = np.isin(np.arange(len(tag)) + 1, rows.bounds)
    return np.column_stack([edits[edit], tag, is_last]).astype(np.int32), rows.bounds[np.argsort(order)][sets].astype(
        np.int32
    )


def _add_automaton(lexicon: CompiledLexicon, forms: Packed, order: I64, first_readings: I32) -> None:
    is_used = np.zeros(LETTERS, bool)
    is_used[forms.text] = True
    lexicon.letters = (np.cumsum(is_used) * is_used).astype(np.uint16)
    room = int(forms.lengths[order].sum()) * (3 if is_used.sum() >= automaton.ESCAPE else 1) + len(order) + 1
    depth = 3 * state.LONGEST_FORM + 1
    draft = automaton.Draft(  # Only the pages that get used take memory.
        arcs=np.empty(room + automaton.LABELS, np.int64),
        register=np.zeros(room, np.int64),
        open_arcs=np.empty(depth * automaton.LABELS, np.int64),
        **{name: np.zeros(depth, np.int64) for name in ("open_counts", "labels", "last_labels")},
    )
    automaton.build_automaton(lexicon.struct(), draft, forms.text, forms.bounds, order, first_readings)
    lexicon.arcs = draft.arcs[: draft.used].copy()


def _levels(counts: F64) -> I64:
    return np.where(counts > 0, np.clip(np.round(2 * np.log10(counts + 1)), 1, words.LEVELS - 1), 0).astype(np.int64)


def _lemma_facts(lemma_numbers: I32, form_numbers: I64, form_counts: F64, own_counts: F64, tags: I64) -> I64:
    """For each lemma. A form with several lemmas shares its count by how common their other forms are."""
    size = len(own_counts)
    forms, lemmas = np.divmod(np.unique(form_numbers * size + lemma_numbers), size)
    totals: np.ndarray = np.ones(size)
    for _ in range(4):
        shares = (totals[lemmas] + 1) / np.bincount(forms, totals[lemmas] + 1)[forms]
        totals = np.bincount(lemmas, form_counts[forms] * shares, size)
    facts = _levels(np.where(totals > 0, totals, own_counts)) << words.LEMMA_LEVEL_SHIFT
    parts = 1 << words.PARTS_SHIFT + np.minimum(tags[:, state.TAG_UPOS], words.PARTS - 1)
    np.bitwise_or.at(facts, lemma_numbers, parts | tags[:, state.TAG_IS_CAPITAL] * words.IS_CAPITAL)
    return facts


def _word_table(lemma_facts: dict[str, int], counts: Mapping[str, float]) -> U32:
    commonest = sorted(counts, key=counts.__getitem__, reverse=True)[:_MOST_COUNTED]
    listed = list(dict.fromkeys([*commonest, *lemma_facts]))
    facts = _levels(np.array([counts.get(word, 0) for word in listed])) | [lemma_facts.get(word, 0) for word in listed]
    table, packed = np.zeros(int(len(listed) / _FULLEST) + 1, np.uint32), pack_code_points(listed)
    words.add_words(table, packed.text, packed.bounds, facts)
    return table


def _is_storable(word: str) -> bool:
    return 0 < len(word) <= state.LONGEST_FORM and " " not in word and ord(max(word)) < LETTERS


def compile_lexicon(
    entries: Entries, frequencies: Mapping[str, float], fold: Callable[[list[str]], list[str]]
) -> CompiledLexicon:
    """`fold` gives words as the engine looks them up: in lower case and with its plain spelling."""
    lexicon, counts = CompiledLexicon(), defaultdict[str, float](float)
    for word, count in zip(fold(list(frequencies)), frequencies.values(), strict=True):
        counts[word] += count
    written_numbers, written = _numbered(entries.lemmas)
    folded_numbers, lemmas = _numbered(fold(written))
    forms = fold(entries.forms)
    is_kept = np.fromiter(map(_is_storable, forms), bool, len(forms))
    is_kept &= np.fromiter(map(_is_storable, lemmas), bool, len(lemmas))[folded_numbers][written_numbers]
    lemma_facts: dict[str, int] = {}
    if is_kept.any():
        tag_numbers, tags = _numbered(entries.tags)
        is_capital = np.array([lemma.lstrip()[:1].isupper() for lemma in written])[written_numbers]
        tag_rows, lemma_numbers = (
            (2 * tag_numbers.astype(np.int64) + is_capital)[is_kept],
            folded_numbers[written_numbers][is_kept],
        )
        forms = list(compress(forms, is_kept))
        order = np.array(sorted(range(len(forms)), key=forms.__getitem__))
        in_order = np.array(forms, object)[order]
        is_new, form_numbers = np.r_[True, in_order[1:] != in_order[:-1]], np.empty_like(order)
        form_numbers[order] = np.cumsum(is_new) - 1
        form_counts = np.array([counts.get(form, 0.0) for form in in_order[is_new]])
        packed, lexicon.tags = pack_code_points(forms), _tag_table(tags)
        edit_numbers, edits, lexicon.added = _edits(packed, pack_code_points(lemmas), lemma_numbers)
        lexicon.readings, first_readings = _readings(form_numbers, edit_numbers, tag_rows, edits)
        _add_automaton(lexicon, packed, order[is_new], first_readings)
        own_counts = np.array([counts.get(lemma, 0.0) for lemma in lemmas])
        facts = _lemma_facts(lemma_numbers, form_numbers, form_counts, own_counts, lexicon.tags[tag_rows])
        lemma_facts = dict(compress(zip(lemmas, facts.tolist(), strict=True), facts >> words.PARTS_SHIFT))
    if lemma_facts or counts:
        lexicon.words = _word_table(lemma_facts, counts)
    return lexicon
