"""The report's figures. They need the `report` extra."""

from typing import Any

import numpy as np

from wordgrain.errors import import_extra
from wordgrain.intrinsic.results import Results
from wordgrain.intrinsic.segmenters import FUNCTION
from wordgrain.intrinsic.summary import HEADINGS
from wordgrain.subword.model.methods import METHODS

_MARKERS = dict(zip([*METHODS, FUNCTION], "><^oXsDP*", strict=True))


def _new_axes(width: float, height: float) -> Any:
    return import_extra("matplotlib.figure", "report").Figure(figsize=(width, height), layout="constrained").subplots()


def _add_legend(axes: Any, handles: list[Any], labels: list[str]) -> None:
    for text in axes.figure.legend(handles, labels, loc="outside right center", frameon=False, fontsize=9).get_texts():
        text.set_parse_math(False)


def pareto_front(points: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """The points of (cost, gain) that no other beats on both, by rising cost."""
    front: list[tuple[float, float]] = []
    for cost, gain in sorted(points, key=lambda point: (point[0], -point[1])):
        if not front or gain > front[-1][1]:
            front.append((cost, gain))
    return front


def alignment_figure(results: Results) -> Any | None:
    """Alignment against tokens per word. None if the results lack either."""
    pairs = {
        system: (results.value(*system, "tokens_per_word"), results.value(*system, "f1_all"))
        for system in results.systems
    }
    points = {system: (cost, gain) for system, (cost, gain) in pairs.items() if cost is not None and gain is not None}
    if not points:
        return None
    axes = _new_axes(8.5, 4.6)
    colours = {name: f"C{index % 10}" for index, name in enumerate(results.defaults)}
    handles = axes.plot(
        *zip(*pareto_front(list(points.values())), strict=True), "--", color="0.5", drawstyle="steps-post"
    )
    for (name, method), point in points.items():
        edge = "black" if results.defaults[name] == method else "none"
        axes.scatter(*point, s=60, color=colours[name], marker=_MARKERS[method], edgecolors=edge, zorder=2)
    methods = [method for method in _MARKERS if any(method == own for _, own in points)]
    handles += [axes.plot([], [], color=colour, linewidth=6)[0] for colour in colours.values()]
    handles += [axes.scatter([], [], color="0.45", marker=_MARKERS[method]) for method in methods]
    handles.append(axes.scatter([], [], color="white", edgecolors="black"))
    labels = ["Pareto front", *(f" {name}" for name in colours), *methods, "the vocabulary's own"]
    _add_legend(axes, handles, labels)
    axes.set(xlabel="Tokens per word (fewer is better)", ylabel="Morphological F1, all words")
    axes.grid(alpha=0.25)
    return axes.figure


def parity_figure(results: Results) -> Any | None:
    """A bar for each language and vocabulary, the cheapest language first. None if there was no parallel text."""
    languages, systems = results.resources("parity"), results.leading_systems
    if not languages:
        return None
    values = np.array([[results.value(*system, "parity", one) for one in languages] for system in systems], np.float64)
    order, width = np.argsort(np.nansum(values, axis=0)), 0.8 / len(systems)
    axes, places = _new_axes(4 + 0.35 * min(len(languages), 60), 4), np.arange(len(languages))
    bars = [axes.bar(places + (at + 0.5) * width - 0.4, own[order], width) for at, own in enumerate(values)]
    axes.axhline(1, color="0.3", linestyle="--", linewidth=1)
    axes.set_xticks(places, [languages[at] for at in order], rotation=90, parse_math=False)
    axes.set(ylabel="Tokens over the reference language's")
    _add_legend(axes, bars, [f" {name}" for name, _ in systems])
    return axes.figure


def correlation_figure(results: Results) -> Any | None:
    correlations = results.correlations()
    values = np.array([list(row.values()) for row in correlations.values()], np.float64)
    if len(correlations) < 2 or np.isnan(values).all():
        return None
    axes, names = _new_axes(5.6, 4.4), [HEADINGS[metric][0] for metric in correlations]
    axes.figure.colorbar(axes.imshow(values, cmap="RdBu", vmin=-1, vmax=1), label="Pearson's r")
    axes.set_xticks(range(len(names)), names, rotation=30, ha="right")
    axes.set_yticks(range(len(names)), names)
    for (row, column), value in np.ndenumerate(values):
        colour = "white" if abs(value) > 0.6 else "black"
        axes.text(column, row, "missing" if np.isnan(value) else f"{value:.2f}", ha="center", va="center", color=colour)
    return axes.figure
