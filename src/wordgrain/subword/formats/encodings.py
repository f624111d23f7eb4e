"""The published rank files: their names, patterns and special tokens, and how each is recognised."""

import hashlib
import heapq
import re

from wordgrain.errors import WordgrainError
from wordgrain.subword.text import families


def _named(first: int, names: str) -> dict[str, int]:
    return {f"<|{name}|>": first + index for index, name in enumerate(names.split())}


def _numbered(name: str, numbers: range) -> str:
    return " ".join(f"{name}_{number}" for number in numbers)


_R50K = families.R50K_PATTERN, _named(50256, "endoftext")
_HARMONY = (
    "startoftext endoftext reserved_200000 reserved_200001 return constrain reserved_200004 channel start end "
    f"message reserved_200009 reserved_200010 reserved_200011 call {_numbered('reserved', range(200013, 201088))}"
)
_LLAMA3 = (
    "begin_of_text end_of_text reserved_special_token_0 reserved_special_token_1 finetune_right_pad_id step_id "
    "start_header_id end_header_id eom_id eot_id python_tag image " + _numbered("reserved_special_token", range(2, 246))
)
_LLAMA4 = " ".join(
    [
        "begin_of_text end_of_text fim_prefix fim_middle fim_suffix header_start header_end eom eot step",
        _numbered("text_post_train_reserved_special_token", range(6)),
        "python_start python_end finetune_right_pad",
        _numbered("text_post_train_reserved_special_token", range(8, 69)),
        "image_start image_end",
        _numbered("vision_reserved_special_token", range(2)),
        "tile_x_separator tile_y_separator",
        _numbered("vision_reserved_special_token", range(2, 6)),
        "image vision_reserved_special_token_6 patch",
        _numbered("vision_reserved_special_token", range(7, 1048)),
        _numbered("reasoning_reserved_special_token", range(8)),
        "reasoning_thinking_start reasoning_thinking_end",
        _numbered("reserved_special_token", range(904)),
    ]
)
# By a hash of all its tokens and ranks: the encoding that a published file is taken for.
_BY_HASH = {
    "835acd3b6420b8f4": "r50k_base",
    "f0a947f6723584f9": "p50k_base",
    "7442c2d098df3786": "cl100k_base",
    "0248cd8793356f1c": "o200k_base",
    "6377cbf928241b0f": "llama3",
    "1857a9abef101440": "llama4",
    "c7ff29537b26fb36": "qwen",
}
# By a hash of a published file's first tokens, and then by its number of tokens: the names that fit it.
_KNOWN_START = 1024
_PUBLISHED: dict[str, dict[int, tuple[str, ...]]] = {
    "fed5cce1697a": {50256: ("r50k_base", "gpt2"), 50280: ("p50k_base", "p50k_edit", "gpt2", "r50k_base")},
    "f720857bfb89": {100256: ("cl100k_base",), 128000: ("llama3",)},
    "df839768b65f": {199998: ("o200k_base", "o200k_harmony")},
    "7323183d9c2c": {151643: ("qwen",)},
    "a604f7be5df2": {200000: ("llama4",)},
}
# By name: the pattern, and the special tokens.
ENCODINGS = {
    "gpt2": _R50K,
    "r50k_base": _R50K,
    "p50k_base": _R50K,
    "p50k_edit": (_R50K[0], _R50K[1] | _named(50281, "fim_prefix fim_middle fim_suffix")),
    "cl100k_base": (
        families.CL100K_PATTERN,
        _named(100257, "endoftext fim_prefix fim_middle fim_suffix") | _named(100276, "endofprompt"),
    ),
    "o200k_base": (families.O200K_PATTERN, _named(199999, "endoftext") | _named(200018, "endofprompt")),
    "o200k_harmony": (families.O200K_PATTERN, _named(199998, _HARMONY) | _named(200018, "endofprompt")),
    "llama3": (families.LLAMA3_PATTERN, _named(128000, _LLAMA3)),
    "llama4": (families.O200K_PATTERN, _named(200000, _LLAMA4)),
    "qwen": (families.QWEN_PATTERN, _named(151643, f"endoftext im_start im_end {_numbered('extra', range(205))}")),
}
PATTERN_ADVICE = f"give pattern= (--pattern) a regular expression or one of {', '.join(ENCODINGS)}"


def check_name(name: str, ranks: dict[str, int]) -> None:
    """A file that starts as a published one must be the named one, and whole. A file of one's own may take any name."""
    start = " ".join(heapq.nsmallest(_KNOWN_START, ranks, ranks.__getitem__))
    by_size = _PUBLISHED.get(hashlib.sha256(start.encode()).hexdigest()[:12], {})
    if by_size and name not in (names := by_size.get(len(ranks), ())):
        if names:
            raise WordgrainError(f"these are the ranks of {names[0]}, not of {name}; give that name as the pattern")
        raise WordgrainError(
            f"its {len(ranks):,} ranks are not those of {name}, though they start as a published file does; "
            "get the file again if it is cut short, or give a regular expression as the pattern"
        )


def recognise(ranks: dict[str, int]) -> str | None:
    """The name of the published file that has just these ranks, however it was saved."""
    listed = " ".join(f"{token} {rank}" for token, rank in sorted(ranks.items(), key=lambda item: item[1]))
    return _BY_HASH.get(hashlib.sha256(listed.encode()).hexdigest()[:16])


def name_in(pattern: str) -> str | None:
    """The encoding that a `pattern` argument names, or None if that is a regular expression."""
    if not re.fullmatch(r"[\w-]+", pattern):
        return None
    if (name := pattern if pattern in ENCODINGS else f"{pattern}_base") not in ENCODINGS:
        raise WordgrainError(f"no encoding is named {pattern}; {PATTERN_ADVICE}")
    return name
