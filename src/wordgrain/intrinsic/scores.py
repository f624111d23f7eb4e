"""The figures of a run of the benchmark."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

# The paper's Appendix C correlates these.
CORRELATED = ("f1_all", "f1_paper", "cognitive", "renyi_efficiency", "tokens_per_word")


class Row(NamedTuple):
    """`low` and `high` bound a 95% interval; `p_value` tests the method against the vocabulary's default.

    If the metric is undefined on the data, `value` is None and `reason` says why.
    """

    vocabulary: str
    method: str
    metric: str
    resource: str
    value: float | None
    n: int
    low: float | None = None
    high: float | None = None
    p_value: float | None = None
    reason: str | None = None


class Example(NamedTuple):
    """A word on which a vocabulary's methods disagree."""

    vocabulary: str
    word: str
    morphs: list[str]
    pieces: dict[str, list[str]]


@dataclass
class Scores:
    """The rows, with ways to look them up."""

    rows: list[Row]
    defaults: dict[str, str]  # each vocabulary's own method
    provenance: dict[str, Any]  # the version, the settings, and hashes of the data and the vocabularies
    examples: list[Example] = field(default_factory=list)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    @functools.cached_property
    def _index(self) -> dict[tuple[str, str, str, str | None], Row]:
        index: dict[tuple[str, str, str, str | None], Row] = {row[:4]: row for row in self.rows}
        return index | {(*row[:3], None): row for row in sorted(self.rows, key=lambda row: row.resource == "mean")}

    @property
    def systems(self) -> list[tuple[str, str]]:
        """The pairs of vocabulary and method."""
        return list(dict.fromkeys(row[:2] for row in self.rows))

    @property
    def leading_systems(self) -> list[tuple[str, str]]:
        """One for each vocabulary: under its own method if that was scored, or else under the first."""
        systems = self.systems
        first = dict(reversed(systems))
        return [(name, own if (name, own) in systems else first[name]) for name, own in self.defaults.items()]

    def resources(self, metric: str) -> list[str]:
        """The gold files, corpora or languages that a metric was measured on."""
        return list(dict.fromkeys(row.resource for row in self.rows if row.metric == metric and row.resource != "mean"))

    def row(self, vocabulary: str, method: str, metric: str, resource: str | None = None) -> Row | None:
        """Look up one row. With no resource, it is the metric's mean or its only resource."""
        return self._index.get((vocabulary, method, metric, resource))

    def value(self, vocabulary: str, method: str, metric: str, resource: str | None = None) -> float | None:
        row = self.row(vocabulary, method, metric, resource)
        return None if row is None else row.value

    def correlations(self) -> dict[str, dict[str, float | None]]:
        """Pearson's r between the metrics, over the pairs of vocabulary and method. It needs three pairs."""
        columns = {
            metric: np.array([self.value(*system, metric) for system in self.systems], np.float64)
            for metric in CORRELATED
            if any(row.metric == metric for row in self.rows)
        }

        def pearson(first: np.ndarray, second: np.ndarray) -> float | None:
            both = np.array([first, second])[:, np.isfinite(first + second)]
            return float(np.corrcoef(both)[0, 1]) if both.shape[1] >= 3 and np.ptp(both, axis=1).all() else None

        return {one: {other: pearson(columns[one], columns[other]) for other in columns} for one in columns}
