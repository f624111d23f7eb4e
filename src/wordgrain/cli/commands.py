"""The list of commands. Each is a module with a function `run`, which imports what it needs when it runs."""

from collections.abc import Callable, Sequence
from importlib import import_module

# By group, where "" is the top level. The command `lemma train` is the module `lemma_train`.
_BY_GROUP = {
    "": ["explain", "lemmatize", "tokenize", "detokenize", "compile"],
    "lemma": ["train", "eval", "count", "find", "check", "scripts", "study", "install", "list"],
    "vocab": ["train", "bench", "export"],
}
COMMANDS = [[*group.split(), name] for group, names in _BY_GROUP.items() for name in names]
GROUP_HELP = {"lemma": "Train, evaluate and use lemmatizers.", "vocab": "Train, benchmark and export vocabularies."}


def function_of(words: Sequence[str]) -> Callable[..., None]:
    return import_module(f"wordgrain.cli.{'_'.join(words)}").run
