"""Trains the classic bot's two networks. `classic_net.py` describes them, and runs them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from noughts.core import seeds, torch_setup
from noughts.core.errors import NoughtsError
from noughts.core.progress import progress
from noughts.core.results import Metrics
from noughts.ultimate.datasets import marks_of, moves_of
from noughts.ultimate.grid import FORCED_IMAGES, MOVE_IMAGES, SYMMETRIES
from noughts.ultimate.layouts import CLASSIC_SIZES
from noughts.ultimate.rules import ANYWHERE, MOVES
from noughts.ultimate.settings import ClassicNetwork, NetKind

SCORING_BATCH = 8192
TOP = 4


@dataclass(frozen=True)
class Examples:
    marks: NDArray[np.uint8]
    """(rows, 81), before the move: 0 (empty), 1 (the mover's) or 2 (the opponent's)."""
    forced: NDArray[np.int64]
    move: NDArray[np.int64]
    won: NDArray[np.bool_]

    @classmethod
    def of(cls, rows: pd.DataFrame) -> "Examples":
        marks, mover = marks_of(rows), rows["mover"].to_numpy()
        marks[mover == 2] = np.array([0, 2, 1], dtype=np.uint8)[marks[mover == 2]]
        return cls(
            marks, rows["forced"].to_numpy(), moves_of(rows), rows["winner"].to_numpy() == mover
        )

    def __len__(self) -> int:
        return len(self.move)

    def __getitem__(self, rows: NDArray[Any] | slice) -> "Examples":
        return Examples(self.marks[rows], self.forced[rows], self.move[rows], self.won[rows])

    def transformed(self, symmetry: NDArray[np.int64]) -> "Examples":
        """Each row in its own symmetry."""
        marks = np.empty_like(self.marks)
        np.put_along_axis(marks, MOVE_IMAGES[symmetry], self.marks, axis=1)
        forced, move = FORCED_IMAGES[symmetry, self.forced], MOVE_IMAGES[symmetry, self.move]
        return Examples(marks, forced, move, self.won)


def inputs(kind: NetKind, examples: Examples) -> Tensor:
    own, other = examples.marks == 1, examples.marks == 2
    if kind == "move_value":
        rest = [own | (examples.move[:, None] == np.arange(MOVES)), other]
    else:
        # Only the position before the move: the one after it would give the label away.
        rest = [examples.forced[:, None] == np.arange(9)]
    return torch.from_numpy(np.concatenate([own, other, *rest], axis=1, dtype=np.float32))


def labels(kind: NetKind, examples: Examples) -> Tensor:
    return torch.tensor(examples.won if kind == "move_value" else examples.move % 9).long()


def new_network(kind: NetKind, hidden: tuple[int, int]) -> nn.Sequential:
    width, classes = CLASSIC_SIZES[kind]
    first, second = hidden
    return nn.Sequential(
        nn.Linear(width, first),
        nn.ReLU(),
        nn.Linear(first, second),
        nn.ReLU(),
        nn.Linear(second, classes),
    )


def weights_of(network: nn.Sequential) -> dict[str, NDArray[np.float32]]:
    """The weights as the compiled search reads them."""
    arrays = {}
    linear = [layer for layer in network if isinstance(layer, nn.Linear)]
    for name, layer in zip(("first", "second", "last"), linear, strict=True):
        arrays[f"{name}_weights"] = layer.weight.detach().cpu().numpy().T.copy()
        arrays[f"{name}_bias"] = layer.bias.detach().cpu().numpy().copy()
    return arrays


def split(rows: pd.DataFrame, settings: ClassicNetwork, seed: int) -> tuple[Examples, Examples]:
    """Training and held-out rows, split by game, since a game's rows share their label."""
    rows = rows[rows["winner"] != 0]
    if settings.kind == "cell":
        rows = rows[(rows["winner"] == rows["mover"]) & (rows["forced"] != ANYWHERE)]
    games = seeds.generator(seed, "holdout").permutation(rows["game"].unique())
    if len(games) < 2:
        raise NoughtsError(f"{settings.dataset} needs at least two won games. Play more games.")
    held_out = rows["game"].isin(games[: max(1, int(len(games) * settings.holdout))])
    return Examples.of(rows[~held_out]), Examples.of(rows[held_out])


def train(
    rows: pd.DataFrame, settings: ClassicNetwork, seed: int
) -> tuple[nn.Sequential, list[Metrics]]:
    """The trained network, and its scores after each epoch."""
    kind, (training, held_out) = settings.kind, split(rows, settings, seed)
    device = torch_setup.prepare(settings.device, seeds.derive(seed, "network"))
    network = new_network(kind, settings.hidden).to(device)
    optimiser = torch.optim.Adam(network.parameters(), settings.learning_rate, fused=True)
    luck, history = seeds.generator(seed, "batches"), []

    for epoch in progress(range(1, settings.epochs + 1), "Training"):
        order, total = luck.permutation(len(training)), 0.0
        for first in range(0, len(order), settings.batch_size):
            batch = training[order[first : first + settings.batch_size]]
            if settings.augment:
                batch = batch.transformed(luck.integers(SYMMETRIES, size=len(batch)))
            outputs = network(inputs(kind, batch).to(device))
            loss = nn.functional.cross_entropy(outputs, labels(kind, batch).to(device))
            optimiser.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            total += loss.item() * len(batch)
        metrics = {"train/loss": torch_setup.finite_loss(total / len(training), epoch)}
        # A sample of the training rows says as much as all of them, in a tenth of the time.
        for part, examples in (("train", training[order[: len(held_out)]]), ("held_out", held_out)):
            scores = score(kind, _outputs(network, kind, examples, device, epoch), examples)
            metrics |= {f"fit/{part}_{name}": value for name, value in scores.items()}
        history.append(
            metrics | {"fit/train_rows": len(training), "fit/held_out_rows": len(held_out)}
        )
    return network, history


def _outputs(
    network: nn.Sequential, kind: NetKind, examples: Examples, device: torch.device, epoch: int
) -> NDArray[np.float32]:
    with torch.no_grad():
        batches = (
            examples[at : at + SCORING_BATCH] for at in range(0, len(examples), SCORING_BATCH)
        )
        outputs = torch.cat([network(inputs(kind, batch).to(device)) for batch in batches])
    torch_setup.finite_loss(outputs.abs().max().item(), epoch)
    return outputs.cpu().numpy()


def score(kind: NetKind, outputs: NDArray[np.float32], examples: Examples) -> Metrics:
    """Accuracy, beside what guessing would get on the same rows."""
    if kind == "move_value":
        won = float(examples.won.mean())
        right = (outputs.argmax(axis=1) == examples.won).mean()
        return {"accuracy": float(right), "accuracy_by_chance": max(won, 1 - won)}
    rows = np.arange(len(examples))
    free = examples.marks.reshape(-1, 9, 9)[rows, examples.forced] == 0
    ranked = np.argsort(np.where(free, -outputs, np.inf), axis=1, kind="stable")
    hits, choices = ranked == examples.move[:, None] % 9, free.sum(axis=1)
    return {
        "accuracy": float(hits[:, 0].mean()),
        "accuracy_by_chance": float((1 / choices).mean()),
        "top_4": float(hits[:, :TOP].any(axis=1).mean()),
        "top_4_by_chance": float((np.minimum(choices, TOP) / choices).mean()),
    }
