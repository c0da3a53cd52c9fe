"""Imitating moves with a small torch network."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import torch
from torch import nn

from noughts.core import seeds, torch_setup
from noughts.core.progress import progress
from noughts.tictactoe.learners.supervised import Examples, policy_of
from noughts.tictactoe.learners.training import Snapshot, snapshot_steps
from noughts.tictactoe.rules import CELLS, Boards, Floats, Ints, X, from_text, movers_view
from noughts.tictactoe.settings import Network
from noughts.tictactoe.tree import Tree

# A logit low enough that the softmax gives it nothing, but that keeps the loss finite.
MASKED = -1e9


@dataclass
class Perceptron:
    layers: nn.Sequential
    device: torch.device
    snapshots: list[Snapshot] = field(default_factory=list)

    def predict(self, boards: Boards, side: Ints) -> Floats:
        with torch.no_grad():
            logits = self.layers(_tensor(movers_view(boards, side), self.device))
        return np.asarray(logits.cpu().numpy(), dtype=np.float64)


def fit(tree: Tree, examples: Examples, settings: Network, seed: int) -> Perceptron:
    device = torch_setup.prepare(settings.device, seeds.derive(seed, "network"))
    inputs, targets = (_tensor(part, device) for part in _merge_boards(examples))
    model = Perceptron(_layers(settings.hidden).to(device), device)
    optimiser = torch.optim.Adam(model.layers.parameters(), settings.learning_rate, fused=True)
    annealing = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, settings.epochs)
    snapshot_epochs = snapshot_steps(settings.epochs, settings.snapshots)

    for epoch in progress(range(1, settings.epochs + 1), "Training"):
        total = torch.zeros((), device=device)
        for batch in torch.split(torch.randperm(len(inputs)).to(device), settings.batch_size):
            loss = _loss(model.layers, inputs[batch], targets[batch], settings)
            optimiser.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            total += loss.detach() * len(batch)
        mean_loss = torch_setup.finite_loss(total.item() / len(inputs), epoch)
        if settings.anneal:
            annealing.step()
        if epoch in snapshot_epochs:
            model.snapshots.append(
                Snapshot(epoch, policy_of(model, tree), {"train/loss": mean_loss})
            )
    return model


def published_test_cell(model: Perceptron) -> int:
    """The net's pick on the published test board, which no game reaches. The right cell is 6."""
    return int(model.predict(from_text([".oo.o..xx"]), np.array([X])).argmax())


def _layers(hidden: list[int]) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise([CELLS, *hidden, CELLS]):
        layers += [nn.Linear(inputs, outputs), nn.ReLU()]
    return nn.Sequential(*layers[:-1])


def _loss(
    layers: nn.Sequential, inputs: torch.Tensor, targets: torch.Tensor, settings: Network
) -> torch.Tensor:
    outputs = layers(inputs)
    if settings.softmax_twice:
        outputs = outputs.softmax(dim=1)
    if settings.mask:
        outputs = outputs.masked_fill(inputs != 0, MASKED)
    return nn.functional.cross_entropy(outputs, targets)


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
