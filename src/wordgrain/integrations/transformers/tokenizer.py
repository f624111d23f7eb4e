"""The tokenizer that Transformers calls."""

import functools
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import transformers
from transformers import AddedToken, BatchEncoding, PreTrainedTokenizerBase

import wordgrain
from wordgrain.errors import WordgrainError, shown
from wordgrain.integrations.transformers import conventions
from wordgrain.integrations.transformers.encodings import Encoded, Encodings
from wordgrain.integrations.transformers.rows import Rows, kept_lengths, overflowing
from wordgrain.io.writing import write_json
from wordgrain.subword.formats import storage
from wordgrain.subword.formats.exporting import library_file
from wordgrain.subword.formats.huggingface import ADDED_FLAGS
from wordgrain.subword.text.pipeline import library_parts
from wordgrain.subword.tokenizer import Tokenizer

_FILES = {"wordgrain_file": "wordgrain.json"}
# By their names in a call's result, then in an Encoding.
_FIELDS = {"input_ids": "ids", "token_type_ids": "type_ids", "offset_mapping": "offsets"}
_FIELDS |= {"attention_mask": "attention_mask", "special_tokens_mask": "special_tokens_mask"}


def to_transformers(tokenizer: Tokenizer, **settings: Any) -> WordgrainTokenizer:
    """`settings`, such as `pad_token` or `model_max_length`, are those of `AutoTokenizer.from_pretrained`."""
    vocabulary, method, found = conventions.look_up(tokenizer.vocabulary, tokenizer.inference, settings)
    own = tokenizer if vocabulary is tokenizer.vocabulary else Tokenizer(vocabulary, method)
    return WordgrainTokenizer(own, **found | settings)


