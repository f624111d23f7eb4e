"""Handing words to Python."""

from wordgrain.io.kernels.strings import bytes_at
from wordgrain.jit import objects
from wordgrain.jit.dialect import inline, locked_entry
from wordgrain.jit.machine import prefetch
from wordgrain.jit.memory import I32, I64
from wordgrain.lemma.text.kernels.state import Passage, Words
from wordgrain.lemma.text.kernels.words import text_of


@locked_entry
def list_new_words(words: Words, strings: int) -> None:
    """Append to a list each word that it lacks."""
    for word in range(objects.list_size(strings), words.count):
        if objects.kept_in(strings, objects.decoded_string(text_of(words, word))) == 0:
            return


@inline
def _new_row(values: int, numbers: I32) -> int:
    """A list of the values with these numbers, without those that are None. It is zero if there is no memory."""
    size = 0
    for index in range(len(numbers)):
        value = objects.list_item(values, numbers[index])
        prefetch(bytes_at(value, 1), 0)
        size += value != objects.none()
    row, size = objects.new_list(size), 0
    for index in range(len(numbers) if row else 0):
        value = objects.list_item(values, numbers[index])
        if value != objects.none():
            objects.hold(value)
            objects.give_to_list(row, size, value)
            size += 1
    return row


@locked_entry
def list_rows(passage: Passage, values: int, numbers: I32, bounds: I64, rows: int) -> None:
    """Append to `rows` a list for each stretch of the text between two bounds, with the values of the words there."""
    first = 0
    for row in range(len(bounds) - 1):
        past = first
        while past < passage.count and passage.starts[past] < bounds[row + 1]:
            past += 1
        if objects.kept_in(rows, _new_row(values, numbers[first:past])) == 0:
            return
        first = past
