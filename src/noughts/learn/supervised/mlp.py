"""Imitating moves with a small torch network.

Source: "Train a Terrible Tic-Tac-Toe AI" (June 2024).
"""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

import numpy as np
import torch
from pydantic import Field
from torch import nn

from noughts.agents.store import Stored
from noughts.games.tictactoe.rules import CELLS, Boards, X, from_text, movers_view
from noughts.games.tree import Floats, Ints
from noughts.learn.learner import Snapshot, Snapshots, snapshot_steps
from noughts.learn.supervised.learner import Examples, Model, Supervised
from noughts.learn.torch_tools import (
    Adam,
    Device,
    LearningRate,
    Width,
    finite_loss,
    half_cosine,
    perceptron,
    pick_device,
)
from noughts.support.metrics import Metrics
from noughts.support.progress import progress

# A logit low enough that the softmax gives it nothing, but that keeps the loss finite.
MASKED = -1e9


class Mlp(Supervised):
    """A multi-layer perceptron that sees the board from the mover's side."""

    algorithm: Literal["mlp"] = "mlp"
    hidden: list[Width] = Field(default=[128, 64], max_length=16)
    """The sizes of the hidden layers."""
    epochs: int = Field(default=100, ge=1, le=100_000)
    """How many passes to make over the data."""
    batch_size: int = Field(default=32, ge=1)
    """Rows in each step of Adam."""
    learning_rate: LearningRate = 0.001
    """Adam's step size."""
    dropout: float = Field(default=0.0, ge=0, lt=1)
    """The chance that a hidden unit is left out of a step."""
    weight_decay: float = Field(default=0.0, ge=0, le=100)
    """How strongly the weights are drawn to zero, as in AdamW."""
    anneal: bool = False
    """Lower the learning rate to zero along half a cosine."""
    softmax_twice: bool = False
    """Feed probabilities, not logits, to the cross-entropy, as published."""
    mask: bool = True
    """Leave occupied cells out of the softmax in training."""
    device: Device = "auto"
    snapshots: Snapshots = 20
    """How many points the learning curves have."""

    @torch.random.fork_rng(devices=[])  # so that a refit starts from the same weights
    def fit(self, examples: Examples, seed: int) -> "Perceptron":
        device = pick_device(self.device)
        inputs, targets = (_tensor(part, device) for part in _merge_boards(examples))
        layers = perceptron(pairwise([CELLS, *self.hidden, CELLS]), self.dropout).to(device)
        model = Perceptron(layers, self.hidden, device)
        optimiser = Adam(layers, self.learning_rate, weight_decay=self.weight_decay)

        for epoch in progress(range(1, self.epochs + 1), "Training"):
            layers.train()
            total = torch.zeros((), device=device)
            for batch in torch.split(torch.randperm(len(inputs)).to(device), self.batch_size):
                loss = self._loss(layers, inputs[batch], targets[batch])
                optimiser.descend(loss)
                total += loss.detach() * len(batch)
            mean_loss = finite_loss(total.item() / len(inputs), epoch)
            if self.anneal:
                optimiser.rate = self.learning_rate * half_cosine(epoch / self.epochs)
            if epoch in snapshot_steps(self.epochs, self.snapshots):
                model.snapshots.append(Snapshot(epoch, model.table(), {"train/loss": mean_loss}))
        return model

    def _loss(self, layers: nn.Module, inputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        outputs = layers(inputs)
        if self.softmax_twice:
            outputs = outputs.softmax(dim=1)
        if self.mask:
            outputs = outputs.masked_fill(inputs != 0, MASKED)
        return nn.functional.cross_entropy(outputs, targets)


@dataclass
class Perceptron(Model):
    layers: nn.Sequential
    hidden: list[int]
    device: torch.device
    snapshots: list[Snapshot] = field(default_factory=list)

    def predict(self, boards: Boards, side: Ints) -> Floats:
        with torch.no_grad():
            logits = self.layers.eval()(_tensor(movers_view(boards, side), self.device))
        return np.asarray(logits.cpu().numpy(), dtype=np.float64)

    def metrics(self) -> Metrics:
        """Its pick on the published test board, which no game reaches. The right cell is 6."""
        scores = self.predict(from_text([".oo.o..xx"]), np.array([X]))
        return {"fit/published_test_cell": int(scores.argmax())}

    def files(self) -> dict[str, bytes]:
        weights = {key: part.cpu().numpy() for key, part in self.layers.state_dict().items()}
        stored = Stored("weights", "tictactoe", {"shape": {"hidden": self.hidden}}, weights)
        return {"weights.npz": stored.as_bytes()}


def _tensor(array: Ints | Floats, device: torch.device) -> torch.Tensor:
    return torch.tensor(array, dtype=torch.float32, device=device)


def _merge_boards(examples: Examples) -> tuple[Ints, Floats]:
    """One row for each distinct input. Its target is the share of each move played there."""
    inputs, row = np.unique(
        movers_view(examples.boards, examples.side), axis=0, return_inverse=True
    )
    counts = np.zeros((len(inputs), CELLS))
    np.add.at(counts, (row, examples.move), 1)
    return inputs, counts / counts.sum(axis=1, keepdims=True)
