"""Move probabilities at every position: the form that any agent of a solved game can take."""

import functools
import random
from dataclasses import dataclass
from itertools import product

import numpy as np

from noughts.agents.agent import Agent, ForfeitError, View
from noughts.agents.clock import Clock
from noughts.agents.store import Stored
from noughts.games.game import Position, get_game
from noughts.games.registry import GameName
from noughts.games.tree import Flags, Floats
from noughts.runtime.errors import NoughtsError

# Scores closer than this are tied. Otherwise rounding would decide between equal moves.
TOLERANCE = 1e-9
ONLY_ITS_OWN_GAMES = "ignores the moves on offer, so it can be asked only where its own play leads."


@dataclass(eq=False, repr=False)
class TableAgent(Agent):
    probabilities: Floats
    """(decisions, actions), zero on illegal moves, and in the rows where the agent fails."""
    values: Floats | None = None
    """(decisions, actions): Q, from the mover's side, if it has that."""
    predictions: Floats | None = None
    """(decisions, actions): a classifier's scores, before masking."""
    exact: bool = True
    """False if the agent's answers vary, and the probabilities are those of a sample."""
    fault: str | None = None
    """What it did in the first position where it fails."""
    asked: Flags | None = None
    """(decisions,): where its own play leads, if it can be asked nowhere else."""

    @functools.cached_property
    def _rng(self) -> random.Random:
        return random.Random(self.seed)

    def choose(self, position: Position, clock: Clock | None) -> str:
        chances = self.probabilities[self._row(position)]
        return self._rng.choices(get_game(self.game).moves, chances.tolist())[0]

    def view(self, position: Position, clock: Clock | None) -> View:
        game, row = get_game(self.game), self._row(position)
        tables = {"probability": self.probabilities}
        tables |= {name.removesuffix("s"): table for name, table in self.opinions.items()}
        moves: dict[str, dict[str, float | None]] = {move: {} for move in position.legal}
        for (key, table), move in product(tables.items(), moves):
            moves[move][key] = float(table[row, game.actions[move]]) + 0.0
        return View(game.moves[self.probabilities[row].argmax()], moves)

    def _row(self, position: Position) -> int:
        row = get_game(self.game).tree.rows[position.board]
        if not self.probabilities[row].any():
            reason = self.fault or ONLY_ITS_OWN_GAMES
            raise ForfeitError(f"has no move on the board {position.board}. It {reason}")
        return row

    @property
    def opinions(self) -> dict[str, Floats]:
        """What it thinks of each move, if it thinks in numbers."""
        tables = {"values": self.values, "predictions": self.predictions}
        return {name: table for name, table in tables.items() if table is not None}

    def table(self) -> "TableAgent":
        return self

    def complete(self) -> Floats:
        """Its probabilities, for work that needs a move in every position."""
        if self.fault or self.asked is not None:
            raise NoughtsError(f"{self.name} {self.fault or ONLY_ITS_OWN_GAMES}")
        return self.probabilities

    def stored(self) -> Stored:
        arrays = {"probabilities": self.probabilities} | self.opinions
        return Stored("table", self.game, {"exact": self.exact, "fault": self.fault}, arrays)


def from_stored(stored: Stored, game: GameName) -> TableAgent:
    details, arrays, legal = stored.details, stored.arrays, get_game(game).tree.legal
    opinions = arrays.get("values"), arrays.get("predictions")
    table = TableAgent(
        arrays["probabilities"], *opinions, details["exact"], details["fault"], game=game
    )
    if table.probabilities.shape == legal.shape:
        totals = (table.probabilities * legal).sum(axis=1)
        if np.allclose(totals[totals > 0] if table.fault else totals, 1):
            return table
    raise NoughtsError("its rows are not the probabilities of each position's legal moves.")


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
    """Scales each row to add up to 1. One that already does, or is all 0, is kept as it is."""
    totals = weights.sum(axis=1, keepdims=True)
    return np.asarray(weights / np.where((np.abs(totals - 1) < 1e-12) | (totals == 0), 1, totals))


def greedy(game: GameName, values: Floats) -> TableAgent:
    """Plays the legal move with the highest value, and the lowest action of those that tie."""
    return TableAgent(lowest(best_moves(values, get_game(game).tree.legal)), values, game=game)


def from_predictions(game: GameName, predictions: Floats) -> TableAgent:
    """Plays the legal move that a classifier rates highest."""
    moves = lowest(best_moves(predictions, get_game(game).tree.legal, 0.0))
    return TableAgent(moves, predictions=predictions, game=game)
