"""The arrays behind `kernels.caching.FormCache`."""

from typing import NamedTuple

import numpy as np

from wordgrain.jit.memory import aligned_zeros
from wordgrain.jit.vectors import WIDTH
from wordgrain.lemma.fast.kernels import caching, passages, sentence, state, tagging
from wordgrain.lemma.fast.model import new_analysis

_CHARACTERS_PER_LEMMA = 12  # on average, to size the cache


class Analysed(NamedTuple):
    """What a cache held at some time, as views of its arrays, with the numbers that say how much that is."""

    arrays: dict[str, np.ndarray]
    counts: dict[str, int]


class Cache:
    def __init__(self, forms: int) -> None:
        self.capacity = forms
        self._strings: list[str] = []
        # Only the pages that get used take memory.
        candidates, slots, projections = (
            3 * forms,
            state.MAX_CANDIDATES,
            tagging.WINDOW * min(forms, caching.PROJECTED_FORMS),
        )
        self.struct = caching.FormCache(
            index=aligned_zeros(2 << (forms + forms // 4).bit_length(), np.int64),
            strings=id(self._strings),
            forms=caching.OWN_LEMMA + 1,
            records=np.zeros(forms * caching.RECORD_SIZE, np.int64),
            scores=np.empty(candidates, np.float32),
            contenders=aligned_zeros(candidates * caching.CONTENDER_SIZE, np.int64),
            text_bounds=np.zeros(candidates + 1, np.int64),
            text=np.empty(candidates * _CHARACTERS_PER_LEMMA, np.uint32),
            hidden=aligned_zeros(2 * forms * caching.CONTENDER_VECTORS, np.float32),
            form_vectors=aligned_zeros(forms * tagging.VECTOR, np.int16),
            are_projected=np.zeros(projections, np.int8),
            projections=aligned_zeros(projections * tagging.HIDDEN, np.int16),
            handles=np.zeros(candidates, np.int64),
            rounded_inputs=aligned_zeros(tagging.ATOM_INPUTS, np.int16),
            analysis=new_analysis(),
            vectors=aligned_zeros(slots * caching.CONTENDER_VECTORS, np.float32),
            places=np.empty(sentence.WORDS_AHEAD * sentence.PLACES, np.uint32),
            **{name: np.zeros(slots) for name in ("totals", "shares", "chances")},
            inputs=aligned_zeros(tagging.ATOM_INPUTS, np.float32),
            outputs=aligned_zeros(tagging.MOST_ATOMS, np.float32),
            tag_chances=np.zeros(WIDTH),
            bundle_scores=np.zeros(tagging.MOST_BUNDLES),
            **{name: np.zeros(forms, np.int32) for name in ("given_tags", "choices", "pending")},
            sentence=np.zeros(forms, np.int64),
        )
        self.records = self.struct.records.reshape(-1, caching.RECORD_SIZE)
        self.records[caching.OWN_LEMMA, state.WORD] = 1
        self.address = self.struct.address

    def analysed(self) -> Analysed:
        """The forms that it has now. A cache is only added to, so these parts of its arrays never change."""
        own = self.struct
        # Other threads may be adding forms. In this order, each count covers all that the one before refers to.
        forms, candidates, hidden_used = own.forms, own.candidates, own.hidden_used
        sizes = {
            "records": forms * caching.RECORD_SIZE,
            "form_vectors": forms * tagging.VECTOR,
            "scores": candidates,
            "contenders": candidates * caching.CONTENDER_SIZE,
            "text_bounds": candidates + 1,
            "text": own.text_bounds[candidates],
            "hidden": hidden_used,
        }
        arrays = {name: getattr(own, name)[:size] for name, size in sizes.items()}
        return Analysed(arrays, {"forms": forms, "candidates": candidates, "hidden_used": hidden_used})

    def prepare_for_raw_text(self, inherited: Analysed | None) -> None:
        """Start with the forms of another cache of this size, which is far quicker than analysing them again."""
        own = self.struct
        if inherited is not None:
            for name, array in inherited.arrays.items():
                getattr(own, name)[: len(array)] = array
            own.update(**inherited.counts)
        own.index = np.zeros(4 << own.forms.bit_length(), np.int64)
        passages.index_inherited(own)
