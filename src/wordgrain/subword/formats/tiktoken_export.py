"""Writing a tokenizer as a rank file from which tiktoken gives the same ids, where it can."""

import base64
import json
from contextlib import suppress
from pathlib import Path

import numpy as np

from wordgrain.errors import WordgrainError, shown
from wordgrain.io.drafts import refuse_foreign_files
from wordgrain.io.paths import extension, uncompressed
from wordgrain.io.writing import is_stream, json_bytes, writing
from wordgrain.subword.encode.token_tables import tables_of
from wordgrain.subword.formats import tiktoken_ranks
from wordgrain.subword.formats.exporting import DIALECT
from wordgrain.subword.kernels.state import MISSING
from wordgrain.subword.model.methods import Method
from wordgrain.subword.model.vocabulary import Vocabulary
from wordgrain.subword.text import families
from wordgrain.subword.text.alphabet import Alphabet

# Other tools take a file with one of these extensions for another format.
_TAKEN_EXTENSIONS = (".json", ".jsonl", ".csv", ".tsv", ".bin", ".npy", ".gguf", ".vocab")


def _refusal(reason: str) -> WordgrainError:
    return WordgrainError(f"this tokenizer cannot be exported for tiktoken with the same ids: {reason}; use `save`")


def _pattern(vocabulary: Vocabulary) -> str:
    if vocabulary.format == tiktoken_ranks.FORMAT:
        return vocabulary.settings["pattern"]
    match families.members(vocabulary.settings.get("pre_tokenizer")):
        case [{"type": "ByteLevel", "use_regex": True, "add_prefix_space": False}]:
            return families.R50K_PATTERN
        case [
            {"type": "Split", "pattern": {"Regex": pattern}},
            {"type": "ByteLevel", "use_regex": False, "add_prefix_space": False},
        ] if vocabulary.pipeline.family is not None or not DIALECT.search(pattern):
            return pattern
    raise _refusal("tiktoken splits text by one pattern, into bytes, and adds no space")


def _check_rules(vocabulary: Vocabulary, pattern: str, ranks: dict[str, int]) -> None:
    """tiktoken has no rules. It joins the pair that makes the lowest id, and takes a pretoken that is a token whole."""
    theirs = tiktoken_ranks.read({"pattern": pattern, "special": {}, "ranks": ranks})
    ours, implied = (tables_of(one, Alphabet.BYTES).merging for one in (vocabulary, theirs))
    own_rules, implied_rules = (np.stack([one.left, one.right]) for one in (ours.history_rules, implied.history_rules))
    if not np.array_equal(own_rules, implied_rules):
        raise _refusal("its merges are not those that the order of its ids implies")
    if len(ours.unreached) and not vocabulary.whole_first:
        raise _refusal(f"tiktoken would find {shown(vocabulary.pieces[ours.unreached[0]])}, which no merge makes")


def _lines(vocabulary: Vocabulary, method: Method) -> tuple[str, bytes]:
    """The pattern, and the content of the rank file."""
    if method.name != "merges":
        raise _refusal(f"tiktoken has no method but merges, and this is {method.name}")
    pattern, tables = _pattern(vocabulary), tables_of(vocabulary, Alphabet.BYTES)
    if vocabulary.pipeline.steps.normalizes:
        raise _refusal("tiktoken does not normalize text")
    if len(tables.lexicon.plain_bytes) == 0 or MISSING in tables.lexicon.plain_bytes:
        raise _refusal("tiktoken needs each byte as a token, with no marker")
    for token in vocabulary.added:
        if not token.special or token.single_word or token.lstrip or token.rstrip:
            raise _refusal(f"tiktoken has no such added token as {shown(token.content)}")
    tokens, spelled = np.flatnonzero(tables.usable).tolist(), tables.spelled.as_bytes()
    if vocabulary.format != tiktoken_ranks.FORMAT:
        _check_rules(vocabulary, pattern, {vocabulary.pieces[token]: token for token in tokens})
    return pattern, b"".join(b"%s %d\n" % (base64.b64encode(spelled[token]), token) for token in tokens)


def _is_earlier_export(settings: Path) -> bool:
    with suppress(OSError, ValueError, TypeError):
        return set(json.loads(settings.read_bytes())) == {"name", "pat_str", "special_tokens"}
    return False


def export(path: Path, vocabulary: Vocabulary, method: Method) -> None:
    """The file beside it has the other arguments of `tiktoken.Encoding`."""
    if is_stream(path) or path.is_dir() or uncompressed(path) != path or extension(path) in _TAKEN_EXTENSIONS:
        raise WordgrainError(f"{path}: this writes a plain rank file, and another beside it; end the name in .tiktoken")
    settings = path.with_name(f"{path.name}.json")
    names = [path.name, settings.name]
    refuse_foreign_files(path.parent, names[1:], names if _is_earlier_export(settings) else [])
    pattern, lines = _lines(vocabulary, method)
    special = {token.content: token.id for token in vocabulary.added}
    with writing(settings) as beside, writing(path) as ranks:
        ranks.write(lines)
        beside.write(json_bytes({"name": path.stem, "pat_str": pattern, "special_tokens": special}, indent=2))
