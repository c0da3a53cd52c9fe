"""What the torch learners share: their settings, their optimiser and the supervised loop."""

import math
from collections.abc import Callable, Iterable
from typing import Annotated, Literal, NamedTuple, TypeVar

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.optim.lr_scheduler import LRScheduler

from noughts.support.errors import NoughtsError
from noughts.support.progress import notice

Batch = TypeVar("Batch")

# This logit is so low that a softmax gives it nothing and a max never picks it. Unlike minus
# infinity, it keeps a loss finite.
MASKED = -1e9


Device = Annotated[
    Literal["auto", "cpu", "cuda", "mps"],
    Field(description="`auto` is CUDA or Apple's MPS where there is one that works."),
]
Width = Annotated[int, Field(ge=1, le=4096)]
LearningRate = Annotated[float, Field(gt=0, le=100)]


def pick_device(device: Device) -> torch.device:
    """Finds the device to train on.

    A missing one is found only here, and not when `params.yaml` is checked, so that it stops no
    other entry.
    """
    is_seen = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if device == "auto":
        for name in filter(is_seen.get, is_seen):
            fault = _fault_of(name)
            if fault is None:
                return torch.device(name)
            notice(f"The device '{name}' is passed over, since {fault}.")
        return torch.device("cpu")

    if device != "cpu":
        fault = _fault_of(device) if is_seen[device] else "torch sees no such device"
        if fault:
            raise NoughtsError(f"device: it is '{device}', but {fault}. Use 'auto'.")
    return torch.device(device)


def _fault_of(device: str) -> str | None:
    """Tries a small product on a device, since torch also lists one that has no free memory."""
    try:
        square = torch.ones(256, 256, device=device)
        (square @ square).sum().item()
    # A build of torch with no code for the device raises an AssertionError.
    except (RuntimeError, AssertionError) as error:
        first_sentence = str(error).strip().partition("\n")[0].partition(". ")[0]
        return f"it can't allocate ({first_sentence})"
    return None


def perceptron(layers: Iterable[tuple[int, int]], dropout: float = 0.0) -> nn.Sequential:
    """Builds linear layers with those numbers of inputs and outputs, and a ReLU between them."""
    activation = nn.Sequential(nn.ReLU(), nn.Dropout(dropout)) if dropout else nn.ReLU()
    parts: list[nn.Module] = []
    for inputs, outputs in layers:
        parts += [nn.Linear(inputs, outputs), activation]
    return nn.Sequential(*parts[:-1])


class Adam(torch.optim.AdamW):
    """torch's AdamW over a network's weights. With no weight decay, it is plain Adam."""

    def __init__(
        self, network: nn.Module, rate: float, *, weight_decay: float = 0.0, beta2: float = 0.999
    ) -> None:
        super().__init__(
            network.parameters(),
            lr=rate,
            betas=(0.9, beta2),
            weight_decay=weight_decay,
            fused=True,
        )

    def descend(self, loss: Tensor) -> None:
        """Takes one step down the gradient of the loss."""
        self.zero_grad()
        torch.autograd.backward(loss)
        self.step()


class BatchLoss(NamedTuple):
    objective: Tensor
    """What the optimiser lowers."""
    rows: int
    reported: Tensor | None = None
    """What the learning curve shows, if that is not the objective."""


def fit_batches(
    batches: Iterable[Batch],
    loss_of: Callable[[Batch], BatchLoss],
    optimiser: Adam,
    schedule: LRScheduler | None = None,
) -> float:
    """Takes a step of the optimiser and the schedule on each batch, and returns the mean loss."""
    total = 0.0
    rows = 0
    for batch in batches:
        loss = loss_of(batch)
        optimiser.descend(loss.objective)
        if schedule:
            schedule.step()
        reported = loss.objective if loss.reported is None else loss.reported
        total += reported.item() * loss.rows
        rows += loss.rows
    return total / rows


def finite_loss(loss: float, step: int) -> float:
    """Returns the loss, or stops a run that has diverged."""
    if not math.isfinite(loss):
        raise NoughtsError(
            f"training diverged: the loss is {loss} at step {step}. Lower `learning_rate`."
        )
    return loss
