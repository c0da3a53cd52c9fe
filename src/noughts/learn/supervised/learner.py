"""What imitators of tic-tac-toe moves share: choosing rows, and scoring on unseen boards."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from noughts.agents.table import TableAgent, best_moves, evenly, from_predictions
from noughts.games.tictactoe import rules
from noughts.games.tictactoe.rules import CELLS, EMPTY, Boards, O, X
from noughts.games.tree import Flags, Floats, Ints, Tree
from noughts.learn.learner import Context, Data, Learner, Snapshot
from noughts.parallel.forks import in_forks
from noughts.search.minimax import solve
from noughts.support import seeds
from noughts.support.errors import NoughtsError
from noughts.support.metrics import Metrics
from noughts.support.settings import Settings


@dataclass(frozen=True)
class Examples:
    """Boards, and the move that was played on each."""

    boards: Boards
    side: Ints
    """The player whose model learns from the row."""
    move: Ints

    def __len__(self) -> int:
        return len(self.move)

    def __getitem__(self, rows: Flags | Ints) -> "Examples":
        return Examples(self.boards[rows], self.side[rows], self.move[rows])

    def augmented(self) -> "Examples":
        """Returns every rotation and reflection of each row."""
        return Examples(
            self.boards[:, rules.SYMMETRIES].reshape(-1, CELLS),
            np.repeat(self.side, len(rules.SYMMETRIES)),
            rules.MOVED_TO[:, self.move].T.ravel(),
        )


class Model(ABC):
    """A fitted model, which scores the cells of a board."""

    snapshots: Sequence[Snapshot] = ()
    """How it played part of the way through its fitting."""

    @abstractmethod
    def predict(self, boards: Boards, side: Ints) -> Floats:
        """Returns (boards, 9): a score for every cell, occupied or not."""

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
        """Fits without the held-out boards and scores there, and fits on everything if asked."""
        examples = self.choose_examples(context.inputs["dataset"])
        held_out = held_out_boards(examples.boards, self.holdout, context.seed)
        if held_out.all():
            raise NoughtsError("every board is held out. Lower `holdout`, or use more data.")
        will_refit = self.refit and bool(held_out.any())

        def scored_fit() -> tuple[Metrics, list[Snapshot]]:
            model, training = self._fit_on(examples[~held_out], context.seed)
            scores = self._scores(model, training, examples[held_out], context)
            return scores, [] if will_refit else _snapshots(model, training)

        def full_fit() -> tuple[Metrics, list[Snapshot]]:
            model, training = self._fit_on(examples, context.seed)
            return {}, _snapshots(model, training)

        # Neither fit needs the other, so they run side by side.
        jobs = [scored_fit, full_fit] if will_refit else [scored_fit]
        with in_forks(jobs) as finished:
            fits = list(finished)
        scores, _ = fits[0]
        _, (*earlier, result) = fits[-1]
        yield from earlier
        yield replace(result, metrics=scores | result.metrics)

    def _fit_on(self, examples: Examples, seed: int) -> tuple[Model, Examples]:
        """Returns a fitted model, and the rows under `max_rows` that it was fitted on."""
        # Every fit starts from the same random state, whatever ran before it in this process.
        seeds.make_reproducible(seeds.derive(seed, "network"))
        training = self._capped(examples, seed)
        model = self.fit(training.augmented() if self.augment else training, seed)
        return model, training

    def _scores(
        self, model: Model, training: Examples, held_out: Examples, context: Context
    ) -> Metrics:
        """Scores a model on the boards that it was fitted on, and on those that it was not."""
        optimal = _chances_of_optimal_moves(model, context.game.tree)
        scores = _score("train", model, training, optimal[_covered(training)])
        if len(held_out):
            unseen = held_out_boards(rules.open_boards(), self.holdout, context.seed)
            scores |= _score("held_out", model, held_out, optimal[unseen])
        return scores

    def choose_examples(self, rows: pd.DataFrame) -> Examples:
        """Picks the rows of a dataset that the setting `rows` asks for."""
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
        """Draws a sample for each side, small enough to stay under the cap once augmented."""
        if self.max_rows is None:
            return examples
        copies = len(rules.SYMMETRIES) if self.augment else 1
        cap = max(self.max_rows // copies, 1)
        order = seeds.generator(seed, "rows").permutation(len(examples))
        samples = [order[examples.side[order] == side][:cap] for side in (X, O)]
        return examples[np.concatenate(samples)]


def held_out_boards(boards: Boards, share: float, seed: int) -> Flags:
    """Splits by canonical board. A split by row would put most boards on both sides of it.

    A board goes with its swapped twin, which is how a model that sees the mover's view meets it.
    """
    codes = np.minimum(rules.canonical_code(boards), rules.canonical_code(rules.swap_marks(boards)))
    draw_for_each_code = seeds.generator(seed, "holdout").random(3**CELLS)
    return np.asarray(draw_for_each_code[codes] < share)


def _snapshots(model: Model, training: Examples) -> list[Snapshot]:
    """Lists a model's snapshots, and then the finished model as the result."""
    metrics = {"fit/positions_seen_by_agent": float(_covered(training).mean())} | model.metrics()
    return [*model.snapshots, Snapshot(None, model.table(), metrics, model.files())]


def _covered(examples: Examples) -> Flags:
    """Returns (decisions,): whether each position is among the examples, up to symmetry."""
    known = rules.canonical_code(examples.boards)
    boards = rules.open_boards()
    as_if_x_moved = np.where(rules.mover(boards)[:, None] == X, boards, rules.swap_marks(boards))
    seen = np.isin(rules.canonical_code(boards), known)
    seen_swapped = np.isin(rules.canonical_code(as_if_x_moved), known)
    return seen | seen_swapped


def _chances_of_optimal_moves(model: Model, tree: Tree) -> Floats:
    """Returns (decisions, 2): the chance of an optimal move by the model, and by random play.

    Some sets of boards are easier than others, so random play is scored on the same ones.
    """
    policies = np.stack([model.table().probabilities, evenly(tree.legal)])
    return np.asarray((policies * solve(tree).optimal).sum(axis=2).T)


def _score(part: str, model: Model, examples: Examples, optimal: Floats) -> Metrics:
    """Says how often the model picks the examples' moves, and how often an optimal one."""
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
