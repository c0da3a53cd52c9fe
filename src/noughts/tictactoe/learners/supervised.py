"""What the supervised learners share: choosing rows, holding some out, and scoring on them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import numpy as np
import pandas as pd

from noughts.core import seeds
from noughts.core.errors import NoughtsError
from noughts.core.results import Metrics
from noughts.tictactoe import rules
from noughts.tictactoe.policy import Policy, best_moves, evenly, from_predictions
from noughts.tictactoe.rules import CELLS, EMPTY, Boards, Flags, Floats, Ints, O, X
from noughts.tictactoe.settings import Supervised
from noughts.tictactoe.solver import Solution
from noughts.tictactoe.tree import Tree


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


class Predictor(Protocol):
    def predict(self, boards: Boards, side: Ints) -> Floats:
        """(boards, 9): a score for every cell, occupied or not."""


Model = TypeVar("Model", bound=Predictor)


@dataclass(frozen=True)
class Fitted(Generic[Model]):
    model: Model
    policy: Policy
    metrics: Metrics


def choose_examples(rows: pd.DataFrame, settings: Supervised) -> Examples:
    if "move" not in rows:
        raise NoughtsError(f"{settings.dataset} has boards but no moves, so no play to learn.")
    if settings.rows != "all" and "winner" not in rows:
        raise NoughtsError(f"{settings.dataset} has no games, so no winners. Use `rows: all`.")
    if "noise" in rows:
        rows = rows[~rows["noise"]]
    if settings.rows == "won_games":
        rows = rows[(rows["winner"] != 0) & (rows["ply"] > 0)]
    elif settings.rows == "winner_moves":
        rows = rows[rows["winner"] == rows["mover"]]
    if rows.empty:
        raise NoughtsError(
            f"{settings.dataset} has nothing to learn from with `rows: {settings.rows}`. "
            "It needs more games, more wins or less noise."
        )
    side = rows["winner" if settings.rows == "won_games" else "mover"]
    return Examples(rules.from_text(rows["board"]), side.to_numpy(), rows["move"].to_numpy())


def held_out_boards(boards: Boards, share: float, seed: int) -> Flags:
    """Splits by canonical board. A split by row would put most boards on both sides of it.

    A board goes with its swapped twin, which is how a model that sees the mover's view meets it.
    """
    codes = [rules.canonical_code(view) for view in (boards, rules.swap_marks(boards))]
    return np.asarray(seeds.generator(seed, "holdout").random(3**CELLS)[np.minimum(*codes)] < share)


def _capped(examples: Examples, settings: Supervised, seed: int) -> Examples:
    """A random sample for each side, small enough to stay under the cap once augmented."""
    if settings.max_rows is None:
        return examples
    cap = max(settings.max_rows // (len(rules.SYMMETRIES) if settings.augment else 1), 1)
    order = seeds.generator(seed, "rows").permutation(len(examples))
    return examples[np.concatenate([order[examples.side[order] == s][:cap] for s in (X, O)])]


def policy_of(model: Predictor, tree: Tree) -> Policy:
    return from_predictions(tree, model.predict(tree.open_boards, rules.mover(tree.open_boards)))


def fit_and_score(
    solution: Solution,
    examples: Examples,
    fit: Callable[[Examples], Model],
    settings: Supervised,
    seed: int,
) -> Fitted[Model]:
    """Fits without the held-out boards and scores there, then refits on everything if asked."""

    def fit_on(rows: Examples) -> Model:
        return fit(rows.augmented() if settings.augment else rows)

    tree = solution.tree
    held_out = held_out_boards(examples.boards, settings.holdout, seed)
    if held_out.all():
        raise NoughtsError("every board is held out. Lower `holdout`, or use more data.")
    training = _capped(examples[~held_out], settings, seed)
    model = fit_on(training)
    policy = policy_of(model, tree)

    # Some sets of boards are easier than others, so random play is scored on the same ones.
    optimal = (
        (np.stack([policy.probabilities, evenly(tree.legal)]) * solution.optimal).sum(axis=2).T
    )
    trained_on = _covered(tree, training)
    unseen = held_out_boards(tree.open_boards, settings.holdout, seed)
    metrics = _score("train", model, training, optimal[trained_on])
    if held_out.any():
        metrics |= _score("held_out", model, examples[held_out], optimal[unseen])
        if settings.refit:
            training = _capped(examples, settings, seed)
            model = fit_on(training)
            policy, trained_on = policy_of(model, tree), _covered(tree, training)
    metrics["fit/positions_seen_by_agent"] = float(trained_on.mean())
    return Fitted(model, policy, metrics)


def _covered(tree: Tree, examples: Examples) -> Flags:
    """(decisions,): the positions that are among the examples, up to symmetry."""
    known, boards = rules.canonical_code(examples.boards), tree.open_boards
    as_if_x_moved = np.where(tree.sign[:, None] > 0, boards, rules.swap_marks(boards))
    return np.isin(rules.canonical_code(boards), known) | np.isin(
        rules.canonical_code(as_if_x_moved), known
    )


def _score(part: str, model: Predictor, examples: Examples, optimal: Floats) -> Metrics:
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
