"""Files that only list tokens, BERT's `vocab.txt` and SaGe's, as the `tokenizer.json` that they stand for."""

import unicodedata
from collections.abc import Sequence
from typing import Any

from wordgrain.errors import WordgrainError, shown
from wordgrain.subword.model.added import AddedToken
from wordgrain.subword.model.vocabulary import NO_WORD_LIMIT
from wordgrain.subword.text.alphabet import spell_bytes

BERT_SPECIALS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")


def byte_level(*, prefix_space: bool, use_regex: bool = True) -> dict[str, Any]:
    return {"type": "ByteLevel", "add_prefix_space": prefix_space, "trim_offsets": False, "use_regex": use_regex}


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
