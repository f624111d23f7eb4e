"""UDPipe's labels: the lemma's casing, then scripts for what stands before and after a shared root."""

import itertools
import re

from wordgrain.lemma.schemes.alignment import DELETE, INSERT, KEEP, insertions_and_deletions, longest_shared

_MARK, _SCRIPT = r"[↑↓]-?[0-9]{1,9}", r"(?:[→-]|\+.)*+"
_LABEL = re.compile(rf"({_MARK}(?:¦{_MARK})*);(?:a(.*)|d({_SCRIPT})¦({_SCRIPT}))", re.DOTALL)
_STEP = re.compile(r"\+.|.", re.DOTALL)
# Lower-casing "İ" gives two code points, which count as one position.
_DOTTED_I = "İ".lower()
_POSITION = re.compile(f"{_DOTTED_I}|.", re.DOTALL)


def _casing(lemma: str) -> str:
    marks, start = [], 0
    for is_upper, run in itertools.groupby(lemma, lambda character: character.lower() != character):
        marks.append(f"{'↑' if is_upper else '↓'}{start if start <= len(lemma) // 2 else start - len(lemma)}")
        start += len(list(run))
    return "¦".join(marks)


def _script(source: str, target: str) -> str:
    signs = {KEEP: "→", DELETE: "-"}
    steps = insertions_and_deletions(source, target)
    return "".join(f"+{character}" if step == INSERT else signs[step] for step, character in steps)


def encode(form: str, lemma: str) -> str:
    casing, form, lemma = _casing(lemma), form.lower(), lemma.lower()
    in_form, in_lemma, length = (0, 0, len(form)) if form == lemma else longest_shared(form, lemma)
    if not length:
        return f"{casing};a{lemma}"
    before = _script(form[:in_form], lemma[:in_lemma])
    return f"{casing};d{before}¦{_script(form[in_form + length :], lemma[in_lemma + length :])}"


def is_label(label: str) -> bool:
    return _LABEL.fullmatch(label) is not None


def _edited(form: str, before: str, after: str) -> str | None:
    first, second = _STEP.findall(before), _STEP.findall(after)
    root = len(form) - sum(len(step) == 1 for step in first + second)
    if root < 0:
        return None
    characters, result = iter(form), []
    for step in [*first, *"→" * root, *second]:
        character = step[1] if len(step) == 2 else next(characters)
        if step != "-":
            result.append(character)
    return "".join(result)


def decode(form: str, label: str) -> str | None:
    parsed = _LABEL.fullmatch(label)
    if parsed is None:
        return None
    casing, literal, before, after = parsed.groups()
    lemma = _edited(form.lower(), before, after) if literal is None else literal
    if lemma is None or "↑" not in casing:
        return lemma
    positions = _POSITION.findall(lemma)
    is_upper = [False] * len(positions)
    for mark in casing.split("¦"):
        start = int(mark[1:])
        is_upper[start:] = [mark[0] == "↑"] * len(is_upper[start:])
    capitals = ("İ" if position == _DOTTED_I else position.upper() for position in positions)
    return "".join(big if upper else small for small, big, upper in zip(positions, capitals, is_upper, strict=True))
