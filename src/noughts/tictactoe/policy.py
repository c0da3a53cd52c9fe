"""The one form that every tic-tac-toe agent takes: move probabilities at every decision."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from noughts.core.errors import NoughtsError
from noughts.core.store import Stored, damaged
from noughts.tictactoe.rules import Flags, Floats
from noughts.tictactoe.tree import Tree, game_tree

# Scores closer than this are tied. Otherwise rounding would decide between equal moves.
TOLERANCE = 1e-9


@dataclass(frozen=True)
class Policy:
    probabilities: Floats
    """(decisions, 9), zero on occupied cells."""
    scores: Floats | None = None
    """(decisions, 9): what the agent thinks of each move, if it thinks in numbers."""
    scores_are: Literal["values", "predictions"] = "values"
    """Values are Q from the mover's side. Predictions are a classifier's, before masking."""

    def stored(self) -> Stored:
        arrays = {"probabilities": self.probabilities}
        if self.scores is not None:
            arrays["scores"] = self.scores
        return Stored("table", "tictactoe", {"scores_are": self.scores_are}, arrays)

    @classmethod
    def load(cls, path: Path) -> "Policy":
        stored, legal = Stored.load(path, kind="table"), game_tree().legal
        moves = stored.arrays.get("probabilities", np.zeros(0))
        if moves.shape != legal.shape or not np.allclose((moves * legal).sum(axis=1), 1):
            raise damaged(path)
        return cls(moves, stored.arrays.get("scores"), stored.details["scores_are"])


def best_moves(scores: Floats, allowed: Flags, tolerance: float = TOLERANCE) -> Flags:
    """The allowed moves that tie for the top score."""
    if not np.isfinite(scores[allowed]).all():
        raise NoughtsError(
            "training diverged: the scores hold NaN or infinity. "
            "Lower the learning rate or the rewards."
        )
    masked = np.where(allowed, scores, -np.inf)
    return np.asarray(masked >= masked.max(axis=1, keepdims=True) - tolerance)


def lowest(moves: Flags) -> Floats:
    """Always plays the lowest of the given cells."""
    return np.asarray(np.eye(moves.shape[1])[moves.argmax(axis=1)])


def evenly(moves: Flags) -> Floats:
    """Plays each of the given cells equally often."""
    return np.asarray(moves / moves.sum(axis=1, keepdims=True))


def in_proportion(weights: Floats) -> Floats:
    """Scales each row to add up to 1. One that already does is kept to the last digit."""
    totals = weights.sum(axis=1, keepdims=True)
    return np.asarray(weights / np.where(np.abs(totals - 1) < 1e-12, 1, totals))


def from_predictions(tree: Tree, predictions: Floats) -> Policy:
    """Plays the free cell that a classifier rates highest."""
    return Policy(lowest(best_moves(predictions, tree.legal, 0.0)), predictions, "predictions")
