"""Trains the classic bot's two networks. `search/ultimate/classic_net.py` gives their source."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from pydantic import Field
from torch import Tensor, nn

from noughts.agents.store import Stored
from noughts.games.ultimate.grid import FORCED_IMAGES, GRID, MOVE_IMAGES, MOVE_OF_TEXT, SYMMETRIES
from noughts.games.ultimate.state import ANYWHERE, MOVES
from noughts.learn.learner import Arrays, Context, Data, Learner, Snapshot
from noughts.learn.torch_tools import (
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
from noughts.search.settings import SearchConfig
from noughts.search.ultimate.classic_net import LAYERS, Shape
from noughts.support import seeds
from noughts.support.errors import NoughtsError
from noughts.support.intervals import clustered_interval
from noughts.support.metrics import Metrics
from noughts.support.progress import progress

NetKind = Literal["move_value", "cell"]

SCORING_BATCH = 8192
TOP = 4


class ClassicNetwork(Learner):
    """One of the classic bot's nets."""

    headlines: ClassVar = ("fit/held_out_accuracy",)

    algorithm: Literal["classic_net"] = "classic_net"
    game: Literal["ultimate", "ultimate-count"] | None = None
    """The rule set, by default that of its dataset."""
    kind: NetKind
    """`move_value` predicts whether the mover wins, and `cell` which cell the winner plays."""
    dataset: Data
    """The games to learn from, such as `data/ultimate_expert`."""
    hidden: tuple[Width, Width] = (400, 200)
    """The sizes of the two hidden layers."""
    epochs: int = Field(default=3, ge=1, le=10_000)
    """How many passes to make over the data."""
    batch_size: int = Field(default=256, ge=1)
    """Rows in each step of Adam."""
    learning_rate: LearningRate = 0.001
    """Adam's step size."""
    augment: bool = True
    """Show each row in a random one of its eight symmetries."""
    holdout: float = Field(default=0.1, gt=0, le=0.9)
    """The share of games kept out of training, to score on."""
    split: Literal["game", "row"] = "game"
    """`row` holds out single moves. That flatters a net, which has seen the rest of their games."""
    device: Device = "auto"

    def search_config(self, inputs: Mapping[str, SearchConfig]) -> SearchConfig:
        return SearchConfig.of({}, self.kind)

    def learn(self, context: Context) -> Iterator[Snapshot]:
        training, held_out = self.examples(context.inputs["dataset"], context.seed)
        shape = Shape(hidden=self.hidden)
        device = pick_device(self.device)
        network = perceptron(shape.layers(self.kind)).to(device)
        optimiser = Adam(network, self.learning_rate)
        rng = seeds.generator(context.seed, "batches")

        def loss_of(rows: NDArray[np.int64]) -> BatchLoss:
            batch = training[rows]
            if self.augment:
                batch = batch.transformed(rng.integers(SYMMETRIES, size=len(batch)))
            outputs = network(inputs(self.kind, batch).to(device))
            loss = nn.functional.cross_entropy(outputs, labels(self.kind, batch).to(device))
            return BatchLoss(loss, len(batch))

        def snapshot(epoch: int, order: NDArray[np.int64], metrics: Metrics) -> Snapshot:
            # A sample of the training rows says as much as all of them, in a tenth of the time.
            parts = {"train": training[order[: len(held_out)]], "held_out": held_out}
            for part, examples in parts.items():
                outputs = _outputs(network, self.kind, examples, device, epoch)
                scores = score(self.kind, outputs, examples)
                metrics |= {f"fit/{part}_{name}": value for name, value in scores.items()}
            metrics |= {"fit/train_rows": len(training), "fit/held_out_rows": len(held_out)}

            details = {"shape": shape.model_dump()}
            stored = Stored(self.kind, context.game.name, details, weights_of(network))
            return Snapshot(epoch, stored, metrics)

        yield snapshot(0, seeds.generator(context.seed, "sample").permutation(len(training)), {})
        for epoch in progress(range(1, self.epochs + 1), "Training"):
            order = rng.permutation(len(training))
            batches = np.split(order, range(self.batch_size, len(order), self.batch_size))
            loss = finite_loss(fit_batches(batches, loss_of, optimiser), epoch)
            yield snapshot(epoch, order, {"train/loss": loss})

    def examples(self, rows: pd.DataFrame, seed: int) -> tuple["Examples", "Examples"]:
        """Splits the moves of the won games into training rows and held-out rows."""
        rows = rows[rows["winner"] != 0]
        if "noise" in rows:
            rows = rows[~rows["noise"]]
        if self.kind == "cell":
            rows = rows[(rows["winner"] == rows["mover"]) & (rows["forced"] != ANYWHERE)]
        if rows["game"].nunique() < 2:
            raise NoughtsError(f"{self.dataset} needs at least two won games. Play more games.")
        units = rows["game"] if self.split == "game" else rows.index.to_series()
        order = seeds.generator(seed, "holdout").permutation(units.unique())
        held_out = units.isin(order[: max(1, int(len(order) * self.holdout))])
        return Examples.of(rows[~held_out]), Examples.of(rows[held_out])


