"""Turning treebanks' lemmas into words that a person would write, for the bundled models."""

import re
from collections import Counter, defaultdict

from wordgrain.lemma.lexicon.reading import Entries
from wordgrain.lemma.schemes.alignment import common_prefix_length
from wordgrain.lemma.tags import ADJ, NOUN, VERB
from wordgrain.lemma.treebank import read_tags

MARKS = set("|_#+=~^@ ")
NOTE = re.compile(r"(?<=\w)(_[:;,^].*|-\d)$")  # as in the Czech `stát-1_^(útvar)`
UNHEARD, FEATS = re.compile(r"(\w+)\[(?:lex|ctxt|denom)\]=(\w+)"), 5
SHORTEST_LAST_PART = 4


def join_compound(form, lemma):
    """Only the last part of `viikon#loppu` inflects, so all before it is as in the form."""
    head, _, last = lemma.rpartition("#")
    expected = len(head.replace("#", ""))
    shared = {at: common_prefix_length(form[at:].lower(), last.lower()) for at in range(1, len(form))}
    cut = max(shared, key=lambda at: (min(shared[at], 3), -abs(at - expected)), default=0)
    if not shared.get(cut):
        return None
    return (form[:cut].lower() if head.islower() else head[:1] + form[1:cut]) + last


def as_word(form, lemma):
    """The lemma without a treebank's marks, or None if it cannot be told."""
    if lemma is None or len(lemma) == 1:
        return lemma
    if not NOTE.search(form):
        lemma = NOTE.sub("", lemma)
    marks = (MARKS & set(lemma)) - set(form)
    if marks == {"#"}:
        return join_compound(form, lemma)
    is_spelled_out = marks and marks <= set("_ ") and not form.isalpha()  # as `t.ex.` is to `till_exempel`
    is_pronoun = marks == {"|"} and lemma.count("|") > 1 and form.lower()[:2] not in lemma.lower()[:2]
    if is_spelled_out or is_pronoun:
        return form.lower() if lemma.islower() else form
    return None if marks else lemma


def drop_corrections(sentences):
    """A treebank may give a mistyped or clipped form the lemma of what was meant.

    So `then` gets `than`, and `b` gets `billion`. In other people's text such a form is nearly always itself.
    """
    for sentence in sentences:
        for at, (form, lemma, (_, features)) in enumerate(
            zip(sentence.forms, sentence.lemmas, sentence.tags(), strict=True)
        ):
            is_clipped = "Abbr=Yes" in features and len(form.rstrip(".")) == 1
            if lemma and lemma.lower() != form.lower() and ("Typo=Yes" in features or is_clipped):
                sentence.lemmas[at] = None


def restore_features(sentences):
    """The spoken French treebanks keep a feature that cannot be heard in the last column, as `Number[ctxt]=Plur`."""
    for sentence in sentences:
        for index in sentence.word_lines:
            cells = sentence.lines[index].split("\t")
            if unheard := UNHEARD.findall(cells[-1]):
                stated = [feature.split("=") for feature in cells[FEATS].split("|") if feature != "_"]
                features = sorted(dict(unheard + stated).items(), key=lambda feature: feature[0].lower())
                cells[FEATS] = "|".join(map("=".join, features))
                sentence.lines[index] = "\t".join(cells)


def count_lemmas(sentences):
    counts = defaultdict(Counter)
    for sentence in sentences:
        for form, lemma in zip(sentence.forms, sentence.lemmas, strict=True):
            counts[form.lower()].update([lemma] if lemma else [])
    return counts


def update_conventions(old, current):
    """Where the current files never have an old file's lemma for a form that they know, theirs replaces it."""
    counts = count_lemmas(current)
    for sentence in old:
        for at, (form, lemma) in enumerate(zip(sentence.forms, sentence.lemmas, strict=True)):
            known = counts.get(form.lower(), Counter())
            if lemma and known.total() > 1 and lemma.lower() not in map(str.lower, known):
                sentence.lemmas[at] = next(iter(known)) if len(known) == 1 else None


def drop_doubtful(automatic, manual, entries: Entries):
    """A program wrote these lemmas. Those of content words stay only if the lexicon or manual work allows them."""
    listed, counts = defaultdict(set), count_lemmas(manual)
    for form, lemma in zip(entries.forms, entries.lemmas, strict=True):
        listed[form.lower()].add(lemma.lower())
    for sentence in automatic:
        for at, (form, lemma, tags) in enumerate(zip(sentence.forms, sentence.lemmas, sentence.tags(), strict=True)):
            form, is_content = form.lower(), read_tags(*tags)[0] & (1 << NOUN | 1 << VERB | 1 << ADJ)
            cuts = [0, *range(2, len(form) - SHORTEST_LAST_PART + 1)]
            cut = next((cut for cut in cuts if form[cut:] in listed), None)
            if lemma and is_content and cut is not None:
                allowed = {form[:cut] + other for other in listed[form[cut:]]} | set(map(str.lower, counts[form]))
                # A last part may be a chance likeness, so it only casts doubt on a form that was left as it is.
                if lemma.lower() not in allowed and (cut == 0 or lemma.lower() == form):
                    sentence.lemmas[at] = None
