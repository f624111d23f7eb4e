"""From the training pairs to the model's word list: the script that turns each form into its lemma."""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np

from wordgrain.errors import WordgrainError
from wordgrain.io.packed import code_points
from wordgrain.lemma.fast.kernels.state import MAX_SCRIPT, NO_SCRIPT
from wordgrain.lemma.fast.model import Pair, Script, WordList
from wordgrain.lemma.schemes.alignment import DELETE, INSERT, KEEP, common_prefix_length, insertions_and_deletions
from wordgrain.lemma.text.characters import character_table, folding

_ROOT = 2


def _encoded(steps: list[tuple[str, str]]) -> Script:
    signs = {KEEP: 0, DELETE: -1, INSERT: 1}
    return tuple(signs[step] * (1 + ord(character)) for step, character in steps)


def split_scripts(form: str, lemma: str) -> tuple[Script, Script] | None:
    """The scripts before and after the root: the first run of kept characters that is long enough.

    Unlike the published schemes' scripts, these name what they delete, so few of them fit any one word.
    """
    kept = common_prefix_length(form, lemma)
    steps = [(KEEP, character) for character in form[:kept]] + insertions_and_deletions(form[kept:], lemma[kept:])
    runs = [list(run) for _, run in itertools.groupby(steps, lambda step: step[0] == KEEP)]
    lengths = [len(run) if run[0][0] == KEEP else 0 for run in runs]
    if not any(lengths):
        return None
    root = next(index for index, length in enumerate(lengths) if length >= min(_ROOT, max(lengths)))
    head, tail = (_encoded(list(itertools.chain(*side))) for side in (runs[:root], runs[root + 1 :]))
    return (head, tail) if max(len(head), len(tail)) <= MAX_SCRIPT else None


def make_word_list(
    pairs: Mapping[Pair, int], lower_cases: dict[str, str], plain_forms: dict[str, str], known: Sequence[Script] = ((),)
) -> tuple[WordList, list[Pair]]:
    """The word list, and the pairs in its order. The `known` scripts keep their numbers, which weights depend on."""
    fold = folding(character_table(lower_cases, plain_forms))
    scripts = {script: number for number, script in enumerate(known)}
    numbered = {}
    for form, lemma, tag in pairs:
        split = split_scripts(form.translate(fold), lemma.translate(fold))
        numbered[form, lemma, tag] = (
            [scripts.setdefault(script, len(scripts)) for script in split] if split else [0, NO_SCRIPT]
        )
    ordered = sorted(pairs, key=lambda pair: (numbered[pair][1], pair))
    lemmas = {lemma: number for number, lemma in enumerate(sorted({lemma for _, lemma, _ in pairs}))}
    if max(len(lemmas), len(scripts)) >= NO_SCRIPT:
        raise WordgrainError(f"the data is past the limit of {NO_SCRIPT:,} distinct lemmas; train on a part of it")

    def column(values: object) -> np.ndarray:
        return np.fromiter(values, np.int32)  # type: ignore[call-overload]

    return WordList(
        form_text=code_points("".join(form for form, _, _ in ordered)),
        form_lengths=column(len(form) for form, _, _ in ordered),
        lemma_text=code_points("".join(lemmas)),
        lemma_lengths=column(map(len, lemmas)),
        steps=column(itertools.chain(*scripts)),
        script_lengths=column(map(len, scripts)),
        lemmas=column(lemmas[lemma] for _, lemma, _ in ordered),
        tags=column(tag for _, _, tag in ordered),
        heads=column(numbered[pair][0] for pair in ordered),
        tails=column(numbered[pair][1] for pair in ordered),
        counts=column(pairs[pair] for pair in ordered),
        lower_cases=code_points("".join(itertools.chain(*lower_cases.items()))).reshape(-1, 2),
        plain_forms=code_points("".join(itertools.chain(*plain_forms.items()))).reshape(-1, 2),
    ), ordered
