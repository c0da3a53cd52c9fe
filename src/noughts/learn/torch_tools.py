"""What the torch learners share."""

import math
from collections.abc import Iterable
from typing import Annotated, Literal

import torch
from pydantic import AfterValidator, Field
from torch import nn

from noughts.runtime.errors import NoughtsError


def _present(device: str) -> str:
    if device == "cuda" and not torch.cuda.is_available():
        raise ValueError("it is 'cuda', but torch sees no CUDA device. Use 'auto'")
    return device


Device = Annotated[
    Literal["auto", "cpu", "cuda"],
    AfterValidator(_present),
    Field(description="`auto` is CUDA where there is one."),
]
Width = Annotated[int, Field(ge=1, le=4096)]


def pick_device(device: Device) -> torch.device:
    return torch.device("cuda" if device != "cpu" and torch.cuda.is_available() else "cpu")


def perceptron(layers: Iterable[tuple[int, int]], dropout: float = 0.0) -> nn.Sequential:
    """From each layer's inputs and outputs, with a ReLU between them."""
    between = nn.Sequential(nn.ReLU(), nn.Dropout(dropout)) if dropout else nn.ReLU()
    parts = [part for sizes in layers for part in (nn.Linear(*sizes), between)]
    return nn.Sequential(*parts[:-1])


def adam(network: nn.Module, rate: float, weight_decay: float = 0.0) -> torch.optim.Optimizer:
    return torch.optim.AdamW(network.parameters(), rate, weight_decay=weight_decay, fused=True)


def descend(optimiser: torch.optim.Optimizer, loss: torch.Tensor) -> None:
    optimiser.zero_grad()
    loss.backward()  # type: ignore[no-untyped-call]
    optimiser.step()


def finite_loss(loss: float, epoch: int) -> float:
    if not math.isfinite(loss):
        raise NoughtsError(
            f"training diverged: the loss is {loss} in epoch {epoch}. Lower `learning_rate`."
        )
    return loss