class WordgrainTokenizer(PreTrainedTokenizerBase):  # type: ignore[misc]
    """Make one with `to_transformers`, or with `from_pretrained` on a folder that `save_pretrained` wrote."""

    vocab_files_names = _FILES
    is_fast = True

    def __init__(self, tokenizer: Tokenizer | None = None, wordgrain_file: str | None = None, **settings: Any) -> None:
        if tokenizer is None and wordgrain_file is None:
            raise WordgrainError(f"there is no {_FILES['wordgrain_file']} to load; use to_transformers")
        self._use(tokenizer or Tokenizer.load(Path(str(wordgrain_file))))
        settings.pop("added_tokens_decoder", None)
        super().__init__(**settings)
        self.add_tokens([token for token in self.all_special_tokens if token not in self.get_added_vocab()], True)

    def _use(self, tokenizer: Tokenizer) -> None:
        vocabulary = conventions.with_control_tokens(tokenizer.vocabulary)
        self.wordgrain = tokenizer if vocabulary is tokenizer.vocabulary else Tokenizer(vocabulary, tokenizer.inference)
        self._components = conventions.library_components(vocabulary)
        self._templates = {
            (is_pair, is_marked): conventions.template(self._components, is_pair, is_marked)
            for is_pair in (False, True)
            for is_marked in (False, True)
        }

    def __reduce__(self) -> tuple[Any, ...]:
        state = {name: value for name, value in vars(self).items() if name not in ("_components", "_templates")}
        return wordgrain.unpickle, ("WordgrainTokenizer", state)

    @classmethod
    def _from_pickle(cls, state: dict[str, Any]) -> WordgrainTokenizer:
        adapter: WordgrainTokenizer = cls.__new__(cls)
        adapter.__setstate__(state)
        return adapter

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._use(self.wordgrain)

    def __len__(self) -> int:
        return self.wordgrain.vocab_size

    @property
    def vocab_size(self) -> int:
        """The number of tokens, without those that were added past the model's end."""
        vocabulary = self.wordgrain.vocabulary
        return len(self) - len(vocabulary.hidden & {token.id for token in vocabulary.added})

    def get_vocab(self) -> dict[str, int]:
        return dict(self.wordgrain.vocabulary.ids)

    def get_added_vocab(self) -> dict[str, int]:
        return {token.content: token.id for token in self.wordgrain.vocabulary.added}

    vocab = property(get_vocab)
    added_tokens_encoder = property(get_added_vocab)

    @property
    def added_tokens_decoder(self) -> dict[int, AddedToken]:
        return {
            token.id: AddedToken(token.content, **{flag: getattr(token, flag) for flag in ADDED_FLAGS})
            for token in self.wordgrain.vocabulary.added
        }

    def _library_file(self, task: str) -> dict[str, Any]:
        """The vocabulary as a tokenizer.json, to change and hand to `_use_file`."""
        try:
            return library_file(*storage.from_source(self.wordgrain.vocabulary.source))
        except WordgrainError:
            raise WordgrainError(f"cannot {task} this vocabulary; load its model's folder or hub name") from None

    def _use_file(self, file: dict[str, Any]) -> None:
        self._use(Tokenizer(*conventions.rebuilt(file, self.wordgrain.inference, self.wordgrain.vocabulary)))

    def _add_tokens(self, new_tokens: Sequence[Any], special_tokens: bool = False) -> int:
        """As in the library, a token that is added again takes its new flags, but stays special if it was."""
        known = {token.content: token._asdict() for token in self.wordgrain.vocabulary.added}
        entries = {}
        for token in new_tokens:
            token = AddedToken(token, special=special_tokens) if isinstance(token, str) else token
            flags, older = {flag: getattr(token, flag) for flag in ADDED_FLAGS}, known.get(token.content, {})
            flags["special"] = special_tokens or token.special or older.get("special", False)
            if token.content and not flags.items() <= older.items():
                entries[token.content] = {"content": token.content, **flags}
        if entries:
            file = self._library_file(f"add {shown(next(iter(entries)))} to")
            listed = {entry["content"]: entry for entry in file["added_tokens"]} | entries
            self._use_file(file | {"added_tokens": list(listed.values())})
        return len(entries)

    def _has_end(self, side: int, token: int | None) -> bool:
        return token in self.wordgrain.vocabulary.template[side]

    def _set_ends(self, has_bos: bool, has_eos: bool) -> None:
        if (has_bos, has_eos) != (self.add_bos_token, self.add_eos_token):
            start = [(self.bos_token, self.bos_token_id)] if has_bos and self.bos_token else []
            end = [(self.eos_token, self.eos_token_id)] if has_eos and self.eos_token else []
            file = self._library_file("change the template of")
            self._use_file(file | {"post_processor": conventions.template_around(start, end)})

    add_bos_token: Any = property(
        lambda self: self._has_end(0, self.bos_token_id), lambda self, on: self._set_ends(bool(on), self.add_eos_token)
    )
    add_eos_token: Any = property(
        lambda self: self._has_end(1, self.eos_token_id), lambda self, on: self._set_ends(self.add_bos_token, bool(on))
    )

    def _convert_id_to_token(self, index: int) -> str | None:
        return self.wordgrain.id_to_token(int(index))

    def _convert_token_to_id_with_added_voc(self, token: str) -> int | None:
        ids = self.wordgrain.vocabulary.ids
        return ids.get(token, ids.get(self.unk_token))

    def convert_ids_to_tokens(self, ids: Any, skip_special_tokens: bool = False) -> Any:
        if isinstance(ids, int | np.integer):
            return self.wordgrain.id_to_token(int(ids))
        skipped = set(self.all_special_ids) if skip_special_tokens else ()
        return [self.wordgrain.id_to_token(token) for token in map(int, ids) if token not in skipped]

    def convert_tokens_to_string(self, tokens: list[str]) -> str:
        """Decode tokens. Pipelines also pass whole words here, which need not be tokens."""
        if all(token in self.wordgrain.vocabulary.ids for token in tokens):
            return self.wordgrain.decode(self.convert_tokens_to_ids(tokens))
        decoder = library_parts({"decoder": self._components.get("decoder")}).decoder
        return " ".join(tokens) if decoder is None else decoder.decode(tokens)

    @property
    def _tokenizer(self) -> Any:
        """The pipeline for token classification looks here to tell which pieces continue a word."""
        return SimpleNamespace(model=SimpleNamespace(continuing_subword_prefix=self.wordgrain.vocabulary.continuation))

    def num_special_tokens_to_add(self, pair: bool = False) -> int:
        return len(self._templates[bool(pair), True]) - 1 - bool(pair)

    def tokenize(self, text: str, pair: str | None = None, add_special_tokens: bool = False, **options: Any) -> Any:
        return self.convert_ids_to_tokens(self.encode(text, pair, add_special_tokens, **options))

    def _decode(
        self, token_ids: Any, skip_special_tokens: bool = False, clean_up_tokenization_spaces: Any = None, **_: Any
    ) -> str:
        """As in the library, an id past the vocabulary is left out: models often have spare rows."""
        ids = token_ids["input_ids"] if isinstance(token_ids, dict) else np.atleast_1d(token_ids).tolist()
        ids = [token for token in ids if token < 0 or self.wordgrain.id_to_token(token)]
        text = self.wordgrain.decode(ids, skip_special_tokens=skip_special_tokens)
        cleans = (
            self.clean_up_tokenization_spaces if clean_up_tokenization_spaces is None else clean_up_tokenization_spaces
        )
        return self.clean_up_tokenization(text) if cleans and "merges" not in self.wordgrain.methods else text

    def _save_pretrained(
        self, save_directory: Any, file_names: Any, legacy_format: Any = None, filename_prefix: str | None = None
    ) -> tuple[str, ...]:
        """Without wordgrain, Transformers reads tokenizer.json. That gives the same ids, or cannot be read."""
        names = (_FILES["wordgrain_file"], "tokenizer.json")
        ours, theirs = (Path(save_directory, "-".join(filter(None, [filename_prefix, name]))) for name in names)
        self.wordgrain.save(ours)
        try:
            write_json(theirs, library_file(self.wordgrain.vocabulary, self.wordgrain.inference))
        except WordgrainError:
            self.wordgrain.save(theirs)
        return (*file_names, str(ours), str(theirs))

    def _encode_plus(
        self, text: Any, text_pair: Any = None, is_split_into_words: bool = False, **options: Any
    ) -> BatchEncoding:
        if options.get("sanitize_control_tokens"):
            raise WordgrainError("sanitize_control_tokens is not supported; use split_special_tokens")
        is_batch, is_pair, texts = _texts(text, text_pair, is_split_into_words)
        splits = options.get("split_special_tokens")
        parse_special = not (self.split_special_tokens if splits is None else splits)
        encode = functools.partial(Encoded, self.wordgrain, self._components, texts, is_split_into_words, parse_special)
        wanted, kind = self._wanted(options), options.get("return_tensors")
        if (
            len(texts) == 1
            and not is_split_into_words
            and (row := self._plain_row(texts[0], parse_special, wanted, options))
        ):
            encodings = Encodings(1, lambda: self._all_columns(one := encode(), self._lay_out(one, False, options)[0]))
            return BatchEncoding(
                {name: [own] for name, own in row.items()} if is_batch or kind else row, encodings, kind, n_sequences=1
            )
        encoded = encode()
        rows, samples = self._lay_out(encoded, is_pair, options)
        data = {name: rows.split(self._column(encoded, rows, _FIELDS[name]), kind is not None) for name in wanted}
        if options.get("return_length"):
            data["length"] = rows.widths.tolist()
        if samples is not None:
            data["overflow_to_sample_mapping"] = samples.tolist()
        longest = range(rows.widths.max(initial=0))
        self._eventual_warn_about_too_long_sequence(longest, options.get("max_length"), options.get("verbose", True))
        if not is_batch and kind is None and samples is None:
            data = {name: own if name == "length" else own[0] for name, own in data.items()}
        encodings = Encodings(len(rows.widths), functools.partial(self._all_columns, encoded, rows))
        return BatchEncoding(data, encodings, tensor_type=kind, n_sequences=1 + is_pair)

    def _plain_row(
        self, text: str, parse_special: bool, wanted: list[str], options: dict[str, Any]
    ) -> dict[str, Any] | None:
        """The result for one text that needs no cutting or padding. Setting up arrays would cost more than all else."""
        is_marked = bool(options.get("add_special_tokens", True))
        extras = ("pad_to_multiple_of", "return_overflowing_tokens", "return_length", "return_offsets_mapping")
        if (
            any(map(options.get, extras))
            or "special_tokens_mask" in wanted
            or options["padding_strategy"] == "max_length"
        ):
            return None
        if self.wordgrain.inference.is_random or any(slot.type_id for slot in self._templates[False, is_marked]):
            return None
        ids = self.wordgrain.encode(text, add_special_tokens=is_marked, parse_special=parse_special)
        if len(ids) > (options.get("max_length") or self.model_max_length):
            return None
        return {name: ids if name == "input_ids" else [int(name == "attention_mask")] * len(ids) for name in wanted}

    def _wanted(self, options: dict[str, Any]) -> list[str]:
        flags = {"token_type_ids": "return_token_type_ids", "attention_mask": "return_attention_mask"}
        flags |= {"special_tokens_mask": "return_special_tokens_mask", "offset_mapping": "return_offsets_mapping"}
        given = {name: options.get(flag) for name, flag in flags.items()}
        return [
            "input_ids",
            *(name for name, on in given.items() if on or (on is None and name in self.model_input_names)),
        ]

    def _lay_out(self, encoded: Encoded, is_pair: bool, options: dict[str, Any]) -> tuple[Rows, np.ndarray | None]:
        """The rows, and if overflowing tokens are wanted, the sample of each."""
        slots = self._templates[is_pair, bool(options.get("add_special_tokens", True))]
        starts, lengths = (array.reshape(-1, 1 + is_pair) for array in (encoded.starts[:-1], np.diff(encoded.starts)))
        truncation, padding = (options[name].value for name in ("truncation_strategy", "padding_strategy"))
        limit, kept, skipped, samples = options.get("max_length"), lengths, np.zeros_like(lengths), None
        if truncation != "do_not_truncate":
            kept = kept_lengths(lengths, options["max_length"] - len(slots) + 1 + is_pair, truncation)
        if options.get("return_overflowing_tokens") and len(lengths):
            samples, skipped, kept = overflowing(lengths, kept, options.get("stride", 0))
            starts, lengths = starts[samples], lengths[samples]
        rows = Rows(slots, starts + (lengths - skipped - kept if self.truncation_side == "left" else skipped), kept)
        if padding != "do_not_pad":
            on_left = (options.get("padding_side") or self.padding_side) == "left"
            rows.pad(limit if padding == "max_length" else None, options.get("pad_to_multiple_of"), on_left)
        return rows, samples

    def _column(self, encoded: Encoded, rows: Rows, name: str) -> np.ndarray:
        slots = rows.slots
        match name:
            case "ids":
                return rows.padded(rows.by_token(encoded.ids, [slot.token for slot in slots]), self.pad_token_id or 0)
            case "type_ids":
                return rows.padded(rows.by_slot([slot.type_id for slot in slots]), self.pad_token_type_id)
            case "attention_mask":
                return rows.padded(np.ones(rows.lengths.sum(), np.int64), 0)
            case "special_tokens_mask":
                return rows.padded(rows.by_slot([slot.sequence is None for slot in slots]), 1)
            case "offsets":
                return rows.padded(rows.by_token(encoded.offsets, [(0, 0)] * len(slots)), 0)
            case "words":
                return rows.padded(rows.by_token(encoded.words, [-1] * len(slots)), -1)
        return rows.padded(rows.by_slot([-1 if slot.sequence is None else slot.sequence for slot in slots]), -1)

    def _all_columns(self, encoded: Encoded, rows: Rows) -> dict[str, list[list[Any]]]:
        names = [*_FIELDS.values(), "words", "sequences"]
        columns = {name: rows.split(self._column(encoded, rows, name), False) for name in names}
        pieces = self.wordgrain.vocabulary.pieces
        return columns | {"tokens": [[pieces[token] for token in ids] for ids in columns["ids"]]}


