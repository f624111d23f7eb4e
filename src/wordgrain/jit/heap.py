"""A min-heap of words, kept in the first `size` elements of a span."""

from wordgrain.jit.dialect import inline
from wordgrain.jit.memory import I64


@inline
def push(heap: I64, size: int, value: int) -> int:
    """Add a value, and return the new size."""
    at = size
    while at > 0 and heap[(at - 1) >> 1] > value:
        heap[at] = heap[(at - 1) >> 1]
        at = (at - 1) >> 1
    heap[at] = value
    return size + 1


@inline
def pop(heap: I64, size: int) -> int:
    """Remove and return the least value. The heap's size is then `size - 1`."""
    least = heap[0]
    size -= 1
    # The hole sinks to a leaf with no test that could be mispredicted, and the last value rises from there.
    at = 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += heap[child + 1] < heap[child]
        heap[at] = heap[child]
        at = child
    push(heap, at, heap[size])
    return least
