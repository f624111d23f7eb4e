"""Fine-tuning an encoder to label words with edit scripts."""

import functools
import math
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from wordgrain.errors import WordgrainError
from wordgrain.io.digests import fingerprint
from wordgrain.jit.memory import I64
from wordgrain.lemma.fast.kernels.state import MAX_WORD
from wordgrain.lemma.neural import windows
from wordgrain.lemma.neural.checkpoints import State
from wordgrain.lemma.neural.encoder import Encoder, choose_device, half_type, logits_of
from wordgrain.lemma.neural.tagger import Tagger, TrainingWords, normalized
from wordgrain.lemma.schemes import edit_script
from wordgrain.lemma.settings import CHECKPOINT_SUFFIX, Settings
from wordgrain.lemma.treebank import Pairs
from wordgrain.progress import note, progress

_WARM_UP = 0.06  # of all steps; the rate then falls in a straight line
_HEAD_RATE = 20  # times the encoder's: the new layer starts from nothing
_CHECKPOINT_SECONDS = 600
_UNLABELLED, _UNSEEN_LABEL = -100, -1


def label_of(form: str, lemma: str | None, scheme: str, lossless: bool) -> str | None:
    """None for a word that is unlabelled, or too long to learn from."""
    if not lemma or len(form) > MAX_WORD:
        return None
    return edit_script(normalized(form), normalized(lemma), scheme, lossless=lossless)


class _Data:
    """Sentences in NFC, and the label of each word through all of them."""

    def __init__(self, sentences: Sequence[Pairs], settings: Settings) -> None:
        label = functools.cache(functools.partial(label_of, scheme=settings.scheme, lossless=settings.lossless))
        self.sentences = [[normalized(form) for form, _ in sentence] for sentence in sentences]
        self.labels = [label(form, lemma) for sentence in sentences for form, lemma in sentence]

    def targets(self, labels: Sequence[str]) -> I64:
        ids = {label: index for index, label in enumerate(labels)}
        return np.array([_UNLABELLED if label is None else ids.get(label, _UNSEEN_LABEL) for label in self.labels])


def _new_state(model: Any, settings: Settings) -> State:
    """The table of embeddings stays as it is. It is two thirds of XLM-R, and a treebank meets few of its rows."""
    model.get_input_embeddings().requires_grad_(False)
    weights = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    groups: dict[tuple[bool, bool], list[torch.Tensor]] = {}
    for name, weight in weights.items():
        groups.setdefault((name.startswith(model.base_model_prefix), weight.ndim > 1), []).append(weight)
    options = [
        {"params": own, "boost": 1 if is_encoder else _HEAD_RATE, "weight_decay": settings.weight_decay * is_matrix}
        for (is_encoder, is_matrix), own in groups.items()
    ]
    scaler = torch.amp.GradScaler(model.device.type, enabled=half_type(model.device) == torch.float16)
    return State(weights, torch.optim.AdamW(options, fused=model.device.type in ("cpu", "cuda")), scaler)


def _shuffled_batches(
    rows: list[windows.Window], count: int, random: np.random.Generator
) -> list[list[windows.Window]]:
    """`count` batches of nearly equal lengths, to spare padding. Noise makes them differ between epochs."""
    order = np.argsort([len(row.ids) for row in rows] * random.uniform(0.95, 1.05, len(rows)))
    parts = np.array_split(np.resize(order, max(count, len(rows))), count)
    return [[rows[at] for at in parts[part]] for part in random.permutation(count)]


def _targets_of(batch: Sequence[windows.Window], targets: I64, device: torch.device) -> torch.Tensor:
    return torch.tensor(targets[np.concatenate([window.words for window in batch])], device=device)


def _dev_scores(model: Any, rows: list[windows.Window], targets: I64) -> dict[str, float]:
    """The paper's accuracy of labels, and the loss over the labels that training has."""
    right, loss = 0, 0.0
    model.eval()
    for batch in windows.by_length(rows, 1024):
        with torch.no_grad():
            logits, own = logits_of(model, batch)[:, 0], _targets_of(batch, targets, model.device)
            right += int((logits.argmax(-1) == own).sum())
            loss += float(torch.nn.functional.cross_entropy(logits[own >= 0], own[own >= 0], reduction="sum"))
    return {
        "accuracy": right / max(1, int((targets != _UNLABELLED).sum())),
        "loss": loss / max(1, int((targets >= 0).sum())),
    }


def merit(scores: dict[str, float]) -> tuple[float, float]:
    """What the best epoch is chosen by: its accuracy on the dev data, and then its loss."""
    return scores["accuracy"], -scores["loss"]


