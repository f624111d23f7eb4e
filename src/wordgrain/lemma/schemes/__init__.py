"""Edit scripts: labels that say how to turn a form into its lemma."""

import functools
from collections.abc import Callable, Sequence

from wordgrain.errors import WordgrainError, choose, shown
from wordgrain.lemma.schemes import ixapipes, morpheus, udpipe

_CODECS: dict[str, tuple[Callable[[str, str], str], Callable[[str, str], str | None]]] = {
    "udpipe": (udpipe.encode, udpipe.decode),
    "ixapipes": (ixapipes.encode, ixapipes.decode),
    "morpheus": (functools.partial(morpheus.encode, align=morpheus.align_b), morpheus.decode),
    "morpheus-a": (functools.partial(morpheus.encode, align=morpheus.align_a), morpheus.decode),
}
SCHEMES = tuple(_CODECS)
# Aligning takes the product of the two lengths.
MAX_ALIGNED_CELLS = 4_000_000
_LITERAL = "="


def _codec(scheme: str) -> tuple[Callable[[str, str], str], Callable[[str, str], str | None]]:
    return _CODECS.get(scheme) or _CODECS[choose(scheme, SCHEMES, "scheme")]


def edit_script(form: str, lemma: str, scheme: str = "udpipe", *, lossless: bool = True) -> str:
    """The label that turns `form` into `lemma`.

    Where the scheme cannot express the pair, the label is `=` and the lemma. With `lossless=False` it is
    the published label, which then gives another lemma.

    >>> edit_script("did", "do")
    '↓0;d¦--+o'
    """
    encode, decode = _codec(scheme)
    if not (isinstance(form, str) and isinstance(lemma, str) and form and lemma):
        raise WordgrainError(f"the form {shown(form)} and the lemma {shown(lemma)} must both be text, and not empty")
    if len(form) * len(lemma) > MAX_ALIGNED_CELLS and form != lemma:
        if lossless:
            return _LITERAL + lemma
        raise WordgrainError(f"{shown(form)} and its lemma are too long to align; use the lossless extension")
    label = encode(form, lemma)
    return _LITERAL + lemma if lossless and decode(form, label) != lemma else label


def apply_script(form: str, script: str, scheme: str = "udpipe") -> str | None:
    """The lemma that a label gives for `form`; None if the label does not fit, or would leave nothing."""
    decode = _codec(scheme)[1]
    if not (isinstance(form, str) and isinstance(script, str)):
        raise WordgrainError(f"the form {shown(form)} and the script {shown(script)} must both be text")
    return (script[1:] if script.startswith(_LITERAL) else decode(form, script)) or None


def recognise_scheme(labels: Sequence[str], where: object) -> str:
    """The scheme in which most of a model's labels are written. The others, such as padding, will fit no word."""
    scripts = [label for label in labels if not label.startswith(_LITERAL)]
    for name, module in (("udpipe", udpipe), ("ixapipes", ixapipes), ("morpheus", morpheus)):
        if 2 * sum(map(module.is_label, scripts)) > len(scripts):
            return name
    raise WordgrainError(f"{where}: its labels, {shown(labels)}, are not edit scripts; give a model that lemmatizes")


def is_inexpressible(form: str, lemma: str, label: str, scheme: str) -> bool:
    """Whether a pair's label had to spell the lemma out or, without that extension, gives another lemma."""
    return label.startswith(_LITERAL) or apply_script(form, label, scheme) != lemma
