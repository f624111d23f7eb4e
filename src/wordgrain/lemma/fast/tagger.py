"""The tagger's data. See `kernels.tagging`."""

import functools
import itertools
from dataclasses import dataclass

import numpy as np

from wordgrain.io.packed import bounds_of
from wordgrain.jit.memory import F32, I8, Bytes, aligned_copy
from wordgrain.jit.vectors import WIDTH
from wordgrain.lemma.fast.kernels import tagging
from wordgrain.lemma.fast.kernels.network import FIRST_ROW
from wordgrain.lemma.tags import NO_TAG, NUMBERS

Bundle = tuple[str, str]  # a part of speech, and features as CoNLL-U writes them
# The sizes of the matrices that do not depend on the language.
MATRICES = {
    "projections": tagging.WINDOW * tagging.VECTOR * tagging.HIDDEN,
    "biases": tagging.STYLES * tagging.HIDDEN,
    "tag_head": tagging.HIDDEN * WIDTH,
    "form_head": tagging.VECTOR * WIDTH,
}
_LARGEST_STEP = np.iinfo(np.int16).max


def atoms_of(features: str) -> list[str]:
    return features.split("|") if features else []


def atom_head_size(atoms: int) -> int:
    return -(-atoms // WIDTH) * WIDTH * tagging.ATOM_INPUTS


def as_lines(texts: list[str]) -> Bytes:
    return np.frombuffer("".join(f"{text}\n" for text in texts).encode(), np.uint8)


@dataclass(kw_only=True)
class TaggerWeights:
    rows: I8
    row_scale: F32
    projections: F32
    biases: F32
    tag_head: F32
    form_head: F32
    atom_head: F32
    atom_lines: Bytes  # in the order of the outputs of `atom_head`
    bundle_lines: Bytes  # in the order of `tags.UPOS`, with a tab between the two parts

    @functools.cached_property
    def atoms(self) -> list[str]:
        return self.atom_lines.tobytes().decode().split("\n")[:-1]

    @functools.cached_property
    def bundles(self) -> list[Bundle]:
        return [line.partition("\t")[::2] for line in self.bundle_lines.tobytes().decode().split("\n")[:-1]]

    def matrices(self) -> dict[str, F32]:
        return {name: getattr(self, name) for name in (*MATRICES, "atom_head")}

    def rounded_matrices(self) -> tagging.RoundedMatrices:
        def rounded(matrix: F32) -> np.ndarray:
            steps = np.rint(matrix * tagging.STEPS).clip(-_LARGEST_STEP, _LARGEST_STEP).astype(np.int16)
            return aligned_copy(steps.reshape(-1, 2, WIDTH).transpose(0, 2, 1))

        return tagging.RoundedMatrices(
            **{name: rounded(getattr(self, name)) for name in tagging.RoundedMatrices.layout}
        )

    def tables(self) -> dict[str, np.ndarray]:
        """The bundles as the kernels read them."""
        numbers = {atom: number for number, atom in enumerate(self.atoms)}
        atoms = [[numbers[atom] for atom in atoms_of(features)] for _, features in self.bundles]
        return {
            "first_bundles": np.searchsorted([NUMBERS[upos] for upos, _ in self.bundles], np.arange(NO_TAG + 1)),
            "atom_bounds": bounds_of(atoms),
            "atoms": np.fromiter(itertools.chain.from_iterable(atoms), np.int32),
        }

    def is_sound(self) -> bool:
        sizes, tags = (
            MATRICES | {"atom_head": atom_head_size(len(self.atoms))},
            [NUMBERS[upos] for upos, _ in self.bundles],
        )
        counts = np.diff(self.tables()["first_bundles"])
        return bool(
            len(self.rows) > FIRST_ROW * WIDTH
            and len(self.rows) % WIDTH == 0
            and self.row_scale.shape == (1,)
            and 0 <= self.row_scale[0] < 1e3
            and all(len(one) == sizes[name] and (np.abs(one) < 1e3).all() for name, one in self.matrices().items())
            and len(self.atoms) <= tagging.MOST_ATOMS
            and tags == sorted(tags)
            and 0 < counts.min() <= counts.max() <= tagging.MOST_BUNDLES
        )
