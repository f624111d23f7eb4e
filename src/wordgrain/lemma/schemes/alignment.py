"""Aligning a form with its lemma: what the label schemes and the fast engine share."""

KEEP, DELETE, INSERT, REPLACE = "keep", "delete", "insert", "replace"


def common_prefix_length(left: str, right: str) -> int:
    length = 0
    for own, other in zip(left, right, strict=False):
        if own != other:
            break
        length += 1
    return length


def distances(source: str, target: str, *, replacing: bool = True) -> list[list[int]]:
    """Row i, column j: the edit distance between source[:i] and target[:j]."""
    replacement = 1 if replacing else 2
    table = [list(range(len(target) + 1))]
    for i, old in enumerate(source, 1):
        above, row = table[-1], [i]
        for j, new in enumerate(target):
            row.append(min(above[j + 1] + 1, row[j] + 1, above[j] + (replacement if old != new else 0)))
        table.append(row)
    return table


def longest_shared(form: str, lemma: str) -> tuple[int, int, int]:
    """Where the longest shared substring starts in each, and its length. Ties go to the earliest in the lemma."""
    best, start, length = (0, 0, 0), 0, 1
    while start + length <= len(lemma):
        found = form.find(lemma[start : start + length])
        if found < 0:
            start += 1
        else:
            best, length = (found, start, length), length + 1
    return best


def insertions_and_deletions(source: str, target: str) -> list[tuple[str, str]]:
    """A shortest list of (step, character) without replacements. Between two keeps, deletions come first."""
    table, i, j = distances(source, target, replacing=False), len(source), len(target)
    steps = []
    while i or j:
        if j and table[i][j] == table[i][j - 1] + 1:
            j -= 1
            steps.append((INSERT, target[j]))
        elif i and table[i][j] == table[i - 1][j] + 1:
            i -= 1
            steps.append((DELETE, source[i]))
        else:
            i, j = i - 1, j - 1
            steps.append((KEEP, source[i]))
    return steps[::-1]
