"""Files that only list tokens, as the `tokenizer.json` that they stand for: BERT's, SaGe's and GPT-2's."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from wordgrain.errors import WordgrainError, shown
from wordgrain.subword.formats import encodings
from wordgrain.subword.model.added import AddedToken
from wordgrain.subword.model.vocabulary import NO_WORD_LIMIT
from wordgrain.subword.text.alphabet import BYTE_SYMBOLS, spell_bytes
from wordgrain.subword.text.families import CL100K_LIBRARY_PATTERN, CL100K_PATTERN

BERT_SPECIALS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
_SPECIAL_OR_FILLER = re.compile(r"<.+>|\[.+\]|madeupword\d+")
# Punctuation before a line end or before a word, which GPT-2's pattern keeps apart.
_NOT_GPT2 = re.compile(r"[.,;:)]Ċ+|[.(_][A-Za-z]+")


def byte_level(*, prefix_space: bool, use_regex: bool = True) -> dict[str, Any]:
    return {"type": "ByteLevel", "add_prefix_space": prefix_space, "trim_offsets": False, "use_regex": use_regex}


def split_by(pattern: str) -> dict[str, Any]:
    """The pretokenizer that splits by a pattern, into bytes."""
    split = {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}
    return {"type": "Sequence", "pretokenizers": [split, byte_level(prefix_space=False, use_regex=False)]}


def template(ids: dict[str, int], start: str | None, end: str | None, between: str | None = None) -> dict[str, Any]:
    """The post-processor that puts these tokens around a text. The second of a pair starts with `between`, if given."""

    def steps(text: str, first: str | None) -> list[Any]:
        named = [("SpecialToken", first), ("Sequence", text), ("SpecialToken", end)]
        return [{kind: {"id": name, "type_id": 0}} for kind, name in named if name]

    special = {name: {"id": name, "ids": [ids[name]], "tokens": [name]} for name in (start, end) if name}
    single = steps("A", start)
    pair = single + steps("B", between or start)
    return {"type": "TemplateProcessing", "single": single, "pair": pair, "special_tokens": special}


def tokenizer_file(model: dict[str, Any], added: Sequence[AddedToken] = (), **components: Any) -> dict[str, Any]:
    return {"version": "1.0", "added_tokens": [token._asdict() for token in added], **components, "model": model}


def wordpiece_model(
    ids: dict[str, int], *, unknown: str = "", continuation: str = "", limit: int = NO_WORD_LIMIT
) -> dict[str, Any]:
    return {
        "type": "WordPiece",
        "unk_token": unknown,
        "continuing_subword_prefix": continuation,
        "max_input_chars_per_word": limit,
        "vocab": ids,
    }


def sage_file(lines: list[str]) -> dict[str, Any]:
    """With the tokenizer paper's pipeline, and longest prefix as the method."""
    ids: dict[str, int] = {}
    for number, line in enumerate(lines):
        try:
            token = spell_bytes(bytes.fromhex(line))
        except ValueError:
            token = ""
        if not token or ids.setdefault(token, number) != number:
            problem = "is listed twice" if token else "is not a token in hexadecimal, as in a SaGe file"
            raise WordgrainError(f"line {number + 1}: {shown(line)} {problem}")
    return tokenizer_file(wordpiece_model(ids), pre_tokenizer=byte_level(prefix_space=True))


def merge_list_file(ids: dict[str, int], merges: list[str]) -> dict[str, Any]:
    """A `vocab.json` and the lines of its `merges.txt`, with no pretokenizer yet."""
    if BYTE_SYMBOLS[ord(" ")] not in ids or any(token.endswith("</w>") for token in ids):
        raise WordgrainError(
            "its tokens are not plain bytes, so its pipeline is unknown; load the model's tokenizer.json"
        )
    for number, line in enumerate(merges, 1):
        if line and line.count(" ") != 1 and not line.startswith("#version"):
            raise WordgrainError(f"line {number} of merges.txt, {shown(line)}, is not two tokens; get the file again")
    # A token that no merge makes is a special one, unless the merges are cut short.
    unmade = ids.keys() - {line.replace(" ", "") for line in merges} - set(BYTE_SYMBOLS)
    if lost := [token for token in unmade if not _SPECIAL_OR_FILLER.fullmatch(token)]:
        raise WordgrainError(
            f"no line of merges.txt makes {shown(min(lost, key=ids.__getitem__))}; get both files again"
        )
    added = sorted(AddedToken(ids[token], token) for token in unmade if token[0] in "<[")
    model = {"type": "BPE", "vocab": ids, "merges": [line for line in merges if line]}
    return tokenizer_file(model, added, decoder=byte_level(prefix_space=False))


def pretokenizer_for(ids: dict[str, int], pattern: str | None) -> dict[str, Any]:
    """GPT-2's, if no pattern is given and no token shows that the vocabulary was trained with another."""
    if pattern is None and (foreign := next(filter(_NOT_GPT2.fullmatch, ids), None)):
        raise WordgrainError(
            f"its token {shown(foreign)} shows that it splits text otherwise than GPT-2; "
            f"load the model's folder, or {encodings.PATTERN_ADVICE}"
        )
    if pattern is not None and (name := encodings.name_in(pattern)):
        pattern = encodings.ENCODINGS[name][0].replace(CL100K_PATTERN, CL100K_LIBRARY_PATTERN)
    return byte_level(prefix_space=False) if pattern is None else split_by(pattern)


def bert_file(lines: list[str], config: dict[str, Any]) -> dict[str, Any]:
    """`config` holds settings named as in `tokenizer_config.json`.

    Without `do_lower_case`, text is lower-cased unless the vocabulary has words with capitals.
    """
    ids = {line: number for number, line in enumerate(lines) if line}
    if "[UNK]" not in ids:
        raise WordgrainError("this is not BERT's vocab.txt, which has the line [UNK], nor another known format")
    lowercase = config.get("do_lower_case")
    if lowercase is None:
        words = "".join(token for token in ids if not token.startswith(("[", "<")))
        lowercase = not any(unicodedata.category(letter) == "Lu" and letter.lower() != letter for letter in set(words))
    template = {"type": "BertProcessing", "cls": ["[CLS]", ids.get("[CLS]")], "sep": ["[SEP]", ids.get("[SEP]")]}
    return tokenizer_file(
        wordpiece_model(ids, unknown="[UNK]", continuation="##", limit=100),
        [AddedToken(ids[token], token) for token in BERT_SPECIALS if token in ids],
        normalizer={
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": config.get("tokenize_chinese_chars", True),
            "strip_accents": config.get("strip_accents"),
            "lowercase": lowercase,
        },
        pre_tokenizer={"type": "BertPreTokenizer"},
        post_processor=template if "[CLS]" in ids and "[SEP]" in ids else None,
        decoder={"type": "WordPiece", "prefix": "##", "cleanup": True},
    )
