"""The `tokenizer.json` that `AutoTokenizer` would build for a model that has none."""

import base64
from typing import Any

from wordgrain.errors import WordgrainError, shown
from wordgrain.subword.formats import sentencepiece_model, token_lists
from wordgrain.subword.formats.huggingface import ADDED_FLAGS
from wordgrain.subword.formats.locating import ADDED_FILE, Stored
from wordgrain.subword.formats.model_settings import companion, content_of, listed_tokens, stated_settings
from wordgrain.subword.text.families import METASPACE, QWEN_PATTERN

_BERT_FAMILIES = ("bert", "distilbert", "electra", "mobilebert", "convbert")
_BYTE_LEVEL_FAMILIES = ("gpt2", "gptneo", "gptj", "roberta", "bart", "qwen2")
_BERT_ROLES = {f"{name.strip('[]').lower()}_token": name for name in token_lists.BERT_SPECIALS}
_T5_ROLES = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
_XLM_R_ROLES = {"bos_token": "<s>", **_T5_ROLES, "mask_token": "<mask>", "cls_token": "<s>", "sep_token": "</s>"}
_T5_SENTINELS = 100


def _unsupported(stored: Stored, what: str) -> WordgrainError:
    return WordgrainError(
        f"it has no tokenizer.json, and we cannot tell the ids of {what} from {stored.path.name}; write that file "
        "with AutoTokenizer's save_pretrained, or name the file itself to get its own ids, which may not be the model's"
    )


def _with_added_tokens(file: dict[str, Any], stored: Stored, roles: dict[str, str]) -> dict[str, Any]:
    """Add the tokens that the settings list. Those that are new get the next ids, in this order."""
    settings = stated_settings(stored)
    for role, usual in roles.items():
        if content_of(settings.get(role, usual)) != usual:
            raise _unsupported(stored, f"a model whose {role} is {shown(content_of(settings[role]))}")
    special = [own for name, own in settings.items() if name.endswith("_token") and isinstance(own, str | dict)]
    special += listed_tokens(settings)
    if "added_tokens_decoder" in settings:
        numbered = {int(number): entry for number, entry in settings["added_tokens_decoder"].items()}
    else:
        named, added = set(map(content_of, special)), companion(stored, ADDED_FILE)
        numbered = {
            added[one]: {"content": one, "special": one in named, "normalized": one not in named} for one in added
        }
    entries = {entry["content"]: entry for entry in file["added_tokens"]}
    entries |= {entry["content"]: entry for _, entry in sorted(numbered.items())}
    for token in special:
        stated = token if isinstance(token, dict) else {}
        entries[content_of(token)] = entries.get(content_of(token), {}) | stated | {"special": True}
    flagged = [{"content": one, **{flag: bool(own.get(flag)) for flag in ADDED_FLAGS}} for one, own in entries.items()]
    return file | {"added_tokens": flagged}


def bert_model_file(stored: Stored, family: str, lines: list[str], casing: dict[str, bool]) -> dict[str, Any]:
    if family not in _BERT_FAMILIES:
        raise _unsupported(stored, f"a {family} model")
    file = token_lists.bert_file(lines, {"do_lower_case": True} | stated_settings(stored) | casing)
    return _with_added_tokens(file, stored, _BERT_ROLES)


def merge_list_model_file(stored: Stored, family: str, file: dict[str, Any]) -> dict[str, Any]:
    """`file` is what the two lists give alone."""
    settings, ids = stated_settings(stored), file["model"]["vocab"]
    if family not in _BYTE_LEVEL_FAMILIES or settings.get("add_bos_token") or settings.get("add_eos_token"):
        raise _unsupported(stored, f"a {family} model")
    if family == "qwen2":
        file |= {"normalizer": {"type": "NFC"}, "pre_tokenizer": token_lists.split_by(QWEN_PATTERN)}
    else:
        file |= {"pre_tokenizer": token_lists.byte_level(prefix_space=bool(settings.get("add_prefix_space")))}
    roles = _XLM_R_ROLES if family in ("roberta", "bart") else {}
    usual = [token for token in file["added_tokens"] if token["content"] in (roles.values() or ["<|endoftext|>"])]
    if roles:
        ends = {"cls": ["<s>", ids["<s>"]], "sep": ["</s>", ids["</s>"]], "add_prefix_space": False}
        file["post_processor"] = {"type": "RobertaProcessing", "trim_offsets": True, **ends}
    return _with_added_tokens(file | {"added_tokens": usual}, stored, roles)


def sentencepiece_model_file(stored: Stored, family: str, data: bytes) -> dict[str, Any]:
    """XLM-R moves every id up by one, to make room for padding. T5 appends its sentinels, the last one first."""
    model, settings = sentencepiece_model.parse(sentencepiece_model.source_of(data)), stated_settings(stored)
    if family not in ("xlmroberta", "t5", "mt5") or not sentencepiece_model.is_plain_unigram(model):
        raise _unsupported(stored, f"a {family} model")
    if (
        settings.get("add_prefix_space") is False
        or settings.get("add_bos_token")
        or settings.get("add_eos_token") is False
    ):
        raise _unsupported(stored, "a model that changes its family's leading space or template")
    scored = [(entry.piece, entry.score) for entry in model.pieces]
    templates: tuple[str | None, str, str | None]
    if family == "xlmroberta":
        roles, templates, first, last = (
            _XLM_R_ROLES,
            ("<s>", "</s>", "</s>"),
            ["<s>", "<pad>", "</s>", "<unk>"],
            ["<mask>"],
        )
    else:
        roles, templates, first = _T5_ROLES, (None, "</s>", None), list(_T5_ROLES.values())
        last = [f"<extra_id_{number}>" for number in reversed(range(settings.get("extra_ids", _T5_SENTINELS)))]
    if {piece for piece, _ in scored[:3]} - set(first):
        raise _unsupported(stored, f"a {family} model with other special tokens than its family's")
    scored = [*((token, 0.0) for token in first), *scored[3:], *((token, 0.0) for token in last)]
    charsmap = base64.b64encode(model.normalizer_spec.precompiled_charsmap).decode()
    file = token_lists.tokenizer_file(
        {"type": "Unigram", "unk_id": first.index("<unk>"), "vocab": scored},
        normalizer={"type": "Precompiled", "precompiled_charsmap": charsmap} if charsmap else None,
        pre_tokenizer={"type": "Sequence", "pretokenizers": [{"type": "WhitespaceSplit"}, METASPACE]},
        post_processor=token_lists.template(dict(zip(first, range(len(first)), strict=True)), *templates),
        decoder=METASPACE,
    )
    added = [{"content": token, "special": True} for token in first + last]
    return _with_added_tokens(file | {"added_tokens": added}, stored, roles)
