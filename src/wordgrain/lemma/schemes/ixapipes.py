"""The labels of IXA pipes: replacements, deletions and insertions at positions counted from the word's end."""

import re

from wordgrain.lemma.schemes.alignment import distances

_UNCHANGED, _LOWERED, _KEEPS_CASE = "O", "1", "↑"
_START = re.compile(r"[RDI][0-9]{1,9}")


def _is_capitalized(word: str) -> bool:
    return word[0].isupper()


def _operations(form: str, lemma: str) -> str:
    source, target = form[::-1], lemma[::-1]
    table, i, j = distances(source, target), len(source), len(target)
    operations = []
    while here := table[i][j]:
        if i and j and table[i - 1][j - 1] < here:
            i, j = i - 1, j - 1
            operations.append(f"R{i}{source[i]}{target[j]}")
        elif j and table[i][j - 1] < here:
            j -= 1
            operations.append(f"I{i}{target[j]}")
        elif i and table[i - 1][j] < here:
            i -= 1
            operations.append(f"D{i}{source[i]}")
        else:
            i, j = i - 1, j - 1
    return "".join(operations)


def encode(form: str, lemma: str) -> str:
    if _is_capitalized(form) and form.lower() == lemma:
        return _LOWERED
    if form.lower() == lemma.lower():
        return _UNCHANGED
    if _is_capitalized(form) and _is_capitalized(lemma):
        return _KEEPS_CASE + _operations(form, lemma)
    return _operations(form.lower(), lemma.lower())


def _parse(label: str) -> list[tuple[str, int, str]] | None:
    """(kind, index, characters) for each operation.

    The characters may be digits too, so the index is as long as lets the rest of the label parse.
    """
    parses: dict[int, tuple[tuple[str, int, str], int] | None] = {len(label): None}
    for start in reversed(range(len(label))):
        if opening := _START.match(label, start):
            for index_end in range(start + 2, opening.end() + 1):
                end = index_end + (2 if label[start] == "R" else 1)
                if end in parses:
                    parses[start] = (label[start], int(label[start + 1 : index_end]), label[index_end:end]), end
    operations, step = [], parses.get(0)
    while step:
        operations.append(step[0])
        step = parses[step[1]]
    return operations or None


def is_label(label: str) -> bool:
    return label in (_UNCHANGED, _LOWERED) or _parse(label.removeprefix(_KEEPS_CASE)) is not None


def decode(form: str, label: str) -> str | None:
    if label in (_UNCHANGED, _LOWERED):
        return form if label == _UNCHANGED else form.lower()
    operations = _parse(label.removeprefix(_KEEPS_CASE))
    if operations is None:
        return None
    word = list(reversed(form if label.startswith(_KEEPS_CASE) else form.lower()))
    for kind, index, characters in operations:
        old, new = ("", characters) if kind == "I" else (characters[0], characters[1:])
        if index > len(word) or word[index : index + len(old)] != list(old):
            return None
        word[index : index + len(old)] = new
    return "".join(reversed(word))