class _Run:
    def __init__(self, train: _Data, dev: _Data, settings: Settings, device: torch.device) -> None:
        self.labels = [label for label, _ in Counter(filter(None, train.labels)).most_common()]
        torch.manual_seed(settings.seed % 2**63)
        words = [word for sentence in train.sentences for word in sentence]
        self.encoder = Encoder.load(settings.backbone, labels=self.labels).with_method(settings.method, words)
        self.state = _new_state(self.encoder.model.to(device), settings)
        self._train, self._settings = train, settings
        self._targets, self._dev_targets = train.targets(self.labels), dev.targets(self.labels)
        self._dev_rows = windows.cut(self.encoder.running_tokenizer, dev.sentences, self.encoder.width)
        rows = windows.cut(self.encoder.running_tokenizer, train.sentences, self.encoder.width)
        if not rows or not self.labels:
            raise WordgrainError(f"{settings.backbone}: its tokenizer leaves no word to learn from; check the treebank")
        self.epoch_steps = math.ceil(len(rows) / settings.batch_size)
        self.steps = self.epoch_steps * settings.epochs

    def batches(self, epoch: int) -> list[list[windows.Window]]:
        """The batches of one epoch. The words are cut afresh, since a random method draws anew in each."""
        random = np.random.default_rng([self._settings.seed, epoch])
        rows = windows.cut(
            self.encoder.tokenizer, self._train.sentences, self.encoder.width, int(random.integers(2**62))
        )
        return _shuffled_batches(rows, self.epoch_steps, random)

    def learn(self, batch: list[windows.Window]) -> None:
        """The first piece carries a word's label. The last, which holds its ending, is taught it too."""
        model, state = self.encoder.model.train(), self.state
        torch.manual_seed((self._settings.seed * 2**32 + state.step) % 2**63)  # A resumed run draws the same.
        share = (state.step + 0.5) / self.steps
        for group in state.optimizer.param_groups:
            group["lr"] = (
                self._settings.learning_rate * group["boost"] * min(share / _WARM_UP, (1 - share) / (1 - _WARM_UP))
            )
        targets = _targets_of(batch, self._targets, model.device).repeat_interleave(2)
        loss = torch.nn.functional.cross_entropy(logits_of(model, batch).flatten(0, 1), targets, reduction="sum")
        # Each word weighs the same, whether its batch is one of long sentences or of short ones.
        state.scaler.scale(loss * self.epoch_steps / (2 * len(self._targets))).backward()
        state.scaler.unscale_(state.optimizer)
        torch.nn.utils.clip_grad_norm_(state.weights.values(), 5.0)
        state.scaler.step(state.optimizer)
        state.scaler.update()
        state.optimizer.zero_grad()
        state.step += 1

    def end_epoch(self) -> None:
        state = self.state
        if self._dev_rows:
            state.history.append(_dev_scores(self.encoder.model, self._dev_rows, self._dev_targets))
            if max(state.history, key=merit) is state.history[-1]:
                state.best = {name: weight.detach().to("cpu", copy=True) for name, weight in state.weights.items()}


def train(
    train: Sequence[Pairs],
    dev: Sequence[Pairs],
    settings: Settings,
    device: str | None,
    checkpoints: Path | None,
    verbose: bool,
) -> tuple[Tagger, list[dict[str, float]]]:
    """The tagger of the best epoch on dev, or of the last, and the dev scores of each.

    A run with the same data and settings resumes from its file in `checkpoints`.
    """
    chosen = choose_device(device)
    path = checkpoints and checkpoints / f"{fingerprint([train, dev, asdict(settings)])}{CHECKPOINT_SUFFIX}"
    with torch.random.fork_rng([chosen] if chosen.type == "cuda" else []), progress("Fine-tuning", verbose) as report:
        run = _Run(_Data(train, settings), _Data(dev, settings), settings, chosen)
        state, saved_at = run.state, time.monotonic()
        if path and path.is_file():
            state.restore(path)
        while state.step < run.steps:
            epoch, done = divmod(state.step, run.epoch_steps)
            for batch in run.batches(epoch)[done:]:
                run.learn(batch)
                if is_last := state.step % run.epoch_steps == 0:
                    run.end_epoch()
                    if verbose and state.history:
                        note(
                            "epoch {}: dev label accuracy {accuracy:.2%}, loss {loss:.4f}".format(
                                epoch + 1, **state.history[-1]
                            )
                        )
                if path and (is_last or time.monotonic() > saved_at + _CHECKPOINT_SECONDS):
                    state.save(path)
                    saved_at = time.monotonic()
                report(state.step / run.steps)
    if state.best:
        state.set_weights(state.best)
    pairs = [(normalized(form), normalized(lemma)) for sentence in train for form, lemma in sentence if lemma]
    words = TrainingWords(*map(frozenset, zip(*pairs, strict=True)))
    return Tagger(run.encoder, run.labels, settings.scheme, words, device), state.history
