"""Move probabilities at every position: the form that any agent of a solved game can take."""

import functools
import random
from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np

from noughts.agents.agent import Agent, View
from noughts.agents.clock import Clock
from noughts.agents.store import Stored
from noughts.games.game import Position, get_game
from noughts.games.registry import GameName
from noughts.games.tree import Flags, Floats
from noughts.runtime.errors import NoughtsError

# Scores closer than this are tied. Otherwise rounding would decide between equal moves.
TOLERANCE = 1e-9


@dataclass(eq=False, repr=False)
class TableAgent(Agent):
    probabilities: Floats
    """(decisions, actions), zero on illegal moves."""
    scores: Floats | None = None
    """(decisions, actions): what the agent thinks of each move, if it thinks in numbers."""
    scores_are: Literal["values", "predictions"] = "values"
    """Values are Q from the mover's side. Predictions are a classifier's, before masking."""

    @functools.cached_property
    def _rng(self) -> random.Random:
        return random.Random(self.seed)

    def choose(self, position: Position, clock: Clock | None) -> str:
        game = get_game(self.game)
        chances = self.probabilities[game.tree.rows[position.board]]
        return self._rng.choices(game.moves, chances.tolist())[0]

    def view(self, position: Position, clock: Clock | None) -> View:
        game = get_game(self.game)
        row, columns = game.tree.rows[position.board], {"probability": self.probabilities}
        if self.scores is not None:
            columns[self.scores_are.removesuffix("s")] = self.scores
        moves: dict[str, dict[str, float | None]] = {move: {} for move in position.legal}
        for (key, table), move in product(columns.items(), moves):
            moves[move][key] = float(table[row, game.actions[move]]) + 0.0
        return View(game.moves[self.probabilities[row].argmax()], moves)

    def table(self) -> "TableAgent":
        return self

    def stored(self) -> Stored:
        arrays = {"probabilities": self.probabilities}
        if self.scores is not None:
            arrays["scores"] = self.scores
        return Stored("table", self.game, {"scores_are": self.scores_are}, arrays)


def from_stored(stored: Stored, game: GameName) -> TableAgent:
    moves, legal = stored.arrays["probabilities"], get_game(game).tree.legal
    if moves.shape != legal.shape or not np.allclose((moves * legal).sum(axis=1), 1):
        raise NoughtsError("its rows are not the probabilities of each position's legal moves.")
    return TableAgent(moves, stored.arrays.get("scores"), stored.details["scores_are"], game=game)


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
    """Always plays the lowest of the given moves."""
    return np.asarray(np.eye(moves.shape[1])[moves.argmax(axis=1)])


def evenly(moves: Flags) -> Floats:
    """Plays each of the given moves equally often."""
    return np.asarray(moves / moves.sum(axis=1, keepdims=True))


def in_proportion(weights: Floats) -> Floats:
    """Scales each row to add up to 1. One that already does is kept to the last digit."""
    totals = weights.sum(axis=1, keepdims=True)
    return np.asarray(weights / np.where(np.abs(totals - 1) < 1e-12, 1, totals))


def greedy(game: GameName, values: Floats) -> TableAgent:
    """Plays the legal move with the highest value, and the lowest action of those that tie."""
    return TableAgent(lowest(best_moves(values, get_game(game).tree.legal)), values, game=game)


def from_predictions(game: GameName, predictions: Floats) -> TableAgent:
    """Plays the legal move that a classifier rates highest."""
    moves = lowest(best_moves(predictions, get_game(game).tree.legal, 0.0))
    return TableAgent(moves, predictions, "predictions", game=game)
