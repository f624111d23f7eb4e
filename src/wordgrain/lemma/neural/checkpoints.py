"""The state of a run of fine-tuning, in one file from which it resumes."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from wordgrain.errors import WordgrainError
from wordgrain.io.drafts import drafting


@dataclass
class State:
    """`history` has the dev scores of each finished epoch, and `best` the weights of the best one."""

    weights: dict[str, torch.Tensor]
    optimizer: torch.optim.Optimizer
    scaler: Any  # It scales the loss in float16, and adapts as training goes on.
    step: int = 0
    history: list[dict[str, float]] = field(default_factory=list)
    best: dict[str, torch.Tensor] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        tensors = {f"weights/{name}": weight for name, weight in self.weights.items()}
        tensors |= {f"best/{name}": weight for name, weight in self.best.items()}
        for index, moments in self.optimizer.state_dict()["state"].items():
            tensors |= {f"{index}/{name}": moment for name, moment in moments.items()}
        facts = {"progress": json.dumps([self.step, self.history]), "scaler": json.dumps(self.scaler.state_dict())}
        with drafting(path) as draft:
            try:
                safetensors.torch.save_file(tensors, draft, facts)
            except safetensors.SafetensorError as error:
                raise WordgrainError(f"{path}: cannot write the checkpoint ({error}); is the disk full?") from error

    def restore(self, path: Path) -> None:
        groups: dict[str, dict[str, Any]] = {}
        try:
            with safetensors.safe_open(path, "pt") as file:
                self.step, self.history = json.loads(file.metadata()["progress"])
                if scaling := json.loads(file.metadata().get("scaler", "{}")):
                    self.scaler.load_state_dict(scaling)
                for key in file.keys():  # noqa: SIM118
                    group, _, name = key.partition("/")
                    groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
            self.set_weights(groups.pop("weights"))
        except (safetensors.SafetensorError, KeyError, TypeError, RuntimeError) as error:
            raise WordgrainError(f"{path}: the checkpoint is damaged ({error}); delete it to start again") from error
        self.best = groups.pop("best", {})
        moments = {int(index): own for index, own in groups.items()}
        self.optimizer.load_state_dict({**self.optimizer.state_dict(), "state": moments})

    def set_weights(self, weights: dict[str, torch.Tensor]) -> None:
        for name, weight in self.weights.items():
            weight.data.copy_(weights[name])
