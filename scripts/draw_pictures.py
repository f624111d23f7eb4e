"""Draw the README's two pictures from real output. It needs the `report` extra, and GPT-2 from the hub."""

from pathlib import Path

from matplotlib.figure import Figure

from wordgrain import Lemmatizer, Tokenizer

IMAGES = Path(__file__).parents[1] / "docs" / "images"
# Places are counted in characters of the monospaced font, each of which is so many inches wide.
FONT, CHARACTER = {"family": "monospace", "size": 13, "ha": "center", "va": "center"}, 0.11
COLUMNS, ROW_HEIGHT, FIRST_COLUMN = 68, 0.42, 17
GREY, BLUE, ORANGE = "#eceff1", "#cfe3f7", "#fde0b8"


def new_axes(labels):
    """One row for each label, from the top."""
    axes = Figure(figsize=(COLUMNS * CHARACTER, len(labels) * ROW_HEIGHT)).add_axes((0, 0, 1, 1))
    axes.set(xlim=(0, COLUMNS), ylim=(len(labels) - 0.5, -0.5))
    axes.set_axis_off()
    for row, label in enumerate(labels):
        axes.text(FIRST_COLUMN - 2, row, label, size=11, color="0.3", ha="right", va="center")
    return axes


def draw_box(axes, column, row, text, colour):
    axes.text(column, row, text, bbox={"boxstyle": "round,pad=0.25", "fc": colour, "ec": "none"}, **FONT)


def draw_lemmas():
    axes, column = new_axes(["Text", "", "Lemmas"]), FIRST_COLUMN
    for word in Lemmatizer.load("en").annotate("Two mice left through the left window"):
        width = max(len(word.form), len(word.lemma)) + 2
        middle, has_changed = column + width / 2, word.lemma != word.form.lower()
        draw_box(axes, middle, 0, word.form, GREY)
        axes.annotate("", (middle, 1.5), (middle, 0.5), arrowprops={"arrowstyle": "->", "color": "0.5"})
        draw_box(axes, middle, 2, word.lemma, ORANGE if has_changed else BLUE)
        column += width
    axes.figure.savefig(IMAGES / "lemmas.png", dpi=100)


def draw_tokens():
    gpt2, text = Tokenizer.load("openai-community/gpt2"), "An ultramodern lighthouse"
    axes, column = new_axes(["Text", "GPT-2's tokens", "Their ids"]), FIRST_COLUMN
    axes.text(FIRST_COLUMN + 1, 0, text, bbox={"fc": GREY, "ec": "none"}, **FONT | {"ha": "left"})
    for index, token in enumerate(gpt2.encode(text)):
        piece = gpt2.decode([token]).replace(" ", "·")
        width = max(len(piece), len(str(token))) + 2
        draw_box(axes, column + width / 2, 1, piece, (BLUE, ORANGE)[index % 2])
        axes.text(column + width / 2, 2, token, **FONT)
        column += width
    axes.figure.savefig(IMAGES / "tokens.png", dpi=100)


if __name__ == "__main__":
    draw_lemmas()
    draw_tokens()
