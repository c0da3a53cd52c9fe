"""Imitating moves with a small torch network.

Source: "Train a Terrible Tic-Tac-Toe AI" (June 2024).
"""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.optim.lr_scheduler import CosineAnnealingLR

from noughts.agents.store import Stored
from noughts.games.tictactoe.rules import CELLS, Boards, X, from_text, movers_view
from noughts.games.tree import Floats, Ints
from noughts.learn.learner import Snapshot, Snapshots, snapshot_steps
from noughts.learn.supervised.learner import Examples, Model, Supervised
from noughts.learn.torch_tools import (
    MASKED,
    Adam,
    BatchLoss,
    Device,
    LearningRate,
    Width,
    finite_loss,
    fit_batches,
    perceptron,
    pick_device,
)
from noughts.support.metrics import Metrics
from noughts.support.progress import progress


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

    def fit(self, examples: Examples, seed: int) -> "Perceptron":
        device = pick_device(self.device)
        boards, move_shares = _merge_boards(examples)
        inputs = _tensor(boards, device)
        targets = _tensor(move_shares, device)
        layers = perceptron(pairwise([CELLS, *self.hidden, CELLS]), self.dropout).to(device)
        model = Perceptron(layers, self.hidden, device)
        optimiser = Adam(layers, self.learning_rate, weight_decay=self.weight_decay)
        annealing = CosineAnnealingLR(optimiser, self.epochs)
        snapshot_epochs = set(snapshot_steps(self.epochs, self.snapshots))

        def loss_of(rows: Tensor) -> BatchLoss:
            return BatchLoss(self._loss(layers, inputs[rows], targets[rows]), len(rows))

        model.snapshots.append(Snapshot(0, model.table()))
        for epoch in progress(range(1, self.epochs + 1), "Training"):
            layers.train()
            batches = torch.split(torch.randperm(len(inputs)).to(device), self.batch_size)
            loss = finite_loss(fit_batches(batches, loss_of, optimiser), epoch)
            if self.anneal:
                annealing.step()
            if epoch in snapshot_epochs:
                model.snapshots.append(Snapshot(epoch, model.table(), {"train/loss": loss}))
        return model

    def _loss(self, layers: nn.Module, inputs: Tensor, targets: Tensor) -> Tensor:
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
        """Reports its pick on the published test board, where the right cell is 6."""
        scores = self.predict(from_text([".oo.o..xx"]), np.array([X]))
        return {"fit/published_test_cell": int(scores.argmax())}

    def files(self) -> dict[str, bytes]:
        weights = {key: part.cpu().numpy() for key, part in self.layers.state_dict().items()}
        stored = Stored("weights", "tictactoe", {"shape": {"hidden": self.hidden}}, weights)
        return {"weights.npz": stored.as_bytes()}


def _tensor(array: Ints | Floats, device: torch.device) -> Tensor:
    return torch.tensor(array, dtype=torch.float32, device=device)


def _merge_boards(examples: Examples) -> tuple[Ints, Floats]:
    """Returns each distinct input once, and the share of each move that was played there."""
    inputs, row = np.unique(
        movers_view(examples.boards, examples.side), axis=0, return_inverse=True
    )
    counts = np.zeros((len(inputs), CELLS))
    np.add.at(counts, (row, examples.move), 1)
    return inputs, counts / counts.sum(axis=1, keepdims=True)
