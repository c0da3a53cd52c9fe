"""What the torch learners share."""

import math
from collections.abc import Iterable
from typing import Annotated, Literal

import torch
from pydantic import AfterValidator, Field
from torch import nn

from noughts.runtime.errors import NoughtsError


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