def _texts(text: Any, second: Any, are_words: bool) -> tuple[bool, bool, list[Any]]:
    """Whether the input is a batch, whether of pairs, and all its texts in order."""

    def is_text(item: Any) -> bool:
        if are_words:
            return isinstance(item, list | tuple) and all(isinstance(word, str) for word in item[:1])
        return isinstance(item, str)

    if is_text(text) and (not second or is_text(second)):
        return False, bool(second), [text, second] if second else [text]
    if isinstance(text, list | tuple) and second is None and all(map(is_text, text)):
        return True, False, list(text)
    if isinstance(text, list | tuple) and (
        second is None or (isinstance(second, list | tuple) and len(second) == len(text))
    ):
        pairs = text if second is None else list(zip(text, second, strict=True))
        if all(isinstance(pair, list | tuple) and len(pair) == 2 and all(map(is_text, pair)) for pair in pairs):
            return True, True, [one for pair in pairs for one in pair]
    what = "list of words" if are_words else "string"
    raise WordgrainError(f"the text must be a {what} or a list of them, and text_pair must match it")


class _Configuration(transformers.PreTrainedConfig):  # type: ignore[misc]
    """AutoTokenizer learns a class's name only along with a configuration."""


transformers.AutoTokenizer.register(_Configuration, tokenizer_class=WordgrainTokenizer, exist_ok=True)
