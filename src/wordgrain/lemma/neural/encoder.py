"""A Transformers model for token classification, with the tokenizer that feeds it."""

import copy
import functools
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from wordgrain.errors import WordgrainError, shown
from wordgrain.io.arguments import Texts
from wordgrain.io.ledger import will_read
from wordgrain.io.paths import PathLike
from wordgrain.io.sources import refuse_local_name
from wordgrain.io.writing import write_json
from wordgrain.lemma.neural.windows import Window
from wordgrain.subword.formats import storage
from wordgrain.subword.formats.locating import SETTINGS_FILE
from wordgrain.subword.formats.model_settings import PLAIN_SETTINGS
from wordgrain.subword.model.methods import PLAIN_METHOD_OF, SCORED_METHODS
from wordgrain.subword.tokenizer import Tokenizer

MAX_WIDTH = 512
_TOKENIZER_FILE = "tokenizer.json"


def choose_device(device: str | None) -> torch.device:
    try:
        chosen = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        torch.zeros(1, device=chosen).item()
    except Exception as error:  # Its class depends on the device and on the build of torch.
        reason = str(error).splitlines()[0]
        raise WordgrainError(f"the device {shown(device)} cannot be used ({reason}); try cpu") from error
    return chosen


def half_type(device: torch.device) -> torch.dtype | None:
    """The 16-bit type that this device multiplies in hardware. Emulating one is slower than 32 bits."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    has_bfloat16 = device.type == "cpu" and any(torch.cpu.get_capabilities().get(x) for x in ("avx512_bf16", "bf16"))
    return torch.bfloat16 if has_bfloat16 else None


@contextmanager
def _quietly(source: PathLike, task: str) -> Iterator[None]:
    """Transformers reports each new layer and draws its own bars, and fails with errors of many libraries."""
    logging: Any = transformers.utils.logging
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except WordgrainError:
        raise
    except Exception as error:
        raise WordgrainError(f"{source}: cannot {task}: {' '.join(str(error).split())[:400]}") from error
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


def _check_source(source: PathLike) -> None:
    """Transformers opens a folder's files itself, and would send a mistyped path to the hub."""
    if Path(source).is_dir():
        for file in Path(source).iterdir():
            will_read(file)
    else:
        refuse_local_name(str(source), "vocabularies")


def load_tokenizers(source: PathLike) -> tuple[Tokenizer, Any]:
    """Ours and the library's. Each word is cut apart from the others, so a byte-level vocabulary adds its space."""
    _check_source(source)
    with _quietly(source, "load its tokenizer"):
        library = transformers.AutoTokenizer.from_pretrained(source, add_prefix_space=True, trust_remote_code=False)
        return Tokenizer(*storage.from_library_file(json.loads(library.backend_tokenizer.to_str()))), library


@dataclass
class Encoder:
    """`library_tokenizer` is the backbone's own. It is None where ours cuts words by another method."""

    model: Any
    tokenizer: Tokenizer
    library_tokenizer: Any

    @classmethod
    def load(cls, source: PathLike, *, labels: Sequence[str] | None = None, has_method: bool = False) -> Encoder:
        """A trained model's folder or, with `labels`, a backbone that gets a new layer for them."""
        _check_source(source)
        head: dict[str, Any] = {}
        if labels is not None:
            head = {"id2label": dict(enumerate(labels)), "label2id": {label: at for at, label in enumerate(labels)}}
        with _quietly(source, "load it as an encoder"):
            model, report = transformers.AutoModelForTokenClassification.from_pretrained(
                source,
                dtype=torch.float32,
                trust_remote_code=False,
                output_loading_info=True,
                ignore_mismatched_sizes=labels is not None,
                **head,
            )
            lacking = [*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])]
            if labels is not None:  # Only the new layer may start from nothing.
                lacking = [key for key in lacking if key.startswith(model.base_model_prefix) and "pooler" not in key]
            if lacking:
                raise WordgrainError(f"{source}: it has no weights for {min(lacking)}; get it again")
        tokenizers = (Tokenizer.load(Path(source, _TOKENIZER_FILE)), None) if has_method else load_tokenizers(source)
        return cls(model, *tokenizers)._checked(source)

    def _checked(self, source: PathLike) -> Encoder:
        size, rows = self.tokenizer.vocab_size, self.model.get_input_embeddings().num_embeddings
        if not rows // 2 <= size <= rows:
            raise WordgrainError(f"{source}: its tokenizer has {size} tokens, but the model {rows}; add the right one")
        return self

    def with_method(self, method: str | None, words: Sequence[str]) -> Encoder:
        """`words` give scores to a vocabulary that has none, for a method that needs them."""
        if method in (None, self.tokenizer.method):
            return self
        tokenizer = self.tokenizer
        if method in SCORED_METHODS and method not in tokenizer.methods:
            tokenizer = tokenizer.fit(Texts(words))
        return Encoder(self.model, tokenizer.with_method(method), None)

    def save(self, folder: Path) -> None:
        """Under another method, tokenizer.json is in our format: Transformers fails, and does not cut otherwise."""
        with _quietly(folder, "write the model"):
            self.model.save_pretrained(folder)
            if self.library_tokenizer is not None:
                self.library_tokenizer.save_pretrained(folder)
            else:
                self.tokenizer.save(folder / _TOKENIZER_FILE)
                write_json(folder / SETTINGS_FILE, PLAIN_SETTINGS)

    @functools.cached_property
    def running_tokenizer(self) -> Tokenizer:
        """The tokenizer for lemmatizing. A method that draws at random is for training alone."""
        plain = PLAIN_METHOD_OF.get(self.tokenizer.method)
        return self.tokenizer if plain is None else self.tokenizer.with_method(plain)

    @property
    def width(self) -> int:
        """The most ids in a row. RoBERTa's kin spend two of their positions on padding."""
        return min(getattr(self.model.config, "max_position_embeddings", MAX_WIDTH + 2) - 2, MAX_WIDTH)


def for_running(model: Any, device: torch.device) -> Any:
    """A copy whose matrices have 16 bits where that is faster. It shares all other weights."""
    model, half = model.to(device).eval(), half_type(device)
    if half is None:
        return model
    weights = {id(weight): weight for weight in model.parameters()}
    for layer in model.modules():
        if isinstance(layer, torch.nn.Linear):
            weights |= {id(own): torch.nn.Parameter(own.detach().to(half), False) for own in layer.parameters()}
    return copy.deepcopy(model, weights)


def logits_of(model: Any, windows: Sequence[Window]) -> torch.Tensor:
    """The scores of all labels at the first and the last piece of these windows' words: [word, 2, label]."""
    lengths = np.array([len(window.ids) for window in windows])
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.full(mask.shape, model.config.pad_token_id or 0)
    ids[mask] = np.concatenate([window.ids for window in windows])
    places = np.concatenate([window.ends + row * mask.shape[1] for row, window in enumerate(windows)])
    device, half = model.device, half_type(model.device)
    with torch.autocast(device.type, half, enabled=half is not None):
        output = model(input_ids=torch.tensor(ids, device=device), attention_mask=torch.tensor(mask, device=device))
    return output.logits.flatten(0, 1)[torch.tensor(places, device=device)].float()
