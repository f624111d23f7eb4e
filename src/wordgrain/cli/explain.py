from typing import TYPE_CHECKING, Annotated

from wordgrain.cli import options
from wordgrain.cli.declaring import Argument, Option

if TYPE_CHECKING:
    from rich.text import Text

    from wordgrain import Tokenizer

_COLOURS = ("cyan", "magenta")


def _pieces_by_word(tokenizer: Tokenizer, text: str, spans: list[tuple[int, int]]) -> list[tuple[str, ...]]:
    """Each word's pieces, as they come out when the whole text is encoded."""
    import bisect

    from wordgrain.subword.encode.routes import Request

    batch = tokenizer.routes.encode([text], Request(add_special_tokens=False, seed=0), offsets=True)
    assert batch.offsets is not None
    pieces, offsets = [tokenizer.vocabulary.readable(token) for token in batch.ids.tolist()], batch.offsets.tolist()
    starts, ends = [start for start, _ in offsets], [end for _, end in offsets]
    found = []
    for start, end in spans:
        first = bisect.bisect_right(ends, start)
        if first and text[slice(*offsets[first - 1])] == " " and ends[first - 1] == start:
            first -= 1
        found.append(tuple(pieces[first : bisect.bisect_left(starts, end)]))
    return found


def _coloured(pieces: tuple[str, ...]) -> Text:
    from rich.text import Text

    from wordgrain.display.terminal import plain

    return Text(" ").join(plain(piece, _COLOURS[index % 2]) for index, piece in enumerate(pieces))


def run(
    text: Annotated[str, Argument(help="A sentence or a few words.")],
    model: options.Model = "en",
    vocab: options.Vocab = "en",
    scheme: Annotated[str, Option(help="udpipe, ixapipes, morpheus or morpheus-a.")] = "udpipe",
    dictionary: options.DictionaryFile = None,
    pattern: options.Pattern = None,
    revision: options.Revision = None,
) -> None:
    """Show each word's lemma, its tags, its edit script, and its pieces under every method."""
    from wordgrain import Lemmatizer, Tokenizer, edit_script
    from wordgrain.display.terminal import new_table, plain, show
    from wordgrain.lemma.tools.recognising import check_language

    tokenizer = Tokenizer.load(vocab, pattern=pattern, revision=revision)
    lemmatizer = Lemmatizer.load(model, dictionary=dictionary, warm=False)
    check_language([text], lemmatizer.language)
    words = lemmatizer.annotate(text)
    methods = sorted(tokenizer.methods, key=lambda method: method != tokenizer.method)
    spans = [(word.start, word.end) for word in words]
    pieces = {method: _pieces_by_word(tokenizer.with_method(method), text, spans) for method in methods}
    table = new_table("Word", "Lemma", *["Tags"] * lemmatizer.has_tags, "Script", "Pieces", "Methods")
    for index, word in enumerate(words):
        groups: dict[tuple[str, ...], list[str]] = {}
        for method in methods:
            groups.setdefault(pieces[method][index], []).append(method)
        lemma = plain(word.lemma, "green" if word.lemma != word.form else "")
        tags = [plain(f"{word.upos} {word.feats}".replace("|", " ").strip())] * lemmatizer.has_tags
        first = [plain(word.form, "bold"), lemma, *tags, plain(edit_script(word.form, word.lemma, scheme), "yellow")]
        for segmentation, agreeing in groups.items():
            table.add_row(
                *first, _coloured(segmentation), plain("all" if len(groups) == 1 else ", ".join(agreeing), "dim")
            )
            first = [plain("")] * len(first)
    show(table, plain(f"Methods: {methods[0]} (the vocabulary's own), {', '.join(methods[1:])}", "dim"))
