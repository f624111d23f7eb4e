"""Results as tables with a row for each vocabulary and method, ready for any kind of page."""

from collections.abc import Iterator

from wordgrain.display.markup import Cell, Sheet
from wordgrain.intrinsic.scores import Row, Scores

LEGEND = "* the vocabulary's own method; † differs from it (paired bootstrap, p < .05); ± half the 95% interval"
# By metric: its heading, and whether more is better (1), less is (-1), or neither (0).
HEADINGS = {
    "f1_all": ("F1, all words", 1),
    "precision": ("Precision", 1),
    "recall": ("Recall", 1),
    "f1_paper": ("F1, paper", 1),
    "paper_share": ("Words kept", 0),
    "pieces_per_word": ("Pieces per word", 0),
    "cognitive": ("Cognitive", 1),
    "renyi_efficiency": ("Rényi", 1),
    "tokens_per_word": ("Tokens per word", -1),
    "token_count": ("Tokens", -1),
    "decoding_diff": ("Decoding diff", 0),
    "bytes_per_token": ("Bytes per token", 1),
    "vocabulary_use": ("Vocabulary used", 0),
    "parity": ("Parity", -1),
}
_HEADLINE = ("f1_all", "f1_paper", "paper_share", "cognitive", "renyi_efficiency", "tokens_per_word", "decoding_diff")


def _text(row: Row, with_interval: bool) -> str:
    if row.value is None:
        return "missing"
    if row.metric in ("paper_share", "vocabulary_use"):
        return f"{row.value:.0%}"
    digits = 0 if row.metric == "token_count" else 4
    text = f"{row.value:,.{digits}f}"
    if with_interval and row.low is not None and row.high is not None:
        text += f" ±{(row.high - row.low) / 2:,.{min(digits, 3)}f}"
    return text + "†" * (row.p_value is not None and row.p_value < 0.05)


def _cells(rows: list[Row], sign: int, *, with_intervals: bool) -> list[Cell]:
    """The best of the values is marked."""
    best = max((sign * row.value for row in rows if row.value is not None), default=None)
    return [
        Cell(_text(row, with_intervals), bool(sign) and row.value is not None and sign * row.value == best)
        for row in rows
    ]


def _summary(results: Scores, title: str, columns: dict[str, tuple[str, str | None]], intervals: str = "") -> Sheet:
    """One table of the given metrics. `intervals` names the metric whose cells also show their intervals."""
    systems = results.systems
    table = [[Cell(name), Cell(method + "*" * (results.defaults[name] == method))] for name, method in systems]
    for metric, resource in columns.values():
        rows = [row for system in systems if (row := results.row(*system, metric, resource))]
        sign = 0 if metric == "cognitive" and resource else HEADINGS[metric][1]
        for cells, cell in zip(table, _cells(rows, sign, with_intervals=metric == intervals), strict=True):
            cells.append(cell)
    return Sheet(title, ["Vocabulary", "Method", *columns], table)


def _each_resource(results: Scores, metric: str, kind: str) -> Sheet:
    """A row for each corpus or language, since there may be dozens, and a column for each vocabulary."""
    systems, table = results.leading_systems, []
    for resource in results.resources(metric):
        rows = [row for system in systems if (row := results.row(*system, metric, resource))]
        table.append([Cell(resource), *_cells(rows, HEADINGS[metric][1], with_intervals=False)])
    return Sheet(f"{HEADINGS[metric][0]}, by {kind.lower()}", [kind, *map(", ".join, systems)], table, 1)


def summaries(results: Scores, *, details: bool) -> Iterator[Sheet]:
    keys = list(dict.fromkeys(row[2:4] for row in results))

    def overall(*metrics: str) -> dict[str, tuple[str, str | None]]:
        return {HEADINGS[metric][0]: (metric, None) for metric in metrics if any(metric == own for own, _ in keys)}

    def by_resource(metric: str) -> dict[str, tuple[str, str | None]]:
        return {resource: (metric, resource) for resource in results.resources(metric)}

    partial = {
        f"{name}: {HEADINGS[metric][0].lower()}": (metric, name)
        for name in by_resource("pieces_per_word")
        for metric in ("recall", "pieces_per_word")
    }
    tables = [
        ("Summary", overall(*_HEADLINE, "parity"), "f1_all"),
        ("Gold with only some boundaries", partial, "recall"),
    ]
    if details:
        tables += [
            ("Precision and recall", overall("precision", "recall") if by_resource("f1_all") else {}, ""),
            ("F1 on all words, by resource", by_resource("f1_all"), ""),
            ("F1 as in the paper, by resource", by_resource("f1_paper"), ""),
            ("Cognitive correlations", by_resource("cognitive"), ""),
            ("Corpus", overall("token_count", "bytes_per_token", "vocabulary_use"), ""),
        ]
    yield from (_summary(results, *table) for table in tables if table[1])  # type: ignore[arg-type]
    for metric in ("tokens_per_word", "bytes_per_token", "renyi_efficiency")[: None if details else 1]:
        if len(results.resources(metric)) > 1:
            yield _each_resource(results, metric, "Corpus")
    if results.resources("parity"):
        yield _each_resource(results, "parity", "Language")
    correlations = results.correlations()
    if details and len(correlations) > 1 and len(results.systems) > 2:
        rows = [
            [Cell(HEADINGS[metric][0]), *(Cell("missing" if r is None else f"{r:.2f}") for r in row.values())]
            for metric, row in correlations.items()
        ]
        yield Sheet("Correlations between metrics", ["Metric", *(HEADINGS[name][0] for name in correlations)], rows, 1)


def reasons(results: Scores) -> list[str]:
    """A line for each missing value, which says why it is missing."""
    return list(
        dict.fromkeys(
            f"{row.vocabulary}, {row.metric} on {row.resource}: {row.reason}" for row in results if row.value is None
        )
    )


def provenance_lines(results: Scores) -> list[str]:
    facts = results.provenance
    settings = ", ".join(f"{name} {value}" for name, value in facts["settings"].items())
    hashes = [
        f"SHA-256 {digest[:16]} {name}"
        for kind in ("data_sha256", "vocabulary_sha256")
        for name, digest in facts[kind].items()
    ]
    return [f"wordgrain {facts['version']}; {settings}", *hashes]
