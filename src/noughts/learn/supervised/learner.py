"""What imitators of tic-tac-toe moves share: choosing rows, and scoring on unseen boards."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from noughts.agents.table import TableAgent, best_moves, evenly, from_predictions
from noughts.games.tictactoe import rules
from noughts.games.tictactoe.rules import CELLS, EMPTY, Boards, O, X
from noughts.games.tree import Flags, Floats, Ints
from noughts.learn.learner import Context, Data, Learner, Snapshot
from noughts.search.minimax import solve
from noughts.support import seeds
from noughts.support.errors import NoughtsError
from noughts.support.metrics import Metrics
from noughts.support.settings import Settings


@dataclass(frozen=True)
class Examples:
    boards: Boards
    side: Ints
    """The player whose model learns from the row."""
    move: Ints

    def __len__(self) -> int:
        return len(self.move)

    def __getitem__(self, rows: Flags | Ints) -> "Examples":
        return Examples(self.boards[rows], self.side[rows], self.move[rows])

    def augmented(self) -> "Examples":
        return Examples(
            self.boards[:, rules.SYMMETRIES].reshape(-1, CELLS),
            np.repeat(self.side, len(rules.SYMMETRIES)),
            rules.MOVED_TO[:, self.move].T.ravel(),
        )


class Model(ABC):
    snapshots: Sequence[Snapshot] = ()

    @abstractmethod
    def predict(self, boards: Boards, side: Ints) -> Floats:
        """(boards, 9): a score for every cell, occupied or not."""

    def table(self) -> TableAgent:
        boards = rules.open_boards()
        return from_predictions("tictactoe", self.predict(boards, rules.mover(boards)))

    def metrics(self) -> Metrics:
        return {}

    def files(self) -> dict[str, bytes]:
        return {}


class Supervised(Learner):
    game: Literal["tictactoe"] = "tictactoe"
    dataset: Data
    """The data to learn from, such as `data/random_games`."""
    rows: Literal["all", "won_games", "winner_moves"] = "all"
    """`won_games`, as published, credits both sides' moves to the winner, bar the first move."""
    augment: bool = False
    """Add every rotation and reflection of each training row."""
    max_rows: int | None = Field(default=None, ge=1)
    """Train on a random sample of at most this many rows for each side."""
    holdout: float = Field(default=0.2, ge=0, le=0.9)
    """The share of canonical boards kept out of training, to score on. 0 skips that."""
    refit: bool = True
    """After scoring, train again on all rows. Otherwise the scored model is the one that plays."""

    @abstractmethod
    def fit(self, examples: Examples, seed: int) -> Model: ...

    def check(self, inputs: Mapping[str, Settings]) -> None:
        if self.rows != "all" and inputs["dataset"].as_params()["kind"] == "labelled":
            raise NoughtsError(f"rows: {self.dataset} has no games, so no winners. Use 'all'.")

    def learn(self, context: Context) -> Iterator[Snapshot]:
        """Fits without the held-out boards and scores there, then refits on everything if asked."""
        examples = self.choose_examples(context.inputs["dataset"])
        seed, tree = context.seed, context.game.tree

        def fit_on(rows: Examples) -> tuple[Model, Examples]:
            rows = self._capped(rows, seed)
            return self.fit(rows.augmented() if self.augment else rows, seed), rows

        held_out = held_out_boards(examples.boards, self.holdout, seed)
        if held_out.all():
            raise NoughtsError("every board is held out. Lower `holdout`, or use more data.")
        model, training = fit_on(examples[~held_out])
        agent = model.table()

        # Some sets of boards are easier than others, so random play is scored on the same ones.
        moves = np.stack([agent.probabilities, evenly(tree.legal)])
        optimal = (moves * solve(tree).optimal).sum(axis=2).T
        metrics = _score("train", model, training, optimal[_covered(training)])
        if held_out.any():
            unseen = held_out_boards(rules.open_boards(), self.holdout, seed)
            metrics |= _score("held_out", model, examples[held_out], optimal[unseen])
            if self.refit:
                model, training = fit_on(examples)
                agent = model.table()
        metrics["fit/positions_seen_by_agent"] = float(_covered(training).mean())
        yield from model.snapshots
        yield Snapshot(None, agent, metrics | model.metrics(), model.files())

    def choose_examples(self, rows: pd.DataFrame) -> Examples:
        if "move" not in rows:
            raise NoughtsError(f"{self.dataset} has boards but no moves, so no play to learn.")
        if self.rows != "all" and "winner" not in rows:
            raise NoughtsError(f"{self.dataset} has no games, so no winners. Use `rows: all`.")
        if "noise" in rows:
            rows = rows[~rows["noise"]]
        if self.rows == "won_games":
            rows = rows[(rows["winner"] != 0) & (rows["ply"] > 0)]
        elif self.rows == "winner_moves":
            rows = rows[rows["winner"] == rows["mover"]]
        if rows.empty:
            raise NoughtsError(
                f"{self.dataset} has nothing to learn from with `rows: {self.rows}`. "
                "It needs more games, more wins or less noise."
            )
        side = rows["winner" if self.rows == "won_games" else "mover"]
        return Examples(rules.from_text(rows["board"]), side.to_numpy(), rows["move"].to_numpy())

    def _capped(self, examples: Examples, seed: int) -> Examples:
        """A random sample for each side, small enough to stay under the cap once augmented."""
        if self.max_rows is None:
            return examples
        cap = max(self.max_rows // (len(rules.SYMMETRIES) if self.augment else 1), 1)
        order = seeds.generator(seed, "rows").permutation(len(examples))
        return examples[np.concatenate([order[examples.side[order] == s][:cap] for s in (X, O)])]


def held_out_boards(boards: Boards, share: float, seed: int) -> Flags:
    """Splits by canonical board. A split by row would put most boards on both sides of it.

    A board goes with its swapped twin, which is how a model that sees the mover's view meets it.
    """
    codes = [rules.canonical_code(view) for view in (boards, rules.swap_marks(boards))]
    return np.asarray(seeds.generator(seed, "holdout").random(3**CELLS)[np.minimum(*codes)] < share)


def _covered(examples: Examples) -> Flags:
    """(decisions,): the positions that are among the examples, up to symmetry."""
    known, boards = rules.canonical_code(examples.boards), rules.open_boards()
    as_if_x_moved = np.where(rules.mover(boards)[:, None] == X, boards, rules.swap_marks(boards))
    seen, seen_swapped = (np.isin(rules.canonical_code(b), known) for b in (boards, as_if_x_moved))
    return seen | seen_swapped


def _score(part: str, model: Model, examples: Examples, optimal: Floats) -> Metrics:
    predictions = model.predict(examples.boards, examples.side)
    picks = best_moves(predictions, examples.boards == EMPTY, 0.0).argmax(axis=1)
    metrics = {
        f"fit/{part}_rows": len(examples),
        f"fit/{part}_accuracy": float((picks == examples.move).mean()),
    }
    if len(optimal):
        metrics[f"fit/{part}_optimal_move_rate"] = float(optimal[:, 0].mean())
        metrics[f"fit/{part}_optimal_by_chance"] = float(optimal[:, 1].mean())
    return metrics
