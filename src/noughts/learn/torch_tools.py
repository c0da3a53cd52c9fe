"""What the torch learners share."""

import math
from collections.abc import Iterable
from typing import Annotated, Any, Literal

import torch
from pydantic import AfterValidator, Field
from torch import Tensor, nn
from torch.optim.adamw import adamw

from noughts.support.errors import NoughtsError

_ADAM = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "amsgrad": False, "maximize": False}


def _devices() -> list[str]:
    """Best first."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    return [*filter(present.get, present), "cpu"]


def _present(device: str) -> str:
    if device not in ("auto", *_devices()):
        raise ValueError(f"it is '{device}', but torch sees no such device. Use 'auto'")
    return device


Device = Annotated[
    Literal["auto", "cpu", "cuda", "mps"],
    AfterValidator(_present),
    Field(description="`auto` is CUDA or Apple's MPS where there is one."),
]
Width = Annotated[int, Field(ge=1, le=4096)]
LearningRate = Annotated[float, Field(gt=0, le=100)]


def pick_device(device: Device) -> torch.device:
    return torch.device(_devices()[0] if device == "auto" else device)


def perceptron(layers: Iterable[tuple[int, int]], dropout: float = 0.0) -> nn.Sequential:
    """From each layer's inputs and outputs, with a ReLU between them."""
    between = nn.Sequential(nn.ReLU(), nn.Dropout(dropout)) if dropout else nn.ReLU()
    parts = [part for sizes in layers for part in (nn.Linear(*sizes), between)]
    return nn.Sequential(*parts[:-1])


class Adam:
    """torch's fused AdamW. Its own class imports the compiler, which costs each stage 2 s."""

    def __init__(self, network: nn.Module, rate: float, **options: float) -> None:
        self.rate, self._weights = rate, list[Tensor](network.parameters())
        self._means, self._squares = (list(map(torch.zeros_like, self._weights)) for _ in range(2))
        self._steps = [weight.new_zeros(()) for weight in self._weights]
        self._options: dict[str, Any] = _ADAM | {"weight_decay": 0, "fused": True} | options

    def descend(self, loss: Tensor) -> None:
        # The fused step reads a gradient in its weight's own layout.
        gradients = [part.contiguous() for part in torch.autograd.grad(loss, self._weights)]
        state = self._means, self._squares, list[Tensor](), self._steps
        with torch.no_grad():
            adamw(self._weights, gradients, *state, lr=self.rate, **self._options)


def half_cosine(done: float) -> float:
    """From 1 down to 0, as `done` goes from 0 to 1."""
    return (1 + math.cos(math.pi * done)) / 2


def finite_loss(loss: float, step: int) -> float:
    if not math.isfinite(loss):
        raise NoughtsError(
            f"training diverged: the loss is {loss} at step {step}. Lower `learning_rate`."
        )
    return loss
