"""The compiled half of tokenizing. `driver` is the way in."""
