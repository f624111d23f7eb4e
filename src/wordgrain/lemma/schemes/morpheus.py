"""Morpheus's labels: one slot for each character of the form. The published ones use two tie-breaks."""

from collections.abc import Callable

from wordgrain.lemma.schemes.alignment import DELETE, INSERT, KEEP, REPLACE, common_prefix_length, distances

_MOVES = {KEEP: (1, 1), REPLACE: (1, 1), DELETE: (1, 0), INSERT: (0, 1)}


def align_a(source: str, target: str) -> list[str]:
    """Sets the common suffix aside, and prefers to go on with a run of insertions or deletions."""
    suffix = common_prefix_length(source[::-1], target[::-1])
    i, j = len(source) - suffix, len(target) - suffix
    table, steps, step = distances(source[:i], target[:j]), [KEEP] * suffix, KEEP
    while i or j:
        inserts = j > 0 and table[i][j] == table[i][j - 1] + 1
        deletes = i > 0 and table[i][j] == table[i - 1][j] + 1
        if not ((step == INSERT and inserts) or (step == DELETE and deletes)):
            if i and j and source[i - 1] == target[j - 1] and table[i][j] == table[i - 1][j - 1]:
                step = KEEP
            elif i and j and table[i][j] == table[i - 1][j - 1] + 1:
                step = REPLACE
            else:
                step = INSERT if inserts else DELETE
        steps.append(step)
        i, j = i - _MOVES[step][0], j - _MOVES[step][1]
    return steps[::-1]


def align_b(source: str, target: str) -> list[str]:
    """The steps that turn `source` into `target`. Where several are as short, it prefers to delete."""
    table, i, j = distances(source, target), len(source), len(target)
    steps = []
    while i or j:
        if i and table[i][j] == table[i - 1][j] + 1:
            step = DELETE
        elif not i or table[i][j - 1] < table[i - 1][j - 1]:
            step = INSERT
        else:
            step = KEEP if source[i - 1] == target[j - 1] else REPLACE
        steps.append(step)
        i, j = i - _MOVES[step][0], j - _MOVES[step][1]
    return steps[::-1]


def encode(form: str, lemma: str, align: Callable[[str, str], list[str]]) -> str:
    prefix = common_prefix_length(form, lemma)
    olds, news = iter(form[prefix:]), iter(lemma[prefix:])
    slots, inserted = ["s"] * prefix, ""
    for step in align(form[prefix:], lemma[prefix:]):
        old, new = next(olds) if step != INSERT else "", next(news) if step != DELETE else ""
        if step == INSERT:
            inserted += new
            continue
        if step == REPLACE:
            slots.append("l" if old.lower() == new and not inserted else f"r_{inserted}{new}")
        else:
            slots.append("d" if step == DELETE else f"i_{inserted}" if inserted else "s")
        inserted = ""
    if inserted:
        slots.append(f"r_{inserted}")
    for at in range(len(slots) - 1, 0, -1):
        if slots[at].startswith("r_") and slots[at - 1] == "d":
            slots[at - 1], slots[at] = slots[at], "d"
    return "|".join(slots)


def is_label(label: str) -> bool:
    return decode("x" * (label.count("|") + 1), label) is not None


def decode(form: str, label: str) -> str | None:
    slots = label.split("|")
    has_tail = len(slots) == len(form) + 1 and slots[-1].startswith("r_")
    if len(slots) != len(form) + has_tail:
        return None
    outputs = []
    for slot, character in zip(slots, [*form, ""], strict=False):
        if slot in ("s", "l", "d"):
            outputs.append(character if slot == "s" else character.lower() if slot == "l" else "")
        elif len(slot) > 2 and slot.startswith(("r_", "i_")):
            outputs.append(slot[2:] + (character if slot[0] == "i" else ""))
        else:
            return None
    return "".join(outputs)