@dataclass(frozen=True)
class Examples:
    marks: NDArray[np.uint8]
    """(rows, 81), before the move: 0 (empty), 1 (the mover's) or 2 (the opponent's)."""
    forced: NDArray[np.int64]
    move: NDArray[np.int64]
    won: NDArray[np.bool_]
    game: NDArray[np.int64]

    @classmethod
    def of(cls, rows: pd.DataFrame) -> "Examples":
        symbols = np.frombuffer("".join(rows["board"]).encode(), dtype=np.uint8).reshape(-1, MOVES)
        # A board's text runs row by row, and the nets read it small board by small board.
        symbols = symbols[:, np.argsort(GRID.ravel())]
        mover = rows["mover"].to_numpy()
        opponents_symbol = np.where(mover == 1, ord("o"), ord("x")).astype(np.uint8)
        marks = (symbols != ord(".")).astype(np.uint8)
        marks += symbols == opponents_symbol[:, None]
        return cls(
            marks=marks,
            forced=rows["forced"].to_numpy(),
            move=np.asarray(rows["move"].map(MOVE_OF_TEXT), dtype=np.int64),
            won=rows["winner"].to_numpy() == mover,
            game=pd.factorize(rows["game"])[0],
        )

    def __len__(self) -> int:
        return len(self.move)

    def __getitem__(self, rows: NDArray[Any] | slice) -> "Examples":
        return Examples(*(column[rows] for column in vars(self).values()))

    def transformed(self, symmetry: NDArray[np.int64]) -> "Examples":
        """Turns or reflects each row by its own symmetry."""
        marks = np.empty_like(self.marks)
        np.put_along_axis(marks, MOVE_IMAGES[symmetry], self.marks, axis=1)
        forced = FORCED_IMAGES[symmetry, self.forced]
        move = MOVE_IMAGES[symmetry, self.move]
        return Examples(marks, forced, move, self.won, self.game)


def inputs(kind: NetKind, examples: Examples) -> Tensor:
    """Encodes both sides' marks, and then the marks after the move or the board to play in."""
    own = examples.marks == 1
    other = examples.marks == 2
    if kind == "move_value":
        rest = [own | (examples.move[:, None] == np.arange(MOVES)), other]
    else:
        # The position after the move is left out, since it would give the label away.
        rest = [examples.forced[:, None] == np.arange(9)]
    return torch.from_numpy(np.concatenate([own, other, *rest], axis=1, dtype=np.float32))


def labels(kind: NetKind, examples: Examples) -> Tensor:
    return torch.tensor(examples.won if kind == "move_value" else examples.move % 9).long()


def weights_of(network: nn.Sequential) -> Arrays:
    """Returns the weights as the compiled search reads them."""
    arrays = {}
    linear = [layer for layer in network if isinstance(layer, nn.Linear)]
    for name, layer in zip(LAYERS, linear, strict=True):
        arrays[f"{name}_weights"] = layer.weight.detach().cpu().numpy().T.copy()
        arrays[f"{name}_bias"] = layer.bias.detach().cpu().numpy().copy()
    return arrays


def _outputs(
    network: nn.Sequential, kind: NetKind, examples: Examples, device: torch.device, epoch: int
) -> NDArray[np.float32]:
    with torch.no_grad():
        batches = (
            examples[at : at + SCORING_BATCH] for at in range(0, len(examples), SCORING_BATCH)
        )
        outputs = torch.cat([network(inputs(kind, batch).to(device)) for batch in batches])
    finite_loss(outputs.abs().max().item(), epoch)
    return outputs.cpu().numpy()


def score(kind: NetKind, outputs: NDArray[np.float32], examples: Examples) -> Metrics:
    """Measures accuracy, beside what guessing would get on the same rows."""
    if kind == "move_value":
        won = float(examples.won.mean())
        right = outputs.argmax(axis=1) == examples.won
        return _share("accuracy", right, examples) | {"accuracy_by_chance": max(won, 1 - won)}
    rows = np.arange(len(examples))
    free = examples.marks.reshape(-1, 9, 9)[rows, examples.forced] == 0
    ranked = np.argsort(np.where(free, -outputs, np.inf), axis=1, kind="stable")
    hits = ranked == examples.move[:, None] % 9
    choices = free.sum(axis=1)
    return {
        **_share("accuracy", hits[:, 0], examples),
        "accuracy_by_chance": float((1 / choices).mean()),
        **_share("top_4", hits[:, :TOP].any(axis=1), examples),
        "top_4_by_chance": float((np.minimum(choices, TOP) / choices).mean()),
    }


def _share(name: str, hits: NDArray[np.bool_], examples: Examples) -> Metrics:
    """With a 95% interval in which the game is the sample, since a game's rows are alike."""
    low, high = clustered_interval(hits, examples.game)
    return {name: float(hits.mean()), f"{name}_low": low, f"{name}_high": high}
