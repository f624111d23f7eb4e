"""The lemmas that are not the engine's to choose."""

from wordgrain.jit.dialect import entry
from wordgrain.lemma.text.kernels.state import IS_VERBATIM, Passage, Words


@entry
def overrule(words: Words, passage: Passage) -> None:
    """The user's dictionary wins. Otherwise an address or a technical name is its own lemma."""
    for index in range(passage.count):
        form = passage.forms[index]
        if words.own_lemmas[form] or passage.marks[index] & IS_VERBATIM:
            passage.lemmas[index], passage.confidences[index] = (
                words.own_lemmas[form] or words.spellings[form] or form,
                1.0,
            )
