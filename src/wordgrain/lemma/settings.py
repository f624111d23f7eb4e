"""How a transformer is fine-tuned."""

from dataclasses import dataclass
from numbers import Integral, Real

from wordgrain.errors import WordgrainError, choose
from wordgrain.lemma.schemes import SCHEMES
from wordgrain.subword.model.methods import METHODS

CHECKPOINT_SUFFIX = ".checkpoint"


@dataclass
class Settings:
    """With no `method`, the backbone's own tokenizer cuts the words. `batch_size` counts sentences."""

    backbone: str = "FacebookAI/xlm-roberta-base"
    scheme: str = "udpipe"
    method: str | None = None
    lossless: bool = True
    epochs: int = 5
    batch_size: int = 16
    learning_rate: float = 1e-4
    weight_decay: float = 0.01
    seed: int = 0

    def __post_init__(self) -> None:
        self.backbone = str(self.backbone)
        self.scheme = choose(self.scheme, SCHEMES, "scheme")
        self.method = self.method and choose(self.method, METHODS, "method")
        rates = self.learning_rate, self.weight_decay
        are_numbers = isinstance(self.batch_size, Integral) and all(isinstance(rate, Real) for rate in rates)
        if not (are_numbers and self.batch_size >= 1 and 0 < self.learning_rate < 1 and 0 <= self.weight_decay < 1):
            raise WordgrainError(
                f"the batch size is {self.batch_size}, the learning rate {self.learning_rate} and the weight decay "
                f"{self.weight_decay}; give a batch of at least one sentence, and rates between 0 and 1"
            )
