"""What Transformers keeps beside a vocabulary: the roles of special tokens, a chat template, a length limit."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from wordgrain.errors import WordgrainError
from wordgrain.io.reading import parse_json
from wordgrain.subword.formats.locating import MODEL_FILE, ROLES_FILE, SETTINGS_FILE, TEMPLATE_FILE, Stored
from wordgrain.subword.model.vocabulary import Vocabulary

PLAIN_SETTINGS = {"tokenizer_class": "PreTrainedTokenizerFast"}  # Transformers then takes tokenizer.json as it is.
PLAIN_NAMES = ["model_max_length", "padding_side", "truncation_side", "model_input_names", "chat_template"]
PLAIN_NAMES += ["clean_up_tokenization_spaces", "split_special_tokens"]
_LISTS = ("extra_special_tokens", "additional_special_tokens")
_USUAL_NAMES = {
    "bos_token": ("<s>", "<|begin_of_text|>", "<bos>", "<|endoftext|>"),
    "eos_token": ("</s>", "<|end_of_text|>", "<eos>", "<|endoftext|>"),
    "unk_token": ("[UNK]", "<unk>"),
    "pad_token": ("[PAD]", "<pad>", "<|pad|>"),
    "cls_token": ("[CLS]",),
    "sep_token": ("[SEP]",),
    "mask_token": ("[MASK]", "<mask>"),
}
# What a family's class in Transformers sets by default, beyond the usual names.
_AS_ROBERTA = {"cls_token": "<s>", "sep_token": "</s>"}
_CLASS_DEFAULTS: dict[str, dict[str, Any]] = {
    **dict.fromkeys(["roberta", "xlmroberta", "camembert", "bart", "mpnet"], _AS_ROBERTA),
    "gpt2": {"unk_token": "<|endoftext|>"},
    "distilbert": {"model_input_names": ["input_ids", "attention_mask"]},
}
_PLAIN_FAMILIES = ("", "pretrained", "tokenizersbackend", "wordgrain")


def companion(stored: Stored, name: str) -> dict[str, Any]:
    """A JSON file beside the vocabulary. It is empty if there is none."""
    where = str(Path(stored.path.parent, name))
    if not isinstance(content := parse_json(stored.beside.get(name, b"{}"), where), dict):
        raise WordgrainError(f"{where}: it must hold one JSON object; get it again")
    return content


def stated_settings(stored: Stored) -> dict[str, Any]:
    """As in Transformers, the older file of roles counts only where the settings do not list the added tokens."""
    settings = companion(stored, SETTINGS_FILE)
    return settings if "added_tokens_decoder" in settings else settings | companion(stored, ROLES_FILE)


def family_of(stored: Stored) -> str:
    """The name by which Transformers would choose a class, such as `xlmroberta`. It is empty if there is none."""
    settings, model = companion(stored, SETTINGS_FILE), companion(stored, MODEL_FILE)
    name = settings.get("tokenizer_class") or model.get("tokenizer_class") or model.get("model_type") or ""
    return re.sub(r"Tokenizer(Fast)?$|[-_]", "", str(name)).lower()


def content_of(token: Any) -> Any:
    """Settings give a token as its text, or as an object with its flags too."""
    return token.get("content") if isinstance(token, dict) else token


def listed_tokens(settings: dict[str, Any]) -> list[Any]:
    """The special tokens that have no role."""
    return [token for name in _LISTS if isinstance(settings.get(name), list) for token in settings[name]]


def usual_settings(special: Collection[str]) -> dict[str, Any]:
    """Roles by the names that special tokens usually have."""
    settings: dict[str, Any] = {
        role: name for role, names in _USUAL_NAMES.items() for name in reversed(names) if name in special
    }
    if "cls_token" in settings:
        settings["model_input_names"] = ["input_ids", "token_type_ids", "attention_mask"]
    return settings


def read_model_settings(stored: Stored, vocabulary: Vocabulary) -> dict[str, Any]:
    """The settings that change no id. A role whose token the vocabulary lacks is left out, as it would add one."""
    stated, family, settings = stated_settings(stored), family_of(stored), dict[str, Any]()
    if family not in _PLAIN_FAMILIES:
        settings = usual_settings({vocabulary.tokens[token] for token in vocabulary.special})
        settings |= _CLASS_DEFAULTS.get(family, {})
    settings |= {name: stated[name] for name in PLAIN_NAMES if stated.get(name) is not None}
    if isinstance(named := stated.get("extra_special_tokens"), dict):
        stated |= named
    settings |= {name: content_of(own) for name, own in stated.items() if _is_role(name)}
    if listed := [token for token in map(content_of, listed_tokens(stated)) if token in vocabulary.ids]:
        settings["extra_special_tokens"] = listed
    if templates := _chat_templates(stored):
        settings["chat_template"] = templates
    return {name: own for name, own in settings.items() if not _is_role(name) or own is None or own in vocabulary.ids}


def _chat_templates(stored: Stored) -> str | list[dict[str, str]]:
    """The templates that have files of their own, as a settings file holds them: the default alone, or all by name."""
    templates = [
        {"name": "default" if name == TEMPLATE_FILE else Path(name).stem, "template": data.decode()}
        for name, data in stored.beside.items()
        if name.endswith(".jinja")
    ]
    return templates[0]["template"] if [one["name"] for one in templates] == ["default"] else templates


def _is_role(name: str) -> bool:
    return name.endswith("_token") and not name.startswith("add_")


def check_model_settings(settings: Any) -> dict[str, Any]:
    """A saved file's settings go to Transformers as keywords, so only ours are taken."""
    if not all(_is_role(name) or name in (*PLAIN_NAMES, "extra_special_tokens") for name in settings.keys()):  # noqa: SIM118
        raise WordgrainError("its settings have an entry that this release does not know; upgrade wordgrain")
    return settings
